import importlib
from pathlib import Path

import numpy as np
import pytest

from texsynth.imaging.decoded import Picture
from texsynth.imaging.degradation import Degradation
from texsynth.imaging.resample import resize
from texsynth.synthesis.evidence import TRUST, Evidence, Votes, to_cells
from texsynth.synthesis.fusion import Fusion
from texsynth.synthesis.network import Network


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "training/fusion")
    return importlib.import_module


@pytest.mark.parametrize("kind", ["facade", "tiled", "tower", "photo", "leaves", "hills"])
def test_every_kind_of_picture_is_drawn_from_its_seed(script, kind, facade, monkeypatch):
    drawing = script("drawing")
    monkeypatch.setattr(drawing, "_KINDS", {kind: 1.0})
    first, again, other = (
        drawing.picture(np.random.default_rng(seed), 128, [facade]) for seed in (0, 0, 1)
    )
    assert first.shape == (128, 128, 3)
    assert 0 <= first.min() < first.max() <= 1
    assert (first == again).all()
    assert (first != other).any()


def test_an_exact_source_proposes_a_dark_samples_truth_however_it_is_turned(
    script, facade, monkeypatch, tmp_path
):
    samples = script("samples")
    monkeypatch.setattr(samples, "picture", lambda *_: facade[300:556, 300:556] / np.float32(600))
    monkeypatch.setattr(samples, "_ZOOMS", {4: (1.0, 64)})
    monkeypatch.setattr(samples, "_SOURCES", {"exact": 1.0})
    monkeypatch.setattr(samples, "_degraded", lambda _, truth, zoom: resize(truth, (64, 64)))
    np.save(tmp_path / "0.npy", samples.sample(0, [], Network.shipped()))
    batch = np.float32(script("batches").batch_of([tmp_path / "0.npy"], 3))
    proposed, truth = (batch[batch[..., TRUST] > 0.95][:, at : at + 16] for at in (0, 88))
    assert np.std(proposed - truth) < 0.15 * np.std(truth)


def test_torch_computes_what_the_package_does(script, facade):
    torch, model = pytest.importorskip("torch"), script("model")
    truth, ones = facade[300:428, 300:460] / np.float32(255), np.ones((32, 40), np.float32)
    evidence = Evidence(Picture(resize(truth, (32, 40)), ones > 0), Degradation(4), True, None)
    evidence.add_votes(Votes(truth[..., 0].copy(), truth[..., 1].copy(), ones * 1e-4, ones / 2))
    network, inputs = model.Model(), torch.from_numpy(evidence.inputs)[None]
    network.load_state_dict({k: torch.tensor(v) for k, v in Network.shipped().weights.items()})
    chroma = model.fused(inputs, network(inputs))[1][0, ..., :16].detach().numpy()
    ours = to_cells(Fusion.of(evidence, Network.shipped()).chroma()[..., 0], 4)
    np.testing.assert_allclose(chroma * evidence.contrast[..., None], ours, atol=1e-4)
