"""The fusion network in torch, and its loss. `texsynth/synthesis/network.py` runs the same one."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from texsynth.synthesis import fusion
from texsynth.synthesis.evidence import CELL, PROPOSALS, REPEATS, TRUST
from texsynth.synthesis.network import LIMIT

INPUTS = REPEATS.stop
_WIDTH, _COARSE_WIDTH = 48, 64
_FINE = torch.from_numpy(fusion.FINE)
_FLAT = 0.004  # Added to the contrast in the loss, so that flat walls and sky count a little.
_ERROR_WEIGHT = 0.02  # Of the error's own prediction, which must not distract from the picture.


class Layer(nn.Module):
    """A 3×3 or 1×1 convolution of (n, h, w, C)."""

    def __init__(self, inputs: int, outputs: int, taps: int = 9, gain: float = 1.0):
        super().__init__()
        scale = gain / (taps * inputs) ** 0.5
        self.weight = nn.Parameter(scale * torch.randn(taps, inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        if len(self.weight) == 1:
            return functional.linear(x, self.weight[0].T, self.bias)
        weight = self.weight.unflatten(0, (3, 3)).permute(3, 2, 0, 1)
        return functional.conv2d(x.movedim(3, 1), weight, self.bias, padding=1).movedim(1, 3)


class Block(nn.Sequential):
    def __init__(self, width: int):
        super().__init__(Layer(width, width), nn.ReLU(), Layer(width, width, gain=0.3))

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = Layer(INPUTS, _WIDTH)
        self.before = nn.Sequential(Block(_WIDTH))
        self.down = Layer(4 * _WIDTH, _COARSE_WIDTH, 1)
        self.below = nn.Sequential(*(Block(_COARSE_WIDTH) for _ in range(3)))
        self.up = Layer(_COARSE_WIDTH, 4 * _WIDTH, 1, gain=0.3)
        self.after = nn.Sequential(Block(_WIDTH), Block(_WIDTH))
        self.last = Layer(_WIDTH, fusion.ERROR.stop, 1, gain=0.02)

    def forward(self, inputs: Tensor) -> Tensor:
        x = self.before(self.first(inputs.clamp(-LIMIT, LIMIT)))
        count, height, width, _ = x.shape
        squares = x.reshape(count, height // 2, 2, width // 2, -1).transpose(2, 3)
        coarse = self.up(self.below(self.down(squares.flatten(3))))
        x = x + coarse.view(squares.shape).transpose(2, 3).reshape(x.shape)
        return self.last(self.after(x))


def fused(inputs: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The cells of brightness and chroma, and the logarithm of the error, as in `fusion.py`."""
    parts = [fusion.RESIDUAL, fusion.TINTS, fusion.GATES, fusion.FINE_GATES, fusion.FOLLOWS]
    sizes = [part.stop - part.start for part in (*parts, fusion.ERROR)]
    residual, tints, gates, fine_gates, follows, error = outputs.split(sizes, -1)
    trust = inputs[..., TRUST, None]
    gates = gates + functional.pad(torch.cat([trust, 1 - trust], -1), (0, PROPOSALS - 2))
    details = inputs[..., : PROPOSALS * CELL**2].unflatten(-1, (PROPOSALS, -1))
    voted, fine = ((each[..., None] * details).sum(-2) for each in (gates, fine_gates))
    brightness = residual + voted + fine @ _FINE
    chroma = tints + (follows[..., None] * brightness[..., None, :]).flatten(-2)
    return brightness, chroma, error[..., 0]


def loss_of(model: Model, batch: Tensor) -> Tensor:
    """The root mean square error of each cell, in RGB, averaged over a batch of samples."""
    inputs, grey, colour, contrast = batch.split([INPUTS, CELL**2, 2 * CELL**2, 1], -1)
    brightness, chroma, log_error = fused(inputs, model(inputs))
    untrusted = 1 - inputs[..., TRUST]  # Elsewhere the source's own colour is used.
    squares = (brightness - grey).square().mean(-1)
    squares = squares + (chroma - colour).square().mean(-1) * untrusted * 2 / 3
    error = (squares + 1e-4).sqrt()
    surprise = error.detach() * (-log_error).exp() + log_error  # Least at the expected error.
    weights = contrast[..., 0] + _FLAT
    # Each crop counts by its relative error, as in PSNR, so that busy ones do not drown the rest.
    weights = weights / ((weights * error.detach()).mean((1, 2), keepdim=True) + _FLAT)
    return 0.05 * (weights * error + _ERROR_WEIGHT * surprise).mean()
