"""One scale of values for a picture and the other photographs that are like it."""

from dataclasses import replace

from texsynth.imaging.pictures import full_scale
from texsynth.imaging.raster import Raster
from texsynth.tasks.photographs import Photograph


def on_one_scale(target: Raster, others: list[Photograph]) -> tuple[Raster, list[Photograph]]:
    """Equal values then stay equal. Another exposure or depth keeps a scale of its own."""
    pictures = [target, *(other.picture for other in others)]
    alike = [each.encoding for each in pictures if each.encoding.is_like(target.encoding)]
    usual = replace(target.encoding, white=full_scale(target.encoding.dtype))
    if len(alike) > 1 and not usual.black and usual.is_like(target.encoding):
        alike.append(usual)  # A batch's source is then read alike for all, and analysed only once.
    target, *pictures = (
        replace(each, encoding=each.encoding.shared_with(alike)) if each.encoding in alike else each
        for each in pictures
    )
    return target, [replace(a, picture=b) for a, b in zip(others, pictures, strict=True)]
