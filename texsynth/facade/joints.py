"""The outlines of stones, which matching should line up and seams should follow."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.pyramid import spread
from texsynth.imaging.resample import blur, resize

_SIDE = 320  # On an example with the area of this square, a joint is a few pixels wide,
_COURSE = 16  # as it is where a course is this high.
_GRAIN = 0.8  # σ in such pixels of what is only the face of a stone.
_WIDTH = 1.2  # σ that makes one line of the two edges of a joint.
_WIDEST = 5  # A gap between two edges that may still be mortar.
_SURROUNDINGS = 16.0  # σ over which faint and bold joints are brought halfway together.
_SHARES = (0.35, 0.8)  # Of the pixels: so many are surely stone, and all past these are joint.
_LEAST_RUN = 0.25  # Of the side, over which joints hang together.
_WEIGHT = 2.0  # Of a joint in a match, beside the contrast of the stones.


@dataclass(frozen=True, eq=False)
class Joints:
    """`outlined` is a wall without its grain, with one more channel that is `weight` on joints.

    A joint is a few times `scale` pixels wide.
    """

    outlined: np.ndarray
    scale: float
    weight: float
    found: bool

    @classmethod
    def of(cls, wall: Picture, area: int, period: float) -> Self:
        """The `wall` may hold several examples, of which the first has this `area`."""
        scale = min(area**0.5 / _SIDE, period / _COURSE or np.inf)
        faces, joints = _faces_and_joints(wall, scale)
        weight = _WEIGHT * float((faces - blur(faces, _SURROUNDINGS)).std()) + 1e-6
        outlined = resize(np.dstack([faces, joints * weight]), wall.shape)
        outlined[~wall.known] = 0
        return cls(outlined, scale, weight, bool(joints.any()))


def _faces_and_joints(example: Picture, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """Reduced by `scale`: the colours without grain, and 1 on the joints."""
    whole = example.pixels
    if not example.known.all():  # A mask's edge is no joint.
        whole = spread(whole, example.known[..., None])
    step = max(scale, 1)
    small = resize(whole, tuple(max(round(side / step), 2) for side in example.shape))
    small = blur(small, _GRAIN * scale / step)
    slopes = np.stack(np.gradient(small, axis=(0, 1)))
    edges = blur(np.sqrt(np.einsum("nyxc,nyxc->yx", slopes, slopes)), _WIDTH * scale / step)
    edges /= np.sqrt(blur(edges, _SURROUNDINGS * scale / step)) + 1e-6
    known = resize(example.known, edges.shape) > 0
    near = _from_0_to_1(ndimage.grey_closing(edges, int(_WIDEST * scale / step) | 1), known)
    joints = _from_0_to_1(_foretold(near, small, known) * (1 + near), known)
    joints *= _networked(joints > 0.3)
    return small, blur(joints, _WIDTH * scale / step)  # So that seams keep to the middle.


def _from_0_to_1(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    stone, joint = np.quantile(values[known][::3], _SHARES).astype(np.float32)
    return np.clip((values - stone) / (joint - stone + 1e-3), 0, 1)


def _networked(marked: np.ndarray) -> bool:
    """Joints run on. Outlines that stand alone are things, such as windows, that seams avoid."""
    labels = ndimage.label(marked, np.ones((3, 3)))[0]
    spans = [max(Box(*box).shape) for box in ndimage.find_objects(labels)]
    running = (np.array([0, *spans]) > _LEAST_RUN * min(marked.shape))[labels]
    return bool(running.sum() > marked.sum() / 2)


def _foretold(near: np.ndarray, colour: np.ndarray, known: np.ndarray) -> np.ndarray:
    """How likely each colour is to lie near an edge. Mortar always does, being thin."""
    terms = np.dstack([np.ones_like(near), colour - colour[known].mean(axis=0)])
    first, second = np.triu_indices(terms.shape[2])
    terms = terms[..., first] * terms[..., second]
    fit = np.linalg.lstsq(terms[known][::7], near[known][::7], rcond=1e-5)[0]
    return (terms @ fit).clip(0, 1)
