"""The sharp pixels of one tile: search, search again among its own repeats, and fuse."""

from collections.abc import Sequence

import numpy as np

from texsynth.imaging.blind import is_smooth
from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.resample import resize
from texsynth.synthesis.evidence import Evidence
from texsynth.synthesis.fusion import Fusion
from texsynth.synthesis.network import Network
from texsynth.synthesis.views import fuse_views
from texsynth.tasks.superres.detail import pooled_votes, votes_of
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.guide import Guide
from texsynth.tasks.superres.overlap import registered
from texsynth.tasks.superres.presets import Effort
from texsynth.tasks.superres.scene import Scene

_TRUSTED = 0.9  # Real detail that is trusted this far needs no search.
_DOUBTFUL = 8 / 255  # The expected error at which the confidence is a half.


def sharpen(
    low: Picture, box: Box, scene: Scene, exemplars: Sequence[Examples], effort: Effort
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """Enlarge `low`, the target's pixels in `box`: brightness, detail of chroma, and confidence."""
    if not scene.overlaps and not scene.views and is_smooth(scene.target, box):
        return resize(low.grey, tuple(side * scene.zoom for side in low.shape)), None, low.known
    network = Network.shipped() if effort.turns else None
    fusion = Fusion.of(gather(low, box, scene, exemplars, effort, network), network, effort.turns)
    high, chroma = fusion.brightness(), fusion.chroma() if low.pixels.shape[2] > 1 else None
    high = fusion.with_grain(high) if network else high
    if scene.views:
        high = fuse_views(high, low.grey, box, scene.views, scene.degradation)
    return high, chroma, low.known / (1 + (fusion.error / _DOUBTFUL) ** 2)


def gather(
    low: Picture,
    box: Box,
    scene: Scene,
    exemplars: Sequence[Examples],
    effort: Effort,
    network: Network | None,
) -> Evidence:
    """All that the sources, the exemplars and the tile's own repeats have to say about it."""
    evidence = Evidence(low, scene.degradation, scene.calibrated, registered(scene, box, low))
    wanted = low.known & (evidence.trust < _TRUSTED)
    if not exemplars or not wanted.any():
        return evidence
    evidence.add_votes(pooled_votes(low.pixels, wanted, exemplars, effort.exemplars))
    for number, each in enumerate(effort.repeats):
        # The plain vote is nearly as good a first result as the network's, and far quicker.
        high, copies = Fusion.of(evidence, network if number else None).brightness()[..., None], []
        for size in (1, *each.reductions):
            shape = (round(len(high) * size), round(high.shape[1] * size))
            copies.append(Picture(resize(high, shape), resize(low.known, shape) > 0.5))
        if itself := Examples.learn(copies, Guide(scene.degradation), each, effort.seed):
            evidence.add_repeats(votes_of(low.pixels, wanted, itself, each, itself=True))
    return evidence
