"""The options that several tasks share."""

from collections.abc import Callable
from dataclasses import MISSING, dataclass, replace
from typing import Self

from texsynth.defaults import AUTO
from texsynth.options import values
from texsynth.options.schema import Settings, option
from texsynth.options.shared import WithQuality
from texsynth.options.values import FLAG, INPUT, MASK_OR_NONE, OUTPUT


@dataclass(frozen=True, kw_only=True)
class PictureSettings(Settings):
    input: str = option(INPUT, "A picture, a folder or a pattern.", MISSING, flag="IMAGE")
    output: str = option(
        OUTPUT, "The result; its suffix sets the format. For many pictures, a folder.", MISSING
    )
    overwrite: bool = option(
        FLAG,
        "Allow replacing an input, or a file that is not an unchanged result.",
        False,
        passed=False,
    )


@dataclass(frozen=True, kw_only=True)
class WithSources(WithQuality, PictureSettings):
    source: tuple[str, ...] = option(INPUT, "Another photograph to copy from.", ())
    source_mask: tuple[str, ...] = option(
        MASK_OR_NONE,
        "White where a source may be copied: one for each source, or 'none'. "
        "With 'auto', all but its clutter.",
        (),
    )
    source_points: tuple[values.PointPairs, ...] = option(
        values.POINT_PAIRS,
        "Where a source lies, if it is not found: four or more pairs, in the source = in IMAGE. "
        "One for each source, or 'none'.",
        (),
        passed=False,
    )

    def __post_init__(self) -> None:
        if self.source and set(self.source_mask) == {AUTO}:  # One serves all that a pattern finds.
            object.__setattr__(self, "source_mask", (AUTO,) * len(self.source))

    def conflict(self) -> str | None:
        if self.source_mask and len(self.source_mask) != len(self.source):
            return "give one {source_mask} for each {source}, with none for those that have none"
        if self.source_points and len(self.source_points) != len(self.source):
            return "give one {source_points} for each {source}, with none for those that have none"
        return super().conflict()


@dataclass(frozen=True, kw_only=True)
class WithMaps(PictureSettings):
    also: tuple[str, ...] = option(
        INPUT,
        "A companion map (normal, height) to treat alike. "
        "With -o big.png, normal.png gives big_normal.png.",
        (),
    )
    also_output: tuple[str, ...] = option(OUTPUT, "Another name for each map's result.", ())

    def example_count(self) -> int:
        return 1

    def conflict(self) -> str | None:
        if len(self.also) % self.example_count():
            return "give each kind of map in {also} once for each example, in the examples' order"
        if self.also_output and len(self.also_output) * self.example_count() != len(self.also):
            return "give one {also_output} for each kind of map in {also}"
        return super().conflict()


@dataclass(frozen=True)
class Hole:
    """The options of a fill that say what is unwanted in its picture."""

    mask: str | None
    invert_mask: bool | None
    hole_color: tuple[int, ...] | None
    grow: int
    avoid: str | None
    transparent: bool

    def paths(self) -> list[str]:
        return [path for path in (self.mask, self.avoid) if path and path != AUTO]

    def with_paths(self, change: Callable[[str], str]) -> Self:
        changed: dict[str | None, str] = {path: change(path) for path in self.paths()}
        mask, avoid = (changed.get(path, path) for path in (self.mask, self.avoid))
        return replace(self, mask=mask, avoid=avoid)
