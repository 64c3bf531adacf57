import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from texsynth.imaging.box import Box
from texsynth.imaging.pictures import Encoding
from texsynth.imaging.raster import Raster

spans = st.builds(lambda at, n: slice(at, at + n), st.integers(-30, 20), st.integers(1, 25))


def raster(image, known=None, wraps=(False, False)):
    known = np.ones(image.shape[:2], bool) if known is None else known
    return Raster(np.atleast_3d(image), known, Encoding(image.dtype, 0, 1), wraps)


@given(spans, spans, st.booleans())
def test_a_crop_beyond_the_frame_mirrors_or_wraps(rows, columns, wraps):
    image = np.random.default_rng(0).random((7, 9), np.float32)
    padded = np.pad(image, 50, "wrap" if wraps else "symmetric")
    box = Box(rows, columns)
    crop = raster(image, wraps=(wraps, wraps)).crop(box, 1)
    np.testing.assert_array_equal(crop.grey, padded[*(box.points + 50).transpose(2, 0, 1)])


def test_unknown_pixels_never_show():
    image, known = np.full((40, 40, 3), 0.5), np.ones((40, 40), bool)
    image[10:16, 10:30], known[10:16, 10:30] = np.nan, False
    half = raster(image, known).reduced(2, Box.of((40, 40)), 1)
    np.testing.assert_allclose(half.grey, 0.5, atol=1e-4)
    np.testing.assert_array_equal(half.known, known[1::2, 1::2])


def test_sparse_points_do_not_alias():
    stripes = np.tile(np.float32([0, 1]), (200, 100))
    rows, columns = np.mgrid[20:180:4, 20:180:4].astype(float)
    np.testing.assert_allclose(raster(stripes).at(rows, columns, 4, 1).pixels, 0.5, atol=0.02)


def test_the_digest_follows_pixels_and_mask_but_not_memory_order():
    image = np.random.default_rng(0).integers(0, 256, (300, 5, 3), np.uint8)
    changed = image.copy()
    changed[-1, -1, -1] ^= 1
    assert raster(image).digest == raster(np.asfortranarray(image)).digest
    assert raster(changed).digest != raster(image).digest != raster(image, image[..., 0] > 9).digest
