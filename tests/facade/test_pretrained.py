"""Getting the weights, and the real network where they are at hand. No test downloads them."""

import hashlib
import http.server
import os
import subprocess
import sys
import threading
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save
from skimage import data

import texsynth
from texsynth.facade import pretrained
from texsynth.facade.classifier import DEPTHS
from texsynth.facade.dinov2 import patch_features

CONTENT = save({"bias": np.arange(3.0)})
needs_weights = pytest.mark.skipif(
    not os.environ.get("TEXSYNTH_WEIGHTS")
    and not huggingface_hub.try_to_load_from_cache("facebook/dinov2-small", "model.safetensors"),
    reason="run `texsynth mask` once, to download DINOv2-small",
)


def test_weights_come_from_a_named_folder_if_their_hash_is_right(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXSYNTH_WEIGHTS", str(tmp_path))
    with pytest.raises(texsynth.InputError, match=r"cannot read .*model\.safetensors"):
        pretrained.dinov2_weights()
    (tmp_path / "model.safetensors").write_bytes(CONTENT)
    with pytest.raises(texsynth.InputError, match="damaged, or is another model"):
        pretrained.dinov2_weights()
    monkeypatch.setattr(pretrained, "_SHA256", hashlib.sha256(CONTENT).hexdigest())
    assert pretrained.dinov2_weights()["bias"].tolist() == [0, 1, 2]


def mask_command(folder, **variables):
    """What it prints as it fails, with an empty cache."""
    Image.new("RGB", (8, 8)).save(folder / "a.png")
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "TEXSYNTH_W"))}
    done = subprocess.run(
        [sys.executable, "-m", "texsynth", "mask", folder / "a.png", "-o", folder / "b.png"],
        env=inherited | {"HF_HOME": str(folder), "NO_PROXY": "127.0.0.1"} | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and not (folder / "b.png").exists()
    return [line for line in done.stderr.splitlines() if not line.startswith("Compiling")]


def test_offline_there_is_one_line(tmp_path):
    (line,) = mask_command(tmp_path, HF_HUB_OFFLINE="1")
    assert "cannot download" in line and "TEXSYNTH_WEIGHTS" in line


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        for header in (
            ("ETag", '"abc"'),
            ("X-Repo-Commit", "0" * 40),
            ("Content-Length", len(CONTENT)),
        ):
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONTENT)


def test_a_download_is_announced_and_checked(tmp_path):
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        lines = mask_command(tmp_path, HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}")
        hub.shutdown()
    assert lines[0].startswith("Downloading facebook/dinov2-small")
    assert "is damaged" in lines[-1]


@needs_weights
def test_the_features_are_those_of_transformers():
    rgb = data.astronaut()[:224, 100:380] / np.float32(255)
    # From training/clutter/check_dinov2.py.
    theirs = [(-0.205, -2.573, 0.957), (-0.463, -1.168, -5.539), (2.835, 0.057, 3.367)]
    ours = patch_features(rgb, pretrained.dinov2_weights(), DEPTHS)
    assert np.allclose(ours[::7, 11, ::300], theirs, atol=0.03)


@needs_weights
def test_a_tree_and_a_motorcycle_are_marked_and_a_wall_is_not():
    """The basilica is among the training photographs. The motorcycle is not."""
    basilica = Image.open(Path(__file__).parents[2] / "data/aula_palatina.webp")
    mask = texsynth.find_clutter(basilica.reduce(6))
    assert mask[52:72, 15:60].all() and not mask[20:90, 90:150].any()
    mask = texsynth.find_clutter(data.stereo_motorcycle()[0][::5, ::5])
    assert mask[40:65, 50:110].mean() > 0.9 and mask[90:, :40].mean() < 0.1
