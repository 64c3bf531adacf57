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
