"""Examples stretched slightly, so that their lattice closes on itself round a canvas."""

import numpy as np

from texsynth.facade.lattice import SLACK, Lattice
from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import all_in_window
from texsynth.imaging.pyramid import spread
from texsynth.imaging.warp import mapped_grid, marked_at, sample
from texsynth.synthesis.canvas import Canvas
from texsynth.synthesis.contrast import local_contrast, raise_contrast


def fitted_to_wraps(
    examples: list[Picture], lattice: Lattice, canvas: Canvas, colours: int, patch: int
) -> tuple[list[Picture], Lattice]:
    """They stay as they are if that would leave one with no room for a `patch`."""
    stretch = lattice.closing(canvas.shape, canvas.wraps)
    slack = SLACK * lattice.periods.max() * lattice.coursed  # The bed joints take up this much.
    if np.abs(stretch - np.eye(2)).max() * max(canvas.shape) > max(slack, 0.5):
        stretched = [_stretched(example, stretch, colours) for example in examples]
        if all(all_in_window(each.usable, patch).any() for each in stretched):
            return stretched, lattice.stretched(stretch)
    return examples, lattice


def _stretched(example: Picture, stretch: np.ndarray, colours: int) -> Picture:
    back = np.eye(3)
    back[:2, :2] = np.linalg.inv(stretch).T
    shape = np.maximum(np.diag(stretch) * example.shape, 1).astype(int)
    points = mapped_grid(back, tuple(shape))
    usable = marked_at(example.clear, *points)
    whole = spread(example.pixels, example.usable[..., None])  # A mask's edge is not contrast.
    pixels = sample(whole, *points)
    # Interpolation softens the finest detail.
    raise_contrast(pixels[..., :colours], sample(local_contrast(whole[..., :colours]), *points))
    return Picture(pixels * usable[..., None], usable)
