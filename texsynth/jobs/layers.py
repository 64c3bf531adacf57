"""A picture from a file as the arrays that a task takes, and back.

Tasks know colour, alpha and companion maps, in uint8, uint16 or floats. So a void travels as zero
alpha, a data channel as a map, and any other kind of integer as a float.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from texsynth.errors import InputError
from texsynth.files.metadata import Metadata, Picture
from texsynth.imaging.pictures import alpha_of, colour_of, full_scale
from texsynth.tasks.arguments import opaque_pixels

Planes = Iterator[np.ndarray]  # A task's results, of which each picture takes its own in turn.


@dataclass(frozen=True, eq=False)
class Layers:
    name: str
    picture: Picture
    is_map: bool = False  # Its alpha may be data too, so its void cannot travel there.

    @cached_property
    def planes(self) -> list[np.ndarray]:
        """The pixels, then each data channel. In a map, a void holds the nearest real values."""
        void = self.picture.void
        planes = [_for_task(plane) for plane in (self.picture.pixels, *self.picture.bands)]
        if void is None:
            return planes
        if void.all():
            raise InputError(f"{self.name} has no data: every pixel is marked as a void")
        from scipy import ndimage  # Slow to import.

        nearest = ndimage.distance_transform_cdt(void, return_distances=False, return_indices=True)
        planes = [plane[*nearest] for plane in planes]
        if not self.is_map:
            alpha, opaque = alpha_of(planes[0]), planes[0].dtype.type(full_scale(planes[0].dtype))
            planes[0] = np.dstack(
                [
                    colour_of(planes[0]),
                    np.broadcast_to(opaque if alpha is None else alpha, void.shape),
                ]
            )
            planes[0][void] = 0
        return planes

    @property
    def pixels(self) -> np.ndarray:
        return self.planes[0]

    @property
    def planes_to_fill(self) -> list[np.ndarray]:
        """A map's void is one more plane, so that the fill shows how much of it is left."""
        void = self.picture.void
        return (
            [*self.planes, void * np.uint8(255)]
            if self.is_map and void is not None
            else self.planes
        )

    def enlarged(self, results: Planes) -> Picture:
        planes, given = [next(results) for _ in self.planes], self.picture
        if given.void is not None or given.metadata.storage.no_data is not None:
            # These are measurements, and the overshoot of sharpening is none.
            for plane, own in zip(planes, self.planes, strict=True):
                values, limits = colour_of(plane), colour_of(own)
                limits = limits if given.void is None else limits[~given.void]
                values.clip(limits.min(), limits.max(), out=values)
        old, new = given.pixels.shape, planes[0].shape
        picture = self._stored(planes, given.metadata.scaled(new[1] / old[1], new[0] / old[0]))
        if given.void is None:
            return picture
        rows, columns = ((2 * np.arange(new[n]) + 1) * old[n] // (2 * new[n]) for n in (0, 1))
        void = given.void[rows][:, columns]
        down, across = np.nonzero(void)
        return self._with_void(picture, void, (rows[down], columns[across]))

    def filled(self, results: Planes) -> Picture:
        planes, void = [next(results) for _ in self.planes], self.picture.void
        picture = self._stored(planes, self.picture.metadata)
        if void is None:
            return picture
        void = void & (next(results) > 127 if self.is_map else planes[0][..., -1] == 0)
        return self._with_void(picture, void, void) if void.any() else picture

    def grown(self, results: Planes) -> Picture:
        return self._stored([next(results) for _ in self.planes], self.picture.metadata.anonymous())

    def rectified(self, results: Planes) -> Picture:
        """From `planes_to_fill`. What is unseen is a void if the file has such, or transparent."""
        given = self.picture
        if given.void is not None:
            return replace(self.moved(results), metadata=given.metadata.rectified())
        return self._stored([next(results) for _ in self.planes], given.metadata.rectified(), True)

    def moved(self, results: Planes) -> Picture:
        """From `planes_to_fill` that were rearranged. A void goes wherever its pixels went."""
        planes, given = [next(results) for _ in self.planes], self.picture
        picture = self._stored(planes, given.metadata.anonymous())
        if given.void is None:
            return picture
        void = next(results) > 127 if self.is_map else ~opaque_pixels(planes[0])
        return self._with_void(picture, void, tuple(np.argwhere(given.void)[0]))

    def _stored(
        self, planes: list[np.ndarray], metadata: Metadata, new_alpha: bool = False
    ) -> Picture:
        given = self.picture
        pixels, *bands = planes
        if alpha_of(given.pixels) is None and not new_alpha:
            pixels = colour_of(pixels).reshape(pixels.shape[:2] + given.pixels.shape[2:])
        stored = (_as_type(band, like.dtype) for band, like in zip(bands, given.bands, strict=True))
        return Picture(_as_type(pixels, given.pixels.dtype), metadata, tuple(stored))

    def _with_void(self, picture: Picture, void: np.ndarray, origins: object) -> Picture:
        """The void gets back the values that marked it, from those places in the input."""
        given = self.picture
        for new, old in zip(
            (picture.pixels, *picture.bands), (given.pixels, *given.bands), strict=True
        ):
            new[void] = old[origins]  # type: ignore[call-overload]
        return replace(picture, void=void)


def _for_task(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.kind == "f" or samples.dtype.name in ("uint8", "uint16"):
        return samples
    floats = samples.astype(np.float32 if samples.itemsize <= 2 else np.float64)  # Both are exact.
    if (alpha := alpha_of(floats)) is not None:
        alpha /= full_scale(samples.dtype)
    return floats


def _as_type(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if values.dtype.kind != "f" or dtype.kind == "f":
        return values
    if (alpha := alpha_of(values)) is not None:
        values = np.dstack([colour_of(values), alpha * full_scale(dtype)])
    return np.rint(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)
