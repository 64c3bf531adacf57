"""The kinds of value that an option takes. A command and a config both give them as text."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

from texsynth.defaults import MAX_PIXELS, MAX_SCALE, MIN_SCALE, Tiling

NO_MASK = "none"  # Holds the place of a picture without a mask among others that have one.

_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_LARGEST_WHOLE = 2**63 - 1
_LEAST_PAIRS = 4  # Fix a homography.

Point = tuple[float, float]  # Row, column.
PointPairs = tuple[tuple[Point, Point], ...]


@dataclass(frozen=True, eq=False)
class Kind:
    """`parse` raises ValueError unless the text is what `wanted` describes."""

    placeholder: str
    wanted: str
    parse: Callable[[str], Any]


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
    return whole(numbers[0], numbers[-1])


def choice(*names: str) -> Kind:
    wanted = f"one of {', '.join(names)}"
    return Kind("|".join(names), wanted, lambda text: names[names.index(text.strip().lower())])


def _flag(text: str) -> bool:
    _require(text.lower() in _YES + _NO)
    return text.lower() in _YES


def _tiling(text: str) -> bool | str:
    return text.lower() if text.lower() in get_args(Tiling) else _flag(text) and "both"


def _scale(text: str) -> float:
    (scale,) = _numbers(text.strip("xX×"), 1)
    _require(MIN_SCALE <= scale <= MAX_SCALE)
    return scale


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


def _place(text: str) -> str | tuple[int, int]:
    if text.lower() in ("centre", "center"):
        return "centre"
    x, y = (_whole(str(number), 0) for number in _numbers(text, 2))
    return y, x


def _colour(text: str) -> tuple[int, ...]:
    from PIL import ImageColor  # Slow to import, and help does not need it.

    is_triple = "," in text and text[0] in "0123456789[("
    colour = _numbers(text, 3) if is_triple else ImageColor.getrgb(text)[:3]
    _require(all(value in range(256) for value in colour))
    return tuple(map(int, colour))


def _count_or_share(text: str) -> float:
    (number,) = _numbers(text, 1)
    return number if 0 < number < 1 else _whole(text, 1)


INPUT = Kind("FILE", "the path of a picture", _path)
MASK_OR_NONE = Kind("FILE", f"the path of a mask, or {NO_MASK}", _path)
OUTPUT = Kind("FILE", "the path of a picture", _path)
ARCHIVE = Kind("FILE", "the path of an .npz file", _path)
FOLDER = Kind("DIR", "the path of a folder", _path)
READ, WRITTEN = (INPUT, MASK_OR_NONE), (OUTPUT, ARCHIVE, FOLDER)

FLAG = Kind("", "true or false", _flag)
SWITCH = Kind("", "true or false", _flag)  # A flag with a --no- form, and None if neither is given.
TILING = Kind("[x|y]", "true, false, both, x or y", _tiling)
SCALE = Kind("S", f"a number from {MIN_SCALE:g} to {MAX_SCALE:g}", _scale)
SIZE = Kind(
    "WxH",
    f"width x height, like 1024x768, within the limit of {MAX_PIXELS // 10**6} megapixels",
    _size,
)
CORNERS = Kind('"X,Y X,Y X,Y X,Y"', 'four points, like "10,8 500,40 510,300 4,380"', _corners)
POINT_PAIRS = Kind(
    '"X,Y=X,Y ..."',
    f'four or more pairs like "10,8=52,40" (in the source = in the picture), or {NO_MASK}',
    _point_pairs,
)
PLACE = Kind("centre|X,Y", "centre, or the x,y of the top left corner", _place)
COLOUR = Kind("COLOUR", 'a colour like black, "#ff00ff" or 255,0,255', _colour)
COUNT_OR_SHARE = Kind("K", "a whole number, or a share between 0 and 1", _count_or_share)
