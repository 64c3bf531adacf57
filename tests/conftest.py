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


@pytest.fixture(scope="session")
def photograph():
    """Ray-traces a corner of a house, whose front is 12 by 8 metres and whose side is 9 by 8.

    Returns the picture, and a function from metres (down, right, back) to its pixels.
    """
    from scipy.spatial.transform import Rotation

    def within(reach, offset, metres):
        """The share of each pixel that is, with an edge as soft as a lens makes it."""
        return (0.5 + (reach - abs(offset)) / (1.5 * np.hypot(*np.gradient(metres)))).clip(0, 1)

    def photograph(yaw=25, pitch=12, roll=2, millimetres=28, barrel=0.0, shape=(300, 400), away=17):
        turn = Rotation.from_euler("XYZ", [-yaw, -pitch, roll], degrees=True).as_matrix()
        eye = np.array([4.0, 7, 0]) - away * turn[:, 2]
        radius, centre = np.hypot(*shape) / 2, (np.array(shape) - 1) / 2
        focal = millimetres / np.hypot(12, 18)
        flat = (np.dstack(np.indices(shape)) - centre) / radius
        flat /= 1 - barrel * (flat**2).sum(axis=-1, keepdims=True)
        rays = np.dstack([flat, np.full(flat.shape[:2], focal)]) @ turn.T
        picture = np.full(flat.shape[:2], 235.0)
        for normal, offset, along, width, shade in (1, 12, 2, 9, 110), (2, 0, 1, 12, 170):
            hit = eye + rays * ((offset - eye[normal]) / (rays[..., normal] + 1e-9))[..., None]
            if (eye[normal] - offset) * (1.5 - normal) < 0:  # It faces away.
                continue
            down, right = hit[..., 0], hit[..., along]
            window = within(0.6, down % 2 - 1, down) * within(0.4, right % 1.5 - 0.75, right)
            wall = within(4, down - 4, down) * within(width / 2, right - width / 2, right)
            picture += wall * (shade + window * (30 - shade) - picture)

        def project(points):
            seen = (np.asarray(points) - eye) @ turn
            return seen[:, :2] / seen[:, 2:] * focal * radius + centre

        return np.uint8(picture), project

    return photograph
