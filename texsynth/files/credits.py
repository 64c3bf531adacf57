"""The artist and the copyright, from the places other than EXIF where a file may state them."""

import contextlib
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

from PIL.ExifTags import Base

PNG_KEYWORDS: dict[str, int] = {
    "Author": Base.Artist,
    "Artist": Base.Artist,
    "Copyright": Base.Copyright,
}
_IPTC_RECORDS = {(2, 80): Base.Artist, (2, 116): Base.Copyright}
_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"


def credits_in(info: Mapping[Any, Any]) -> dict[int, str]:
    """By EXIF tag, from a picture's XMP, PNG text and IPTC, under Pillow's names for them."""
    found = {
        tag: _text(info[key]) for key, tag in (_IPTC_RECORDS | PNG_KEYWORDS).items() if key in info
    }  # type: ignore[operator]
    with contextlib.suppress(ElementTree.ParseError, LookupError, ValueError):
        found |= _in_xmp(_text(info.get("xmp") or info.get("XML:com.adobe.xmp") or ""))
    return {tag: text for tag, text in found.items() if text}


def _in_xmp(packet: str) -> dict[int, str]:
    root = ElementTree.fromstring(packet.strip("\0"))
    found: dict[int, str] = {}
    # Creators are a list of people, but rights are one notice in several languages.
    for name, tag, most in ("creator", Base.Artist, None), ("rights", Base.Copyright, 1):
        key = _DUBLIN_CORE + name
        texts = [text for element in root.iter(key) for text in element.itertext()]
        texts += [element.get(key, "") for element in root.iter()]
        if given := [text.strip() for text in texts if text.strip()]:
            found[tag] = "; ".join(given[:most])
    return found


def _text(value: str | bytes | list[bytes]) -> str:
    if isinstance(value, list):
        return "; ".join(map(_text, value))
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()
