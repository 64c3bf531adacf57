"""What a file says about its pixels, kept true when a task changes them."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from texsynth.files.exif import Dpi, Exif
from texsynth.files.georeference import Georeference
from texsynth.imaging.lens import FOCAL_TAGS


@dataclass(frozen=True)
class Storage:
    """How a file holds its samples, so that its result can hold them alike."""

    no_data: float | None = None  # The value that marks a void.
    mask_band: bool = False  # Whether a mask of its own does.
    white: int | None = None  # As stored, if below the type's: 4095 in 12 bits.
    plain_bands: bool = False  # Whether the three colours are stored as bands with no meaning.
    alpha_at: int = 0  # Data channels before the alpha channel.
    names: tuple[str, ...] = ()  # Of an EXR's channels: colour, alpha and data.


@dataclass(frozen=True)
class Metadata:
    """Holds no size or thumbnail, so that neither can go stale."""

    profile: bytes | None = None
    exif: Exif = field(default_factory=Exif)
    dpi: Dpi | None = None
    png_chunks: Mapping[bytes, bytes] = field(default_factory=dict)  # Gamma and primaries.
    exr_colours: Mapping[str, Any] = field(default_factory=dict)  # Likewise.
    georeference: Georeference = field(default_factory=Georeference)
    storage: Storage = field(default_factory=Storage)
    lossy: bool = False

    def scaled(self, across: float, down: float) -> Self:
        """For the same scene in more pixels."""
        return replace(
            self,
            exif=self.exif.scaled(across, down),
            dpi=self.dpi and (self.dpi[0] * across, self.dpi[1] * down),
            georeference=self.georeference.scaled(across, down),
        )

    def unplaced(self) -> Self:
        """For pixels that no longer lie where the file's did."""
        return replace(self, georeference=self.georeference.dropped())

    def rectified(self) -> Self:
        """For a view that no lens took, whose pixels have another size."""
        exif = functools.reduce(Exif.without, FOCAL_TAGS, self.exif)
        return replace(self.unplaced(), exif=exif, dpi=None)

    def for_mask(self) -> Self:
        """For a mask over the picture: where it lies and who to credit, but nothing of colour."""
        place = self.georeference.without_bands()
        return type(self)(exif=self.exif.only_credits(), dpi=self.dpi, georeference=place)

    def anonymous(self) -> Self:
        """For a new picture made from this one: who to credit, but not where, when or with what."""
        return replace(self.unplaced(), exif=self.exif.only_credits())


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright picture in the file's own type of sample."""

    pixels: np.ndarray  # Grey or RGB, with any alpha: (H, W) or (H, W, C).
    metadata: Metadata = field(default_factory=Metadata)
    bands: tuple[np.ndarray, ...] = ()  # Data channels, such as infrared: each (H, W).
    void: np.ndarray | None = None  # True where there is no data, if there is such a place.
