"""What was removed, or is private, does not come along; credit does."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

GREEN = (0, 255, 0)
XMP = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:creator><rdf:Seq><rdf:li>Zoë 北</rdf:li></rdf:Seq></dc:creator>
<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">© CC BY</rdf:li></rdf:Alt></dc:rights>
<dc:description>secret</dc:description>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""
TASKS = ["fill --mask mask.png", "super-resolve --scale 2", "synthesize --size 64x64"]


def green_pixels(path):
    red, green, _ = np.asarray(Image.open(path).convert("RGB"), int).transpose(2, 0, 1)
    return np.count_nonzero(green - red > 60)


def test_the_output_folder_shows_nothing_that_was_removed(command, save, wall, hole):
    save("in/a.png", np.where(hole[..., None], np.uint8(GREEN), wall))
    command("fill in --mask mask.png -o out")
    pictures = [path for path in Path("out").rglob("*") if path.suffix in (".png", ".jpg")]
    assert list(map(green_pixels, pictures)) == [0, 0]
    assert "base64" not in Path("out/texsynth-report/index.html").read_text()


@pytest.mark.parametrize("marking", ["--mask masks", "--hole-color lime"])
def test_an_object_does_not_come_back_from_another_shot(command, save, facade, marking):
    scene, sign = facade[280:500, 300:580].copy(), np.zeros((220, 280), bool)
    sign[90:130, 110:170] = True
    scene[sign] = GREEN
    for name, shot in ("a", np.s_[:200, :256]), ("b", np.s_[20:, 24:]):
        save(f"in/{name}.png", scene[shot])
        save(f"masks/{name}.png", sign[shot])
    command(line := f"fill in {marking} --source in/*.png -o out")
    assert green_pixels("out/a.png") == green_pixels("out/b.png") == 0
    if "masks" in marking:
        command("fill in/a.png --mask masks --source in/*.png -o alone.png")
        assert Path("alone.png").read_bytes() == Path("out/a.png").read_bytes()
    save("masks/b.png", np.roll(sign[20:, 24:], 1))
    assert ("2 to do" in command(line, "--dry-run").out) == ("masks" in marking)


def test_a_texture_keeps_the_credit_but_not_the_place_or_the_camera(command, save, wall, exiftool):
    exif = Image.Exif()
    exif.update({Base.Artist: "Ann", Base.Copyright: "CC0", Base.Model: "Phone"})
    exif[IFD.Exif] = {Base.CameraOwnerName: "Owner", Base.BodySerialNumber: "123"}
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (26.0, 55.0, 26.0)}
    save("phone.jpg", wall, exif=exif)
    command("synthesize phone.jpg --also phone.jpg --also-output map.png --size 64x64 -o out.png")
    for name in "out.png", "map.png":
        assert exiftool(name, "-EXIF:all", "--*Resolution*") == {
            "Artist": "Ann",
            "Copyright": "CC0",
        }


@pytest.mark.parametrize(
    ("task", "name"),
    [
        *((task, "xmp.jpg") for task in TASKS),
        *((TASKS[0], name) for name in ("xmp.png", "xmp.webp", "xmp.tif", "text.png", "late.png")),
    ],
)
def test_credit_is_kept_from_xmp_and_png_text(command, save, wall, exiftool, task, name):
    text = PngImagePlugin.PngInfo()
    for key, value in (
        {"XML:com.adobe.xmp": XMP}
        if "xmp" in name
        else {"Author": "Zoë 北", "Copyright": "© CC BY", "Comment": "secret"}
    ).items():
        text.add_itxt(key, value)
    save(name, wall, xmp=XMP.encode(), pnginfo=text, tiffinfo={700: XMP.encode()})
    if name == "late.png":  # Its text follows its pixels.
        content = Path(name).read_bytes()
        pixels = content.index(b"IDAT") - 4
        Path(name).write_bytes(
            content[:33] + content[pixels:-12] + content[33:pixels] + content[-12:]
        )
    command(f"{task} {name} --quality draft -o out_{name}")
    assert exiftool(f"out_{name}", "-Artist", "-Copyright") == {
        "Artist": "Zoë 北",
        "Copyright": "© CC BY",
    }
    assert b"secret" not in Path(f"out_{name}").read_bytes()
