"""Filling a user's picture in place, one region at a time."""

from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from texsynth.errors import InputError
from texsynth.facade.periodic import exact_copies
from texsynth.imaging.box import Box
from texsynth.imaging.companions import Companion, split_among
from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import all_in_window, convex_hull, dilate
from texsynth.imaging.pictures import Encoding
from texsynth.imaging.pyramid import halve_mask
from texsynth.imaging.raster import Raster
from texsynth.imaging.surround import flat_surround
from texsynth.imaging.warp import grid_map, mapped_grid, sample
from texsynth.synthesis.result import Progress
from texsynth.tasks.fill import trace
from texsynth.tasks.fill.initialise import Start
from texsynth.tasks.fill.presets import Effort
from texsynth.tasks.fill.regions import Region, regions, surroundings
from texsynth.tasks.fill.scene import Scene
from texsynth.tasks.fill.solve import COARSE_PATCH, Solver
from texsynth.tasks.fill.sources import OtherPhotograph, revealed

_LAYOUT_SIDE = 320  # The layout is found on the first level with fewer pixels a side than this...
_COARSEST_CHEAP = 3  # ...or, past this level, on the one before, which then costs little.
_SMALLEST_PATCH = 3  # The least that has a pixel inside its rim.
_ENOUGH = 0.1  # Share of the usable pixels at which a patch must fit, or it is too large.
_ENOUGH_RIM = 0.5  # Share of a hole's rim that can guide its fill without the avoided rest.
_IN_SURROUND = 0.75  # Share of a hole's rim past which it lies in the surround, not the picture.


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
    classes: np.ndarray | None  # Over the whole picture, at any size.
    window: int | None
    effort: Effort
    seed: int
    tracing: bool
    stages: dict[str, np.ndarray] = field(default_factory=dict)
    findings: list[tuple[int, str]] = field(default_factory=list)  # Each region's area and note.
    doubt: float = 0.0

    def run(self, hole: np.ndarray, progress: Progress) -> None:
        """Fill the hole: from the sources where they show it, and the rest region by region."""
        for region in surroundings(hole) if any(source.placed for source in self.sources) else ():
            self._reveal(region)
        rest, area = hole & ~self.known, int(np.count_nonzero(hole))
        done, own = area - np.count_nonzero(rest), 0

        def report(share: float) -> None:
            progress((done + share * own) / area)

        for region in regions(rest, self.usable) if rest.any() else ():
            done, own = done + own, region.area
            self._fill_around_surround(region, report)
            report(1)
        if not rest.any():
            report(1)

    def _reveal(self, region: Region) -> None:
        """Lay in what the sources are sure to show of the hole."""
        box, target = region.box, Raster(self.colour, self.usable, self.encoding)
        mosaic = revealed(target, region, self.sources)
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

    def _fill_around_surround(self, region: Region, progress: Progress) -> None:
        """Fill a region as if a flat surround were transparent, but for the holes in that."""
        box, known, usable = region.box, self.known[region.box], self.usable[region.box]
        surround = flat_surround(Raster(self.colour[box], known, self.encoding))
        if surround is None:
            self._fill(region, progress)
            return
        outer = _bordering_on(surround, region.hole, known)
        # The outline goes on straight. Its soft edge counts as surround, hence the margin.
        beyond = region.hole & ~dilate(convex_hull(known & ~surround), 2)
        outer |= _bordering_on(surround, beyond, known)
        if outer.any():
            self._fill(Region(box, outer), lambda share: None)
        if (inner := region.hole & ~outer).any():
            surround |= outer
            allowed = usable[surround]
            known[surround] = usable[surround] = False
            self._fill(Region(box, inner), progress)
            known[surround], usable[surround] = True, allowed

    def _fill(self, region: Region, progress: Progress) -> None:
        box, hole = region.box, region.hole.copy()
        pixels, origins = exact_copies(self.colour[box], self.known[box], self.usable[box], hole)
        if len(pixels):
            at = (pixels[:, 0], pixels[:, 1])
            for layer in (self.colour, *(companion.samples for companion in self.companions)):
                layer[box][at] = layer[box][origins[:, 0], origins[:, 1]]
            self.known[box][at], hole[at] = True, False
        if not hole.any():
            if self.tracing:
                self._keep({"origins": trace.draw_origins(hole.shape, pixels, origins)})
            self.findings.append((region.area, "The picture repeats exactly, and was continued."))
        else:
            values, colours = self._solve(Region(box, hole), progress), self.colour.shape[2]
            at = np.divmod(np.flatnonzero(hole), hole.shape[1])
            self.colour[box][at] = self.encoding.encode(values[:, :colours])
            for companion, samples in zip(
                self.companions, split_among(self.companions, values[:, colours:]), strict=True
            ):
                companion.samples[box][at] = samples
        self.known[box] |= region.hole
        self.usable[box] |= region.hole

    def _solve(self, region: Region, progress: Progress) -> np.ndarray:
        scene, window = self._scene(region)
        solver = Solver.of(scene, self.effort, Start.of(scene, self.effort, self.seed), window)
        progress(0.5)  # The layout takes about half of the time.
        (start, solving), steps = solver.run(), []
        for step in solving:
            steps.append(step)
            progress(0.5 + len(steps) / (scene.level + 2) / 2)
        level, last = steps[-1]
        if self.tracing:
            pictures = {
                "repeats": trace.draw_repeats(scene, solver.start.copies),
                "layout": trace.as_bytes(start),
            }
            for number, (each, its_field) in enumerate(steps, 1):
                pictures[f"level-{number}"] = trace.as_bytes(each.render(its_field))
            pictures["origins"] = trace.draw_matches(solver, level, last)
            self._keep(pictures)
        self.findings.append((region.area, trace.describe(solver.start.layouts)))
        self.doubt = max(self.doubt, solver.doubt(level, last))
        return solver.finish(level, last)

    def _keep(self, pictures: dict[str, np.ndarray]) -> None:
        number = 1 + max(sum(kept.endswith(name) for kept in self.stages) for name in pictures)
        prefix = f"portion-{number}-" if number > 1 else ""
        self.stages |= {prefix + name: picture for name, picture in pictures.items()}

    def _scene(self, region: Region) -> tuple[Scene, int | None]:
        """Decode a region, padded with unknown pixels so that it halves evenly."""
        box, (height, width) = region.box, region.hole.shape
        level = 0 if self.window else int((height * width) ** 0.5 // _LAYOUT_SIDE).bit_length()
        level -= level > _COARSEST_CHEAP
        least = self.window or COARSE_PATCH
        padding = [(0, max(-(-side >> level), least) * 2**level - side) for side in (height, width)]
        known, usable = np.pad(self._context(region), padding), np.pad(self.usable[box], padding)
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
        hole = np.pad(region.hole, padding)
        colours, classes = self.colour.shape[2], self._classes(box, hole.shape, level)
        return Scene(picture, hole, sources, colours, level, corners, mirrors, classes), window

    def _classes(self, box: Box, shape: tuple[int, ...], level: int) -> np.ndarray:
        """(h, w, n) on one level of the region, where n may be 0."""
        small = (shape[0] >> level, shape[1] >> level)
        if self.classes is None:
            return np.zeros((*small, 0), np.float32)
        to_classes = grid_map(np.divide(self.classes.shape[:2], self.known.shape))
        return sample(
            self.classes, *mapped_grid(to_classes @ grid_map((2**level,) * 2, box.start), small)
        )

    def _context(self, region: Region) -> np.ndarray:
        """What the fill must suit. An avoided sign would tint it, so counts only at need."""
        known, usable = self.known[region.box], self.usable[region.box]
        if np.array_equal(known, usable):
            return known
        rim = dilate(region.hole, 1) & known
        return usable if usable[rim].sum() >= _ENOUGH_RIM * rim.sum() > 0 else known

    def _fitting(self, usables: list[np.ndarray], level: int) -> tuple[int, int | None]:
        """The coarsest level, or else the largest patch, at which there is enough to copy."""
        pyramid = [usables]
        for _ in range(level):
            pyramid.append([halve_mask(usable) for usable in pyramid[-1]])
        sizes = [self.window] if self.window else range(COARSE_PATCH, _SMALLEST_PATCH - 1, -1)
        choices = [(n, COARSE_PATCH) for n in range(level, 0, -1)] + [(0, size) for size in sizes]
        area = sum(map(np.count_nonzero, usables))
        for n, size in choices:
            places = sum(np.count_nonzero(all_in_window(usable, size)) for usable in pyramid[n])
            if places * 4**n > _ENOUGH * area or (places and (n, size) == choices[-1]):
                return n, None if size == COARSE_PATCH else size
        raise InputError(
            f"the mask leaves nothing to copy from: no {size}x{size} window lies clear of the hole "
            "and of what is avoided or transparent; mask less, or give a source"
        )


def _bordering_on(area: np.ndarray, hole: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The connected parts of the hole whose known rim lies mostly in `area`."""
    labels, count = ndimage.label(dilate(hole, 1))
    within, rim = (np.bincount(labels[where], minlength=count + 1) for where in (area, known))
    return hole & (within > _IN_SURROUND * rim)[labels]
