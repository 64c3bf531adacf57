"""The public face of texture synthesis: checks and conversions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from texsynth.defaults import QUALITY, SEED, Quality, Tiling
from texsynth.errors import InputError
from texsynth.imaging.companions import Companion, split_among
from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import all_in_window
from texsynth.imaging.pictures import (
    Encoding,
    ImageLike,
    alpha_of,
    colour_of,
    full_scale,
    size_text,
    with_channels,
)
from texsynth.imaging.raster import Raster
from texsynth.imaging.surround import without_surround
from texsynth.runtime.threads import serial_blas
from texsynth.synthesis.canvas import Canvas
from texsynth.synthesis.result import Progress, Result
from texsynth.tasks.arguments import (
    Sources,
    as_list,
    as_shape,
    check_count,
    check_effort,
    read_sources,
    wrapped_axes,
)
from texsynth.tasks.texture.grow import grow
from texsynth.tasks.texture.kept import Kept
from texsynth.tasks.texture.presets import EFFORTS, PATCH

_SHORTEST_LAP = 2 * PATCH  # A patch must not meet itself round a wrap.


@serial_blas()
def synthesize(
    example: Sources,
    shape: Sequence[int],
    *,
    tileable: bool | Tiling = False,
    keep_at: Sequence[int] | Literal["centre"] | None = None,
    also: ImageLike | Sequence[ImageLike | Sequence[ImageLike]] = (),
    quality: Quality = QUALITY,
    seed: int = SEED,
    progress: Progress | None = None,
) -> Result:
    """Grow a texture in which every patch resembles one of the example's.

    Parameters
    ----------
    example
        A picture, a `Source` with a mask, or a list of them. The first sets the result's dtype and
        channels. Transparent pixels and a flat surround are never copied.
    shape
        The result's (height, width).
    tileable
        True to wrap on both axes; "x" joins only left to right, and "y" only top to bottom.
    keep_at
        Keep the first example in place, bit for bit, with its top left at this (row, column) or in
        the "centre", and extend it on all sides. Its masked or transparent pixels are made anew.
    also
        Companion maps, copied from the same places into `Result.maps`. With several examples, each
        entry is a list with one map for each example.
    quality, seed, progress
        The effort, the random seed, and a function that is told the share of the work done.

    References
    ----------
    Kwatra, Essa, Bobick and Kwatra, "Texture optimization for example-based synthesis", 2005.
    """
    check_effort(quality, seed)
    canvas = Canvas(as_shape(shape), wrapped_axes(tileable))
    if canvas.shortest_lap < _SHORTEST_LAP:
        raise InputError(
            f"{size_text(canvas.shape)} is too small to tile: give at least {_SHORTEST_LAP} pixels"
        )
    examples = read_sources(example, "example")
    if not examples:
        raise InputError("there is no example: give at least one picture")
    first = examples[0][0]
    companions = _read_companions(also, [usable for _, usable in examples])
    encodings = _shared(
        [
            Encoding.of(colour_of(image), f"example {n}", usable)
            for n, (image, usable) in enumerate(examples, 1)
        ]
    )
    whole = examples[0][1].copy()  # A picture that is kept keeps its surround too.
    for (image, usable), encoding in zip(examples, encodings, strict=True):
        usable &= without_surround(Raster(colour_of(image), usable, encoding)).known
    pictures = [
        _decoded(image, usable, first, encoding, maps, f"example {n}")
        for n, ((image, usable), encoding, maps) in enumerate(
            zip(examples, encodings, companions, strict=True), 1
        )
    ]
    kept = (
        None
        if keep_at is None
        else Kept(pictures[0], _as_corner(keep_at, first.shape, canvas.shape))
    )

    report = progress or (lambda share: None)
    colours, channels = colour_of(first).shape[2], np.atleast_3d(first).shape[2]
    values, lattice, doubt = grow(pictures, colours, canvas, kept, EFFORTS[quality], seed, report)
    image = encodings[0].encode(values[..., :colours])
    if channels > colours:
        image = np.dstack([image, Encoding.of_alpha(first.dtype).encode(values[..., colours])])
    image = image.reshape(canvas.shape + first.shape[2:])
    maps = split_among(companions[0], values[..., channels:])
    if kept:
        for given, made in zip(
            (first, *(c.samples for c in companions[0])), (image, *maps), strict=True
        ):
            made[kept.box][whole] = given[whole]
    report(1.0)
    return Result(image, tuple(maps), doubt=doubt, notes=(lattice.describe(),))


def _shared(encodings: list[Encoding]) -> list[Encoding]:
    """Examples are copied as they are, so within one type, equal values stay equal however dark."""

    def kind(encoding: Encoding) -> tuple[str, float]:
        return encoding.dtype.kind, full_scale(encoding.dtype)

    first = encodings[0]
    alike = [each for each in encodings if kind(each) == kind(first) or each.is_like(first)]
    return [each.shared_with(alike) if each in alike else each for each in encodings]


def _read_companions(also: Any, usables: list[np.ndarray]) -> list[list[Companion]]:
    """Each example's maps."""
    kinds = [as_list(kind) for kind in as_list(also)]
    if any(len(kind) != len(usables) for kind in kinds):
        raise InputError(
            f"each companion map is needed once for each of the {len(usables)} examples"
        )
    numbered = enumerate(
        ((image, usable) for kind in kinds for image, usable in zip(kind, usables, strict=True)), 1
    )
    maps = [Companion.of(image, usable, f"map {number}") for number, (image, usable) in numbered]
    for first in range(0, len(maps), len(usables)):
        own = maps[first : first + len(usables)]
        shared = _shared([each.encoding for each in own])
        maps[first : first + len(usables)] = [
            replace(each, encoding=encoding) for each, encoding in zip(own, shared, strict=True)
        ]
    companions = [maps[number :: len(usables)] for number in range(len(usables))]
    if len({tuple(each.channels for each in own) for own in companions}) > 1:
        raise InputError("the examples' companion maps differ in their channels: save them alike")
    return companions


