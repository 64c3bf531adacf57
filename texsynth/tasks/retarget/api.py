"""The public face of retargeting: checks, conversions, and one axis after the other."""

from collections.abc import Sequence

import numpy as np

from texsynth.errors import InputError
from texsynth.facade.strips import floors_and_bays
from texsynth.imaging.companions import Companion, split_among
from texsynth.imaging.pictures import (
    Encoding,
    ImageLike,
    alpha_of,
    as_array,
    check_size,
    colour_of,
)
from texsynth.imaging.pyramid import spread
from texsynth.imaging.raster import Raster
from texsynth.imaging.surround import without_surround
from texsynth.runtime.threads import serial_blas
from texsynth.synthesis.result import Progress, Result
from texsynth.tasks.arguments import as_list, as_shape, opaque_pixels
from texsynth.tasks.retarget.plan import Plan, as_change, describe
from texsynth.tasks.retarget.splice import splice


@serial_blas()
def retarget(
    image: ImageLike,
    shape: Sequence[int] | None = None,
    *,
    add_bays: int = 0,
    add_floors: int = 0,
    also: ImageLike | Sequence[ImageLike] = (),
    progress: Progress | None = None,
) -> Result:
    """Give a facade more or fewer bays and floors, by repeating or dropping those in its middle.

    Parameters
    ----------
    image
        A rectified facade. Its transparent pixels stay transparent.
    shape
        The result's exact (height, width). What whole bays and floors leave over is stretched,
        mostly between the windows.
    add_bays, add_floors
        In place of a shape, how many to add. Negative numbers remove them.
    also
        Companion maps, cut and joined alike into `Result.maps`.
    progress
        A function that is told the share of the work done.

    References
    ----------
    Lefebvre, Hornus and Lasram, "By-example synthesis of architectural textures", 2010.
    """
    changes = as_change(add_floors, "add_floors"), as_change(add_bays, "add_bays")
    if shape is not None and any(changes):
        raise InputError("give a shape, or bays and floors to add, not both")
    lengths = None if shape is None else as_shape(shape)
    given = as_array(image, "the picture")
    colour, alpha, known = colour_of(given), alpha_of(given), opaque_pixels(given)
    if not known.any():
        raise InputError("is wholly transparent", "the picture")
    whole = np.ones_like(known)  # A map goes along even where the picture is transparent.
    maps = [Companion.of(each, whole, f"map {n}") for n, each in enumerate(as_list(also), 1)]
    raster, colours = Raster.of(colour, known, "the picture"), colour.shape[2]

    plans = [
        Plan.to_length(axis, strips, lengths[axis])
        if lengths
        else Plan.adding(axis, strips, changes[axis])
        for axis, strips in enumerate(floors_and_bays(without_surround(raster), colours))
    ]
    check_size(tuple(plan.length for plan in plans), "the result")

    layers = [raster.encoding.decode(colour)]
    layers += [] if alpha is None else [Encoding.of_alpha(given.dtype).decode(alpha)]
    values = np.dstack(layers + [each.encoding.decode(each.samples) for each in maps])
    if not known.all():  # What lies under transparent pixels must neither guide nor bleed.
        np.nan_to_num(values, copy=False, posinf=0, neginf=0)
        values[..., :colours] = spread(values[..., :colours], known[..., None])
    report = progress or (lambda share: None)
    for axis, plan in enumerate(plans):
        report((axis + 1) / 3)
        if plan.length != given.shape[axis]:
            rows = np.ascontiguousarray(values.swapaxes(0, axis))
            values = splice(rows, colours, plan.strips, plan.order, plan.length).swapaxes(0, axis)

    values, channels = np.ascontiguousarray(values), np.atleast_3d(given).shape[2]
    made = raster.encoding.encode(values[..., :colours])
    if alpha is not None:
        made = np.dstack([made, Encoding.of_alpha(given.dtype).encode(values[..., colours])])
    report(1.0)
    return Result(
        made.reshape(made.shape[:2] + given.shape[2:]),
        tuple(split_among(maps, values[..., channels:])),
        doubt=max(plan.doubt for plan in plans),
        notes=describe(*plans),
    )
