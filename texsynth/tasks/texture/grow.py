"""Texture optimisation (Kwatra et al. 2005), started from a mosaic of large blocks."""

import numpy as np

from texsynth.facade.lattice import Lattice
from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import all_in_window
from texsynth.imaging.pyramid import spread
from texsynth.imaging.warp import mapped_grid, marked_at, sample
from texsynth.search.atlas import Atlas
from texsynth.search.index import PatchIndex
from texsynth.search.ranking import Ranker
from texsynth.synthesis.canvas import Canvas
from texsynth.synthesis.contrast import local_contrast, raise_contrast
from texsynth.synthesis.optimize import optimize
from texsynth.synthesis.result import Progress
from texsynth.tasks.texture.initialise import block_metric, first_mosaic
from texsynth.tasks.texture.kept import Kept
from texsynth.tasks.texture.level import TextureLevel, patch_metrics
from texsynth.tasks.texture.presets import PATCH, Effort

_COMPONENTS = 12  # The tree only proposes, and prunes poorly with more.
_INDEXED = 30_000  # Patches in the tree; propagation reaches the rest.
_TYPICAL_MISFIT = 0.06  # A mismatch along the seams that is as likely to show as not.


def grow(
    examples: list[Picture],
    colours: int,
    canvas: Canvas,
    kept: Kept | None,
    effort: Effort,
    seed: int,
    progress: Progress,
) -> tuple[np.ndarray, Lattice, float]:
    """Every channel of the examples over the canvas, their lattice, and the result's doubt."""
    lattice = own_lattice = Lattice.of(examples, colours)
    if kept is None:
        examples, lattice = _fitted_to_wraps(examples, lattice, canvas, colours)
    guides = [Picture(each.pixels[..., :colours], each.usable) for each in examples]
    has_maps = examples[0].pixels.shape[2] > colours
    atlas = Atlas.of(guides, [each.pixels for each in examples] if has_maps else None)
    block = block_metric(atlas, examples, lattice, canvas)
    shape, canvas = canvas.shape, canvas.at_least(block.extent)
    rankers = [Ranker(atlas, metric) for metric in patch_metrics(block.extent)]
    index = PatchIndex.build(rankers[0], _COMPONENTS, _INDEXED)

    rng = np.random.default_rng(seed)
    mosaic = first_mosaic(atlas, index, guides[0], lattice, block, canvas, kept, effort, rng)
    levels = []
    for ranker in rankers:  # Smaller patches only refine the matches that they inherit.
        grid = canvas.grid(ranker.metric.extent, ranker.metric.extent / 2)
        own = index if ranker is rankers[0] else None
        levels.append(
            TextureLevel(
                ranker, grid, own, rounds=1, zoom=1, canvas=canvas, mosaic=mosaic, kept=kept
            )
        )
    progress(1 / (len(levels) + 2))
    for done, field in enumerate(optimize(levels, mosaic.copied(atlas.guide)), 2):  # noqa: B007
        progress(done / (len(levels) + 2))
    result = levels[-1].voted(field, atlas.payload)[: shape[0], : shape[1]]
    if kept:
        kept.blend_into(result[..., :colours])
    misfit = float(np.sqrt(np.quantile(field.errors[:, 0], 0.98)))
    return result, own_lattice, misfit / (misfit + _TYPICAL_MISFIT)


def _fitted_to_wraps(
    examples: list[Picture], lattice: Lattice, canvas: Canvas, colours: int
) -> tuple[list[Picture], Lattice]:
    """Stretched slightly, so that the lattice closes on itself round the canvas."""
    stretch = lattice.closing(canvas.shape, canvas.wraps)
    if np.abs(stretch - np.eye(2)).max() * max(canvas.shape) > 0.5:
        stretched = [_stretched(example, stretch, colours) for example in examples]
        if all(all_in_window(each.usable, PATCH).any() for each in stretched):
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
