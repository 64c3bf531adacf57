"""`super_resolve`: check the request, survey the scene, learn from examples, paint the tiles."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from texsynth import defaults
from texsynth.defaults import MAX_SCALE, MIN_SCALE, Quality, Tiling
from texsynth.errors import InputError
from texsynth.imaging.companions import Companion
from texsynth.imaging.morphology import all_in_window
from texsynth.imaging.pictures import (
    ImageLike,
    alpha_of,
    as_array,
    colour_of,
    pixels_at,
    size_text,
    with_data,
)
from texsynth.imaging.raster import Raster
from texsynth.runtime.threads import parallel_map, serial_blas, thread_count
from texsynth.synthesis.result import Progress, Result
from texsynth.tasks.arguments import (
    Sources,
    as_list,
    as_shape,
    check_effort,
    check_window,
    wrapped_axes,
)
from texsynth.tasks.photographs import Photograph, read_photographs
from texsynth.tasks.scaling import on_one_scale
from texsynth.tasks.superres.exemplars import exemplars_for
from texsynth.tasks.superres.guide import Guide
from texsynth.tasks.superres.presets import EFFORTS, Effort
from texsynth.tasks.superres.scene import Scene, result_shape
from texsynth.tasks.superres.tiles import Canvas, tiles_of

_MAX_TILES_AT_ONCE = 4  # Each holds about 150 MB.


@serial_blas()
def super_resolve(
    low: ImageLike,
    sources: Sources = (),
    *,
    scale: float | None = None,
    shape: Sequence[int] | None = None,
    views: Sources = (),
    also: ImageLike | Sequence[ImageLike] = (),
    tileable: bool | Tiling = False,
    window: int | None = None,
    quality: Quality = defaults.QUALITY,
    seed: int = defaults.SEED,
    progress: Progress | None = None,
) -> Result:
    """Enlarge `low`, with detail taken from sharp pictures of the same facade or a similar one.

    Parameters
    ----------
    low
        Grey or RGB, with or without alpha; uint8, uint16 or float. The colour under zero alpha is
        enlarged too, and has no effect on the rest.
    sources
        Sharp pictures, each optionally a `Source` with a mask or points. One that shows the same
        wall, from wherever, is found in `low` and gives its real detail; any other is taken to be
        at the result's scale. With none, `low` is its own example.
    scale, shape
        The enlargement, from 1.25 to 8, or else the result's (height, width). With neither, the
        result takes the resolution of the sharpest source that overlaps.
    views
        Other small pictures of the same facade, from slightly different positions.
    also
        Companion maps of the size of `low`, enlarged into `Result.maps`. They gain the picture's
        new detail where their own follows it.
    tileable
        True, "x" or "y" if `low` tiles in those directions, so that the result does too.
    window
        Match windows of this many result pixels a side, in colour, as the paper does. The default
        is faster and sharper.
    quality, seed, progress
        As for every task.

    Returns
    -------
    Result
        `image` in the dtype and channels of `low`, with `confidence`, `doubt`, `overlaps` and
        `notes`.
    """
    check_effort(quality, seed)
    check_window(window, defaults.SUPER_RESOLVE_WINDOWS)
    report = progress or (lambda share: None)
    low = as_array(low, "the picture")
    target = Raster.of(low, _visible(low), "the picture", wrapped_axes(tileable))
    scales = _requested_scales(target, scale, shape)
    maps = [
        Companion.of(m, np.ones(target.shape, bool), f"map {n}")
        for n, m in enumerate(as_list(also), 1)
    ]
    others = read_photographs(sources, "source", target.shape)
    scene = _survey(target, others, read_photographs(views, "view", target.shape), scales)
    report(0.05)
    effort = replace(_with_window(EFFORTS[quality], window), seed=seed)
    needed = Guide(scene.degradation, window).metric(effort.exemplars.size).extent
    _check_room(others, needed * scene.shape[0] / (len(low) * scene.zoom))
    canvas, beneath = Canvas.like(low, maps, scene), _beneath(target)
    share = 0.5 if isinstance(beneath, Raster) else 1.0
    _paint(canvas, effort, window, lambda done: report(0.05 + 0.95 * share * done))
    if isinstance(beneath, Raster):
        ratios = scene.shape[0] / len(low), scene.shape[1] / low.shape[1]
        hidden = replace(canvas, scene=_survey(beneath, others, [], ratios), beneath=True)
        _paint(hidden, effort, window, lambda done: report(1 - 0.95 * share * (1 - done)))
    elif beneath is not None:
        np.copyto(colour_of(canvas.image), beneath, where=canvas.image[..., -1:] == 0)
    report(1.0)
    doubt = 1 - float(canvas.confidence[:: scene.zoom, :: scene.zoom].mean()) / 255
    return Result(
        canvas.image,
        tuple(result for _, result in canvas.maps),
        confidence=canvas.confidence,
        doubt=doubt,
        notes=scene.notes,
        overlaps=scene.shares,
    )


def _survey(
    target: Raster,
    sources: list[Photograph],
    views: list[Photograph],
    scales: tuple[float, float] | None,
) -> Scene:
    target, others = on_one_scale(target, sources + views)
    return Scene.survey(target, others[: len(sources)], others[len(sources) :], scales)


def _paint(canvas: Canvas, effort: Effort, window: int | None, report: Progress) -> None:
    scene = canvas.scene
    guide = Guide(scene.degradation, window)
    exemplars = exemplars_for(scene, guide, effort)
    tiles = tiles_of(scene, math.ceil(effort.exemplars.size / guide.density))
    together = min(thread_count(), _MAX_TILES_AT_ONCE)
    for done in range(0, len(tiles), together):
        report((done + 0.5) / (len(tiles) + 0.5))
        parallel_map(
            lambda tile: canvas.paint(tile, exemplars, effort), tiles[done : done + together]
        )


def _beneath(target: Raster) -> Raster | np.ndarray | None:
    """What lies under zero alpha: a picture, as when alpha holds gloss; one colour; or nothing.

    A picture is enlarged in a pass of its own, so that it cannot reach a visible pixel.
    """
    if target.known.all():
        return None
    known = with_data(target.samples)
    hidden = pixels_at(target.samples, known & ~target.known)
    if (hidden == hidden[:1]).all():
        return hidden[0] if len(hidden) else None
    return Raster.of(target.samples, known, "the picture", target.wraps)


def _visible(low: np.ndarray) -> np.ndarray:
    """The colour of a partly transparent pixel shows in the result, so it counts."""
    alpha = alpha_of(low)
    if alpha is None:
        return np.ones(low.shape[:2], bool)
    if not with_data(alpha).all():
        raise InputError("the picture's alpha has NaN, infinite or no-data pixels: replace them")
    return alpha > 0


def _requested_scales(
    target: Raster, scale: float | None, shape: Sequence[int] | None
) -> tuple[float, float] | None:
    if scale is not None and shape is not None:
        raise InputError("both a scale and a size were given: give only one")
    if shape is not None:
        wanted = as_shape(shape)
        for have, want in zip(target.shape, wanted, strict=True):
            if not MIN_SCALE * have - 1 < want <= MAX_SCALE * have:
                raise InputError(
                    f"the size {size_text(wanted)} is not {MIN_SCALE:g} to {MAX_SCALE:g} times "
                    f"the picture's {size_text(target.shape)}: choose one in that range"
                )
        return wanted[0] / target.shape[0], wanted[1] / target.shape[1]
    if scale is None:
        return None
    if not isinstance(scale, numbers.Real) or not MIN_SCALE <= float(scale) <= MAX_SCALE:
        raise InputError(
            f"is {scale!r}: give a number from {MIN_SCALE:g} to {MAX_SCALE:g}", "scale"
        )
    result_shape(target, (float(scale),) * 2)  # Refuses a result past the limit before any work.
    return float(scale), float(scale)


def _check_room(sources: list[Photograph], window: float) -> None:
    side = math.ceil(window)
    for number, source in enumerate(sources, 1):
        known = source.picture.known
        bands = (known[top : top + 2 * side] for top in range(0, len(known), side))
        if not any(all_in_window(band, side).any() for band in bands):
            raise InputError(
                f"is too small: it needs {side}x{side} usable pixels for a window",
                f"source {number}",
            )


def _with_window(effort: Effort, window: int | None) -> Effort:
    """The paper's plain method: one search, with patches a quarter of their side apart."""
    if window is None:
        return effort
    only = replace(effort.exemplars, size=int(window), stride=int(window) // 4, components=20)
    return Effort(only, effort.exemplar_pixels, turns=0)
