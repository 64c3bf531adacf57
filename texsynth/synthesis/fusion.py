"""The learnt vote: the network weighs the detail that the searches and the sources propose.

Notes
-----
The result is U·low + Σᵢ (gateᵢ·dᵢ + fine gateᵢ·fine(dᵢ)) + residual, for the proposals' details dᵢ.
Each small pixel has its own gates. Without the network this is the paper's plain vote, and real
detail as far as it is trusted.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from texsynth.imaging.pyramid import blur_known
from texsynth.imaging.resample import blur, resize
from texsynth.runtime.threads import in_bands
from texsynth.synthesis.backprojection import back_projected
from texsynth.synthesis.evidence import CELL, PROPOSALS, Evidence, from_cells, resampled, turned
from texsynth.synthesis.network import Network

# The output's channels. Chroma has a residual, and follows the detail of brightness by a gain.
RESIDUAL, TINTS = slice(0, 16), slice(16, 48)
GATES, FINE_GATES, FOLLOWS, ERROR = slice(48, 52), slice(52, 56), slice(56, 58), slice(58, 59)
_SMOOTHING = np.array([[3, 1, 0, 0], [1, 2, 1, 0], [0, 1, 2, 1], [0, 0, 1, 3]]) / 4
FINE = (np.eye(CELL**2) - np.kron(_SMOOTHING, _SMOOTHING)).astype(np.float32)  # Of a flat cell.

_GRAIN_WIDTH = 0.9  # σ in sharp pixels: coarser differences between matches are errors.
_OWN_GRAIN, _MATCHED_GRAIN = 0.5, 0.7  # Shares that gain most in LPIPS for 0.1 dB.
_GRAIN_LIMIT = 0.015  # Stronger detail is an edge, which the network has right.
_NOISY = 1 / 255  # This noise halves the grain, since matches are then found by chance.
_HUE_WIDTH = 2.5  # σ in small pixels. Finer colour is the source's: JPEG keeps none in the target.
_GREY = 1e-5  # Less chroma is the rounding of three equal channels, which must stay equal.
_BAND_ROWS = 16


@dataclass(frozen=True, eq=False)
class Fusion:
    """The network's `outputs` for each small pixel of a tile, and the picture that they make."""

    evidence: Evidence
    outputs: np.ndarray

    @classmethod
    def of(cls, evidence: Evidence, network: Network | None, turns: int = 1) -> Self:
        """Average the network over the tile mirrored and turned in up to eight `turns`."""
        if network is None:
            outputs = np.zeros((*evidence.grey.shape, ERROR.stop), np.float32)
            outputs[..., ERROR.start] = np.log(1.01 - evidence.trust)
            return cls(evidence, outputs)
        outputs = network(evidence.inputs)
        for turn in range(1, turns):
            other = network(turned(evidence.inputs, turn, slice(PROPOSALS * CELL**2)))
            outputs += turned(other, turn, slice(TINTS.stop), back=True)
        return cls(evidence, outputs / turns if turns > 1 else outputs)

    @property
    def error(self) -> np.ndarray:
        """The root mean square error to expect within each small pixel."""
        return self.evidence.contrast * np.exp(self.outputs[..., ERROR.start].clip(max=10))

    def brightness(self) -> np.ndarray:
        """Sharp, and consistent with the small picture."""
        evidence, high = self.evidence, from_cells(self._detail)
        high += resize(evidence.grey, high.shape)
        return back_projected(high, evidence.grey, evidence.degradation)

    def with_grain(self, high: np.ndarray) -> np.ndarray:
        """The least error looks waxy, so put back some faint, fine detail of the best matches."""
        evidence, zoom = self.evidence, self.evidence.degradation.zoom
        grain = _OWN_GRAIN * high + _MATCHED_GRAIN * from_cells(evidence.details[2])
        grain -= blur(grain, _GRAIN_WIDTH)
        grain /= 1 + np.abs(grain) / _GRAIN_LIMIT
        share = (1 - evidence.trust) / (1 + (float(evidence.degradation.noise) / _NOISY) ** 2)
        return high + grain * share.repeat(zoom, 1).repeat(zoom, 0)

    def chroma(self) -> np.ndarray:
        """(H, W, 2): what to add to the bicubic enlargement of the small picture's chroma."""
        evidence, zoom, real = self.evidence, self.evidence.degradation.zoom, self.evidence.real
        result = np.empty((*np.multiply(evidence.grey.shape, zoom), 2), np.float32)
        coloured = blur(np.abs(evidence.chroma).sum(axis=2, keepdims=True), 2.0) > _GREY

        def tint(start: int, stop: int) -> None:
            rows, band = slice(start, stop), result[start * zoom : stop * zoom]
            outputs = self.outputs[rows] * coloured[rows]
            tints = outputs[..., TINTS] * evidence.contrast[rows, :, None]
            for axis, cells in enumerate(np.split(tints, 2, axis=2)):
                follows = outputs[..., FOLLOWS.start + axis, None] * self._detail[rows]
                band[..., axis] = from_cells(resampled(cells, zoom) + follows)

        in_bands(tint, len(evidence.grey), _BAND_ROWS)
        if real is not None and real.chroma.any():
            trust, part = real.trust[real.area][..., None], result[real.area.scaled(zoom)]
            mine, theirs = evidence.chroma[real.area], evidence.degradation.reduced(real.chroma)
            light = blur_known(mine - theirs, trust + 1e-3, _HUE_WIDTH)
            detail = real.chroma - resize(mine - light, part.shape)
            part += resize(trust.repeat(2, axis=2), part.shape).clip(0, 1) * (detail - part)
        return result

    @cached_property
    def _detail(self) -> np.ndarray:
        """The cells to add to the bicubic enlargement of the brightness."""
        evidence, cells = self.evidence, np.empty_like(self.evidence.details[0])

        def mix(start: int, stop: int) -> None:
            rows = slice(start, stop)
            outputs, trust = self.outputs[rows], evidence.trust[rows]
            gates = np.stack([outputs[..., GATES], outputs[..., FINE_GATES]], axis=2)
            gates[..., 0, 0] += trust
            gates[..., 0, 1] += 1 - trust
            voted, fine = np.moveaxis(gates @ np.moveaxis(evidence.details[:, rows], 0, 2), 2, 0)
            residual = outputs[..., RESIDUAL] * evidence.contrast[rows, :, None]
            residual += resampled(fine, CELL) @ FINE
            np.add(voted, resampled(residual, evidence.degradation.zoom), out=cells[rows])

        in_bands(mix, len(cells), _BAND_ROWS)
        return cells
