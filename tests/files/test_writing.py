import errno
import os
import stat

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from texsynth.errors import InputError
from texsynth.files.atomic import check_writable, write_files
from texsynth.files.metadata import Picture
from texsynth.files.reading import read_picture
from texsynth.files.seal import is_sealed
from texsynth.files.writing import check_output, write_picture

HOLDS = {
    ".png": (["u1", "u2", ">u2"], [1, 2, 3, 4]),
    ".TIF": (["u1", "u2", "i2", "i4", "u4", "f2", "f4", "f8"], [1, 2, 3, 4]),
    ".exr": (["f2", "f4"], [1, 2, 3, 4]),
    ".tga": (["u1"], [1, 2, 3, 4]),
    ".webp": (["u1"], [3, 4]),
    ".bmp": (["u1"], [1, 3]),
    ".ppm": (["u1", "u2"], [1, 3]),
}


@pytest.mark.parametrize("suffix", HOLDS)
@given(data=st.data(), height=st.integers(1, 9), width=st.integers(1, 9))
def test_lossless_formats_return_every_bit(tmp_path, suffix, data, height, width):
    dtype, channels = (data.draw(st.sampled_from(choices)) for choices in HOLDS[suffix])
    shape = (height, width, channels) if channels > 1 else (height, width)
    values = np.random.default_rng(0).integers(0, 255 if dtype == "u1" else 60000, shape)
    pixels = np.asfortranarray(values.astype(dtype))
    write_picture(path := tmp_path / f"out{suffix}", pixels)
    read = read_picture(path).pixels
    assert read.dtype.name == pixels.dtype.name
    assert np.array_equal(read, pixels)


def test_other_libraries_read_our_files(tmp_path, facade):
    crop = facade[:40, :50]
    for suffix in HOLDS.keys() - {".exr"}:
        write_picture(path := tmp_path / f"out{suffix}", crop)
        with Image.open(path) as image:
            assert np.array_equal(image, crop)
    write_picture(tmp_path / "deep.png", deep := crop * np.uint16(251))
    write_picture(tmp_path / "deep.tif", deep)
    with Image.open(tmp_path / "deep.png") as image:
        assert np.array_equal(image, deep >> 8)
    assert np.array_equal(tifffile.imread(tmp_path / "deep.tif"), deep)


def test_webp_keeps_colour_under_transparency(tmp_path, facade):
    pixels = np.dstack([facade[:9, :9], np.eye(9, dtype=np.uint8) * 255])
    write_picture(tmp_path / "out.webp", pixels)
    assert np.array_equal(read_picture(tmp_path / "out.webp").pixels, pixels)


def test_jpeg_is_close_and_takes_an_alpha_that_says_nothing(tmp_path, facade):
    crop = facade[300:364, 400:464]
    write_picture(tmp_path / "out.jpg", np.dstack([crop, np.full((64, 64), 255, np.uint8)]))
    assert np.abs(read_picture(tmp_path / "out.jpg").pixels.astype(int) - crop).mean() < 3


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [
        ("a.jpg", np.zeros((2, 2), np.uint16), "16-bit"),
        ("a.webp", np.zeros((2, 2), np.uint16), "16-bit"),
        ("a.png", np.zeros((2, 2), np.float32), "float"),
        ("a.jpg", np.zeros((2, 2, 4), np.uint8), "alpha"),
        ("a.ppm", np.zeros((2, 2, 2), np.uint8), "alpha"),
        ("a.webp", np.zeros((1, 16384), np.uint8), "16383"),
        ("a.gif", np.zeros((2, 2), np.uint8), "format"),
    ],
)
def test_a_format_that_would_lose_something_is_refused(tmp_path, name, pixels, cause):
    with pytest.raises(InputError, match=cause):
        check_output(tmp_path / "new" / name, Picture(pixels))
    assert not any(tmp_path.iterdir())


def test_unwritable_places_are_refused(tmp_path):
    (tmp_path / "file").touch()
    for name, cause in {"": "folder", "file/a.png": "is a file", "a" * 300: "too long"}.items():
        with pytest.raises(InputError, match=cause):
            check_writable(tmp_path / name)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_changes_nothing(tmp_path, monkeypatch, fault, raised):
    first, second = tmp_path / "first", tmp_path / "second"
    first.write_bytes(b"earlier")
    calls = []

    def fail_on_second(descriptor):
        calls.append(descriptor)
        if len(calls) == 2:
            raise fault

    monkeypatch.setattr(os, "fsync", fail_on_second)
    with pytest.raises(raised):
        write_files({first: b"later", second: b"later"})
    assert list(tmp_path.iterdir()) == [first]
    assert first.read_bytes() == b"earlier"


def test_links_and_permissions_survive(tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    write_files({link: b"new"})
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)


@pytest.mark.parametrize("suffix", [*HOLDS, ".jpg"])
def test_a_seal_survives_a_copy_but_no_change(tmp_path, facade, suffix):
    pixels = facade[:5, :7].astype(HOLDS.get(suffix, [["u1"]])[0][0])
    write_picture(path := tmp_path / f"out{suffix}", pixels)
    content, copy = path.read_bytes(), tmp_path / "copy"
    copy.write_bytes(content)
    assert is_sealed(copy)
    survived = 0
    for at in range(len(content)):
        copy.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        survived += is_sealed(copy)
    assert survived == 0


def test_new_names_reach_the_disk_before_the_write_returns(tmp_path, monkeypatch):
    target, flushed = tmp_path / "new" / "a.png", set()

    def fsync(descriptor):
        if stat.S_ISDIR((status := os.fstat(descriptor)).st_mode) and target.exists():
            flushed.add(status.st_ino)

    monkeypatch.setattr(os, "fsync", fsync)
    write_files({str(target): b"new"})
    assert flushed == {tmp_path.stat().st_ino, target.parent.stat().st_ino}
