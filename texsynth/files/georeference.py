"""Where a picture lies on the ground: GeoTIFF tags, and the side files that GIS programs read."""

import operator
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from texsynth.errors import InputError
from texsynth.files import FilePath, sides
from texsynth.files.auxiliary import Auxiliary

_PIXEL_SCALE, _TIE_POINTS, _MATRIX, _KEYS, _CAMERA_MODEL = 33550, 33922, 34264, 34735, 50844
GDAL_METADATA = 42112  # Units, scales and the names of bands.
GEOTIFF_TYPES = {  # By tag.
    **dict.fromkeys((_PIXEL_SCALE, _TIE_POINTS, _MATRIX, _CAMERA_MODEL, 34736), "d"),
    _KEYS: "H",
    **dict.fromkeys((34737, GDAL_METADATA), "s"),
}
_PIXEL_IS_POINT = [1025, 0, 1, 2]  # The key that puts the origin at the first pixel's centre.


@dataclass(frozen=True)
class Georeference:
    tags: Mapping[int, Any] = field(default_factory=dict)
    world: tuple[float, ...] = ()  # The six lines of a world file.
    projection: bytes = b""  # The .prj file beside it.
    auxiliary: Auxiliary | None = None
    picture: str = ""  # The file that they were found beside.
    lost: bool = False  # Whether there was more, which cannot be carried over.

    def with_side_files(self, picture: str, found: list[str]) -> Self:
        place = replace(self, picture=picture)
        for path in sides.with_ending(found, *sides.world_endings(picture))[:1]:
            place = replace(place, world=_read_world(path))
        for path in sides.with_ending(found, sides.PROJECTION):
            place = replace(place, projection=Path(path).read_bytes())
        for path in sides.with_ending(found, sides.AUXILIARY):
            auxiliary = Auxiliary.read(path)
            place = replace(place, auxiliary=auxiliary, lost=place.lost or auxiliary.lost)
        return place

    def dropped(self) -> Self:
        placed = self.tags or self.world or (self.auxiliary and self.auxiliary.places)
        return type(self)(picture=self.picture, lost=bool(placed or self.lost))

    def without_bands(self) -> Self:
        """For other measurements of the same ground."""
        tags = {tag: value for tag, value in self.tags.items() if tag != GDAL_METADATA}
        return replace(self, tags=tags, auxiliary=self.auxiliary and self.auxiliary.without_bands())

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
        auxiliary = self.auxiliary and self.auxiliary.scaled(across, down)
        return replace(self, tags=tags, world=world, auxiliary=auxiliary, lost=self.lost or lost)

    def side_files(self, picture: FilePath) -> dict[str, bytes | None]:
        """The files to write beside `picture`, and None for those that would now be wrong."""
        name, found = os.fspath(picture), sides.side_files(picture)
        stem, first = os.path.splitext(name)[0], sides.world_endings(name)[0]
        files: dict[str, bytes | None] = dict.fromkeys(found)

        def add(start: str, ending: str, content: bytes | None) -> None:
            if content:
                files[next(iter(sides.with_ending(found, ending)), start + ending)] = content

        add(stem, first, "".join(f"{number!r}\n" for number in self.world).encode())
        add(stem, sides.PROJECTION, self.projection)
        add(name, sides.AUXILIARY, self.auxiliary.content() if self.auxiliary else None)
        if self.picture and os.path.realpath(self.picture) != os.path.realpath(name):
            self._spare_shared(files, name)
        return files

    def _spare_shared(self, files: dict[str, bytes | None], picture: str) -> None:
        """wall.tif and wall.tiff share their side files, which must stay right for both."""
        theirs = set(map(os.path.realpath, sides.side_files(self.picture)))
        for path in [path for path in files if os.path.realpath(path) in theirs]:
            is_world = path.lower().endswith(sides.world_endings(picture))
            is_outranked = files.pop(path) is None and (self.world or self.tags)
            if is_world and not is_outranked and _read_world(path) != self.world:
                raise InputError(
                    f"{path} places {self.picture}, and would misplace {picture}: "
                    "name another output"
                )


def _read_world(path: str) -> tuple[float, ...]:
    """As GDAL does: the first six lines that are not blank, with a point or a comma."""
    words = Path(path).read_text("utf-8-sig", "replace").replace(",", ".")
    lines = [line.split()[0] for line in words.splitlines() if line.strip()]
    try:
        a, d, b, e, c, f = map(float, (lines if len(lines) > 1 else words.split())[:6])
    except ValueError as error:
        raise InputError(f"{path} is not a world file: it must start with six numbers") from error
    return a, d, b, e, c, f


def _to_old_pixels(across: float, down: float, centred: bool) -> np.ndarray:
    """The 4×4 map from new (x, y) to old, counted from the first pixel's centre or corner."""
    matrix = np.diag([1 / across, 1 / down, 1, 1])
    if centred:
        matrix[:2, 3] = (matrix.diagonal()[:2] - 1) / 2
    return matrix
