import io
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from PIL.ExifTags import GPS, IFD, Base

from texsynth.errors import InputError
from texsynth.files.colour import in_profile
from texsynth.files.metadata import Picture
from texsynth.files.reading import read_picture
from texsynth.files.writing import losses, write_picture

ADOBE = imagecodecs.cms_profile("adobergb")
PIXELS = np.random.default_rng(0).integers(60, 200, (6, 8, 3), np.uint8)
DOUBLED = PIXELS.repeat(2, axis=0).repeat(2, axis=1)
ARTIST = "Zoë".encode()


@pytest.fixture
def tagged(tmp_path):
    exif = Image.Exif()
    exif.update({Base.Orientation: 6, Base.Make: "Camera", Base.Artist: ARTIST})
    exif[Base.XPTitle] = "Title".encode("utf-16-le")
    exif[IFD.Exif] = {
        Base.ExifImageWidth: 8,
        Base.ExifImageHeight: 6,
        Base.ExposureTime: 0.25,
        Base.MakerNote: b"a secret preview",
    }
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (26.0, 55.0, 26.0)}
    path = tmp_path / "tagged.jpg"
    Image.fromarray(PIXELS).save(path, exif=exif, icc_profile=ADOBE, dpi=(150, 150))
    return read_picture(path)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif"])
def test_tags_are_kept_and_kept_true(tmp_path, tagged, suffix):
    larger = tagged.pixels.repeat(2, axis=0).repeat(2, axis=1)
    write_picture(path := tmp_path / f"out{suffix}", larger, tagged.metadata.scaled(2, 2))
    with Image.open(path) as image:
        exif = image.getexif()
        camera = exif.get_ifd(IFD.Exif)
        stated = camera.get(Base.ExifImageWidth), camera.get(Base.ExifImageHeight)
        assert stated == ((None, None) if suffix == ".tif" else (12, 16))  # TIFF forbids them.
        assert image.info["icc_profile"] == ADOBE
        assert (exif[Base.Make], camera[Base.ExposureTime]) == ("Camera", 0.25)
        assert exif.get_ifd(IFD.GPSInfo)[GPS.GPSLatitude] == (26, 55, 26)
        assert exif[Base.XResolution] == 300
        assert Base.Orientation not in exif
    assert ARTIST in path.read_bytes()
    assert b"secret" not in path.read_bytes()
    assert not losses(path, Picture(larger, tagged.metadata))
    assert read_picture(path).metadata.exif.description == tagged.metadata.exif.description


def test_the_thumbnail_is_dropped(tmp_path):
    Image.fromarray(DOUBLED).save(small := io.BytesIO(), "JPEG")
    thumbnail = small.getvalue()
    first = struct.pack("<HHHI4sI", 1, Base.Make, 2, 4, b"Cam\0", 26)
    second = struct.pack("<HHHIIHHIII", 2, 513, 4, 1, 56, 514, 4, 1, len(thumbnail), 0)
    block = b"Exif\0\0II*\0\x08\0\0\0" + first + second + thumbnail
    Image.fromarray(PIXELS).save(tmp_path / "in.jpg", exif=block)
    picture = read_picture(tmp_path / "in.jpg")
    write_picture(path := tmp_path / "out.jpg", picture.pixels, picture.metadata)
    assert thumbnail in (tmp_path / "in.jpg").read_bytes()
    assert b"Cam\0" in path.read_bytes()
    assert thumbnail not in path.read_bytes()


def test_a_tag_of_the_wrong_type_is_dropped(tmp_path):
    entry = struct.pack("<HHHIII", 1, Base.Software, 4, 1, 70000, 0)
    Image.fromarray(PIXELS).save(tmp_path / "in.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0" + entry)
    picture = read_picture(tmp_path / "in.jpg")
    write_picture(tmp_path / "out.tif", picture.pixels, picture.metadata)
    assert read_picture(tmp_path / "out.tif").metadata.exif.description == {}


def test_a_format_without_tags_says_what_it_loses(tagged):
    assert len(losses("out.bmp", tagged)) == 2


