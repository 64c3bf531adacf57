"""Fit the classifier of `texsynth mask` to the outlines in outlines.txt. Needs torch.

python training/clutter/train.py PHOTOS... --cache DIR
"""

import argparse
import hashlib
from pathlib import Path

import cv2
import numpy as np
import torch
from labels import Labelled, read_labelled
from scenes import scene
from torch import nn
from torch.nn import functional

from texsynth.facade.classifier import CELLS, CLASSES, WEIGHTS_FILE, features_of
from texsynth.facade.dinov2 import PATCH

SCENES, STEPS, BATCH, WIDTH = 520, 1200, 4, 64
RATE, DECAY = 3e-3, 0.1
DROPOUT = 0.2  # Of whole features in a scene, so that none is relied on alone.
EMPHASIS = {"pole": 1.5}  # A pole is thinner than a patch, and the wall behind would outvote it.


class Classifier(nn.Module):
    def __init__(self, features: torch.Tensor) -> None:
        super().__init__()
        self.spread, self.mean = map(nn.Buffer, torch.std_mean(features.float(), (0, 1, 2)))
        self.reduce = nn.Linear(len(self.mean), WIDTH)
        self.context = nn.Conv2d(WIDTH, WIDTH, 3, padding=1, padding_mode="replicate")
        self.classify = nn.Conv2d(WIDTH, len(CLASSES) * CELLS**2, 1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        kept = functional.dropout(torch.ones_like(features[:, :1, :1]), DROPOUT, self.training)
        hidden = (
            self.reduce((features - self.mean) * (kept / self.spread)).relu().permute(0, 3, 1, 2)
        )
        return functional.pixel_shuffle(self.classify(hidden + self.context(hidden).relu()), CELLS)


def sample(made: Labelled, cache: Path) -> tuple[np.ndarray, np.ndarray]:
    """A scene's features, and each class's share of each cell."""
    path = cache / f"{hashlib.sha256(made.rgb.tobytes()).hexdigest()}.npy"
    if not path.exists():
        np.save(path, np.float16(features_of(made.rgb / np.float32(255))))
    size = (len(made.labels) // PATCH * CELLS,) * 2
    shares = [
        cv2.resize(np.float32(made.labels == number), size, interpolation=cv2.INTER_AREA)
        for number in range(len(CLASSES))
    ]
    return np.load(path), np.float16(shares)


def fitted(features: torch.Tensor, shares: torch.Tensor) -> Classifier:
    torch.manual_seed(0)
    network = Classifier(features[::4])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=STEPS)
    emphasis = torch.tensor([EMPHASIS.get(name, 1.0) for name in CLASSES])[:, None, None]
    for _ in range(STEPS):
        chosen = torch.randint(len(features), (BATCH,))
        scores = network(features[chosen].float())
        optimiser.zero_grad()
        (-scores.log_softmax(1) * shares[chosen] * emphasis).sum(1).mean().backward()
        optimiser.step()
        schedule.step()
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+", help="folders with the photographs")
    parser.add_argument("--cache", type=Path, required=True, help="folder for the features")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    photographs, objects = read_labelled(args.photos)
    scenes = (scene(photographs, objects, np.random.default_rng(seed)) for seed in range(SCENES))
    features, shares = zip(*(sample(each, args.cache) for each in scenes), strict=True)
    network = fitted(torch.from_numpy(np.stack(features)), torch.from_numpy(np.stack(shares)))
    np.savez(WEIGHTS_FILE, **{name: each.half() for name, each in network.state_dict().items()})


if __name__ == "__main__":
    main()
