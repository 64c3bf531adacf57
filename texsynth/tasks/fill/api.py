"""The public face of hole filling: checks, conversions, and the order of work."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from texsynth.defaults import FILL_WINDOWS, GROW, QUALITY, SEED, Quality
from texsynth.errors import InputError
from texsynth.imaging.companions import Companion
from texsynth.imaging.pictures import Encoding, ImageLike, as_array, colour_of
from texsynth.imaging.raster import Raster
from texsynth.imaging.surround import without_surround
from texsynth.runtime.threads import serial_blas
from texsynth.synthesis.result import Progress, Result
from texsynth.tasks.arguments import (
    Sources,
    as_corners,
    as_list,
    check_count,
    check_effort,
    check_window,
    is_auto,
)
from texsynth.tasks.fill.filler import Filler
from texsynth.tasks.fill.masks import Mask, Masks
from texsynth.tasks.fill.presets import EFFORTS
from texsynth.tasks.fill.rim import leftover_rim
from texsynth.tasks.fill.sources import OtherPhotograph
from texsynth.tasks.photographs import describe, overlaps_of, placed_on, read_photographs
from texsynth.tasks.scaling import on_one_scale


@serial_blas()
def fill_holes(
    image: ImageLike,
    hole: Mask = None,
    *,
    sources: Sources = (),
    avoid: Mask = None,
    transparent: bool = False,
    corners: ArrayLike | None = None,
    grow: int = GROW,
    also: ImageLike | Sequence[ImageLike] = (),
    window: int | None = None,
    trace: bool = False,
    quality: Quality = QUALITY,
    seed: int = SEED,
    progress: Progress | None = None,
) -> Result:
    """Fill the hole so that every patch on it resembles one from elsewhere.

    Pixels outside the hole come back bit for bit, and the colours under it have no effect.

    Parameters
    ----------
    image
        (H, W[, C]) uint8, uint16 or float, or a PIL image. Transparent pixels and a flat surround
        are never copied.
    hole
        (H, W), true or white where to fill. "auto" fills what `find_clutter` finds, widened by 1%
        of the picture's side, and None the transparent pixels. A hole that is all transparent,
        or an erased area within it, becomes opaque; other alpha is kept.
    sources
        Other photographs to copy from, each optionally a `Source` with a mask.
    avoid
        (H, W), marked where the picture must not be copied from, or "auto".
    transparent
        Fill the transparent pixels as well as the hole.
    corners
        Four (row, column) points in order round a rectangle on the facade, to set its plane.
    grow
        Pixels by which to widen the hole.
    also
        Companion maps of the same size, filled from the same places into `Result.maps`.
    window
        Match patches of this side at full size only, as the paper does, not coarse to fine.
    trace
        Keep pictures of the steps in `Result.stages`.
    quality, seed, progress
        The effort, the random seed, and a function that is told the share of the work done.

    References
    ----------
    Kwatra and Han, "Fast covariance computation and dimensionality reduction for sub-window
    features in images", ECCV 2010, Fig. 7b.
    """
    check_effort(quality, seed)
    check_count(grow, "grow")
    check_window(window, FILL_WINDOWS)
    samples = as_array(image, "the image")
    masks = Masks.of(samples, hole, avoid, transparent, grow)
    marked, known, usable = masks.hole, masks.known, masks.usable
    companions = [Companion.of(m, usable, f"map {n}") for n, m in enumerate(as_list(also), 1)]
    companions = [replace(each, samples=each.samples.copy()) for each in companions]
    others = read_photographs(sources, "source", samples.shape)
    plane = None if corners is None else as_corners(corners)
    if companions and others:
        raise InputError("companion maps cannot follow a copy from a source: give one or the other")
    result, maps = samples.copy(), tuple(companion.samples for companion in companions)
    colour = colour_of(result)
    target, others = on_one_scale(
        Raster(colour, usable, Encoding.of(colour, "the image", known)), others
    )
    others = [replace(each, picture=without_surround(each.picture)) for each in others]
    found = placed_on(target, others, (1.0, 1.0))
    overlaps = overlaps_of(found, target.shape)
    if not marked.any():
        cause = "No pixel is over half transparent" if hole is None else "The mask is empty"
        cause = "No clutter was found" if is_auto(hole) else cause
        return Result(
            result, maps, notes=(f"{cause}, so the picture is unchanged.",), overlaps=overlaps
        )
    masks.check_enough_is_left()

    # What a tight mask left is filled too, so that it guides nothing, and is then put back.
    rim = leftover_rim(Raster(colour, known, target.encoding), marked)
    at, wider = np.divmod(np.flatnonzero(rim), rim.shape[1]), marked | rim
    kept = [(layer, layer[at]) for layer in (result, *maps)]
    known[at] = usable[at] = False
    filler = Filler(
        colour,
        target.encoding,
        companions,
        known,
        usable,
        [
            OtherPhotograph(other.picture, placed, colour.shape[2])
            for other, placed in zip(others, found, strict=True)
        ],
        plane,
        masks.classes,
        window,
        EFFORTS[quality],
        seed,
        trace,
    )
    filler.run(wider, progress or (lambda share: None))
    for layer, values in kept:
        layer[at] = values
    masks.make_opaque(result)
    return Result(
        result,
        maps,
        doubt=filler.doubt,
        notes=_notes(filler, int(np.count_nonzero(wider))),
        stages=filler.stages,
        overlaps=overlaps,
    )


def _notes(filler: Filler, area: int) -> tuple[str, ...]:
    """A line for each source, and one for the largest region that was left to the search."""
    notes = [
        describe(number, source.placed, filler.known.shape)
        + (f", and gave {source.revealed / area:.0%} of the hole." if source.placed else ".")
        for number, source in enumerate(filler.sources, 1)
    ]
    searched = sum(part for part, _ in filler.findings) >= area / 100
    return (*notes, max(filler.findings)[1]) if searched else tuple(notes)
