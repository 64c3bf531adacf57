"""What a user's strokes teach about clutter: Fisher's discriminant on the patch features."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.special import expit, logit

from texsynth.errors import InputError
from texsynth.facade.classifier import (
    CLUTTER,
    DEPTHS,
    class_probabilities,
    features_of,
    in_patches,
    standardised,
)
from texsynth.facade.dinov2 import PATCH
from texsynth.imaging.raster import Raster
from texsynth.imaging.strokes import KEEP, REMOVE, UNPAINTED
from texsynth.runtime.memo import Memo
from texsynth.subwindow.fisher import lda

_ALIKE = 0.35  # The cosine from which a patch takes the label of the nearest painted one.
_COMPONENTS = 48  # More would fit the noise of a few strokes.
_TAUGHT, _KNOWN = 10.0, 5.0  # Log odds: of a class's mean, and the most that the classifier adds.

_lessons: "Memo[Lesson]" = Memo(2)


@dataclass(frozen=True, eq=False)
class Lesson:
    """A patch's log odds of being clutter are linear in its features."""

    direction: np.ndarray
    offset: float

    @classmethod
    def of(cls, examples: Sequence[tuple[Raster, np.ndarray]]) -> "Lesson":
        """From pictures with the labels of their strokes. A batch learns it once."""
        pictures = [in_patches(picture) for picture, _ in examples]
        grids = [np.floor_divide(picture.shape, PATCH) for picture in pictures]
        painted = [_by_patch(each, grid) for (_, each), grid in zip(examples, grids, strict=True)]
        arrays = (*(picture.pixels for picture in pictures), *painted)
        key = hashlib.sha256(b"".join(each.tobytes() for each in arrays)).digest()
        return _lessons.get(
            key, lambda: cls._learnt([features_of(each.pixels) for each in pictures], painted)
        )

    @classmethod
    def _learnt(cls, features: list[np.ndarray], painted: list[np.ndarray]) -> Self:
        """The strokes, being few, spread to like patches. The classifier labels the rest."""
        patches = np.concatenate(
            [_directions(each).reshape(each[..., 0].size, -1) for each in features]
        )
        strokes = np.concatenate([each.ravel() for each in painted])
        known = np.concatenate([_is_clutter(each).ravel() for each in features])
        cosines = patches @ patches[strokes != UNPAINTED].T
        nearest = strokes[strokes != UNPAINTED][cosines.argmax(axis=1)]
        labels = np.where(cosines.max(axis=1) > _ALIKE, nearest, np.where(known, REMOVE, KEEP))
        if labels.min() == labels.max():
            missing = "green on what to keep" if labels[0] == REMOVE else "red on what to remove"
            raise InputError(f"the strokes are all of one kind: also paint in {missing}")
        basis = lda(patches[None], 1, labels[None], method="direct", pca_components=_COMPONENTS)
        keep, remove = (patches[labels == each].mean(axis=0) for each in (KEEP, REMOVE))
        direction = basis.components[0] * 2 * _TAUGHT / (basis.components[0] @ (remove - keep))
        return cls(direction, -float(direction @ (keep + remove) / 2))

    def corrected(self, probabilities: np.ndarray, features: np.ndarray) -> np.ndarray:
        """With other odds of clutter; among themselves, the kinds of clutter keep theirs."""
        taught = _directions(features) @ self.direction + self.offset
        taught = cv2.resize(taught, probabilities.shape[1::-1])[..., None]
        kinds = np.split(probabilities + np.float32(1e-9), [CLUTTER.start], axis=2)
        keep, remove = (each.sum(axis=2, keepdims=True) for each in kinds)
        share = expit(taught + logit(remove / (keep + remove)).clip(-_KNOWN, _KNOWN))
        return np.dstack([kinds[0] * ((1 - share) / keep), kinds[1] * (share / remove)])


def _directions(features: np.ndarray) -> np.ndarray:
    """The deepest features, at unit length."""
    deepest = np.split(standardised(features), len(DEPTHS), axis=2)[-1]
    return deepest / np.linalg.norm(deepest, axis=2, keepdims=True)


def _is_clutter(features: np.ndarray) -> np.ndarray:
    return _shares(class_probabilities(features)[..., CLUTTER].sum(axis=2), features.shape) > 0.5


def _by_patch(strokes: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The paint that each patch has most of, unless a stroke only grazes it."""
    keep, remove = (_shares(strokes == each, tuple(grid)) for each in (KEEP, REMOVE))
    is_painted = (keep > keep.max() / 4) | (remove > remove.max() / 4)
    return np.where(is_painted, np.where(remove > keep, REMOVE, KEEP), UNPAINTED)


def _shares(values: np.ndarray, grid: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(values.astype(np.float32), grid[1::-1], interpolation=cv2.INTER_AREA)
