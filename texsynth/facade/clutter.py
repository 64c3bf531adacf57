"""What stands in front of a facade: from the classes of patches to a mask that can be filled."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from texsynth.facade.classifier import (
    CLASSES,
    CLUTTER,
    class_probabilities,
    features_of,
    in_patches,
)
from texsynth.facade.dinov2 import PATCH
from texsynth.facade.lesson import Lesson
from texsynth.imaging.guided import guided
from texsynth.imaging.raster import Raster

__all__ = ["CLASSES", "Segmentation", "segmented"]

# Lengths are in pixels of the picture as the network sees it, which has about a fifth of a million.
_EDGE_REACH, _EDGE_NOISE = 4, 1e-3  # The guided filter's: a cell's side, and a step of 3% of white.
_LIKELY, _SURE = 0.55, 0.98  # Marks spread over what is likely, from where clutter is sure.
_SHAFT, _POST = 0.12, 0.75  # The same for a pole.
_SHAFT_LENGTH = 3 * PATCH  # Over which it is averaged, which straightens it and bridges gaps.
_CREST = 0.7  # Share of the highest probability beside it, down to which a pole's ridge is marked.
_MARGIN = 1.0  # Takes in the blurred rim that would give a fill the object's colour.
_SHADOW_REACH = 0.25  # Of a vehicle's height.
_SHADOW_DEPTH = 0.6  # A shadow is darker than this share of the ground...
_SURROUNDINGS = 91  # ...in a square of this side.
_UNCLEAR = (0.1, 0.9)  # The probabilities that count as doubt.
_NOTICEABLE = 0.05  # Share of a picture. Less clutter than this raises less doubt.
_GROUND, _VEHICLE, _POLE = map(CLASSES.index, ("ground", "vehicle", "pole"))


@dataclass(frozen=True, eq=False)
class Segmentation:
    mask: np.ndarray  # (H, W), true on clutter.
    probabilities: np.ndarray  # (h, w, CLASSES), on a coarser grid over the whole picture.
    shares: np.ndarray  # Of the picture, that is marked as each kind of clutter.
    doubt: float  # The share of what may be clutter that is not surely so.

    @property
    def surfaces(self) -> np.ndarray:
        """The probabilities of building, ground and sky."""
        return self.probabilities[..., : CLUTTER.start]

    @property
    def summary(self) -> str:
        if not self.mask.any():
            return "Found no clutter, so the mask is empty."
        kinds = zip(CLASSES[CLUTTER], self.shares, strict=True)
        parts = ", ".join(f"{name} {share:.1%}" for name, share in kinds if share >= 0.0005)
        return f"Marked {self.mask.mean():.1%} of the picture{': ' * bool(parts)}{parts}."


def segmented(picture: Raster, lesson: Lesson | None) -> Segmentation:
    small = in_patches(picture)
    features = features_of(small.pixels)
    coarse = class_probabilities(features)
    coarse = lesson.corrected(coarse, features) if lesson else coarse
    smooth = cv2.resize(coarse, small.shape[::-1])
    probabilities = guided(smooth, small.pixels, _EDGE_REACH, _EDGE_NOISE).clip(1e-6, 1)
    probabilities /= probabilities.sum(axis=2, keepdims=True)
    odds = smooth[..., CLUTTER].sum(axis=2) * small.known
    likely = probabilities[..., CLUTTER].sum(axis=2) > _LIKELY
    marks = (_reached(likely, odds > _SURE) | _poles(smooth[..., _POLE])) & small.known
    kinds = probabilities[..., CLUTTER].argmax(axis=2) + CLUTTER.start
    shares = np.bincount(kinds[marks], minlength=len(CLASSES))[CLUTTER] / marks.size
    ground = ~marks & small.known & (probabilities[..., _GROUND] > 0.5)
    marks |= _shadows(marks & (kinds == _VEHICLE), ground, small.grey)
    maybe = odds > _UNCLEAR[0]
    doubt = (maybe & (odds < _UNCLEAR[1])).sum() / max(maybe.sum(), _NOTICEABLE * maybe.size)
    # Enlarged with grey levels, so that the outline has no steps.
    mask = cv2.resize((_distance_to(marks) <= _MARGIN) * np.uint8(255), picture.shape[::-1]) > 127
    return Segmentation(mask & picture.known, probabilities, shares, float(doubt))


def _poles(probability: np.ndarray) -> np.ndarray:
    """A pole is thinner than a patch, so it shows as a low ridge, which the filter would level."""
    upright = cv2.blur(probability, (1, _SHAFT_LENGTH))
    crests = ndimage.maximum_filter1d(upright, PATCH, axis=1)
    return _reached(upright > np.maximum(_CREST * crests, _SHAFT), probability > _POST)


def _shadows(vehicles: np.ndarray, ground: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """The dark ground at each vehicle's foot. Left behind, it would spread into the fill."""
    heights = ndimage.maximum_filter1d(vehicles.sum(axis=0), _SURROUNDINGS // 2)
    near = _distance_to(vehicles) < _SHADOW_REACH * heights
    total, count = (
        cv2.blur((ground & ~near) * np.float32(each), (_SURROUNDINGS,) * 2) for each in (grey, 1)
    )
    is_dark = grey * count < _SHADOW_DEPTH * total
    return _reached(vehicles | (near & ground & is_dark), vehicles)


def _reached(area: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The connected parts of `area` that hold a seed."""
    labels, count = ndimage.label(area, np.ones((3, 3)))
    return area & (np.bincount(labels[seeds], minlength=count + 1) > 0)[labels]


def _distance_to(marks: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~marks).view(np.uint8), cv2.DIST_L2, 3)
