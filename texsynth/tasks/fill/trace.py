"""Pictures of the steps of a fill, and a line about its repeats."""

import numpy as np
from PIL import Image, ImageDraw

from texsynth.imaging.pictures import Encoding, with_channels
from texsynth.imaging.warp import transform
from texsynth.search.field import Field
from texsynth.synthesis.copies import Copy
from texsynth.synthesis.layout import Layout
from texsynth.tasks.fill.level import FillLevel
from texsynth.tasks.fill.scene import Scene
from texsynth.tasks.fill.solve import Solver

_BYTES = Encoding(np.dtype(np.uint8), 0, 255)
_PALETTE = np.array(
    [
        (230, 25, 75),
        (60, 180, 75),
        (255, 225, 25),
        (0, 130, 200),
        (245, 130, 48),
        (145, 30, 180),
        (70, 240, 240),
    ]
)


def as_bytes(colour: np.ndarray) -> np.ndarray:
    return _BYTES.encode(with_channels(colour, 3))


def describe(layouts: list[Layout]) -> str:
    """What the deepest core of the hole was mostly laid out from."""
    if not layouts:
        return "Filled patch by patch: the hole is thin, or nothing around it repeats."
    repeat = layouts[0].repeats[0]
    kind = "a mirror image" if repeat.mirrored else "a repeat"
    where = f"source {repeat.view}" if repeat.view else "the picture"
    tilted = any(np.abs(each.homography[2, :2]).max() > 1e-9 for each in layouts[0].repeats)
    plane = ", in perspective" if tilted else ""
    return f"Laid out mostly from {kind} in {where}{plane}."


def draw_repeats(scene: Scene, copies: list[Copy]) -> np.ndarray:
    """The grid on the picture: each core in white, and each of its repeats in its own colour."""
    picture = Image.fromarray(as_bytes(scene.colours_at(0)[0].pixels))
    pen = ImageDraw.Draw(picture)
    for number, copy in enumerate(copies):
        outline = (
            copy.corner + np.array([(0, 0), (0, 1), (1, 1), (1, 0), (0, 0)]) * copy.usable.shape
        )
        pen.line(outline[:, ::-1].ravel().tolist(), "white", 3)
        if copy.repeat.view == 0:
            there = np.clip(transform(copy.homography, outline), -1e4, 1e4)
            pen.line(there[:, ::-1].ravel().tolist(), tuple(_PALETTE[number % len(_PALETTE)]), 2)
    return np.asarray(picture)


def draw_sources(picture: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """The picture, with what each source gave to the hole in a colour of its own."""
    colours = _PALETTE[origins % len(_PALETTE)].astype(np.uint8)
    return np.where(origins[..., None] >= 0, colours, as_bytes(picture))


def draw_origins(
    shape: tuple[int, ...],
    pixels: np.ndarray,
    places: np.ndarray,
    foreign: np.ndarray | bool = False,
) -> np.ndarray:
    """The `places` that `pixels` came from: red rises with the column, green with the row.

    Other pixels show their own place, and blue marks what came from another photograph.
    """
    origins = np.zeros((*shape, 3), np.float32)
    origins[..., 1], origins[..., 0] = np.indices(shape)
    origins[pixels[:, 0], pixels[:, 1], :2] = places[:, ::-1]
    origins[pixels[:, 0], pixels[:, 1], 2] = foreign
    return as_bytes(origins / np.array([*shape[::-1], 1], np.float32))


def draw_matches(solver: Solver, level: FillLevel, field: Field) -> np.ndarray:
    """The origins of the hole's pixels, each by the match of its nearest window."""
    scene, atlas = solver.scene, solver.atlas
    pixels = np.argwhere(level.hole)
    windows = level.grid.nearest(pixels - level.grid.extent / 2)
    places = field.matches[windows, 0] + pixels - level.grid.origins[windows]
    views = atlas.exemplar_at(places)
    places = (places - atlas.corners[views]).astype(float)
    for number, copy in enumerate(solver.start.copies, len(scene.views)):
        own = views == number
        places[own], views[own] = (
            transform(copy.homography, places[own] + copy.corner),
            copy.repeat.view,
        )
    corner = [span.start for span in solver.box_at(0)]
    return draw_origins(scene.hole.shape, pixels + corner, places, views > 0)
