"""The other photographs that a task is given: read, placed on the picture, and described."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from texsynth.errors import InputError
from texsynth.imaging.pictures import Source, size_text
from texsynth.imaging.raster import Raster
from texsynth.imaging.warp import inside
from texsynth.registration.locate import Locator, Scales
from texsynth.registration.placement import Placement
from texsynth.registration.planes import plane_through
from texsynth.tasks.arguments import Sources, as_list, as_points, read_source


@dataclass(frozen=True, eq=False)
class Photograph:
    """A picture, and the homography to it from the target if the user gave points."""

    picture: Raster
    guess: np.ndarray | None


def placed_on(target: Raster, others: list[Photograph], scales: Scales) -> list[Placement | None]:
    locator = Locator(target, scales)
    return [locator.place(other.picture, other.guess) for other in others]


def read_photographs(sources: Sources, kind: str, shape: tuple[int, ...]) -> list[Photograph]:
    """`shape` is the target's."""
    photographs = []
    for number, given in enumerate(as_list(sources), 1):
        name, points = f"{kind} {number}", given.points if isinstance(given, Source) else None
        picture = Raster.of(*read_source(given, name), name)
        guess = None if points is None else _homography(points, name, picture.shape, shape)
        photographs.append(Photograph(picture, guess))
    return photographs


def overlaps_of(found: list[Placement | None], shape: tuple[int, ...]) -> tuple[float, ...]:
    return tuple(placed.share_of(shape) if placed else 0.0 for placed in found)


def describe(number: int, placed: Placement | None, shape: tuple[int, ...]) -> str:
    """A sentence about one source, without its full stop."""
    if placed is None:
        return f"Source {number} does not overlap, and serves as a similar facade"
    share, scale = max(placed.share_of(shape), 0.01), placed.scale_within(shape)
    return f"Source {number} overlaps {share:.0%} of the picture at {scale:.2f}×"


def _homography(
    points: ArrayLike, name: str, own: tuple[int, ...], target: tuple[int, ...]
) -> np.ndarray:
    pairs = as_points(points)
    if pairs.shape[1:] != (2, 2) or len(pairs) < 4:
        raise InputError(
            "needs four or more pairs of points, each in the source and in the picture", name
        )
    for side, shape, which in ((0, own, "the source"), (1, target, "the picture")):
        if not inside(tuple(np.add(shape[:2], 2)), *(pairs[:, side] + 1).T).all():
            raise InputError(
                f"has a point that lies outside {which}, which is {size_text(shape)}: "
                "give the source's point first in each pair",
                name,
            )
    homography = plane_through(pairs[:, ::-1])
    if homography is None:
        raise InputError(
            "has points that do not fit one wall: spread them out, "
            "and check that each pair marks the same spot",
            name,
        )
    return homography
