"""Every option of every task. Commands and configs are both made from these classes."""

from dataclasses import MISSING, dataclass
from typing import Any

from texsynth import defaults
from texsynth.defaults import AUTO, Tiling
from texsynth.files.finding import is_wild
from texsynth.jobs.common_settings import Hole, PictureSettings, WithMaps, WithSources
from texsynth.options import values
from texsynth.options.schema import option
from texsynth.options.shared import WithQuality
from texsynth.options.values import FLAG, INPUT, MASK, MASK_OR_NONE, OUTPUT, choice, whole, within

_WINDOW_HELP = "Side of the matched windows. By default it suits the picture."


@dataclass(frozen=True, kw_only=True)
class SuperResolve(WithMaps, WithSources):
    """Sharpen a facade, with detail from a close photograph.

    The source may show only part of the facade, from another position and in other light. Where
    it overlaps IMAGE, the scale is found. Without a source, detail comes from IMAGE's own repeats.

    \b
    Examples:
      texsynth super-resolve far.jpg --source near.jpg -o sharp.png
      texsynth super-resolve facades/ --scale 2 -o sharp/ --jobs 4
    """

    task = "super-resolve"

    scale: float | None = option(values.SCALE, "How much to enlarge.")
    size: tuple[int, int] | None = option(
        values.SIZE, "The exact size, in place of a scale.", passed="shape"
    )
    window: int | None = option(within(defaults.SUPER_RESOLVE_WINDOWS), _WINDOW_HELP)
    view: tuple[str, ...] = option(INPUT, "Another low-resolution view to fuse.", ())
    tileable: bool | Tiling = option(
        values.TILING, "Keep a tiling texture tiling, both ways or along one axis.", False
    )
    confidence: str | None = option(
        OUTPUT, "Also write a map: white where the error should be small, black where large."
    )

    def conflict(self) -> str | None:
        if self.scale and self.size:
            return "give {scale} or {size}, not both"
        if not (self.scale or self.size or self.source):
            return "give {scale} or {size}, or a {source} that overlaps the picture"
        return super().conflict()


@dataclass(frozen=True, kw_only=True)
class Fill(WithMaps, WithSources):
    """Remove what stands in front of a facade.

    The hole is the white part of --mask, the areas painted in --hole-color, or else the
    transparent pixels and those with no data. Every other pixel comes back as it was.

    \b
    Examples:
      texsynth fill street.jpg --mask van.png --grow 3 -o clean.png
      texsynth fill facades/ --mask auto -o filled/ --jobs 4
    """

    task = "fill"

    mask: str | None = option(
        MASK,
        "White, or painted on a transparent layer, where to fill. "
        "With 'auto', the plants, vehicles, people and poles.",
    )
    invert_mask: bool | None = option(
        values.SWITCH,
        "Fill where the mask is black or transparent, or else confirm a mask that seems inverted.",
        passed=False,
    )
    hole_color: tuple[int, ...] | None = option(
        values.COLOUR,
        "Fill the areas painted in this colour, such as black or '#ff00ff'.",
        passed=False,
    )
    transparent: bool = option(
        FLAG, "Fill the transparent pixels too, along with any mask.", False, passed=False
    )
    grow: int = option(whole(0), "Widen the hole by this many pixels.", defaults.GROW)
    avoid: str | None = option(MASK, "A mask of what must never be copied, or 'auto' for clutter.")
    corners: tuple[tuple[float, float], ...] | None = option(
        values.CORNERS, "A rectangle on a facade in perspective, clockwise from its top left."
    )
    window: int | None = option(within(defaults.FILL_WINDOWS), _WINDOW_HELP)
    debug_dir: str | None = option(
        values.FOLDER, "Also write the grid, each level, and where each pixel came from."
    )

    @property
    def hole(self) -> Hole:
        return Hole(
            self.mask, self.invert_mask, self.hole_color, self.grow, self.avoid, self.transparent
        )

    def conflict(self) -> str | None:
        if self.invert_mask and not self.mask:
            return "{invert_mask} needs {mask}"
        if self.invert_mask and self.mask == AUTO:
            return "{invert_mask} would fill all but the clutter: leave it out with {mask} auto"
        if self.also and self.source:
            return "give {also} or {source}, not both: a source has no maps to copy from"
        return super().conflict()


@dataclass(frozen=True, kw_only=True)
class Synthesize(WithQuality, WithMaps):
    """Grow a wall or a facade to any size.

    Brick courses and window grids keep their lattice. MORE examples add variety. With --keep-at,
    IMAGE stays as it is and more wall grows around it. For a whole building, use retarget.

    \b
    Examples:
      texsynth synthesize bricks.png --size 1024x768 --tileable -o wall.png
      texsynth synthesize house.png --size 2000x700 --keep-at centre -o row.png
    """

    task = "synthesize"

    examples: tuple[str, ...] = option(INPUT, "Further examples.", (), flag="[MORE]...")
    size: tuple[int, int] = option(
        values.SIZE, "Width and height of the result.", MISSING, passed="shape"
    )
    mask: tuple[str, ...] = option(
        MASK_OR_NONE,
        "White where an example may be copied: one for each example, or 'none'. "
        "With 'auto', all but its clutter.",
        (),
    )
    tileable: bool | Tiling = option(
        values.TILING,
        "Wrap with no seam: both ways, left to right (x) or top to bottom (y).",
        False,
    )
    keep_at: Any = option(values.PLACE, "Keep IMAGE at this place in the result, and extend it.")

    def example_count(self) -> int:
        return 1 + len(self.examples)

    def conflict(self) -> str | None:
        if self.mask and len(self.mask) != self.example_count():
            return "give one {mask} for each example, with none for those that have none"
        return super().conflict()


