"""Filling a user's picture in place, one portion at a time."""

from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from texsynth.errors import InputError
from texsynth.imaging.companions import Companion, split_among
from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import all_in_window, convex_hull, dilate
from texsynth.imaging.pictures import Encoding
from texsynth.imaging.pyramid import halve_mask
from texsynth.imaging.raster import Raster
from texsynth.imaging.surround import flat_surround
from texsynth.synthesis.result import Progress
from texsynth.tasks.fill import trace
from texsynth.tasks.fill.exact import exact_copies
from texsynth.tasks.fill.portions import Portion
from texsynth.tasks.fill.prepare import lay_out
from texsynth.tasks.fill.presets import Effort
from texsynth.tasks.fill.scene import Scene
from texsynth.tasks.fill.solve import COARSE_WINDOW, Solver
from texsynth.tasks.fill.sources import OtherPhotograph, revealed

_LAYOUT_SIDE = 320  # The layout is found on the first level with fewer pixels a side than this...
_COARSEST_CHEAP = 3  # ...or, past this level, on the one before, which then costs little.
_SMALLEST_WINDOW = 3  # The least that has a pixel inside its rim.
_ENOUGH = 0.1  # Share of the usable pixels at which a window must fit, or it is too large.
_ENOUGH_RIM = 0.5  # Share of a hole's rim that can guide its fill without the avoided rest.
_IN_SURROUND = 0.75  # Share of a hole's rim past which it lies in the surround, not the picture.
_TYPICAL_MISFIT = 0.06  # A mismatch on the rim that makes a fill as likely wrong as right.


