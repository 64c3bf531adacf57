from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from PIL import Image

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def facade():
    """Hawa Mahal: read-only 8-bit RGB, 768 rows by 1024 columns."""
    return np.asarray(Image.open(Path(__file__).parents[1] / "data/hawa_mahal.webp").convert("RGB"))


@pytest.fixture
def green_is_clutter(monkeypatch):
    """Stands in for the pretrained network, which needs a download. Yields the shapes it saw."""
    from texsynth.facade import classifier, lesson
    from texsynth.runtime.memo import Memo

    seen = []

    def features(rgb, weights, depths):
        seen.append(rgb.shape)
        patches = rgb.reshape(len(rgb) // 14, 14, -1, 14, 3)
        has_green = (patches[..., 1] > patches[..., ::2].max(axis=-1) + 0.2).any(axis=(1, 3))
        return np.tile(np.dstack([patches.mean(axis=(1, 3)) - 0.5, has_green]), len(depths))

    scores = np.float32([(0, 0), (0, -9), (0, -9), (18, -9), (0, -20), (0, -20), (0, -20)])
    scores = scores.repeat(classifier.CELLS**2, axis=0)
    weights = {
        "mean": 0,
        "spread": 1,
        "reduce.weight": np.float32([0, 0, 0, 1, 0, 0, 0, 0]),
        "reduce.bias": np.zeros(1, np.float32),
        "context.weight": np.zeros(9, np.float32),
        "context.bias": np.zeros(1, np.float32),
        "classify.weight": scores[:, 0],
        "classify.bias": scores[:, 1],
    }
    monkeypatch.setattr(classifier, "patch_features", features)
    monkeypatch.setattr(classifier, "dinov2_weights", dict)
    monkeypatch.setattr(classifier, "_weights", lambda: weights)
    monkeypatch.setattr(classifier, "_features", Memo(24))
    monkeypatch.setattr(lesson, "_lessons", Memo(2))
    return seen
