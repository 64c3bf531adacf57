"""Damage inside a JPEG. libjpeg only warns of it, and Pillow does not pass the warning on."""

import re
from typing import BinaryIO

import simplejpeg

# Its other warnings are about odd headers and a few bytes of padding, which cameras write.
_DAMAGE = re.compile(
    r"premature end|bad \w+ code|instead of RST|\d\d+ extraneous bytes before marker 0xd[0-79]",
    re.I,
)


def check_whole(file: BinaryIO, *, cmyk: bool) -> None:
    file.seek(0)
    try:
        simplejpeg.decode_jpeg(file.read(), "CMYK" if cmyk else "GRAY", min_height=1, min_width=1)
    except ValueError as warning:
        if _DAMAGE.search(str(warning)):
            raise
