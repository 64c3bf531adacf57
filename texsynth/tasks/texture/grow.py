"""A mosaic of large blocks, mended by search and vote (Kwatra et al. 2005)."""

from dataclasses import replace

import numpy as np

from texsynth.facade.joints import Joints
from texsynth.facade.lattice import Lattice
from texsynth.facade.stains import find_stains, unstained
from texsynth.imaging.decoded import Picture
from texsynth.search.atlas import Atlas
from texsynth.search.blocks import thinned_index
from texsynth.search.ranking import Ranker
from texsynth.synthesis.canvas import Canvas
from texsynth.synthesis.result import Progress
from texsynth.synthesis.stretch import fitted_to_wraps
from texsynth.synthesis.vote import taper
from texsynth.tasks.texture.initialise import block_metric, first_mosaic
from texsynth.tasks.texture.kept import Kept
from texsynth.tasks.texture.mend import mend, patch_metrics
from texsynth.tasks.texture.presets import PATCH, Effort

_COMPONENTS = 12  # The tree only proposes, and prunes poorly with more.
_INDEXED = 30_000  # Patches in the tree; propagation reaches the rest.
_SHARPNESS = 2  # Of the taper: where two matches meet, they blend over about two pixels.
_MOST_BIAS = 0.03  # By which a match may be relit, so that a step in light becomes a ramp.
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
        examples, lattice = fitted_to_wraps(examples, lattice, canvas, colours, PATCH)
    guides = [Picture(each.pixels[..., :colours], each.usable) for each in examples]
    has_maps = examples[0].pixels.shape[2] > colours
    atlas = Atlas.of(guides, [each.pixels for each in examples] if has_maps else None)
    joints = Joints.of(
        Picture(atlas.guide, atlas.usable), guides[0].known.size, lattice.periods.max()
    )
    outlines = replace(atlas, guide=joints.outlined)
    stains = np.vstack(
        [find_stains(each) + at for each, at in zip(guides, atlas.corners, strict=True)]
    )
    if lattice.gridded and len(stains) > 1:  # On a grid, they are a floor or a bay of their own.
        stains = stains[:0]
    clean = unstained(atlas.usable, stains)
    block = block_metric(replace(atlas, usable=clean), examples, lattice, canvas)
    shape, canvas = canvas.shape, canvas.at_least(block.extent)
    metrics = patch_metrics(block.extent)
    rankers = [
        Ranker(outlines, metrics[0]),
        *(Ranker(atlas, each) for each in metrics[1:] or metrics),
    ]
    index = thinned_index(rankers[0], joints.scale, _COMPONENTS, _INDEXED)

    rng = np.random.default_rng(seed)
    blocks = Ranker(outlines, block)
    mosaic = first_mosaic(
        blocks, index, guides[0], joints, stains, lattice, canvas, kept, effort, rng
    )
    progress(1 / (len(rankers) + 2))
    fields = mend(mosaic, rankers, index, canvas, kept, joints.found)
    for done, field in enumerate(fields, 2):  # noqa: B007
        progress(done / (len(rankers) + 2))
    field = replace(field, biases=field.biases[..., :colours])
    result = canvas.vote(field, atlas.payload, taper(PATCH, _SHARPNESS), _MOST_BIAS)
    result = result[: shape[0], : shape[1]]
    if kept:
        kept.blend_into(result[..., :colours])
    misfit = float(np.sqrt(np.quantile(field.errors[:, 0], 0.98)))
    return result, own_lattice, misfit / (misfit + _TYPICAL_MISFIT)
