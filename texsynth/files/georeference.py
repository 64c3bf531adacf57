"""Where a picture lies on the ground: GeoTIFF tags, and the side files that GIS programs read."""

import operator
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from texsynth.errors import InputError
from texsynth.files import FilePath

_PIXEL_SCALE, _TIE_POINTS, _MATRIX, _KEYS, _CAMERA_MODEL = 33550, 33922, 34264, 34735, 50844
# TIFF types by tag. The last two are GDAL's units and its no-data value.
GEOTIFF_TYPES = {
    **dict.fromkeys((_PIXEL_SCALE, _TIE_POINTS, _MATRIX, _CAMERA_MODEL, 34736), "d"),
    _KEYS: "H",
    **dict.fromkeys((34737, 42112, 42113), "s"),
}
_PIXEL_IS_POINT = [1025, 0, 1, 2]  # The key that puts the origin at the first pixel's centre.


@dataclass(frozen=True)
class Georeference:
    tags: Mapping[int, Any] = field(default_factory=dict)
    world: tuple[float, ...] = ()  # The six lines of a world file.
    projection: bytes = b""  # The .prj file beside it.
    picture: str = ""  # The file that they were found beside.
    lost: bool = False  # Whether there was more, which cannot be carried over.

    def with_side_files(self, picture: FilePath) -> Self:
        stem, lost = os.path.splitext(picture)[0], os.path.exists(f"{picture}.aux.xml")
        found = next(filter(os.path.isfile, world_files(picture)), None)
        if found is None:
            return replace(self, lost=lost)
        try:
            a, d, b, e, c, f = map(float, Path(found).read_text("utf-8-sig").split())
        except ValueError as error:
            raise InputError(f"{found} is not a world file: it must hold six numbers") from error
        beside = Path(f"{stem}.prj")
        projection = beside.read_bytes() if beside.is_file() else b""
        world = (a, d, b, e, c, f)
        return replace(self, world=world, projection=projection, picture=str(picture), lost=lost)

    def dropped(self) -> Self:
        return type(self)(lost=bool(self.tags or self.world or self.lost))

    def scaled(self, across: float, down: float) -> Self:
        """For the same ground in more pixels."""
        tags, world = dict(self.tags), self.world
        centred = _PIXEL_IS_POINT in np.reshape(tags.get(_KEYS, ()), (-1, 4)).tolist()
        to_old = _to_old_pixels(across, down, centred)
        if _PIXEL_SCALE in tags:
            tags[_PIXEL_SCALE] = list(map(operator.truediv, tags[_PIXEL_SCALE], (across, down, 1)))
        if _TIE_POINTS in tags:
            points = np.array(tags[_TIE_POINTS], float).reshape(-1, 6)
            points[:, :2] = (points[:, :2] - to_old[:2, 3]) * (across, down)
            tags[_TIE_POINTS] = points.ravel().tolist()
        if _MATRIX in tags:
            tags[_MATRIX] = (np.reshape(tags[_MATRIX], (4, 4)) @ to_old).ravel().tolist()
        if world:
            to_old = _to_old_pixels(across, down, centred=True)[np.ix_((0, 1, 3), (0, 1, 3))]
            world = tuple((to_old.T @ np.reshape(world, (3, 2))).ravel().tolist())
        lost = tags.pop(_CAMERA_MODEL, None) is not None
        return replace(self, tags=tags, world=world, lost=self.lost or lost)

    def side_files(self, picture: FilePath) -> dict[str, bytes]:
        """The files to write beside `picture`."""
        if not self.world:
            return {}
        names = world_files(os.path.abspath(picture))
        if (origin := os.path.abspath(self.picture)) != os.path.abspath(picture):
            names = [name for name in names if name not in world_files(origin)]  # Still in use.
        text = "".join(f"{number!r}\n" for number in self.world).encode()
        files = dict.fromkeys([*filter(os.path.isfile, names)] or names[:1], text)
        if self.projection:
            files[f"{os.path.splitext(picture)[0]}.prj"] = self.projection
        return files


def world_files(picture: FilePath) -> list[str]:
    """The names that the world file of `picture` may have: .pgw, .pngw or .wld for a PNG."""
    stem, suffix = os.path.splitext(picture)
    endings = (f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld")
    return [stem + case(ending) for case in (str.lower, str.upper) for ending in endings]


def _to_old_pixels(across: float, down: float, centred: bool) -> np.ndarray:
    """The 4×4 map from new (x, y) to old, counted from the first pixel's centre or corner."""
    matrix = np.diag([1 / across, 1 / down, 1, 1])
    if centred:
        matrix[:2, 3] = (matrix.diagonal()[:2] - 1) / 2
    return matrix
