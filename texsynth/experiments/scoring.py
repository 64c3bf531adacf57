"""Damage done to a photograph on purpose, and scores of its repair against the truth."""

import io

import numpy as np
from PIL import Image
from skimage.metrics import structural_similarity

from texsynth.experiments.report import Row
from texsynth.experiments.settings import Damage
from texsynth.imaging.pictures import Encoding, luma
from texsynth.imaging.resample import blur, resize

BYTES = Encoding(np.dtype(np.uint8), 0, 255)

_JPEG_QUALITY = {"jpeg": 75, "camera": 90}
_LENS_BLUR = 0.4  # The camera's, as a standard deviation in small pixels.
_SENSOR_NOISE = 2 / 255
_LEAST_ERROR = 1e-10  # Caps the PSNR of a perfect result at 100 dB.


def degrade(truth: np.ndarray, shape: tuple[int, int], damage: Damage, seed: int) -> np.ndarray:
    """An 8-bit low-resolution picture of `shape`."""
    pixels = blur(truth, _LENS_BLUR * len(truth) / shape[0]) if damage == "camera" else truth
    way = Image.Resampling.BOX if damage in ("area", "camera") else Image.Resampling.BICUBIC
    planes = (
        Image.fromarray(plane).resize(shape[::-1], way) for plane in np.moveaxis(pixels, 2, 0)
    )
    low = np.dstack([np.asarray(plane) for plane in planes])
    if damage == "camera":
        low += np.random.default_rng(seed).normal(0, _SENSOR_NOISE, low.shape)
    low = BYTES.encode(low)
    if damage in _JPEG_QUALITY:
        file = io.BytesIO()
        picture = Image.fromarray(low[..., 0] if low.shape[2] == 1 else low)
        picture.save(file, "JPEG", quality=_JPEG_QUALITY[damage])
        low = np.asarray(Image.open(file)).reshape(low.shape)
    return low


def bicubic(low: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return BYTES.encode(resize(BYTES.decode(low), shape))


def scores(result: np.ndarray, truth: np.ndarray, scored: np.ndarray) -> Row:
    """PSNR, SSIM and sharpness of an 8-bit result over the `scored` pixels.

    Sharpness is the mean gradient as a share of the truth's. It shows the blur that PSNR rewards.
    """
    pixels = BYTES.decode(result)
    ours, true = luma(pixels)[..., 0], luma(truth)[..., 0]
    similarity = structural_similarity(ours, true, data_range=1, full=True)[1]
    our_slope, true_slope = (np.hypot(*np.gradient(each))[scored].mean() for each in (ours, true))
    error = np.mean((pixels - truth)[scored] ** 2, dtype=float)
    return {
        "psnr": float(-10 * np.log10(max(error, _LEAST_ERROR))),
        "ssim": float(similarity[scored].mean()),
        "sharpness": float(our_slope / true_slope) if true_slope else 1.0,
    }
