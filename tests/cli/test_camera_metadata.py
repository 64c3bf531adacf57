"""EXIF as exiftool writes and judges it, and a PNG's gamma."""

import io
import struct
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin
from PIL.ExifTags import IFD, Base

SUFFIXES = [".jpg", ".png", ".webp", ".tif"]
CAMERA = {
    "Make": "Ünï",
    "ImageDescription": "Ünï 北",
    "Artist": "Ünï",
    "XPTitle": "Ünï",
    "LensModel": "Ünï",
    "UserComment": "Ünï",
    "ExposureTime": 0.004,
    "ExposureCompensation": 0.5,
    "BrightnessValue": 3,
    "SubjectDistance": 0,
    "ISO": 100,
    "FileSource": 3,
    "SceneType": 1,
    "LensInfo": "18 55 undef undef",
    "GPSLatitude": 26.5,
    "GPSLatitudeRef": "N",
    "GPSAltitudeRef": 0,
    "GPSProcessingMethod": "GPS",
}


@pytest.mark.parametrize("order", ["II", "MM"])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_exiftool_is_as_content_with_the_result_as_with_the_input(
    command, save, wall, exiftool, suffix, order
):
    save("in.jpg", wall)
    tags = CAMERA | {
        "ExifByteOrder": order,
        "ExifImageWidth": 128,
        "ExifImageHeight": 96,
        "FocalPlaneXResolution": 1000.5,
    }
    subprocess.run(
        ["exiftool", "-q", "-n", *(f"-{k}={v}" for k, v in tags.items()), "in.jpg"], check=True
    )
    command(f"super-resolve in.jpg --scale 2 --quality draft -o out{suffix}")
    wanted = [f"-EXIF:{name}" for name in CAMERA]
    assert exiftool(f"out{suffix}", *wanted) == exiftool("in.jpg", *wanted)
    assert len(exiftool("in.jpg", *wanted)) == len(CAMERA)
    assert exiftool(f"out{suffix}", "-FocalPlaneXResolution") == {"FocalPlaneXResolution": 2001}
    for name in "in.jpg", f"out{suffix}":
        assert exiftool(name, "-validate", "-warning") == {"Validate": "0 0 0"}


def test_exif_too_long_for_a_jpeg_loses_only_its_longest_tag(command, save, wall, exiftool):
    exif = Image.Exif()
    exif[Base.Artist], exif[IFD.Exif] = "Ann", {Base.UserComment: b"ASCII\0\0\0" + b"x" * 70_000}
    save("in.png", wall, exif=exif)
    assert "longest" in command("fill in.png --mask mask.png -o out.jpg").err
    assert exiftool("out.jpg", "-Artist", "-UserComment") == {"Artist": "Ann"}


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_pngs_gamma_is_kept(command, save, wall, suffix, grey):
    (chunks := PngImagePlugin.PngInfo()).add(b"gAMA", struct.pack(">I", 100_000))
    save("linear.png", wall[..., 0] if grey else wall, pnginfo=chunks)
    assert "lacks" not in command(f"fill linear.png --mask mask.png -o out{suffix}").err
    with Image.open(f"out{suffix}") as image:
        if suffix == ".png":
            assert (image.info["gamma"], image.info.get("icc_profile")) == (1, None)
            return
        half = Image.new(image.mode, (1, 1), "#808080")
        profile = io.BytesIO(image.info["icc_profile"])
    shown = ImageCms.profileToProfile(
        half, profile, ImageCms.createProfile("sRGB"), outputMode="RGB"
    )
    assert np.abs(np.asarray(shown, int) - 188).max() <= 1  # Half the light, in sRGB.
    assert (
        struct.pack(">3H", 2000, 1, 1) in profile.getvalue()[24:30]
    )  # Not today: bytes must repeat.
