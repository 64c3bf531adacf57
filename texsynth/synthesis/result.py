"""What every task returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

Progress = Callable[[float], None]  # Told the share of the work that is done, from 0 to 1.


@dataclass(frozen=True, eq=False)
class Result:
    """A finished picture, and what was learnt in making it.

    Attributes
    ----------
    image
        In the input's dtype and channels.
    maps
        The companion maps given as `also`, treated alike, each in its own dtype.
    confidence
        Super-resolution only: uint8 (H, W), 255 where no error is expected, and 128 where it is
        expected to be 3% of white.
    doubt
        From 0 (good matches everywhere) to 1, for choosing which results to review first.
    notes
        Lines for a person: one for each source, then the scale or the repeats.
    overlaps
        For each source, the share of the picture that it shows; 0 if it was not found.
    homography
        Rectification only: 3×3, takes (row, column, 1) in the photograph to the result.
    stages
        Named 8-bit pictures of the steps on the way, if `trace` was set.
    """

    image: np.ndarray
    maps: tuple[np.ndarray, ...] = ()
    confidence: np.ndarray | None = None
    doubt: float = 0.0
    notes: tuple[str, ...] = ()
    stages: Mapping[str, np.ndarray] = field(default_factory=dict)
    overlaps: tuple[float, ...] = ()
    homography: np.ndarray | None = None
