"""Every option of every experiment."""

import os
from dataclasses import MISSING, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self, get_args

from texsynth.defaults import MAX_SCALE, SUPER_RESOLVE_WINDOWS
from texsynth.errors import InputError
from texsynth.experiments.samples import PREFIX, SAMPLES, path_of
from texsynth.files.finding import pictures_in
from texsynth.options import values
from texsynth.options.schema import Settings, option
from texsynth.options.shared import WithQuality, WithSeed
from texsynth.options.values import CROP, FOLDER, SIDE, Kind, choice, whole, within

Crop = tuple[int, int, int, int]  # Left, top, width, height.
Damage = Literal["bicubic", "camera", "area", "jpeg"]

_MAX_SIDE_HELP = "First reduce larger pictures to this size."


@dataclass(frozen=True, kw_only=True)
class Picture(Settings):
    file: str = option(values.INPUT, "A file, a folder, a pattern or a sample.", MISSING)
    size: tuple[int, int] | None = option(values.SIDES, "Scale and crop it to this size.")

    @classmethod
    def of(cls, given: str | dict[str, Any]) -> Self:
        keys = given if isinstance(given, dict) else {"file": given}
        picture = cls.parse({key: value for key, value in keys.items() if value is not None})
        if picture.file.startswith(PREFIX) and picture.file not in SAMPLES:
            raise InputError(f"there is no sample {picture.file}: choose from {', '.join(SAMPLES)}")
        return picture

    def below(self, folder: str) -> Self:
        typed = os.path.expanduser(self.file.replace("\\", "/"))  # noqa: PTH111 (Path's can raise.)
        path = os.path.normpath(Path(folder, typed).absolute())
        return self if self.file in SAMPLES else replace(self, file=path)

    def files(self) -> list[Path]:
        return [Path(path) for path in pictures_in(path_of(self.file))]


PICTURE = Kind("FILE", "a path or a sample, or its file and size", Picture.of, (str, dict))


@dataclass(frozen=True, kw_only=True)
class Study(WithSeed):
    """An experiment. Its `task` names the module here whose `measure` returns the findings."""

    output: str = option(FOLDER, "Where to write.", MISSING)

    def below(self, folder: str) -> Self:
        """With the paths of its pictures made absolute, so that its config runs from anywhere."""
        return self.with_paths(lambda picture: picture.below(folder), (PICTURE,))

    def inputs(self) -> list[Path]:
        return [path for picture in self.paths((PICTURE,)) for path in picture.files()]


@dataclass(frozen=True, kw_only=True)
class Comparison(Study):
    images: tuple[Picture, ...] = option(PICTURE, "What to compare the methods on.", MISSING)
    window: int = option(whole(2), "The side of a window.", 16)
    components: int = option(whole(1), "The size of a basis.", 25)
    max_side: int = option(SIDE, _MAX_SIDE_HELP, 400)


@dataclass(frozen=True, kw_only=True)
class Table1(Comparison):
    task = "table1"

    repeats: int = option(whole(1), "Each time is the best of so many.", 3)


class Fig3(Comparison):
    task = "fig3"


@dataclass(frozen=True, kw_only=True)
class Fig4(Comparison):
    task = "fig4"

    ratio: float = option(values.RATIO, "Eigenvalues closer than this share a subspace.", 1.2)
    top: int = option(whole(1), "How many vectors are set against the picture's size.", 10)


class Fig5(Comparison):
    task = "fig5"


@dataclass(frozen=True, kw_only=True)
class Fig6(Comparison):
    task = "fig6"

    apart: int = option(whole(1, 32), "The least distance from a query, down or across.", 1)
    neighbours: int = option(whole(1), "How many are found for each query.", 10)
    queries: int = option(whole(1), "Windows drawn at random from each picture.", 2000)


@dataclass(frozen=True, kw_only=True)
class Fig7(WithQuality, Study):
    task = "fig7"

    facade: Picture = option(PICTURE, "What to sharpen.", MISSING)
    crop: Crop = option(CROP, "The part of the facade that is used.", MISSING)
    source: Crop = option(CROP, "The part of the crop that is known sharp.", MISSING)
    zoom: Crop = option(CROP, "The part of the crop that is shown close up.", MISSING)
    texture: Picture = option(PICTURE, "What to fill.", MISSING)
    hole: Crop = option(CROP, "The part of the texture that is filled.", MISSING)
    scale: int = option(whole(2, int(MAX_SCALE)), "How much to enlarge.", 4)
    window: int = option(within(SUPER_RESOLVE_WINDOWS), "The side of the paper's patches.", 32)
    components: int = option(whole(1), "The size of the timed projection.", 25)
    max_side: int = option(SIDE, _MAX_SIDE_HELP, 1024)


@dataclass(frozen=True, kw_only=True)
class Klt(Study):
    task = "klt"

    images: tuple[Picture, ...] = option(PICTURE, "What to compress.", MISSING)
    window: int = option(whole(2), "The side of a block.", 8)
    steps: tuple[float, ...] = option(
        values.POSITIVE, "The quantiser's, in 8-bit levels.", (4.0, 8.0, 16.0, 32.0, 64.0)
    )
    max_side: int = option(SIDE, _MAX_SIDE_HELP, 512)
    people: int = option(whole(2, 100), "Faces to recognise.", 40)
    lights: int = option(whole(2, 100), "In how many lights each face is seen.", 8)

    def conflict(self) -> str | None:
        return None if self.steps else "give one or more {steps}"


@dataclass(frozen=True, kw_only=True)
class Evaluate(WithQuality, Study):
    """Score the tasks on your own photographs.

    Each photograph in IMAGES (files or folders) is damaged, restored, and compared with the truth
    that was held back. The config.yaml in the output shows every setting that was used.

    \b
    Example:
      texsynth evaluate photos/ --scale 2 --scale 4 -o scores/
    """

    task = "evaluate"

    images: tuple[Picture, ...] = option(PICTURE, "Photographs.", MISSING, flag="IMAGES...")
    output: str = option(FOLDER, "Where to write.", "outputs/evaluate")
    scales: tuple[float, ...] = option(values.SCALE, "A scale to try.", (4.0,), flag="--scale")
    degradations: tuple[Damage, ...] = option(
        choice(*get_args(Damage)),
        "A way to make the low-resolution input.",
        ("bicubic", "camera"),
        flag="--degradation",
    )
    fill: bool = option(values.SWITCH, "Whether to score hole filling too.", True)
    max_side: int = option(whole(1), _MAX_SIDE_HELP, 1024)

    def conflict(self) -> str | None:
        if not self.scales and not self.fill:
            return "there is nothing to score: give {scales}, or let {fill} be true"
        return None if self.degradations else "give one or more {degradations}"


PAPER = {study.task: study for study in (Fig7, Table1, Fig3, Fig4, Fig5, Fig6, Klt)}
EXPERIMENTS = {**PAPER, Evaluate.task: Evaluate}
