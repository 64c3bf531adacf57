"""The first estimate of a texture: blocks are sized, planned, quilted and stitched."""

from dataclasses import dataclass, replace

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.pyramid import blur_known
from texsynth.search.atlas import Atlas
from texsynth.search.field import Grid
from texsynth.search.ranking import Metric, Ranker
from texsynth.tasks.texture.canvas import Canvas
from texsynth.tasks.texture.effort import Effort
from texsynth.tasks.texture.kept import Kept
from texsynth.tasks.texture.lattice import Lattice
from texsynth.tasks.texture.lines import Lines
from texsynth.tasks.texture.plan import plan_axis, varied
from texsynth.tasks.texture.quilt import Quilter
from texsynth.tasks.texture.stitch import stitch

_STRIDE = 0.66  # Of a block's side; the rest overlaps, and has room for the seam.
_GRID_STRIDE = 0.55  # A seam on a facade needs room to go round a window.
_PROBES = np.array([(4, 4), (1, 1), (1, 7), (7, 1), (7, 7)])  # In eighths of a window.
_BLUR = 0.4  # Of the distance between a block's samples, against aliasing.


@dataclass(frozen=True, eq=False)
class Mosaic:
    """The shift into the atlas of each `step` × `step` cell of the canvas."""

    shifts: np.ndarray
    step: int
    shape: tuple[int, int]

    def matches(self, grid: Grid) -> np.ndarray:
        """(n, 5, 2): each window as its middle continues, and as each of its corners does."""
        matches = np.empty((*grid.active.shape, len(_PROBES), 2), np.int32)
        for number, (down, across) in enumerate(_PROBES * grid.extent // 8):
            rows, columns = (
                (grid.rows + down) % self.shape[0],
                (grid.columns + across) % self.shape[1],
            )
            shifts = self.shifts.take(rows // self.step, axis=0).take(columns // self.step, axis=1)
            matches[:, :, number, 0] = shifts[..., 0] + (rows - down)[:, None]
            matches[:, :, number, 1] = shifts[..., 1] + (columns - across)
        return matches.reshape(-1, len(_PROBES), 2)

    def copied(self, pixels: np.ndarray) -> np.ndarray:
        shape = self.shape
        flat = (self.shifts[..., 0] * pixels.shape[1] + self.shifts[..., 1]).astype(np.int32)
        flat = flat.repeat(self.step, axis=0).repeat(self.step, axis=1)[: shape[0], : shape[1]]
        flat = flat + np.arange(shape[0])[:, None] * pixels.shape[1] + np.arange(shape[1])
        return pixels.reshape(-1, pixels.shape[2]).take(flat, axis=0, mode="clip")


def first_mosaic(
    atlas: Atlas,
    first_shape: tuple[int, ...],
    lattice: Lattice,
    block: Metric,
    canvas: Canvas,
    kept: Kept | None,
    effort: Effort,
    rng: np.random.Generator,
) -> Mosaic:
    """Quilt blocks the size of `block` over the canvas, and cut the seams between them."""
    seam_step = max(block.extent // effort.seam_samples, min(block.extent // 8, effort.seam_step))
    soft, finer = (
        blur_known(atlas.guide, atlas.usable[..., None], _BLUR * s) for s in (block.step, seam_step)
    )
    grid = canvas.grid(
        block.extent,
        (_GRID_STRIDE if lattice.gridded else _STRIDE) * block.extent,
        kept.box if kept else None,
    )
    ranker = Ranker(replace(atlas, guide=soft), block)
    lines = [Lines.of(axis, grid, canvas, lattice, kept, rng) for axis in (0, 1)]
    if lattice.gridded:
        first = np.s_[: first_shape[0], : first_shape[1]]
        example = Picture(soft[first], atlas.usable[first], atlas.usable[first])
        rows, columns = (plan_axis(example, own, block.extent, rng) for own in lines)
        matches = varied(ranker, rows, columns, lattice, rng)
    else:
        matches = _quilted(ranker, canvas, grid, lattice, lines, kept, effort, rng)
    return Mosaic(
        stitch(lines, canvas.shape, matches, block.extent, finer, seam_step),
        seam_step,
        canvas.shape,
    )


def _quilted(
    ranker: Ranker,
    canvas: Canvas,
    grid: Grid,
    lattice: Lattice,
    lines: list[Lines],
    kept: Kept | None,
    effort: Effort,
    rng: np.random.Generator,
) -> np.ndarray:
    atlas, (down, across), (rows, columns) = ranker.atlas, lines, grid.cells.T
    guide = np.zeros((*canvas.shape, atlas.guide.shape[2]), np.float32)
    laid = np.zeros(canvas.shape, np.float32)
    if kept:
        kept.paste(atlas.guide, guide)
        kept.paste(atlas.usable, laid)
    guide, laid = (canvas.unrolled(layer, grid.extent) for layer in (guide, laid))
    ideals = np.stack([down.ideals[rows], across.ideals[columns]], axis=1)
    quilter = Quilter(ranker, canvas, grid, lattice, guide, laid, rng)
    return quilter.lay(down.waves[rows] + across.waves[columns], ideals, effort.trials)
