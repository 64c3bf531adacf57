"""The pictures that a config may name as `sample:NAME`. None needs a network."""

from pathlib import Path

from texsynth.files.finding import bundled

PREFIX = "sample:"

_OURS = ("aula_palatina.webp", "colosseum.webp", "hawa_mahal.webp")
_SCIKIT_IMAGE = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "coffee.png", "grass.png"),
    *("gravel.png", "ihc.png", "motorcycle_left.png", "rocket.jpg", "text.png"),
)
SAMPLES = {PREFIX + Path(name).stem: name for name in (*_OURS, *_SCIKIT_IMAGE)}


def path_of(name: str) -> Path:
    """The file of a sample. Any other name is a path already."""
    if name not in SAMPLES:
        return Path(name)
    if SAMPLES[name] in _OURS:
        return bundled("data") / SAMPLES[name]
    from importlib.resources import files  # Slow to import, and help does not need it.

    return Path(str(files("skimage") / "data")) / SAMPLES[name]
