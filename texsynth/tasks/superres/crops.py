"""Which sharp pictures to learn from, within a budget of pixels."""

from collections.abc import Sequence

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.raster import Raster
from texsynth.registration.placement import Placement

_BLOCK = 256  # Side of the blocks taken from a large picture, in sharp pixels.
_BLOCKS_TRIED = 3  # For each one that is kept.


def source_crops(
    sources: Sequence[Placement], zoom: int, channels: int, budget: int
) -> list[list[Picture]]:
    """Crops of each source, as the target's camera would see them at `zoom`."""
    boxes = [placed.box() for placed in sources]
    areas = np.array([box.area * zoom**2 for box in boxes], float)
    # A small source is taken whole, and leaves the rest of its share to the others.
    shares = np.minimum(areas, budget / max(len(sources), 1))
    spare = (budget - shares.sum()) / max((shares < areas).sum(), 1)
    return [
        _sampled(placed, box, zoom, channels, share + spare)
        for placed, box, share in zip(sources, boxes, shares, strict=True)
    ]


def own_crops(
    target: Raster, sizes: Sequence[float], channels: int, budget: float
) -> list[Picture]:
    """The target at other `sizes`: edges, and the nearer repeats, look alike at every size."""
    itself = Placement(target, np.eye(3))
    share = budget / len(sizes)
    return [
        crop for size in sizes for crop in _sampled(itself, itself.box(), size, channels, share)
    ]


def _sampled(
    placed: Placement, box: Box, zoom: float, channels: int, budget: float
) -> list[Picture]:
    """All of a box, or else the richest of the blocks that are spread over it."""
    area = box.area * zoom**2
    if area <= budget:
        return [placed.read(box, zoom, channels)] if area else []
    sides = np.minimum(int(_BLOCK / zoom), box.shape)
    tops, lefts = (
        np.linspace(span.start, span.stop - side, round(length / side)).astype(int)
        for span, length, side in zip(box, box.shape, sides, strict=True)
    )
    blocks = [Box.between((y, x), np.add(sides, (y, x))) for y in tops for x in lefts]
    blocks = [block for block in blocks if _may_be_usable(placed, block)]
    count = max(round(budget / (sides[0] * sides[1] * zoom**2)), 1)
    tried = np.random.default_rng(0).permutation(len(blocks))[: count * _BLOCKS_TRIED]
    crops = [placed.read(blocks[number], zoom, channels) for number in np.sort(tried)]
    richness = np.array([_richness(crop.pixels, crop.known) for crop in crops])
    return [crops[number] for number in np.argsort(-richness, kind="stable")[:count]]


def _may_be_usable(placed: Placement, block: Box) -> bool:
    at = np.clip(np.nan_to_num(placed.points(block.corners)), 0, placed.picture.shape)
    (top, left), (bottom, right) = at.min(axis=0).astype(int), at.max(axis=0).astype(int)
    return bool(placed.picture.known[top:bottom:4, left:right:4].any())


def _richness(pixels: np.ndarray, usable: np.ndarray) -> float:
    """Favours blocks with structure all over, as against sky or one strong edge."""
    coarse = pixels[::4, ::4, 0]
    steps = np.abs(coarse[1:, 1:] - coarse[:-1, :-1])
    return float((np.sqrt(steps) * usable[4::4, 4::4]).sum())
