"""3×3 convolution by Winograd's F(4×4, 3×3) (Lavin and Gray 2016).

A block of 4×4 pixels takes 36 matrix products in place of 144. Pictures are float32 (h, w, C),
with sides that are multiples of `BLOCK` and channels that fill whole SIMD vectors.
"""

from typing import Any

import numpy as np

from texsynth.runtime.jit import kernel
from texsynth.runtime.simd import WIDTH, load, splat, store
from texsynth.runtime.threads import in_bands

BLOCK = 4
_BAND = 32  # Blocks at a time, so that their transforms stay in the cache.
_EVERYWHERE = 7  # The one product that every pixel of a block takes in full.
_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_FILTER_TRANSFORM = np.kron(_G, _G).astype(np.float32)


def add_convolved(
    result: np.ndarray, picture: np.ndarray, weights: np.ndarray, bias: np.ndarray
) -> None:
    """Add `bias`, and the correlation of zero-padded `picture` with (9, C, outputs) `weights`."""
    filters = np.tensordot(_FILTER_TRANSFORM, weights, 1)

    def add_band(start: int, stop: int) -> None:
        products = _transformed(picture, start, stop) @ filters
        products[_EVERYWHERE] += bias
        _add_blocks(products, start, result)

    in_bands(add_band, picture[..., 0].size // BLOCK**2, _BAND)


@kernel
def _transformed(picture: np.ndarray, start: int, stop: int) -> np.ndarray:
    """(36, blocks, C): Bᵀ·d·B of the 6×6 pixels around each block from `start` to `stop`."""
    height, width, channels = picture.shape
    result = np.empty((36, stop - start, channels), np.float32)
    half, plane = np.empty((6, 6, channels), np.float32), (stop - start) * channels
    line, pitch = width * channels, 6 * channels
    for block in range(start, stop):
        top, left = divmod(block, width // BLOCK)
        top, left = top * BLOCK, left * BLOCK
        above, below = top > 0, top + BLOCK < height
        for j in range(6):
            if not 0 <= left + j - 1 < width:
                half[:, j] = 0
                continue
            for c in range(0, channels, WIDTH):
                at = (top - 1) * line + (left + j - 1) * channels + c
                first = load(picture, at) if above else splat(0)
                last = load(picture, at + 5 * line) if below else splat(0)
                _forward(first, last, picture, at, line, half, j * channels + c, pitch)
        for i in range(6):
            for c in range(0, channels, WIDTH):
                at, to = i * pitch + c, 6 * i * plane + (block - start) * channels + c
                first, last = load(half, at), load(half, at + 5 * channels)
                _forward(first, last, half, at, channels, result, to, plane)
    return result


@kernel
def _add_blocks(products: np.ndarray, start: int, result: np.ndarray) -> None:
    """Add Aᵀ·m·A of (36, blocks, C) `products` to the blocks from `start` on."""
    (_, count, channels), width = products.shape, result.shape[1]
    half, plane = np.empty((BLOCK, 6, channels), np.float32), count * channels
    for block in range(count):
        top, left = divmod(start + block, width // BLOCK)
        for j in range(6):
            for c in range(0, channels, WIDTH):
                rows = _inverse(products, j * plane + block * channels + c, 6 * plane)
                for i in range(BLOCK):
                    store(half, (6 * i + j) * channels + c, rows[i])
        for i in range(BLOCK):
            corner = ((top * BLOCK + i) * width + left * BLOCK) * channels
            for c in range(0, channels, WIDTH):
                pixels = _inverse(half, 6 * i * channels + c, channels)
                for j in range(BLOCK):
                    at = corner + j * channels + c
                    store(result, at, load(result, at) + pixels[j])


@kernel
def _forward(
    d0: Any, d5: Any, source: np.ndarray, at: int, step: int, out: np.ndarray, to: int, pitch: int
) -> None:
    """Bᵀ·d along one axis. The two outer samples are given, since they may be padding."""
    d1, d2 = load(source, at + step), load(source, at + 2 * step)
    d3, d4 = load(source, at + 3 * step), load(source, at + 4 * step)
    four, five = splat(4), splat(5)
    a, b, c, d = d4 - four * d2, d3 - four * d1, d4 - d2, splat(2) * (d3 - d1)
    store(out, to, four * d0 - five * d2 + d4)
    store(out, to + pitch, a + b)
    store(out, to + 2 * pitch, a - b)
    store(out, to + 3 * pitch, c + d)
    store(out, to + 4 * pitch, c - d)
    store(out, to + 5 * pitch, four * d1 - five * d3 + d5)


@kernel
def _inverse(source: np.ndarray, at: int, step: int) -> tuple:
    """Aᵀ·m along one axis."""
    m1, m2 = load(source, at + step), load(source, at + 2 * step)
    m3, m4 = load(source, at + 3 * step), load(source, at + 4 * step)
    a, b, c, d = m1 + m2, m1 - m2, m3 + m4, m3 - m4
    first, last = load(source, at) + a + c, load(source, at + 5 * step) + b + splat(8) * d
    return first, b + splat(2) * d, a + splat(4) * c, last
