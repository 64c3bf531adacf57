"""The public face of finding clutter: checks and conversions."""

from collections.abc import Sequence

import numpy as np

from texsynth.errors import InputError
from texsynth.facade.clutter import Segmentation, segmented
from texsynth.facade.lesson import Lesson
from texsynth.imaging.pictures import ImageLike, as_array, with_data
from texsynth.imaging.raster import Raster
from texsynth.imaging.strokes import UNPAINTED, as_strokes
from texsynth.runtime.opencv import limit_opencv
from texsynth.runtime.threads import serial_blas
from texsynth.tasks.arguments import opaque_pixels

Examples = Sequence[tuple[ImageLike, ImageLike]]


def find_clutter(image: ImageLike, *, examples: Examples = ()) -> np.ndarray:
    """Mark the plants, vehicles, people and poles, with enough margin to fill them.

    The first call downloads DINOv2-small (88 MB), unless `TEXSYNTH_WEIGHTS` names its folder.

    Parameters
    ----------
    image
        (H, W[, C]) uint8, uint16 or float, or a PIL image, the right way up.
    examples
        (picture, strokes) pairs to learn from. Strokes are of their picture's size: white or red
        on what to mark, and black, green or blue on what to keep. They may also be signed
        integers: positive to mark, zero to keep, and negative where nothing is said.

    Returns
    -------
    (H, W) booleans. Transparent pixels and those with no data are never marked.
    """
    return segment(image, examples).mask


@serial_blas()
def segment(image: ImageLike, examples: Examples = ()) -> Segmentation:
    """As `find_clutter`, with the probability of each class too."""
    picture, taught = _raster(as_array(image, "the image"), "the image"), read_examples(examples)
    limit_opencv()
    return segmented(picture, Lesson.of(taught) if taught else None)


def read_examples(examples: Examples) -> list[tuple[Raster, np.ndarray]]:
    """Each picture, with the labels of its strokes."""
    if not isinstance(examples, Sequence) or not all(
        isinstance(pair, tuple | list) and len(pair) == 2 for pair in examples
    ):
        raise InputError("must be a list of (picture, strokes) pairs", "examples")
    taught = []
    for number, (picture, strokes) in enumerate(examples, 1):
        samples = as_array(picture, f"example {number}")
        labels = as_strokes(strokes, samples, f"strokes {number}")
        raster = _raster(samples, f"example {number}")
        labels[~raster.known] = UNPAINTED
        if labels.max() == UNPAINTED:
            raise InputError(
                "marks nothing: paint in red on what to remove, and in green on what to keep",
                f"strokes {number}",
            )
        taught.append((raster, labels))
    return taught


def _raster(samples: np.ndarray, name: str) -> Raster:
    return Raster.of(samples, opaque_pixels(samples) & with_data(samples), name)
