import io
import struct
import tracemalloc
import zlib

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps, PngImagePlugin

from texsynth.errors import InputError
from texsynth.files.reading import read_mask, read_picture

RNG = np.random.default_rng(0)
DEEP = RNG.integers(0, 65536, (21, 34, 4), np.uint16)


@pytest.fixture
def photo(facade):
    return Image.fromarray(facade[300:347, 400:463])


@pytest.mark.parametrize(
    ("suffix", "mode", "options"),
    [
        *((".png", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        *((".tif", mode, {"compression": "tiff_lzw"}) for mode in ("1", "L", "LA", "P", "RGBA")),
        *((".tga", mode, {"rle": True}) for mode in ("L", "LA", "P", "RGB", "RGBA")),
        *((".bmp", mode, {}) for mode in ("1", "L", "P", "RGB")),
        *((".jpg", mode, {"progressive": True}) for mode in ("L", "RGB", "CMYK")),
        *((".ppm", mode, {}) for mode in ("1", "L", "RGB")),
        (".tif", "CMYK", {}),
        (".tif", "RGB", {"compression": "jpeg"}),
        (".tif", "1", {"compression": "group4"}),
        (".webp", "RGB", {}),
        (".gif", "P", {}),
        (".png", "P", {"transparency": 3}),
    ],
)
def test_reads_what_pillow_sees(tmp_path, photo, suffix, mode, options):
    path = tmp_path / f"picture{suffix}"
    photo.convert(mode).save(path, **options)
    plain = "RGBA" if "transparency" in options else {"1": "L", "P": "RGB", "CMYK": "RGB"}.get(mode)
    with Image.open(path) as image:
        expected = np.asarray(image.convert(plain or mode))
    pixels = read_picture(path).pixels
    assert (pixels.shape, pixels.dtype) == (expected.shape, np.uint8)
    assert np.abs(pixels.astype(int) - expected).max() <= (mode == "CMYK")


@pytest.mark.parametrize("suffix", [".png", ".tif", ".gif"])
def test_a_grey_palette_stays_grey(tmp_path, photo, suffix):
    photo.convert("L").convert("P").save(path := tmp_path / f"grey{suffix}")
    assert np.array_equal(read_picture(path).pixels, photo.convert("L"))


@pytest.mark.parametrize("channels", [0, slice(2), slice(3), slice(4)])
def test_png_keeps_16_bits(tmp_path, channels):
    pixels = DEEP[..., channels].copy()
    (path := tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(pixels))
    assert np.array_equal(read_picture(path).pixels, pixels)


@pytest.mark.parametrize(
    "options", [{"byteorder": ">"}, {"tile": (16, 16)}, {"bigtiff": True}, {"compression": "lzw"}]
)
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_tiff_keeps_its_depth(tmp_path, options, dtype):
    pixels = DEEP[..., :3].astype(dtype)
    tifffile.imwrite(path := tmp_path / "deep.tif", pixels, photometric="rgb", **options)
    read = read_picture(path).pixels
    assert read.dtype == dtype
    assert np.array_equal(read, pixels)


def test_tiff_in_planes_and_with_overviews(tmp_path):
    planes = np.moveaxis(DEEP[..., :3], 2, 0)
    with tifffile.TiffWriter(path := tmp_path / "planes.tif") as tiff:
        tiff.write(planes, photometric="rgb", planarconfig="separate")
        tiff.write(planes[:, ::2, ::2], photometric="rgb", planarconfig="separate", subfiletype=1)
    assert np.array_equal(read_picture(path).pixels, DEEP[..., :3])


def test_tiff_with_white_as_zero_or_premultiplied_alpha(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", DEEP[..., 0], photometric="miniswhite")
    assert np.array_equal(read_picture(path).pixels, 65535 - DEEP[..., 0])
    tifffile.imwrite(path, np.full((2, 2, 4), (10, 20, 51, 51), np.uint8), extrasamples=[1])
    assert read_picture(path).pixels[0, 0].tolist() == [50, 100, 255, 51]


def test_ppm_keeps_16_bits(tmp_path):
    path, pixels = tmp_path / "deep.ppm", DEEP[..., :3]
    path.write_bytes(b"P6\n# A comment\n34 21\n65535\n" + pixels.astype(">u2").tobytes())
    assert np.array_equal(read_picture(path).pixels, pixels)
    path.write_bytes(b"P3 1 1 1023\n0 1023 341\n")
    assert read_picture(path).pixels.tolist() == [[[0, 65535, 21845]]]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_orientation_is_applied_once(tmp_path, photo, orientation, suffix):
    photo.save(plain := tmp_path / f"plain{suffix}")
    expected = Image.fromarray(read_picture(plain).pixels)
    expected.getexif()[274] = orientation
    photo.save(turned := tmp_path / f"turned{suffix}", exif=expected.getexif())
    assert np.array_equal(read_picture(turned).pixels, ImageOps.exif_transpose(expected))


@pytest.mark.parametrize("exif", [b"Exif\0\0rubbish", b"Exif\0\0II*\0\xff\xff", b"Exif\0\0MM\0*"])
def test_garbled_exif_is_ignored(tmp_path, photo, exif):
    photo.save(path := tmp_path / "garbled.webp", exif=exif, lossless=True)
    assert np.array_equal(read_picture(path).pixels, photo)


@pytest.mark.parametrize("name", ["façade [1] 北.JPG", "really a jpeg.png", "no suffix"])
def test_names_do_not_matter(tmp_path, photo, name):
    photo.save(tmp_path / name, "JPEG")
    assert read_picture(tmp_path / name).pixels.shape == (47, 63, 3)


def test_a_phone_jpeg_with_a_second_picture_is_one_picture(tmp_path, photo):
    photo.save(path := tmp_path / "phone.jpg", "MPO", save_all=True, append_images=[photo])
    assert read_picture(path).pixels.shape == (47, 63, 3)


def test_masks_may_be_32_bit_and_have_no_data(tmp_path):
    labels = np.where(np.eye(5), 1, np.tri(5) * 9999).astype(np.int32)
    tifffile.imwrite(path := tmp_path / "labels.tif", labels, extratags=[(42113, "s", 0, "9999")])
    assert np.array_equal(read_mask(path, (5, 5)), np.eye(5))


@pytest.mark.parametrize(
    "suffix", [".png", ".jpg", ".tif", ".webp", ".bmp", ".tga", ".ppm", ".avif", ".jp2", ".dds"]
)
@pytest.mark.parametrize("share", [0.003, 0.5, 0.95])
def test_truncated_files_are_refused(tmp_path, photo, suffix, share):
    photo.save(path := tmp_path / f"cut{suffix}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=f"cannot read .*cut{suffix}"):
        read_picture(path)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".gif"])
def test_several_frames_are_refused(tmp_path, photo, suffix):
    photo.save(path := tmp_path / f"two{suffix}", save_all=True, append_images=[photo.rotate(9)])
    with pytest.raises(InputError, match=r"animation|several pages"):
        read_picture(path)


def test_what_is_no_picture_is_refused(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.png").write_text("<html>")
    (tmp_path / "bare.png").write_bytes(png_claiming(8)[:33] + png_claiming(8)[-12:])
    causes = {"": "a folder", "gone.png": "No such file", "empty.png": "empty", "text.png": "not a"}
    causes["bare.png"] = "it holds no pixels"
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_picture(tmp_path / name)


def png_claiming(side):
    file = io.BytesIO()
    Image.new("L", (8, 8)).save(file, "PNG")
    data = file.getvalue()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_the_size_limit_is_checked_in_the_header(tmp_path):
    (tmp_path / "huge.png").write_bytes(png_claiming(50_000))
    (tmp_path / "huge.ppm").write_bytes(b"P6 50000 50000 255\n")
    tifffile.imwrite(tmp_path / "huge.tif", shape=(8, 8), dtype=np.uint8, metadata=None)
    with tifffile.TiffFile(tmp_path / "huge.tif", mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            tiff.pages[0].tags[tag].overwrite(50_000)
    tracemalloc.start()
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="50000x50000, past the limit"):
            read_picture(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize(("suffix", "side"), [(".jpg", 16384), (".webp", 14000)])
def test_an_atlas_is_read(tmp_path, suffix, side):
    Image.new("L", (side, side), 90).save(
        path := tmp_path / f"atlas{suffix}",
        method=0,
        lossless=True,
        quality=0 if suffix == ".webp" else 90,
    )
    pixels = read_picture(path).pixels
    assert pixels.shape[:2] == (side, side)
    assert (pixels[-1] == 90).all()


def test_a_png_may_hold_long_chunks(tmp_path, photo):
    text, profile = PngImagePlugin.PngInfo(), imagecodecs.cms_profile("srgb") + bytes(1_200_000)
    text.add_text("Comment", "x" * 1_200_000, zip=True)
    photo.save(path := tmp_path / "long.png", pnginfo=text, icc_profile=profile)
    picture = read_picture(path)
    assert np.array_equal(picture.pixels, photo)
    assert picture.metadata.profile == profile


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("damage", ["zeroed", "halved"])
def test_a_jpeg_that_is_damaged_inside_is_refused(tmp_path, facade, options, damage):
    Image.fromarray(facade[300:556, 300:556]).save(
        path := tmp_path / "a.jpg", quality=90, **options
    )
    whole = path.read_bytes()
    middle = len(whole) * 2 // 3
    rest = bytes(512) + whole[middle + 512 :] if damage == "zeroed" else whole[-2:]
    path.write_bytes(whole[:middle] + rest)
    with pytest.raises(InputError, match="truncated or damaged"):
        read_picture(path)


def test_a_jpeg_with_padding_in_its_header_or_after_its_end_is_whole(tmp_path, photo):
    photo.save(path := tmp_path / "a.jpg")
    expected = read_picture(path).pixels
    path.write_bytes(path.read_bytes().replace(b"\xff\xdb", bytes(20) + b"\xff\xdb", 1) + bytes(99))
    assert np.array_equal(read_picture(path).pixels, expected)


@pytest.mark.parametrize(
    ("mode", "dtype"), [("RGB", np.uint8), ("RGB;16", np.uint16), ("L", np.uint8)]
)
def test_heic_is_read_upright_at_its_depth(tmp_path, photo, mode, dtype):
    expected, step = np.asarray(photo.convert(mode[:3]), dtype), np.iinfo(dtype).max // 255
    (exif := Image.Exif())[274] = 6
    heif = pillow_heif.from_bytes(mode, photo.size[::-1], (np.rot90(expected) * step).tobytes())
    heif.save(path := tmp_path / "phone.heic", quality=95, chroma=444, exif=exif.tobytes())
    pixels = read_picture(path).pixels
    assert pixels.dtype == dtype
    assert np.abs(pixels / step - expected).mean() < 2


@pytest.mark.parametrize("bits", [8, 10, 12])
@pytest.mark.parametrize("codec", ["avif", "jpeg2k"])
def test_avif_and_jpeg_2000_are_read_at_their_depth(tmp_path, codec, bits):
    samples = (DEEP[..., :3] >> (16 - bits)).astype(np.uint8 if bits == 8 else np.uint16)
    encode = getattr(imagecodecs, f"{codec}_encode")
    (path := tmp_path / "deep").write_bytes(
        encode(samples, level=100 * (codec == "avif"), bitspersample=bits)
    )
    pixels = read_picture(path).pixels
    assert pixels.dtype == samples.dtype
    assert np.abs(pixels / np.iinfo(pixels.dtype).max - samples / (2**bits - 1)).max() < 1e-4


def test_avif_is_turned_upright(tmp_path, photo):
    (exif := Image.Exif())[274] = 6
    photo.rotate(90, expand=True).save(
        path := tmp_path / "a.avif", exif=exif, quality=100, subsampling="4:4:4"
    )
    assert np.abs(read_picture(path).pixels.astype(int) - photo).mean() < 2


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_dds_is_read(tmp_path, photo, mode):
    photo.convert(mode).save(path := tmp_path / "a.dds")
    assert np.array_equal(read_picture(path).pixels, photo.convert(mode))


def test_exr_keeps_its_floats_and_further_channels(tmp_path):
    light = DEEP.astype(np.float32) / 9
    OpenEXR.File({}, {"RGB": light[..., :3].copy(), "Z": light[..., 3].copy()}).write(
        str(path := tmp_path / "a.exr")
    )
    picture = read_picture(path)
    assert np.array_equal(np.dstack([picture.pixels, *picture.bands]), light)
    assert len(picture.bands) == 1


@pytest.mark.parametrize(("fourth", "declared"), [(0, 8), (0, 0), (77, 0)])
def test_the_unused_byte_of_a_tga_is_no_alpha(tmp_path, photo, fourth, declared):
    padded = photo.copy()
    padded.putalpha(fourth)
    padded.save(path := tmp_path / "a.tga")
    content = bytearray(path.read_bytes())
    content[17] = content[17] & 0xF0 | declared
    path.write_bytes(content)
    assert np.array_equal(read_picture(path).pixels, photo)


@pytest.mark.parametrize("share", [0.01, 0.5])
def test_a_truncated_exr_is_refused_with_nothing_printed(tmp_path, capfd, share):
    OpenEXR.File({}, {"RGB": DEEP[..., :3].astype(np.float32)}).write(
        str(path := tmp_path / "a.exr")
    )
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match="truncated or damaged"):
        read_picture(path)
    assert capfd.readouterr() == ("", "")


def test_a_big_endian_bigtiff_is_read_with_its_tags(tmp_path):
    tags = [(274, "H", 1, 3), (315, "s", 0, "Ann")]
    tifffile.imwrite(
        path := tmp_path / "big.tif", DEEP[..., 0], bigtiff=True, byteorder=">", extratags=tags
    )
    picture = read_picture(path)
    assert np.array_equal(picture.pixels, DEEP[::-1, ::-1, 0])
    assert picture.metadata.exif.description[315].value == b"Ann"
