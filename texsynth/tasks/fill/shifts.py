"""The shifts, on the picture or on a tilted plane, at which a part's ring correlates best."""

import numpy as np

from texsynth.fourier import MaskedPicture
from texsynth.imaging.morphology import bounds
from texsynth.imaging.warp import inside, mapped_grid, marked_at, sample, translation
from texsynth.tasks.fill.looks import Looks

_LEAST_RING = 0.15  # Share of the ring that a repeat must show.
_SHOWN_POWER = 0.3  # A peak that shows less of the ring comes more easily by chance.
_FAINT = 0.02  # Ring weights below this are the ripples of resampling.
_MIRROR_SHARE = 3  # Mirror images are this much rarer than plain repeats.


def find_shifts(
    own: Looks, ring: np.ndarray, looks: Looks, plane: np.ndarray | None, peaks: int, mirrors: bool
) -> np.ndarray:
    """(n, 3, 3) maps from the picture with `own` looks to the view with `looks`."""
    frame, pattern, usable, values = np.eye(3), looks.pattern, looks.usable, own.pattern
    if plane is not None:  # The view is then the picture itself, and both are seen head on.
        half = max(usable.shape) // 2
        frame = plane @ translation(-half, -half)
        points = mapped_grid(frame, (2 * half, 2 * half))
        ring = np.maximum(sample(ring, *points), 0) * inside(ring.shape, *points)
        values = pattern = sample(pattern, *points)
        usable = marked_at(usable, *points)
    if not (ring > _FAINT).any():
        return np.zeros((0, 3, 3))
    box = bounds(ring > _FAINT)
    values, ring = values[box], ring[box]
    down, across = (
        max(side // 2, side - room) for side, room in zip(ring.shape, pattern.shape, strict=True)
    )
    picture = MaskedPicture(pattern, usable, (down, across))
    to_template = translation(-box[0].start, -box[1].start) @ np.linalg.inv(frame)
    templates = [(values, ring, to_template, peaks)]
    if mirrors:
        flip = translation(0, ring.shape[1] - 1) @ np.diag([1, -1, 1])
        templates.append(
            (values[:, ::-1], ring[:, ::-1], flip @ to_template, peaks // _MIRROR_SHARE)
        )
    maps = []
    for template, weights, placing, most in templates:
        likeness, overlap = picture.correlation(template, weights)
        corners = _peaks(likeness, overlap / weights.sum(), most) - (down, across)
        moves = np.tile(np.eye(3), (len(corners), 1, 1))
        moves[:, :2, 2] = corners
        maps.append(frame @ moves @ placing)
    return np.concatenate(maps)


def _peaks(likeness: np.ndarray, shown: np.ndarray, most: int) -> np.ndarray:
    merits = likeness * np.maximum(shown, _LEAST_RING) ** _SHOWN_POWER * (shown > _LEAST_RING)
    padded = np.pad(merits, 1)
    highest = np.maximum(np.maximum(padded[:-2], padded[2:]), padded[1:-1])
    highest = np.maximum(np.maximum(highest[:, :-2], highest[:, 2:]), highest[:, 1:-1])
    peaks = np.flatnonzero((merits == highest) & (merits > 0))
    peaks = peaks[np.argsort(-merits.ravel()[peaks], kind="stable")[:most]]
    return np.stack(np.divmod(peaks, merits.shape[1]), axis=1)
