"""What each experiment can be told, and its defaults."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from texsynth import defaults
from texsynth.experiments.samples import PREFIX, SAMPLES, path_of
from texsynth.files.finding import pictures_in


def _located(name: str, info: ValidationInfo) -> str:
    if not name.startswith(PREFIX):
        folder = (info.context or {}).get("folder", ".")
        typed = os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111 (Path's can raise.)
        return os.path.normpath(Path(folder, typed).absolute())
    if name not in SAMPLES:
        raise ValueError(f"there is no such sample: choose from {', '.join(SAMPLES)}")
    return name


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _sides(value: Any) -> Any:
    if isinstance(value, str) and len(value := value.lower().replace("×", "x").split("x")) != 2:
        raise ValueError("give WIDTHxHEIGHT, such as 256x128")
    return value


_ONE_OR_MORE = BeforeValidator(_listed), Field(min_length=1)

Count = Annotated[int, Field(ge=1)]
Side = Annotated[int, Field(ge=1, le=4096)]  # Brute force on a larger picture takes hours.
Seed = Annotated[int, Field(ge=0)]
Scale = Annotated[float, Field(ge=defaults.MIN_SCALE, le=defaults.MAX_SCALE)]
Size = Annotated[tuple[Side, Side], BeforeValidator(_sides)]  # Width, height.
Crop = tuple[Seed, Seed, Count, Count]  # Left, top, width, height.
Place = Annotated[str, Field(min_length=1), AfterValidator(_located)]
Damage = Literal["bicubic", "area", "jpeg", "camera"]


class Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True
    )


class Picture(Model):
    """A file, folder, pattern or sample, and optionally a size to scale and crop it to."""

    file: Place
    size: Size | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"file": os.fspath(value)} if isinstance(value, str | Path) else value

    def paths(self) -> list[Path]:
        return [Path(path) for path in pictures_in(path_of(self.file))]


Pictures = Annotated[list[Picture], *_ONE_OR_MORE]


class Settings(Model):
    seed: Seed = defaults.SEED

    def inputs(self) -> list[Path]:
        """Every file that the experiment reads."""
        values = [item for _, value in self for item in _listed(value)]
        return [path for item in values if isinstance(item, Picture) for path in item.paths()]


class Comparison(Settings):
    """The covariance methods side by side. Pictures without a size shrink to `max_side`."""

    images: Pictures
    window: Annotated[int, Field(ge=2)] = 16
    components: Count = 25
    max_side: Side = 400


class Table1(Comparison):
    """Each time is the best of `repeats`."""

    repeats: Count = 3


class Fig4(Comparison):
    """Eigenvalues closer than `ratio` share a subspace. `top` vectors are set against size."""

    ratio: Annotated[float, Field(ge=1)] = 1.2
    top: Count = 10


class Fig6(Comparison):
    """A neighbour lies at least `apart` pixels from its query, down or across."""

    apart: Annotated[int, Field(ge=1, le=32)] = 1
    neighbours: Count = 10
    queries: Count = 2000


class Fig7(Settings):
    """`crop` is a box in `facade`, `source` and `zoom` are in that, and `hole` is in `texture`."""

    facade: Picture
    crop: Crop
    source: Crop
    zoom: Crop
    texture: Picture
    hole: Crop
    scale: Annotated[int, Field(ge=2, le=defaults.MAX_SCALE)] = 4
    window: Annotated[int, Field(ge=2)] = 32
    components: Count = 25
    quality: defaults.Quality = defaults.QUALITY
    max_side: Side = 1024


class Klt(Settings):
    """`steps` are the quantiser's, in 8-bit levels. `people` faces are each seen in `lights`."""

    images: Pictures
    window: Annotated[int, Field(ge=2)] = 8
    steps: Annotated[list[Annotated[float, Field(gt=0)]], *_ONE_OR_MORE] = [4, 8, 16, 32, 64]
    max_side: Side = 512
    people: Annotated[int, Field(ge=2, le=100)] = 40
    lights: Annotated[int, Field(ge=2, le=100)] = 8


class Evaluate(Settings):
    """Photographs are reduced to `max_side`, damaged, restored and compared with themselves."""

    images: Pictures
    scales: Annotated[list[Scale], BeforeValidator(_listed)] = [4]
    degradations: Annotated[list[Damage], *_ONE_OR_MORE] = ["bicubic", "camera"]
    fill: bool = True
    max_side: Annotated[int, Field(ge=1)] = 1024
    quality: defaults.Quality = defaults.QUALITY

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not self.scales and not self.fill:
            raise ValueError("there is nothing to score: give scales, or let fill be true")
        return self
