"""The kinds of value that an option takes. A command and a config both give them as text."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from texsynth.defaults import AUTO, MAX_PIXELS, MAX_SCALE, MIN_SCALE, Tiling

NO_MASK = "none"  # Holds the place of a picture without a mask among others that have one.

_YES, _NO = ("true", "yes", "y", "on", "1"), ("false", "no", "n", "off", "0")
_LARGEST_WHOLE = 2**63 - 1
_LARGEST_SIDE = 4096  # In an experiment. Brute force on a larger picture takes hours.
_SCALES = f"{MIN_SCALE:g} to {MAX_SCALE:g}"
_LEAST_PAIRS = 4  # Fix a homography.

Point = tuple[float, float]  # Row, column.
PointPairs = tuple[tuple[Point, Point], ...]


@dataclass(frozen=True, eq=False)
class Kind:
    """`parse` raises ValueError unless the text is what `wanted` describes."""

    placeholder: str
    wanted: str
    parse: Callable[[Any], Any]
    span: str = field(default="", kw_only=True)  # Its range, for the help.
    takes: tuple[type, ...] = (str, int, float)  # From YAML. All but a dict is parsed as its text.
    words: tuple[str, ...] = ()  # Of a path: values that name no file.
    arity: int = 1  # Values that are given together.


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _path(text: str) -> str:
    _require(text and "\0" not in text)
    return text


def _numbers(text: str, count: int) -> list[float]:
    numbers = [float(word) for word in re.findall(r"[^\s,;()\[\]']+", text)]
    _require(len(numbers) == count and all(map(math.isfinite, numbers)))
    return numbers


def _whole(text: str, least: int, most: int = _LARGEST_WHOLE) -> int:
    number = int(text) if text.strip().isdecimal() else _numbers(text, 1)[0]
    _require(number == int(number) and least <= number <= most)
    return int(number)


def whole(least: int, most: int = _LARGEST_WHOLE) -> Kind:
    span = f"of at least {least}" if most == _LARGEST_WHOLE else f"from {least} to {most}"
    return Kind("N", f"a whole number {span}", lambda text: _whole(text, least, most))


def within(numbers: range) -> Kind:
    return replace(whole(numbers[0], numbers[-1]), span=f"{numbers[0]} to {numbers[-1]}")


def choice(*names: str) -> Kind:
    wanted = f"one of {', '.join(names)}"
    return Kind("|".join(names), wanted, lambda text: names[names.index(text.strip().lower())])


def _flag(text: str) -> bool:
    _require(text.lower() in _YES + _NO)
    return text.lower() in _YES


def _tiling(text: str) -> bool | str:
    return text.lower() if text.lower() in get_args(Tiling) else _flag(text) and "both"


def _number(text: str, least: float, most: float = math.inf) -> float:
    (number,) = _numbers(text, 1)
    _require(least <= number <= most)
    return number


def between(placeholder: str, limits: tuple[float, float]) -> Kind:
    span = "{:g} to {:g}".format(*limits)
    return Kind(
        placeholder, f"a number from {span}", lambda text: _number(text, *limits), span=span
    )


def _wholes(text: str, leasts: list[int], most: int = _LARGEST_WHOLE) -> tuple[int, ...]:
    numbers = zip(_numbers(text, len(leasts)), leasts, strict=True)
    return tuple(_whole(str(number), least, most) for number, least in numbers)


def _scale(text: str) -> float:
    return _number(text.strip("xX×"), MIN_SCALE, MAX_SCALE)


def _sides(text: str) -> tuple[int, ...]:
    return _wholes(re.sub("[xX×]", ",", text), [1, 1], _LARGEST_SIDE)


def _size(text: str) -> tuple[int, int]:
    width, height = (_whole(side, 1) for side in re.split("[xX×]", text))
    _require(width * height <= MAX_PIXELS)
    return height, width


def _corners(text: str) -> tuple[tuple[float, float], ...]:
    numbers = _numbers(text, 8)
    return tuple(zip(numbers[1::2], numbers[::2], strict=True))


def _point_pairs(text: str) -> PointPairs:
    if text.strip().lower() == NO_MASK:
        return ()
    count = text.count("=")
    _require(count >= _LEAST_PAIRS)
    # Two numbers stand on each side of every equals sign.
    sides = zip(text.split("="), [2, *[4] * (count - 1), 2], strict=True)
    numbers = [number for side, wanted in sides for number in _numbers(side, wanted)]
    points = list(zip(numbers[1::2], numbers[::2], strict=True))
    return tuple(zip(points[::2], points[1::2], strict=True))


def _point(text: str) -> Point:
    x, y = _numbers(text, 2)
    return y, x


def _place(text: str) -> str | tuple[int, ...]:
    return "centre" if text.lower() in ("centre", "center") else _wholes(text, [0, 0])[::-1]


def _colour(text: str) -> tuple[int, ...]:
    from PIL import ImageColor  # Slow to import, and help does not need it.

    is_triple = "," in text and text[0] in "0123456789[("
    colour = _numbers(text, 3) if is_triple else ImageColor.getrgb(text)[:3]
    _require(all(value in range(256) for value in colour))
    return tuple(map(int, colour))


def _count_or_share(text: str) -> float:
    (number,) = _numbers(text, 1)
    return number if 0 < number < 1 else _whole(text, 1)


_TEXT, _LIST = (str,), (str, int, float, list)

INPUT = Kind("FILE", "the path of a picture", _path, _TEXT)
MASK = Kind("FILE|auto", f"the path of a mask, or {AUTO}", _path, _TEXT, (AUTO,))
MASK_OR_NONE = Kind(
    "FILE|auto", f"the path of a mask, {AUTO} or {NO_MASK}", _path, _TEXT, (AUTO, NO_MASK)
)
EXAMPLE = Kind("PICTURE STROKES", "the paths of a picture and its strokes", _path, _TEXT, arity=2)
OUTPUT = Kind("FILE", "the path of a picture", _path, _TEXT)
ARCHIVE = Kind("FILE", "the path of an .npz file", _path, _TEXT)
FOLDER = Kind("DIR", "the path of a folder", _path, _TEXT)
READ, WRITTEN = (INPUT, MASK, MASK_OR_NONE, EXAMPLE), (OUTPUT, ARCHIVE, FOLDER)

FLAG = Kind("", "true or false", _flag)
SWITCH = Kind("", "true or false", _flag)  # A flag with a --no- form, and None if neither is given.
TILING = Kind("[x|y]", "true, false, both, x or y", _tiling)
SCALE = Kind("S", f"a number from {_SCALES}", _scale, span=_SCALES)
SIZE = Kind(
    "WxH",
    f"width x height, like 1024x768, within the limit of {MAX_PIXELS // 10**6} megapixels",
    _size,
)
CORNERS = Kind(
    '"X,Y X,Y X,Y X,Y"', 'four points, like "10,8 500,40 510,300 4,380"', _corners, _LIST
)
POINT = Kind("X,Y", "a point, like 320,240", _point, _LIST)
POINT_PAIRS = Kind(
    '"X,Y=X,Y ..."',
    f'four or more pairs like "10,8=52,40" (in the source = in the picture), or {NO_MASK}',
    _point_pairs,
    _LIST,
)
PLACE = Kind("centre|X,Y", "centre, or the x,y of the top left corner", _place, _LIST)
COLOUR = Kind("COLOUR", 'a colour like black, "#ff00ff" or 255,0,255', _colour, (str, list))
SIDE = whole(1, _LARGEST_SIDE)
SIDES = Kind("WxH", f"width x height, like 256x128, each at most {_LARGEST_SIDE}", _sides, _LIST)
CROP = Kind("", "[left, top, width, height]", lambda text: _wholes(text, [0, 0, 1, 1]), _LIST)
RATIO = Kind("R", "a number of at least 1", lambda text: _number(text, 1))
POSITIVE = Kind("X", "a number above 0", lambda text: _number(text, math.ulp(0)))
COUNT_OR_SHARE = Kind("K", "a whole number, or a share between 0 and 1", _count_or_share)
