"""The public face of rectification: checks, conversions, and the order of work."""

import numbers
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from PIL.ExifTags import IFD

from texsynth.defaults import ASPECTS, FOCAL_LENGTHS
from texsynth.errors import InputError
from texsynth.facade.vanishing import Segments
from texsynth.facade.wall import Wall, find_wall, wall_within
from texsynth.imaging.companions import check_map_size
from texsynth.imaging.lens import FILM_RADIUS, equivalent_focal_length
from texsynth.imaging.pictures import (
    ImageLike,
    alpha_of,
    as_array,
    opaque_within,
    samples_of,
    size_text,
    with_data,
)
from texsynth.imaging.raster import Raster
from texsynth.imaging.warp import inside
from texsynth.runtime.opencv import limit_opencv
from texsynth.runtime.threads import serial_blas
from texsynth.synthesis.result import Result
from texsynth.tasks.arguments import as_corners, as_list, as_points, opaque_pixels
from texsynth.tasks.rectify.resample import Layer, resampled
from texsynth.tasks.rectify.view import View


@serial_blas()
def rectify(
    image: ImageLike,
    *,
    at: ArrayLike | None = None,
    corners: ArrayLike | None = None,
    aspect: float | None = None,
    also: ImageLike | Sequence[ImageLike] = (),
    focal_length: float | None = None,
) -> Result:
    """Show a wall head on, upright and in its true proportions, with no loss of detail.

    What the photograph does not show is transparent: the result then gains an alpha channel.

    Parameters
    ----------
    image
        (H, W[, C]) uint8, uint16 or float, or a PIL image, within 30° of upright.
    at
        A (row, column) on the wall that is wanted. By default, the wall that shows most.
    corners
        Four (row, column) points of a rectangle on the wall, clockwise from its top left. They
        become the corners of the result.
    aspect
        That rectangle's width over its height. By default it is found from the camera.
    also
        Masks and maps of the same size, which go along into `Result.maps`.
    focal_length
        In millimetres on 35 mm film. By default, from a PIL image's EXIF, or else from the lines.
    """
    samples = as_array(image, "the image")
    maps = [_as_map(each, samples, f"map {n}") for n, each in enumerate(as_list(also), 1)]
    point, frame = _place(at, corners, aspect, samples.shape)
    _check_within(aspect, ASPECTS, "aspect")
    _check_within(focal_length, FOCAL_LENGTHS, "focal_length")
    if focal_length is None and isinstance(image, Image.Image):
        focal_length = equivalent_focal_length(image.getexif().get_ifd(IFD.Exif), samples.shape)
    limit_opencv()
    known = opaque_pixels(samples) & with_data(samples)
    segments = Segments.of(Raster.of(samples, known, "the image"))
    if frame is not None:
        wall = wall_within(segments, frame, focal_length)
    elif found := find_wall(segments, point, focal_length):
        wall = found
    else:
        where = "" if point is None else " at that point"
        raise InputError(f"shows no wall{where}: if there is one, give its corners", "the image")
    whole = View.whole(wall, bool(focal_length)) if point is None and frame is None else None
    view = whole or View.of(wall, aspect or wall.aspect)

    if view.unseen == 1:
        raise InputError(f"lie outside the picture, which is {size_text(known.shape)}", "corners")
    if view.unseen and alpha_of(samples) is None:
        samples = opaque_within(samples, np.ones_like(known))
    planes = resampled(view, [Layer(np.atleast_3d(samples), known), *map(Layer.of_map, maps)])
    picture, *results = map(_like, (samples, *maps), planes)
    return Result(
        picture,
        tuple(results),
        doubt=0.0 if whole or frame is not None else wall.doubt,
        notes=_notes(wall, view, whole is not None),
        homography=view.homography,
    )


def _as_map(given: ImageLike, picture: np.ndarray, name: str) -> np.ndarray:
    samples = samples_of(given)
    as_array(samples.view(np.uint8) if samples.dtype == bool else given, name)
    check_map_size(samples.shape, picture.shape, name)
    return samples


def _like(given: np.ndarray, plane: np.ndarray) -> np.ndarray:
    return plane[..., 0] if given.ndim == 2 else plane


def _place(
    at: ArrayLike | None, corners: ArrayLike | None, aspect: float | None, shape: tuple[int, ...]
) -> tuple[np.ndarray | None, np.ndarray | None]:
    if corners is not None:
        if at is not None:
            raise InputError("give at or corners, not both")
        return None, as_corners(corners, clockwise=True)
    if aspect is not None:
        raise InputError("is that of a rectangle: give its corners too", "aspect")
    if at is None:
        return None, None
    point = as_points(at)
    if point.shape != (2,) or not inside(shape, *point):
        raise InputError(f"must be a point in the picture, which is {size_text(shape)}", "at")
    return point, None


def _check_within(value: float | None, limits: tuple[float, float], name: str) -> None:
    least, most = limits
    if value is not None and not (isinstance(value, numbers.Real) and least <= value <= most):
        raise InputError(f"is {value!r}: give a number from {least:g} to {most:g}", name)


def _notes(wall: Wall, view: View, is_whole: bool) -> tuple[str, ...]:
    camera, notes = wall.camera, []
    if is_whole:
        notes.append("The picture was head on already, and is kept whole.")
    else:
        turn = np.degrees(np.arccos(min(abs(camera.rotation[2, 2]), 1)))
        length = camera.focal * FILM_RADIUS
        notes.append(f"The wall was seen {turn:.0f}° from head on, as by a {length:.0f} mm lens.")
    if bend := view.lens.distortion:
        kind = "barrel" if bend < 0 else "pincushion"
        notes.append(f"Straightened {abs(bend):.1%} of {kind} distortion.")
    if view.detail < 1:
        notes.append(f"Its near end keeps {view.detail:.0%} of its resolution, to limit the size.")
    if view.unseen:
        notes.append(
            f"{max(view.unseen, 0.01):.0%} lies outside the photograph, and is transparent."
        )
    return tuple(notes)