def _decoded(
    image: np.ndarray,
    usable: np.ndarray,
    first: np.ndarray,
    encoding: Encoding,
    maps: list[Companion],
    name: str,
) -> Picture:
    """An example with the channels of the `first`, followed by those of its maps."""
    if not all_in_window(usable, PATCH).any():
        raise InputError(
            f"({size_text(image.shape)}) has no room for a {PATCH}x{PATCH} window: "
            "give a larger picture or mask",
            name,
        )
    layers = [with_channels(encoding.decode(colour_of(image)), colour_of(first).shape[2])]
    if alpha_of(first) is not None:
        alpha, scale = alpha_of(image), Encoding.of_alpha(image.dtype)
        layers.append(np.ones(usable.shape, np.float32) if alpha is None else scale.decode(alpha))
    stack = np.dstack(layers + [each.encoding.decode(each.samples) for each in maps])
    stack[~usable] = 0
    return Picture(stack, usable)


def _as_corner(
    keep_at: Sequence[int] | str, kept: tuple[int, ...], shape: tuple[int, int]
) -> np.ndarray:
    room = np.subtract(shape, kept[:2])
    if isinstance(keep_at, str) and keep_at in ("centre", "center"):
        corner = room // 2
    elif isinstance(keep_at, str) or np.shape(keep_at) != (2,):
        raise InputError(f"is {keep_at!r}: give (row, column) or 'centre'", "keep_at")
    else:
        for at in keep_at:
            check_count(at, "each of keep_at")
        corner = np.array(keep_at, int)
    if (corner < 0).any() or (corner > room).any():
        raise InputError(
            f"({size_text(kept)}) does not fit there in a result of {size_text(shape)}: "
            "move it or give a larger size",
            "example 1",
        )
    return corner