@dataclass(frozen=True, kw_only=True)
class Retarget(WithMaps):
    """Add or remove whole bays and floors of a rectified facade.

    Plain strips in the middle are repeated or dropped. The roof, the ground floor and both ends
    stay where they belong. It says how many bays and floors it found.

    \b
    Examples:
      texsynth retarget house.png --add-bays 3 --add-floors -1 -o longer.png
      texsynth retarget facades/ --size 2048x1024 -o fitted/
    """

    task = "retarget"

    add_bays: int = option(within(defaults.CHANGES), "Bays to add, or if negative to remove.", 0)
    add_floors: int = option(within(defaults.CHANGES), "The same for floors.", 0)
    size: tuple[int, int] | None = option(
        values.SIZE, "The exact size, in place of numbers of bays and floors.", passed="shape"
    )

    def conflict(self) -> str | None:
        if bool(self.size) == bool(self.add_bays or self.add_floors):
            return "give either {size}, or {add_bays} and {add_floors}"
        return super().conflict()


@dataclass(frozen=True, kw_only=True)
class FindClutter(PictureSettings):
    """Mark the plants, vehicles, people and poles.

    The mask is white on them, with enough margin for `texsynth fill`. The first run downloads
    DINOv2-small (88 MB), unless TEXSYNTH_WEIGHTS names a folder that holds it.

    \b
    Examples:
      texsynth mask street.jpg -o clutter.png
      texsynth mask roofs/ --example roofs/1.jpg strokes.png -o masks/
    """

    task = "mask"

    example: tuple[str, ...] = option(
        values.EXAMPLE,
        "Learn from strokes over a picture: red or white on what to mark, "
        "and green, blue or black on what to keep.",
        (),
    )

    def conflict(self) -> str | None:
        if len(self.example) % 2 or any(map(is_wild, self.example)):
            return "give each {example} as one picture and its strokes, with no pattern"
        return super().conflict()


@dataclass(frozen=True, kw_only=True)
class Rectify(WithMaps):
    """Show a wall head on, upright and in its true proportions.

    By default it is the main wall, framed, with no loss of detail. What the photograph does not
    show is transparent, and `texsynth fill --transparent` completes it.

    \b
    Examples:
      texsynth rectify street.jpg -o wall.png
      texsynth rectify corner.jpg --at 900,400 --also tree.png -o side.png
    """

    task = "rectify"

    at: values.Point | None = option(values.POINT, "A point on the wall that is wanted.")
    corners: tuple[values.Point, ...] | None = option(
        values.CORNERS, "The frame: a rectangle on the wall, clockwise from its top left."
    )
    aspect: float | None = option(
        values.between("R", defaults.ASPECTS),
        "That rectangle's width over its height. By default it is found from the camera.",
    )
    focal_length: float | None = option(
        values.between("MM", defaults.FOCAL_LENGTHS),
        "The lens, as on 35 mm film. By default from EXIF, or else from the lines.",
        passed=False,
    )

    def conflict(self) -> str | None:
        if self.at and self.corners:
            return "give {at} or {corners}, not both"
        if self.aspect and not self.corners:
            return "{aspect} needs {corners}"
        return super().conflict()


@dataclass(frozen=True, kw_only=True)
class DrawBasis(PictureSettings):
    """Draw a picture's eigenpatches and their spectrum.

    \b
    Example:
      texsynth basis wall.png --window 16 --components 25 -o basis.png
    """

    task = "basis"

    output: str = option(OUTPUT, "The figure.", "outputs/{name}_basis.png")
    window: int = option(whole(1), "Samples along the side of a window.", 16)
    step: int = option(whole(1), "Pixels between the samples.", 1)
    components: float = option(
        values.COUNT_OR_SHARE, "How many, or a share of the variance.", 25, passed="n_components"
    )
    method: Any = option(
        choice("exact", "fft", "lookup", "direct", "sampled"),
        "How to find the covariance. By default exact, or fft with a mask.",
    )
    mask: str | None = option(INPUT, "White where pixels count.")
    save: str | None = option(values.ARCHIVE, "Also write the basis as .npz, for Basis.load.")


TASKS: dict[str, type[PictureSettings]] = {
    settings.task: settings
    for settings in (Rectify, SuperResolve, Fill, FindClutter, Synthesize, Retarget, DrawBasis)
}
