"""GDAL's .aux.xml file, which places a picture in preference to everything else."""

import contextlib
import copy
from dataclasses import dataclass
from typing import Self
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from texsynth.errors import InputError

# The rest, such as statistics and histograms, describes pixels that are about to change.
_PLACING = ("SRS", "GeoTransform", "GCPList")
_OF_A_BAND = ("Description", "NoDataValue", "Offset", "Scale", "UnitType", "ColorInterp")
_OTHER_PLACINGS = ("xml:ESRI", "RPC", "GEOLOCATION")  # Domains of metadata.


@dataclass(frozen=True)
class Auxiliary:
    root: Element
    lost: bool  # Whether it also placed the picture in a way that is not carried over.

    @classmethod
    def read(cls, path: str) -> Self:
        try:
            given, root = ElementTree.parse(path).getroot(), Element("PAMDataset")
            root.extend(part for part in given if part.tag in _PLACING)
            for band in given.iter("PAMRasterBand"):
                if parts := [part for part in band if part.tag in _OF_A_BAND]:
                    ElementTree.SubElement(root, band.tag, band.attrib).extend(parts)
            lost = any(part.get("domain") in _OTHER_PLACINGS for part in given)
            return cls(root, lost).scaled(1, 1)  # Which checks its numbers.
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error}): mend or remove it") from error

    @property
    def places(self) -> bool:
        return any(part.tag in _PLACING for part in self.root)

    @property
    def no_data(self) -> float | None:
        with contextlib.suppress(ValueError):
            return float(self.root.findtext("PAMRasterBand/NoDataValue", ""))
        return None

    def without_bands(self) -> Self:
        root = Element(self.root.tag)
        root.extend(part for part in self.root if part.tag in _PLACING)
        return type(self)(root, self.lost)

    def scaled(self, across: float, down: float) -> Self:
        root = copy.deepcopy(self.root)
        for transform in root.iter("GeoTransform"):
            numbers = zip((transform.text or "").split(","), (1, across, down) * 2, strict=True)
            transform.text = ", ".join(repr(float(number) / by) for number, by in numbers)
        for point in root.iter("GCP"):
            for key, by in ("Pixel", across), ("Line", down):
                point.set(key, repr(float(point.attrib[key]) * by))
        return type(self)(root, self.lost)

    def content(self) -> bytes | None:
        """None if there is nothing to say."""
        return ElementTree.tostring(self.root, "utf-8") + b"\n" if len(self.root) else None
