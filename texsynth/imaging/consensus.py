"""Homographies on which many feature matches agree, when most matches are to the wrong window.

A facade's repeats defeat the usual ratio test, and random samples of four would rarely be all
right. But one match already fixes a shift and a scale, so each is a seed from which a consensus
can grow.
"""

import numpy as np

from texsynth.imaging.features import Features
from texsynth.imaging.warp import transform, translation

_MATCHES_EACH = 2  # The best is often the same blob of another window.
_SEEDS, _GROWN = 200, 12  # Matches whose support is counted, and the best of them that are grown.
_NEIGHBOURHOOD = 20  # In σ of the seed: as far as its shift and scale alone can be trusted.
_SIZE_TOLERANCE = 0.45  # In the logarithm of a match's size ratio.
_MIN_SUPPORT = 8  # Twice what determines a homography.
_MIN_PERSPECTIVE_SUPPORT = 20  # Fewer matches only determine an affine map well.
_TOLERANCES = (4, 4, 3, 3, 2, 2, 1.5, 1.5)  # Target pixels, for each round of growth.


def propose_homographies(target: Features, source: Features, most: int) -> list[np.ndarray]:
    """Distinct maps from target to source points, best supported first."""
    if min(len(target.points), len(source.points)) < _MIN_SUPPORT:
        return []
    mine, theirs = _matches(target, source)
    here, there = target.points[mine], source.points[theirs]
    sizes, ratios = target.sizes[mine], source.sizes[theirs] / target.sizes[mine]
    support = _support(here, there, sizes, ratios)
    claimed = np.zeros(len(here), bool)
    grown: list[tuple[int, np.ndarray]] = []
    for seed in np.argsort(-support.sum(axis=1), kind="stable"):
        if len(grown) == _GROWN:
            break
        if not claimed[seed]:
            homography, agreed = _grow(here, there, sizes, ratios, support[seed])
            grown.append((len(np.unique(theirs[agreed & ~claimed])), homography))
            claimed |= agreed
    grown.sort(key=lambda pair: -pair[0])
    enough = max(_MIN_SUPPORT, grown[0][0] // 3)
    return [homography for count, homography in grown[:most] if count >= enough]


def _matches(target: Features, source: Features) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of blob numbers, most alike first."""
    likeness = np.full((len(target.points), len(source.points)), -1, np.float32)
    for turned in target.descriptors:
        np.maximum(likeness, turned @ source.descriptors[0].T, out=likeness)
    mine, theirs, scores = np.arange(len(likeness)), [], []
    for _ in range(_MATCHES_EACH):
        theirs.append(likeness.argmax(axis=1))
        scores.append(likeness[mine, theirs[-1]])
        likeness[mine, theirs[-1]] = -1
    # A match that stands out from the runners-up is the better seed.
    order = np.argsort(-(np.array(scores) - 0.7 * likeness.max(axis=1)).ravel(), kind="stable")
    return np.tile(mine, _MATCHES_EACH)[order], np.concatenate(theirs)[order]


def _support(
    here: np.ndarray, there: np.ndarray, sizes: np.ndarray, ratios: np.ndarray
) -> np.ndarray:
    """For each seed, the matches nearby that roughly share its shift and scale."""
    mine, theirs = ((points @ [1, 1j]).astype(np.complex64) for points in (here, there))
    size, ratio = sizes[:_SEEDS, None], ratios[:_SEEDS, None].astype(np.float32)
    offsets = mine - mine[:_SEEDS, None]
    distance = np.abs(offsets)
    miss = np.abs((theirs - theirs[:_SEEDS, None]) / ratio - offsets)
    alike = np.abs(np.log(ratios) - np.log(ratio)) < _SIZE_TOLERANCE
    return alike & (distance < _NEIGHBOURHOOD * size) & (miss < size + 0.45 * distance)


def _grow(
    here: np.ndarray, there: np.ndarray, sizes: np.ndarray, ratios: np.ndarray, agreed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    homography, ratio = np.eye(3), np.exp(np.log(ratios[agreed]).mean())
    alike = np.abs(np.log(ratios / ratio)) < 1.5 * _SIZE_TOLERANCE
    for round_, tolerance in enumerate((0, 0, *_TOLERANCES)):
        if agreed.sum() < (4 if round_ < 4 else _MIN_SUPPORT):
            break
        perspective = round_ > 3 and agreed.sum() >= _MIN_PERSPECTIVE_SUPPORT
        homography = _fit(here[agreed], there[agreed], perspective)
        with np.errstate(all="ignore"):
            miss = np.hypot(*(transform(homography, here) - there).T) / ratio
        if tolerance:
            agreed = alike & (miss < tolerance + sizes / 3)
        else:  # The seed's neighbours still hold strays: shed the worst first.
            agreed = agreed & (miss <= np.sort(miss[agreed])[agreed.sum() * 3 // 4 - 1])
    return homography, agreed


def _fit(here: np.ndarray, there: np.ndarray, perspective: bool) -> np.ndarray:
    """The least-squares affine map, or the linearised least-squares homography."""
    mine, theirs = here.mean(axis=0), there.mean(axis=0)
    points, goals = np.c_[here - mine, np.ones(len(here))], there - theirs
    design = np.zeros((2, len(here), 8 if perspective else 6))
    design[0, :, :3] = design[1, :, 3:6] = points
    if perspective:
        design[..., 6:] = -goals.T[..., None] * points[:, :2]
    entries = np.linalg.lstsq(design.reshape(2 * len(here), -1), goals.T.ravel())[0]
    centred = np.r_[entries, np.zeros(8 - len(entries)), 1].reshape(3, 3)
    return translation(*theirs) @ centred @ translation(*-mine)
