"""Texture optimisation (Kwatra et al. 2005): a mosaic of blocks, healed by ever smaller windows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import all_in_window
from texsynth.imaging.pyramid import blur_known
from texsynth.imaging.warp import mapped_grid, marked_at, sample
from texsynth.search.atlas import Atlas
from texsynth.search.field import Field
from texsynth.search.index import PatchIndex
from texsynth.search.ranking import Metric, Ranker, Target
from texsynth.synthesis.optimize import Level, optimize
from texsynth.synthesis.result import Progress
from texsynth.synthesis.vote import taper
from texsynth.tasks.texture.canvas import Canvas
from texsynth.tasks.texture.effort import Effort
from texsynth.tasks.texture.kept import Kept
from texsynth.tasks.texture.lattice import Lattice
from texsynth.tasks.texture.start import Mosaic, first_mosaic

WINDOW = 8  # Samples along the side of a window that heals seams; they lie ever closer together.
_FIRST_WINDOW = 0.27  # Of a block's side.
_BLOCK_SHARE = (0.375, 0.6)  # Of the example's side: the usual size of a block, and the largest.
_GRID_BLOCK_SHARE = (0.2, 0.3)  # The least and the most, on an upright grid.
_BLOCK_PERIODS = 1.5  # So that a block holds a whole window or tile.
_BLOCK_SAMPLES = 20  # Along a block's side, on which blocks are compared.
_ENOUGH = 0.1  # Share of the usable pixels at which a block must fit.
_SHARPNESS = 2  # Of the taper: where two matches meet, they blend over about two pixels.
_MOST_BIAS = 0.03  # By which a match may be relit, so that a step in light becomes a ramp.
_MEAN_WEIGHT = 0.4  # Some of a difference in colour is relit, so it counts for less.
_MOST_SHARPENING = 1.6  # Of a stretched example; more would ring.
_COMPONENTS = 12  # The tree only proposes, and prunes poorly with more.
_INDEXED = 30_000  # Windows in the tree; neighbours and nudges reach the rest.
_TYPICAL_MISFIT = 0.06  # A mismatch along the seams that is as likely to show as not.


@dataclass(frozen=True, eq=False)
class TextureLevel(Level):
    """Every window is free, but for those of a picture that is `kept` in place."""

    canvas: Canvas
    mosaic: Mosaic
    kept: Kept | None

    def target(self, estimate: np.ndarray) -> Target:
        if self.kept:
            self.kept.paste(self.ranker.atlas.guide, estimate)
        return Target(self.canvas.unrolled(estimate, self.grid.extent), self.grid)

    def hints(self) -> np.ndarray:
        if self.kept is None:
            return self.mosaic.matches(self.grid)
        return np.hstack(
            [(self.grid.origins - self.kept.corner)[:, None], self.mosaic.matches(self.grid)]
        )

    def voted(self, field: Field, payload: np.ndarray) -> np.ndarray:
        return self.canvas.vote(field, payload, taper(self.grid.extent, _SHARPNESS), _MOST_BIAS)

    def render(self, field: Field) -> np.ndarray:
        return self.voted(field, self.ranker.atlas.guide)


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
    stretch = lattice.closing(canvas.shape, canvas.wraps)
    if kept is None and np.abs(stretch - np.eye(2)).max() * max(canvas.shape) > 0.5:
        stretched = [_stretched(example, stretch, colours) for example in examples]
        if all(all_in_window(view.usable, WINDOW).any() for view in stretched):
            examples, lattice = stretched, lattice.stretched(stretch)
    guides = [Picture(view.pixels[..., :colours], view.usable) for view in examples]
    maps = examples[0].pixels.shape[2] > colours
    atlas = Atlas.of(guides, [view.pixels for view in examples] if maps else None)
    block = _block_metric(atlas, examples, lattice, canvas)
    shape, canvas = canvas.shape, canvas.at_least(block.extent)
    mosaic = first_mosaic(
        atlas,
        examples[0].known.shape,
        lattice,
        block,
        canvas,
        kept,
        effort,
        np.random.default_rng(seed),
    )
    levels = list(_levels(atlas, block, canvas, mosaic, kept, effort))
    progress(1 / (len(levels) + 2))
    for done, field in enumerate(optimize(levels, mosaic.copied(atlas.guide)), 2):  # noqa: B007
        progress(done / (len(levels) + 2))
    result = levels[-1].voted(field, atlas.payload)[: shape[0], : shape[1]]
    if kept:
        kept.blend_into(result[..., :colours])
    misfit = float(np.sqrt(np.quantile(field.errors[:, 0], 0.98)))
    return result, own_lattice, misfit / (misfit + _TYPICAL_MISFIT)


def _stretched(example: Picture, stretch: np.ndarray, colours: int) -> Picture:
    """Resampled so that its lattice closes on itself round the canvas."""
    back = np.eye(3)
    back[:2, :2] = np.linalg.inv(stretch).T
    shape = np.maximum(np.diag(stretch) * example.known.shape, 1).astype(int)
    points = mapped_grid(back, tuple(shape))
    usable = marked_at(example.clear, *points)
    pixels = sample(example.pixels, *points) * usable[..., None]
    # Interpolation softens the finest detail: give it its strength back.
    before, after = (
        _detail(example.pixels[..., :colours], example.usable),
        _detail(pixels[..., :colours], usable),
    )
    if after.any():
        lost = np.abs(before).sum() / example.usable.sum() / (np.abs(after).sum() / usable.sum())
        pixels[..., :colours] += (np.clip(lost, 1, _MOST_SHARPENING) - 1) * after
    return Picture(pixels, usable)


def _detail(colour: np.ndarray, known: np.ndarray) -> np.ndarray:
    return (colour - blur_known(colour, known[..., None], 0.7)) * known[..., None]


def _block_metric(
    atlas: Atlas, examples: list[Picture], lattice: Lattice, canvas: Canvas
) -> Metric:
    """Blocks hold whole features, yet leave a choice of places at every phase of the lattice."""
    shapes = np.array(
        [example.usable.shape for example in examples[: 1 if lattice.gridded else None]]
    )
    side, area = np.sqrt(shapes.prod(axis=1)).min(), np.count_nonzero(atlas.usable)
    wanted = max(_BLOCK_SHARE[0] * side, _BLOCK_PERIODS * lattice.periods.max())
    if lattice.gridded:  # The plan keeps the grid, and small blocks give it more places to join.
        wanted = np.clip(
            lattice.periods.max(), _GRID_BLOCK_SHARE[0] * side, _GRID_BLOCK_SHARE[1] * shapes.min()
        )
    room = min(
        (shapes[0] - lattice.periods).min(),
        _BLOCK_SHARE[1] * shapes.min(),
        canvas.shortest_lap * 3 / 4,
    )
    extent = max(int(min(wanted, room)), WINDOW)
    while (
        extent > WINDOW and np.count_nonzero(all_in_window(atlas.usable, extent)) < _ENOUGH * area
    ):
        extent = max(extent * 4 // 5, WINDOW)
    step = max(extent // _BLOCK_SAMPLES, 1)
    return Metric(extent // step, step)


def _levels(
    atlas: Atlas, block: Metric, canvas: Canvas, mosaic: Mosaic, kept: Kept | None, effort: Effort
) -> Iterator[TextureLevel]:
    first = max(
        int(_FIRST_WINDOW * block.extent) // WINDOW, min(block.extent // (4 * WINDOW) + 1, 2)
    )
    for number in range(first.bit_length()):
        ranker = Ranker(atlas, Metric(WINDOW, first >> number, _MEAN_WEIGHT))
        extent = ranker.metric.extent
        yield TextureLevel(
            ranker,
            canvas.grid(extent, extent / 2),
            PatchIndex.build(ranker, _COMPONENTS, _INDEXED)
            if number < effort.indexed_levels
            else None,
            rounds=effort.rounds if extent > WINDOW else 1,
            zoom=1,
            canvas=canvas,
            mosaic=mosaic,
            kept=kept,
        )
