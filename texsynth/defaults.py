"""Defaults and limits that the API, the command line and configs share."""

from typing import Final, Literal

Quality = Literal["draft", "standard", "best"]
Tiling = Literal["both", "x", "y"]  # "x" joins the left and right edges, "y" the top and bottom.
Auto = Literal["auto"]

QUALITY: Quality = "standard"
SEED = 0
GROW = 0
AUTO: Final = "auto"  # In place of a mask: the clutter that `find_clutter` finds.

# Sides of the matched windows. Larger ones make the covariance slow, and match nothing better.
FILL_WINDOWS = range(3, 49)
SUPER_RESOLVE_WINDOWS = range(8, 49)

CHANGES = range(-1000, 1001)  # Of bays or floors: more is a size in pixels, given by mistake.

MIN_SCALE = 1.25
MAX_SCALE = 8.0
MAX_PIXELS = 20_000**2  # Of any input or result; room for a 16384² atlas with margins.
FOCAL_LENGTHS = (8.0, 1200.0)  # Millimetres on 35 mm film.
ASPECTS = (0.01, 100.0)  # Of a wall: its width over its height.