def test_profiles_convert_as_pillow_does():
    expected = ImageCms.profileToProfile(
        Image.fromarray(PIXELS), io.BytesIO(ADOBE), ImageCms.createProfile("sRGB")
    )
    with_alpha = np.dstack([PIXELS, PIXELS[..., 0]])
    converted = in_profile(with_alpha, ADOBE, None, "source")
    assert np.abs(converted[..., :3].astype(int) - expected).max() <= 1
    assert np.abs(converted[..., :3].astype(int) - PIXELS).max() > 5
    assert np.array_equal(converted[..., 3], PIXELS[..., 0])
    deep = in_profile(PIXELS * np.uint16(257), ADOBE, None, "source")
    assert np.abs(deep / 257 - converted[..., :3]).mean() < 1


def test_grey_profiles_convert_both_ways():
    linear = imagecodecs.cms_profile("gray", gamma=1.0)
    middle = np.full((4, 5), 128, np.uint8)
    assert np.abs(in_profile(middle, linear, None, "source").astype(int) - 188).max() <= 1
    assert np.abs(in_profile(middle, None, linear, "source").astype(int) - 55).max() <= 1


def test_a_damaged_profile_is_named():
    with pytest.raises(InputError, match="source: an ICC profile is damaged"):
        in_profile(PIXELS, ADOBE[:100], None, "source")


def ground(path, x, y):
    """Where the point (x, y), counted from the picture's corner, lies, by the GeoTIFF standard."""
    with tifffile.TiffFile(path) as tiff:
        keys = tiff.geotiff_metadata
    raster = np.array([x, y]) - (0.5 if keys["GTRasterTypeGeoKey"] == 2 else 0)
    if "ModelTransformation" in keys:
        return (np.array(keys["ModelTransformation"]) @ [*raster, 0, 1])[:2]
    tie, scale = np.ravel(keys["ModelTiepoint"]), keys["ModelPixelScale"]
    return tie[3:5] + (raster - tie[:2]) * [scale[0], -scale[1]]


@pytest.mark.parametrize("raster_type", [1, 2])
@pytest.mark.parametrize(
    "placing",
    [
        {33550: (0.5, 0.25, 0), 33922: (1, 2, 0, 4e5, 5e6, 0)},
        {34264: (0.5, 0.1, 0, 4e5, 0.1, -0.5, 0, 5e6, 0, 0, 0, 0, 0, 0, 0, 1)},
    ],
)
def test_geotiff_covers_the_same_ground_when_enlarged(tmp_path, raster_type, placing):
    tags = [(code, "d", len(values), values) for code, values in placing.items()]
    tags.append((34735, "H", 8, (1, 1, 0, 1, 1025, 0, 1, raster_type)))
    tifffile.imwrite(before := tmp_path / "before.tif", PIXELS, extratags=tags)
    metadata = read_picture(before).metadata
    write_picture(after := tmp_path / "after.tif", DOUBLED, metadata.scaled(2, 2))
    for x, y in (0, 0), (8, 6):
        assert ground(after, 2 * x, 2 * y) == pytest.approx(ground(before, x, y), abs=1e-6)
    assert "georeferencing" in losses("after.png", Picture(PIXELS, metadata))[0]
    assert "georeferencing" in losses("after.tif", Picture(PIXELS, metadata.unplaced()))[0]


def test_a_world_file_follows_its_picture_and_the_original_is_left_alone(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "map.jpg")
    (tmp_path / "map.wld").write_text(original := "2\n0\n0\n-2\n101\n199\n")
    (tmp_path / "map.prj").write_text("PROJCS")
    metadata = read_picture(tmp_path / "map.jpg").metadata.scaled(2, 2)
    for output in tmp_path / "map.png", tmp_path / "out/large.png":
        write_picture(output, DOUBLED, metadata)
        assert np.loadtxt(output.with_suffix(".pgw")).tolist() == [1, 0, 0, -1, 100.5, 199.5]
        assert output.with_suffix(".prj").read_text() == "PROJCS"
    assert (tmp_path / "map.wld").read_text() == original
