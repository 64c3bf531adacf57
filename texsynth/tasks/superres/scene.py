"""All that is found out before the work starts: overlaps, scale, blur, noise and tone."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

from texsynth.defaults import MAX_SCALE, MIN_SCALE
from texsynth.errors import InputError
from texsynth.imaging.blind import guess_degradation
from texsynth.imaging.degradation import Degradation
from texsynth.imaging.pictures import check_size
from texsynth.imaging.raster import Raster
from texsynth.imaging.warp import grid_map
from texsynth.registration.calibration import Tone, calibrate
from texsynth.registration.placement import Placement
from texsynth.runtime.threads import parallel_map
from texsynth.tasks.photographs import Photograph, describe, overlaps_of, placed_on

_WHOLE = 0.03  # A found scale this near to a whole number, relatively, is taken to be it.
_EXACT = 0.97  # From this ncc up, what the two differ by is the target's noise.
_NOISE_SHARE = 0.3  # Otherwise, at least this share of it is.
_SAME_FACADE = 0.06  # A fit that leaves more unexplained is of a like bay, and tells nothing.
_USUAL_SHARPNESS = 0.5  # Of a facade in focus.
_NO_BLUR = 0.08  # σ in small pixels; a pixel alone has 0.29.
_AS_SHARP = 0.75  # Sharpness varies this much from one part of a photograph to another.
_GUESS_ERROR = 0.2  # Of the spread, when it is judged from the target alone.


@dataclass(frozen=True, eq=False)
class Overlap:
    """A source that was found in the target. `misfit` is what they differ by where they agree."""

    placed: Placement
    tone: Tone = field(default_factory=Tone)
    misfit: float = 2 / 255  # A usual amount, for an overlap too small to measure.
    weight: float = 1.0  # Less for one that is softer than another, and would teach blur.


@dataclass(frozen=True, eq=False)
class Scene:
    """The work is done at a whole `zoom`, then reduced to `shape` if the scale is fractional."""

    target: Raster
    shape: tuple[int, int]
    degradation: Degradation
    calibrated: bool  # The degradation was measured on an overlap, and not guessed.
    overlaps: tuple[Overlap, ...]
    similar: tuple[Placement, ...]  # Sources that were not found; at the result's scale.
    views: tuple[Placement, ...]
    shares: tuple[float, ...]  # Of the target that each source shows.
    notes: tuple[str, ...]

    @property
    def zoom(self) -> int:
        return self.degradation.zoom

    @classmethod
    def survey(
        cls,
        target: Raster,
        sources: list[Photograph],
        views: list[Photograph],
        scales: tuple[float, float] | None,
    ) -> Self:
        found = placed_on(target, sources, scales)
        overlapping = [placed for placed in found if placed is not None]
        scales = scales or (_found_scale(target, overlapping),) * 2
        shape = result_shape(target, scales)
        zoom = math.ceil(max(scales) - 1e-6)
        measured, overlaps = calibrate_all(target, overlapping, zoom)
        degradation, calibrated = measured or guess_degradation(target, zoom), bool(measured)
        missing = (source for source, placed in zip(sources, found, strict=True) if placed is None)
        similar = tuple(Placement(source.picture, grid_map(scales)) for source in missing)
        seen = placed_on(target, views, (1.0, 1.0))
        if None in seen:
            raise InputError(
                "was not found in the picture: "
                "give views of the same facade from about the same distance",
                f"view {seen.index(None) + 1}",
            )
        notes = _notes(target, found, scales, degradation, len(views))
        fused, shares = tuple(filter(None, seen)), overlaps_of(found, target.shape)
        return cls(target, shape, degradation, calibrated, overlaps, similar, fused, shares, notes)


def result_shape(target: Raster, scales: tuple[float, float]) -> tuple[int, int]:
    shape = (int(target.shape[0] * scales[0] + 0.5), int(target.shape[1] * scales[1] + 0.5))
    check_size(shape, "the result")
    return shape


def _found_scale(target: Raster, overlapping: list[Placement]) -> float:
    if not overlapping:
        raise InputError(
            "no source was found in the picture, so its scale is unknown: give --scale"
        )
    scale = max(placed.scale_within(target.shape) for placed in overlapping)
    if scale < MIN_SCALE * (1 - _WHOLE):
        raise InputError(
            f"the sources show the facade at only {scale:.2f} times the picture's size: "
            "give --scale, or a closer source"
        )
    scale = round(scale) if abs(scale / round(scale) - 1) < _WHOLE else round(scale, 2)
    return min(max(scale, MIN_SCALE), MAX_SCALE)


def calibrate_all(
    target: Raster, overlapping: list[Placement], zoom: int
) -> tuple[Degradation | None, tuple[Overlap, ...]]:
    """The degradation, by the sharp source that agrees best, and the overlaps."""
    degradation, overlaps = None, []
    overlapping = sorted(overlapping, key=lambda placed: placed.ncc)
    fits = parallel_map(lambda placed: calibrate(target, placed, zoom), overlapping)
    sharpest = max((fit.sharpness for fit in fits if fit), default=0)
    for placed, fit in zip(overlapping, fits, strict=True):
        if fit is None:
            overlaps.append(Overlap(placed))
            continue
        # A soft source of a sharp wall, unlike one of a soft wall, leaves the target no blur.
        wanted = sharpest if fit.degradation.blur > _NO_BLUR else max(sharpest, _USUAL_SHARPNESS)
        weight = min(fit.sharpness / (_AS_SHARP * wanted + 1e-9), 1.0)
        overlaps.append(Overlap(placed, fit.tone, fit.degradation.noise, weight))
        if weight < 1:
            continue
        if placed.ncc >= _EXACT and placed.flow is None:
            degradation = fit.degradation
        elif fit.unexplained < _SAME_FACADE:
            # Misalignment passes for both blur and noise, so the target's own look bounds them.
            fitted, guess = fit.degradation, guess_degradation(target, zoom)
            noise = min(max(guess.noise, _NOISE_SHARE * fitted.noise), fitted.noise)
            spread = min(max(fitted.spread, 0), guess.spread + _GUESS_ERROR)
            degradation = replace(fitted, spread=spread, noise=noise)
    return degradation, tuple(overlaps)


def _notes(
    target: Raster,
    found: list[Placement | None],
    scales: tuple[float, float],
    degradation: Degradation,
    views: int,
) -> tuple[str, ...]:
    lines = [describe(number, placed, target.shape) for number, placed in enumerate(found, 1)]
    lines = lines or ["No source, so the picture is its own example"]
    lines[-1] += f"; {views + 1} views fused" if views else ""
    down, across = (f"{scale:.3g}×" for scale in scales)
    scale = down if down == across else f"{across} across and {down} down"
    return (
        *(f"{line}." for line in lines),
        f"Scale {scale}, blur {degradation.blur:.2f} px, noise {degradation.noise * 255:.1f}/255.",
    )