@dataclass
class Filler:
    """Writes into `colour` and the companions' samples, and goes on from what it has filled."""

    colour: np.ndarray
    encoding: Encoding
    companions: list[Companion]
    known: np.ndarray
    usable: np.ndarray
    sources: list[OtherPhotograph]
    corners: np.ndarray | None
    window: int | None
    effort: Effort
    seed: int
    tracing: bool
    stages: dict[str, np.ndarray] = field(default_factory=dict)
    findings: list[tuple[int, str]] = field(default_factory=list)  # Each portion's area and note.
    doubt: float = 0.0

    def reveal(self, portion: Portion) -> None:
        """Lay in what the sources are sure to show of the hole."""
        box, target = portion.box, Raster(self.colour, self.usable, self.encoding)
        mosaic = revealed(target, portion, self.sources)
        if mosaic is None:
            return
        colours, origins, doubt = mosaic
        taken = origins >= 0
        self.colour[box][taken] = self.encoding.encode(colours[taken])
        self.known[box] |= taken
        self.usable[box] |= taken
        self.doubt = max(self.doubt, doubt)
        if self.tracing:
            self._keep({"sources": trace.draw_sources(colours, origins)})

    def fill(self, portion: Portion, progress: Progress) -> None:
        """Fill a portion as if a flat surround were transparent, but for the holes in that."""
        box, known, usable = portion.box, self.known[portion.box], self.usable[portion.box]
        surround = flat_surround(Raster(self.colour[box], known, self.encoding))
        if surround is None:
            self._fill(portion, progress)
            return
        outer = _bordering_on(surround, portion.hole, known)
        # The outline goes on straight. Its soft edge counts as surround, hence the margin.
        beyond = portion.hole & ~dilate(convex_hull(known & ~surround), 2)
        outer |= _bordering_on(surround, beyond, known)
        if outer.any():
            self._fill(Portion(box, outer), lambda share: None)
        if (inner := portion.hole & ~outer).any():
            surround |= outer
            allowed = usable[surround]
            known[surround] = usable[surround] = False
            self._fill(Portion(box, inner), progress)
            known[surround], usable[surround] = True, allowed

    def _fill(self, portion: Portion, progress: Progress) -> None:
        box, hole = portion.box, portion.hole.copy()
        pixels, origins = exact_copies(self.colour[box], self.known[box], self.usable[box], hole)
        if len(pixels):
            at = (pixels[:, 0], pixels[:, 1])
            for layer in (self.colour, *(companion.samples for companion in self.companions)):
                layer[box][at] = layer[box][origins[:, 0], origins[:, 1]]
            self.known[box][at], hole[at] = True, False
        if not hole.any():
            if self.tracing:
                self._keep({"origins": trace.draw_origins(hole.shape, pixels, origins)})
            self.findings.append((portion.area, "The picture repeats exactly, and was continued."))
        else:
            values, colours = self._solve(Portion(box, hole), progress), self.colour.shape[2]
            at = np.divmod(np.flatnonzero(hole), hole.shape[1])
            self.colour[box][at] = self.encoding.encode(values[:, :colours])
            for companion, samples in zip(
                self.companions, split_among(self.companions, values[:, colours:]), strict=True
            ):
                companion.samples[box][at] = samples
        self.known[box] |= portion.hole
        self.usable[box] |= portion.hole

    def _solve(self, portion: Portion, progress: Progress) -> np.ndarray:
        scene, window = self._scene(portion)
        layouts, copies = lay_out(scene, self.effort, self.seed)
        solver = Solver.of(scene, self.effort, copies, window)
        del copies
        progress(0.5)  # The layout takes about half of the time.
        (start, solving), steps = solver.run(layouts), []
        for step in solving:
            steps.append(step)
            progress(0.5 + len(steps) / (scene.level + 2) / 2)
        level, last = steps[-1]
        if self.tracing:
            pictures = {
                "repeats": trace.draw_repeats(scene, solver.copies),
                "layout": trace.as_bytes(start),
            }
            for number, (each, its_field) in enumerate(steps, 1):
                pictures[f"level-{number}"] = trace.as_bytes(each.render(its_field))
            pictures["origins"] = trace.draw_matches(solver, level, last)
            self._keep(pictures)
        self.findings.append((portion.area, trace.describe(layouts)))
        misfit = float(np.sqrt(np.quantile(last.errors[:, 0], 0.9)))
        self.doubt = max(self.doubt, misfit / (misfit + _TYPICAL_MISFIT))
        return solver.finish(level, last)

    def _keep(self, pictures: dict[str, np.ndarray]) -> None:
        number = 1 + max(sum(kept.endswith(name) for kept in self.stages) for name in pictures)
        prefix = f"portion-{number}-" if number > 1 else ""
        self.stages |= {prefix + name: picture for name, picture in pictures.items()}

    def _scene(self, portion: Portion) -> tuple[Scene, int | None]:
        """Decode a portion, padded with unknown pixels so that it halves evenly."""
        box, (height, width) = portion.box, portion.hole.shape
        level = 0 if self.window else int((height * width) ** 0.5 // _LAYOUT_SIDE).bit_length()
        level -= level > _COARSEST_CHEAP
        least = self.window or COARSE_WINDOW
        padding = [(0, max(-(-side >> level), least) * 2**level - side) for side in (height, width)]
        known, usable = np.pad(self._context(portion), padding), np.pad(self.usable[box], padding)
        layers = [self.encoding.decode(self.colour[box])]
        layers += [np.atleast_3d(c.encoding.decode(c.samples[box])) for c in self.companions]
        pixels = np.dstack(layers) if self.companions else layers[0]
        if pixels.shape[:2] != known.shape:
            pixels = np.pad(pixels, [*padding, (0, 0)])
        pixels.reshape(known.size, -1)[np.flatnonzero(~known)] = 0
        if self.companions:  # What is only matched may hold anything in its maps.
            pixels[known & ~usable, self.colour.shape[2] :] = 0
        picture = Picture(pixels, known, known if np.array_equal(known, usable) else usable)
        sources = tuple(source.view(box, picture) for source in self.sources)
        level, window = self._fitting([view.usable for view in (picture, *sources)], level)
        corners = None if self.corners is None else self.corners - [span.start for span in box]
        # A map with several channels may hold directions, which a mirror would falsify.
        mirrors = all(companion.channels == 1 for companion in self.companions)
        hole = np.pad(portion.hole, padding)
        return Scene(picture, hole, sources, self.colour.shape[2], level, corners, mirrors), window

    def _context(self, portion: Portion) -> np.ndarray:
        """What the fill must suit. An avoided sign would tint it, so counts only at need."""
        known, usable = self.known[portion.box], self.usable[portion.box]
        if np.array_equal(known, usable):
            return known
        rim = dilate(portion.hole, 1) & known
        return usable if usable[rim].sum() >= _ENOUGH_RIM * rim.sum() > 0 else known

    def _fitting(self, usables: list[np.ndarray], level: int) -> tuple[int, int | None]:
        """The coarsest level, or else the largest window, at which there is enough to copy."""
        pyramid = [usables]
        for _ in range(level):
            pyramid.append([halve_mask(usable) for usable in pyramid[-1]])
        sizes = [self.window] if self.window else range(COARSE_WINDOW, _SMALLEST_WINDOW - 1, -1)
        choices = [(n, COARSE_WINDOW) for n in range(level, 0, -1)] + [(0, size) for size in sizes]
        area = sum(map(np.count_nonzero, usables))
        for n, size in choices:
            places = sum(np.count_nonzero(all_in_window(usable, size)) for usable in pyramid[n])
            if places * 4**n > _ENOUGH * area or (places and (n, size) == choices[-1]):
                return n, None if size == COARSE_WINDOW else size
        raise InputError(
            f"the mask leaves nothing to copy from: no {size}x{size} window lies clear of the hole "
            "and of what is avoided or transparent; mask less, or give a source"
        )


def _bordering_on(area: np.ndarray, hole: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The connected parts of the hole whose known rim lies mostly in `area`."""
    labels, count = ndimage.label(dilate(hole, 1))
    within, rim = (np.bincount(labels[where], minlength=count + 1) for where in (area, known))
    return hole & (within > _IN_SURROUND * rim)[labels]
