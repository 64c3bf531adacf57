"""Compare texsynth's forward pass of DINOv2-small with that of `transformers`."""

import numpy as np
import torch
from skimage import data
from transformers import Dinov2Model

from texsynth.facade.classifier import DEPTHS
from texsynth.facade.dinov2 import patch_features
from texsynth.facade.pretrained import dinov2_weights


def main() -> None:
    rgb = data.astronaut()[:224, 100:380] / np.float32(255)
    ours = patch_features(rgb, dinov2_weights(), DEPTHS)
    model = Dinov2Model.from_pretrained("facebook/dinov2-small")
    pixels = torch.tensor((rgb - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).float()
    with torch.no_grad():
        states = model(pixels.permute(2, 0, 1)[None], output_hidden_states=True).hidden_states
        theirs = np.hstack([model.layernorm(states[depth])[0, 1:].numpy() for depth in DEPTHS])
    theirs = theirs.reshape(ours.shape)
    print(f"relative error {np.linalg.norm(ours - theirs) / np.linalg.norm(theirs):.1e}")
    print("samples for tests/facade/test_pretrained.py:", theirs[::7, 11, ::300].round(3))


if __name__ == "__main__":
    main()
