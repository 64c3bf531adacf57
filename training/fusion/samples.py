"""Training samples: a sharp picture is degraded, and the real search gathers its evidence."""

from collections.abc import Sequence

import cv2
import numpy as np
from drawing import Random, as_jpeg, picture, smooth_noise, to_bytes, wobbled
from PIL import Image

from texsynth.imaging.blind import guess_degradation
from texsynth.imaging.pictures import luma
from texsynth.imaging.raster import Raster
from texsynth.imaging.resample import resize
from texsynth.imaging.warp import grid_map
from texsynth.registration.placement import Placement
from texsynth.synthesis.evidence import CELL, chroma_of, resampled, to_cells
from texsynth.synthesis.network import Network
from texsynth.tasks.photographs import Photograph
from texsynth.tasks.scaling import on_one_scale
from texsynth.tasks.superres.exemplars import exemplars_for
from texsynth.tasks.superres.guide import Guide
from texsynth.tasks.superres.presets import EFFORTS
from texsynth.tasks.superres.scene import Scene, calibrate_all
from texsynth.tasks.superres.sharpen import gather

# Each zoom's share of the samples, and the side of its small pictures.
_ZOOMS = {2: (0.11, 128), 3: (0.07, 128), 4: (0.76, 128), 6: (0.03, 96), 8: (0.03, 80)}
_SOURCES = {"exact": 0.43, "misaligned": 0.16, "similar": 0.06, "unrelated": 0.03, "none": 0.32}
_QUALITIES = {"draft": 0.05, "standard": 0.92, "best": 0.03}


def sample(number: int, photos: Sequence[np.ndarray], network: Network) -> np.ndarray:
    """Float16 (h, w, C): the network's inputs, the cells that it should give, and the contrast.

    `network` makes the result in which a second search for repeats looks.
    """
    rng = np.random.default_rng(number)
    zoom = int(rng.choice(list(_ZOOMS), p=[share for share, _ in _ZOOMS.values()]))
    truth = picture(rng, zoom * _ZOOMS[zoom][1], photos)
    if rng.random() < 0.05:
        truth = luma(truth).repeat(3, axis=2)
    kind = rng.choice(list(_SOURCES), p=list(_SOURCES.values()))
    source = _source(rng, kind, truth, zoom, photos)
    if kind == "similar":
        truth = truth[:, source.shape[1] :]
    scene = _scene(_raster(_degraded(rng, truth, zoom)), source, kind, zoom)
    effort = EFFORTS[rng.choice(list(_QUALITIES), p=list(_QUALITIES.values()))]
    low, box = scene.target.crop(scene.target.box, 3), scene.target.box
    exemplars = exemplars_for(scene, Guide(scene.degradation), effort)
    evidence = gather(low, box, scene, exemplars, effort, network)
    lost = scene.target.encoding.decode(truth) - resize(low.pixels, truth.shape)
    layers = [luma(lost)[..., 0], *chroma_of(lost).transpose(2, 0, 1)]
    contrast = evidence.contrast[..., None]
    cells = np.dstack([resampled(to_cells(layer, zoom), CELL) for layer in layers]) / contrast
    return np.dstack([evidence.inputs, cells, contrast]).clip(-1e3, 1e3).astype(np.float16)


def _raster(image: np.ndarray) -> Raster:
    return Raster.of(image, np.ones(image.shape[:2], bool), "a sample", (False, False))


def _degraded(rng: Random, truth: np.ndarray, zoom: int) -> np.ndarray:
    """A clean reduction, a JPEG of one, or a soft and noisy camera's picture."""
    camera, size = rng.random(), (truth.shape[1] // zoom, len(truth) // zoom)
    profiles = [Image.BICUBIC, Image.BOX, Image.LANCZOS, Image.BILINEAR]
    profile = rng.choice(
        profiles, p=[0.72, 0.18, 0.06, 0.04] if camera < 0.55 else [0.2, 0.8, 0, 0]
    )
    if camera > 0.7:
        truth = cv2.GaussianBlur(truth, (0, 0), zoom * rng.uniform(0.15, 0.65))
    planes = (Image.fromarray(truth[..., n]).resize(size, int(profile)) for n in range(3))
    low = np.dstack([np.asarray(plane) for plane in planes])
    if camera > 0.7:
        low += rng.normal(0, rng.choice([0.7, 2, 2, 4]) * rng.uniform(0.5, 1.5) / 255, low.shape)
    if camera > 0.55 and (camera < 0.7 or rng.random() < 0.75):
        return as_jpeg(low, int(98 - 45 * rng.random() ** 2.5), int(rng.choice([2, 2, 2, 0])))
    return low if rng.random() < 0.1 else np.float32(to_bytes(low)) / 255


def _source(
    rng: Random, kind: str, truth: np.ndarray, zoom: int, photos: Sequence[np.ndarray]
) -> np.ndarray | None:
    """A sharp picture whose left edge is the truth's."""
    side = len(truth)
    if kind in ("none", "unrelated"):
        return None if kind == "none" else picture(rng, 384, photos)
    source, share = truth.copy(), rng.uniform(0.25, 0.42)
    if kind == "misaligned":
        share, reach = rng.uniform(0.6, 1.3), zoom * np.exp(rng.uniform(-4, -1.6))
        source = wobbled(rng, source, reach, zoom * rng.uniform(4, 30))
        # Relief that registration missed, and things that only one of the photographs shows.
        for other in (
            wobbled(rng, truth, zoom * rng.uniform(0.3, 2), 16 * zoom),
            truth[::-1, ::-1],
        ):
            wrong = smooth_noise(rng, side, zoom * rng.uniform(5, 30)) > rng.uniform(0.5, 2.5)
            source[wrong] = other[wrong]
        source = cv2.GaussianBlur(
            source, (0, 0), rng.uniform(0.1, 0.9), None, rng.uniform(0.1, 0.7)
        )
        source += rng.uniform(0, 0.8) * (source - cv2.GaussianBlur(source, (0, 0), 1.0))
        source *= 1 + rng.uniform(0, 0.15) * smooth_noise(rng, side, 25 * zoom)[..., None]
        source += rng.uniform(0, 0.012) * smooth_noise(rng, side, rng.uniform(1, 2))[..., None]
    if rng.random() < 0.5:
        source = source.clip(0, 1) ** rng.uniform(0.8, 1.2) * rng.uniform(0.7, 1)
    return np.float32(to_bytes(source[:, : int(share * side / zoom) * zoom])) / 255


def _scene(target: Raster, source: np.ndarray | None, kind: str, zoom: int) -> Scene:
    """As `Scene.survey` would find it, without the cost of registration."""
    ncc = {"exact": 0.99, "misaligned": 0.9}.get(kind, 0.0)
    photographs = [] if source is None else [Photograph(_raster(source), None)]
    target, photographs = on_one_scale(target, photographs)
    placed = [Placement(each.picture, grid_map((zoom, zoom)), ncc) for each in photographs]
    measured, overlaps = calibrate_all(target, placed if ncc else [], zoom)
    shape, similar = (target.shape[0] * zoom, target.shape[1] * zoom), () if ncc else tuple(placed)
    degradation = measured or guess_degradation(target, zoom)
    return Scene(target, shape, degradation, bool(measured), overlaps, similar, (), (), ())
