"""Train super-resolution's fusion network, on drawn pictures and on folders of photographs.

    python training/fusion/train.py PHOTOS... --minutes 600

It goes on from the shipped weights, unless given --afresh, and writes `fusion.npz` to the --work
folder as it goes. A run that was stopped carries on from there, with --minutes still to go.
"""

import argparse
import itertools
import time
from pathlib import Path

import numpy as np
import torch
from batches import batch_of
from model import Model, loss_of
from PIL import Image
from samples import sample
from soap import Soap
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from texsynth.synthesis.network import Network

_RATE, _DECAY = 1.4e-3, 0.05
_WARM_UP = 100  # Steps.
_COOLING = 0.8  # The rate falls to zero over this last share of the time.
_STEPS_PER_SAMPLE = 24  # Making samples then takes about an eighth of the time.
_FIRST_SAMPLES, _KEPT_SAMPLES = 100, 2000  # Each takes 4.5 MB of disk.
_STEPS_PER_CHECKPOINT = 200


def read_photos(folders: list[Path]) -> list[np.ndarray]:
    paths = sorted(path for folder in folders for path in folder.iterdir())
    pictures = (path for path in paths if path.suffix.lower() in Image.registered_extensions())
    return [np.asarray(Image.open(path).convert("RGB")) for path in pictures]


def weights_of(model: torch.nn.Module) -> dict[str, np.ndarray]:
    return {name: values.numpy() for name, values in model.state_dict().items()}


def add_sample(work: Path, photos: list[np.ndarray], model: torch.nn.Module) -> None:
    """Samples are numbered by their seeds, and the oldest make way."""
    paths = sorted(work.glob("*.npy"))
    number = int(paths[-1].stem) + 1 if paths else 0
    with (work / "sample.part").open("wb") as file:
        np.save(file, sample(number, photos, Network(weights_of(model))))
    (work / "sample.part").replace(work / f"{number:08}.npy")
    for path in paths[:-_KEPT_SAMPLES]:
        path.unlink()


def train(photos: list[np.ndarray], work: Path, minutes: float, afresh: bool) -> None:
    model, checkpoint = Model(), work / "checkpoint.pt"
    if not afresh:
        model.load_state_dict({k: torch.tensor(v) for k, v in Network.shipped().weights.items()})
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.99))
    optimiser = Soap(model.parameters(), _DECAY)
    parts, first, left = (model, average, optimiser), 0, 1.0
    if checkpoint.exists():
        states, first, left = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    end, pace, losses = time.time() + 60 * minutes, left / (60 * minutes), []
    while len(list(work.glob("*.npy"))) < _FIRST_SAMPLES:
        add_sample(work, photos, average.module)
    for step in itertools.count(first):
        if step % _STEPS_PER_SAMPLE == 0 or step == first:
            add_sample(work, photos, average.module)
            paths = sorted(work.glob("*.npy"))
        left = max(end - time.time(), 0) * pace
        loss = loss_of(model, torch.from_numpy(batch_of(paths, step)).float())
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.05, error_if_nonfinite=True)
        optimiser.step(_RATE * min((step + 1) / _WARM_UP, left / _COOLING, 1))
        average.update_parameters(model)
        losses.append(loss.item())
        if (step + 1) % _STEPS_PER_CHECKPOINT == 0 or not left:
            torch.save(([part.state_dict() for part in parts], step + 1, left), work / "state.part")
            (work / "state.part").replace(checkpoint)
            halves = {name: np.float16(each) for name, each in weights_of(average.module).items()}
            np.savez(work / "fusion.npz", **halves)
            print(f"step {step + 1}: loss {np.mean(losses):.5f}, {left:.0%} left", flush=True)
            losses.clear()
        if not left:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", nargs="*", type=Path, help="folders of sharp photographs")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--work", type=Path, default=Path("outputs/training"))
    parser.add_argument("--afresh", action="store_true", help="start from random weights")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    train(read_photos(args.photos), args.work, args.minutes, args.afresh)


if __name__ == "__main__":
    main()
