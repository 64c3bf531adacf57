"""The first estimate of a texture: large blocks are sized, chosen and stitched."""

import numpy as np

from texsynth.facade.joints import Joints
from texsynth.facade.lattice import Lattice
from texsynth.facade.lines import Lines
from texsynth.facade.plan import plan_axis
from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import all_in_window
from texsynth.search.atlas import Atlas
from texsynth.search.blocks import BlockIndex
from texsynth.search.field import Grid
from texsynth.search.index import PatchIndex
from texsynth.search.ranking import Metric, Ranker
from texsynth.synthesis.canvas import Canvas
from texsynth.synthesis.quilt import Quilter
from texsynth.synthesis.stitch import Mosaic, stitch
from texsynth.tasks.texture.kept import Kept
from texsynth.tasks.texture.presets import PATCH, Effort

_BLOCK_SHARE = (0.375, 0.6)  # Of the example's side: the usual size of a block, and the largest.
_GRID_BLOCK_SHARE = (0.2, 0.3)  # The least and the most, on an upright grid.
_BLOCK_PERIODS = 1.5  # So that a block holds a whole window or tile.
_BLOCK_SAMPLES = 20  # Along a block's side, on which blocks are compared.
_ENOUGH = 0.1  # Share of the usable pixels at which a block must fit.
_STRIDE = 0.66  # Of a block's side; the rest overlaps, and has room for the seam.


def block_metric(atlas: Atlas, examples: list[Picture], lattice: Lattice, canvas: Canvas) -> Metric:
    """Blocks hold whole features, yet leave a choice of places at every phase of the lattice."""
    shapes = np.array([example.shape for example in examples[: 1 if lattice.gridded else None]])
    side, period = np.sqrt(shapes.prod(axis=1)).min(), lattice.periods.max()
    if lattice.gridded:  # The plan keeps the grid, and small blocks give it more places to join.
        wanted = np.clip(period, _GRID_BLOCK_SHARE[0] * side, _GRID_BLOCK_SHARE[1] * shapes.min())
    else:
        wanted = max(_BLOCK_SHARE[0] * side, _BLOCK_PERIODS * period)
    room = min((shapes[0] - lattice.periods).min(), _BLOCK_SHARE[1] * shapes.min())
    extent = max(int(min(wanted, room, canvas.shortest_lap * 3 / 4)), PATCH)
    enough = _ENOUGH * np.count_nonzero(atlas.usable)
    while extent > PATCH and np.count_nonzero(all_in_window(atlas.usable, extent)) < enough:
        extent = max(extent * 4 // 5, PATCH)
    step = max(extent // _BLOCK_SAMPLES, 1)
    return Metric(extent // step, step)


def first_mosaic(
    blocks: Ranker,
    index: PatchIndex,
    first: Picture,
    joints: Joints,
    stains: np.ndarray,
    lattice: Lattice,
    canvas: Canvas,
    kept: Kept | None,
    effort: Effort,
    rng: np.random.Generator,
) -> Mosaic:
    """Cover the canvas with blocks, and cut the seams between them.

    An upright grid is planned in the `first` example. Anything else is quilted.
    """
    guide, extent = blocks.atlas.guide, blocks.metric.extent
    quilter = Quilter(blocks, BlockIndex(index), effort.proposals, lattice, stains, rng)
    lines = _lines(canvas, extent, lattice, kept, rng)
    if lattice.gridded:
        rows, columns = (plan_axis(first, own, rng) for own in lines)
        corners = quilter.substitute(
            Grid.at(rows, columns, extent),
            Grid.at(lines[0].origins, lines[1].origins, extent).origins,
        )
    else:
        start = np.full((*canvas.shape, guide.shape[2]), np.nan, np.float32)
        corners = quilter.quilt(canvas, lines, kept.paste(guide, start) if kept else start)
    step = min(extent // 8, round(effort.seam_step * max(joints.scale / 2, 1)))
    return stitch(lines, canvas.shape, corners, guide, joints.weight * joints.found, step)


def _lines(
    canvas: Canvas, extent: int, lattice: Lattice, kept: Kept | None, rng: np.random.Generator
) -> list[Lines]:
    """The rows and the columns of blocks, in phase with the kept picture or else at random."""
    grid, lines = canvas.grid(extent, _STRIDE * extent, kept.box if kept else None), []
    for axis, origins in enumerate((grid.rows, grid.columns)):
        period, lap = lattice.periods[axis], canvas.shape[axis] * canvas.wraps[axis]
        ideals = origins + rng.random() * period
        free = Lines(axis, extent, period, lap, origins, ideals, np.zeros(len(origins), bool))
        lines.append(free.around(kept.box[axis]) if kept else free)
    return lines
