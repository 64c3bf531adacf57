"""A partly known template compared with every position of a partly known picture.

Each sum over the pixels that both know is a correlation, as in Padfield, "Masked object
registration in the Fourier domain" (2012).
"""

import numpy as np

from texsynth.fourier.tiles import planes_of
from texsynth.fourier.transforms import fast_length, forward, inverse, precision

_ROUNDING = 16  # An FFT's error is below this many epsilons of the largest sum that it holds.


class MaskedPicture:
    """A picture (H, W[, C]), transformed once, to compare with many templates from any thread.

    `known` (H, W) is a mask or weights. A template may hang over the frame by `margin` (rows,
    columns). Every map returned is (H − h + 1 + 2·margin[0], W − w + 1 + 2·margin[1]), and its
    entry [i, j] puts the template's top left at (i − margin[0], j − margin[1]).
    """

    def __init__(
        self, image: np.ndarray, known: np.ndarray | None = None, margin: tuple[int, int] = (0, 0)
    ) -> None:
        self._dtype = precision(image.dtype)
        self._size, self._margin = image.shape[:2], margin
        # One margin of zeros serves both sides, because the correlation wraps around.
        self._shape = tuple(fast_length(image.shape[axis] + margin[axis]) for axis in (0, 1))
        planes, weights = self._known_planes(image, known)
        self._level = (planes * weights).sum(axis=(1, 2), keepdims=True) / (weights.sum() or 1)
        terms = np.pad(self._terms(planes, weights), [(0, 0), (margin[0], 0), (margin[1], 0)])
        self._spectra = forward(terms, self._shape)

    def differences(
        self, template: np.ndarray, known: np.ndarray | None = None, *, remove_mean: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The sum of squared differences over pixels and channels, and the pixels that overlap.

        `remove_mean` forgives a constant difference in each channel.
        """
        ours, theirs = self._spectra, self._template_spectra(template, known)
        products = (ours[2:] * theirs[2:]).sum(axis=0)
        squares = self._sums(ours[1] * theirs[0] + ours[0] * theirs[1] - 2 * products, template)
        overlap = self._overlap(theirs, template)
        if remove_mean:
            bias = self._sums(ours[2:] * theirs[0] - ours[0] * theirs[2:], template)
            squares = squares - (bias * bias).sum(axis=0) * _reciprocal(overlap)
        return np.maximum(squares, 0) * (overlap > 0), overlap

    def correlation(
        self, template: np.ndarray, known: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The normalised cross-correlation (0 where either is flat), and the pixels that overlap.

        Each channel is centred on its own, and all are normalised together.
        """
        ours, theirs = self._spectra, self._template_spectra(template, known)
        overlap = self._overlap(theirs, template)
        share = _reciprocal(overlap)
        our_sums = self._sums(ours[1:] * theirs[0], template)
        their_sums = self._sums(ours[0] * theirs[1:], template)
        products = self._sums((ours[2:] * theirs[2:]).sum(axis=0), template)
        products = products - (our_sums[1:] * their_sums[1:]).sum(axis=0) * share
        scale = _inverse_spread(our_sums, share) * _inverse_spread(their_sums, share)
        return np.clip(products * scale, -1, 1) * (overlap > 0), overlap

    def _known_planes(
        self, image: np.ndarray, known: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        weights = np.asarray(np.ones(image.shape[:2]) if known is None else known, self._dtype)
        planes = np.zeros((np.atleast_3d(image).shape[2], *weights.shape), self._dtype)
        np.copyto(planes, planes_of(np.atleast_3d(image)), where=weights > 0)
        return planes, weights

    def _terms(self, planes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weights, the weighted squares, then each weighted channel; centred for precision."""
        centred = planes - self._level
        weighted = centred * weights
        return np.concatenate([[weights, (weighted * centred).sum(axis=0)], weighted])

    def _template_spectra(self, template: np.ndarray, known: np.ndarray | None) -> np.ndarray:
        spectra = forward(self._terms(*self._known_planes(template, known)), self._shape)
        return np.conjugate(spectra, out=spectra)

    def _sums(self, spectra: np.ndarray, template: np.ndarray) -> np.ndarray:
        rows, columns = np.add(self._size, np.multiply(2, self._margin)) - template.shape[:2] + 1
        sums = inverse(spectra, self._shape)
        if rows > self._shape[0] or columns > self._shape[1]:  # A margin wider than the template.
            sums = np.tile(sums, (2, 2))
        return sums[..., :rows, :columns]

    def _overlap(self, theirs: np.ndarray, template: np.ndarray) -> np.ndarray:
        overlap = self._sums(self._spectra[0] * theirs[0], template)
        return overlap * (overlap > _noise_in(overlap))


def _noise_in(sums: np.ndarray) -> float:
    return _ROUNDING * np.finfo(sums.dtype).eps * sums.max(initial=np.finfo(sums.dtype).eps)


def _reciprocal(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def _inverse_spread(sums: np.ndarray, share: np.ndarray) -> np.ndarray:
    """One over the norm about the mean, from the sum of squares and then each channel's sum."""
    squares = sums[0] - (sums[1:] * sums[1:]).sum(axis=0) * share
    return np.sqrt(_reciprocal(squares * (squares > _noise_in(sums[0]))))
