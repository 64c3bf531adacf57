"""The public face of hole filling: checks, conversions, and the order of work."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from texsynth.defaults import FILL_WINDOWS, GROW, QUALITY, SEED, Quality
from texsynth.errors import InputError
from texsynth.imaging.companions import Companion
from texsynth.imaging.masks import as_mask
from texsynth.imaging.morphology import grown
from texsynth.imaging.pictures import (
    Encoding,
    ImageLike,
    alpha_of,
    as_array,
    colour_of,
    full_scale,
    with_data,
)
from texsynth.imaging.raster import Raster
from texsynth.imaging.surround import without_surround
from texsynth.runtime.threads import serial_blas
from texsynth.synthesis.result import Progress, Result
from texsynth.tasks.arguments import (
    Sources,
    as_list,
    as_points,
    check_count,
    check_effort,
    check_window,
    opaque_pixels,
)
from texsynth.tasks.fill.erased import erased_within, with_soft_edge
from texsynth.tasks.fill.filler import Filler
from texsynth.tasks.fill.portions import portions, surroundings
from texsynth.tasks.fill.presets import EFFORTS
from texsynth.tasks.fill.rim import leftover_rim
from texsynth.tasks.fill.sources import OtherPhotograph
from texsynth.tasks.photographs import describe, overlaps_of, placed_on, read_photographs
from texsynth.tasks.scaling import on_one_scale


@serial_blas()
def fill_holes(
    image: ImageLike,
    hole: ImageLike | None = None,
    *,
    sources: Sources = (),
    avoid: ImageLike | None = None,
    corners: ArrayLike | None = None,
    grow: int = GROW,
    also: ImageLike | Sequence[ImageLike] = (),
    window: int | None = None,
    trace: bool = False,
    quality: Quality = QUALITY,
    seed: int = SEED,
    progress: Progress | None = None,
) -> Result:
    """Fill the hole so that every window on it resembles one from elsewhere.

    Pixels outside the hole come back bit for bit, and the colours under it have no effect.

    Parameters
    ----------
    image
        (H, W[, C]) uint8, uint16 or float, or a PIL image. Transparent pixels and a flat surround
        are never copied.
    hole
        (H, W), true or white where to fill. None fills the transparent pixels. A hole that is
        all transparent, or an erased area within it, becomes opaque; other alpha is kept.
    sources
        Other photographs to copy from, each optionally a `Source` with a mask.
    avoid
        (H, W), marked where the picture must not be copied from.
    corners
        Four (row, column) points in order round a rectangle on the facade, to set its plane.
    grow
        Pixels by which to widen the hole.
    also
        Companion maps of the same size, filled from the same places into `Result.maps`.
    window
        Match windows of this side at full size only, as the paper does, not coarse to fine.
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
    opaque, alpha = opaque_pixels(samples), alpha_of(samples)
    if hole is not None:
        marked = as_mask(hole, samples.shape, "the mask")
    elif alpha is not None:
        marked = with_soft_edge(~opaque, alpha)
    else:
        raise InputError("the image has no transparent pixels to fill: give a mask")
    all_erased = hole is None or (alpha is not None and not opaque[marked].any())
    marked = grown(marked, grow)
    usable = ~marked
    if avoid is not None:
        usable &= ~as_mask(avoid, samples.shape, "the avoid mask")
    if samples.dtype.kind == "f":
        Encoding.of(samples, "the image", usable)  # Refuses NaN where transparent, and in alpha.
    usable &= opaque
    known = usable.copy() if avoid is None else ~marked & opaque & with_data(samples)
    companions = [Companion.of(m, usable, f"map {n}") for n, m in enumerate(as_list(also), 1)]
    companions = [replace(each, samples=each.samples.copy()) for each in companions]
    others = read_photographs(sources, "source", samples.shape)
    plane = None if corners is None else _as_corners(corners)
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
        return Result(
            result, maps, notes=(f"{cause}, so the picture is unchanged.",), overlaps=overlaps
        )
    if marked.all():
        raise InputError("the mask covers the whole picture: leave something to copy from")
    if not known.any():
        raise InputError(
            "the picture is transparent outside the mask: there is nothing to copy from"
        )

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
        window,
        EFFORTS[quality],
        seed,
        trace,
    )
    for portion in surroundings(wider) if any(found) else ():
        filler.reveal(portion)
    rest, area = wider & ~known, int(np.count_nonzero(wider))
    done, own = area - np.count_nonzero(rest), 0

    def report(share: float) -> None:
        if progress:
            progress((done + share * own) / area)

    for portion in portions(rest, usable) if rest.any() else ():
        done, own = done + own, portion.area
        filler.fill(portion, report)
        report(1)
    if not rest.any():
        report(1)
    for layer, values in kept:
        layer[at] = values
    if (alpha := alpha_of(result)) is not None:
        erased = marked if all_erased else erased_within(marked, alpha, opaque)
        alpha[erased | (marked & ~np.isfinite(alpha))] = full_scale(alpha.dtype)
    return Result(
        result,
        maps,
        doubt=filler.doubt,
        notes=_notes(filler, area),
        stages=filler.stages,
        overlaps=overlaps,
    )


def _notes(filler: Filler, area: int) -> tuple[str, ...]:
    """A line for each source, and one for the largest portion that was left to the search."""
    notes = [
        describe(number, source.placed, filler.known.shape)
        + (f", and gave {source.revealed / area:.0%} of the hole." if source.placed else ".")
        for number, source in enumerate(filler.sources, 1)
    ]
    searched = sum(part for part, _ in filler.findings) >= area / 100
    return (*notes, max(filler.findings)[1]) if searched else tuple(notes)


def _as_corners(corners: ArrayLike) -> np.ndarray:
    points = as_points(corners)
    if points.shape != (4, 2):
        raise InputError("corners must be four points of two numbers each")
    sides = np.roll(points, -1, axis=0) - points
    turns = sides[:, 0] * np.roll(sides[:, 1], -1) - sides[:, 1] * np.roll(sides[:, 0], -1)
    if not ((turns > 0).all() or (turns < 0).all()):
        raise InputError("the corners do not outline a rectangle: give them in order around it")
    return points
