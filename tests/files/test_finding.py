from pathlib import Path

import pytest

from texsynth.errors import InputError
from texsynth.files.finding import bundled, pictures_in

NAMES = ["a.jpg", "b.JPG", "c.png", "._a.jpg", "notes.txt", "old [1]/d.jpg", "old [1]/x/e.jpg"]


@pytest.mark.parametrize(
    ("place", "found"),
    [
        ("", "abcde"),
        ("*.jpg", "ab"),
        ("**/*.jpg", "abde"),
        ("?.png", "c"),
        ("old [1]", "de"),
        ("old [1]/*", "d"),
        ("*[1]/**", "de"),
    ],
)
def test_patterns(tmp_path, place, found):
    for path in map(tmp_path.joinpath, NAMES):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert "".join(Path(path).stem for path in pictures_in(tmp_path / place)) == found


def test_finding_nothing_is_an_error(tmp_path):
    with pytest.raises(InputError, match="found no pictures"):
        pictures_in(tmp_path / "*.png")


def test_the_samples_are_found():
    assert (bundled("data") / "hawa_mahal.webp").is_file()
