"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each axis of a tensor's gradients."""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.92, 0.99  # Decay of the gradient's mean, and of its squares.
_REFRESH = 20  # Steps between eigendecompositions.


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], decay: float):
        super().__init__(parameters, {"decay": decay})

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for parameter in self.param_groups[0]["params"]:
            parameter *= 1 - rate * self.defaults["decay"]
            parameter -= rate * _direction(parameter.grad, self.state[parameter])


def _direction(gradient: Tensor, state: dict) -> Tensor:
    if not state:
        state["mean"], state["squares"] = torch.zeros(2, *gradient.shape)
        state["step"], state["covariances"] = 0, [torch.zeros(n, n) for n in gradient.shape]
    for axis, covariance in enumerate(state["covariances"]):
        rows = gradient.movedim(axis, 0).reshape(len(covariance), -1)
        covariance.addmm_(rows, rows.T, beta=_MEMORY)
    if state["step"] % _REFRESH == 0:
        state["bases"] = [
            torch.linalg.eigh(each.double())[1].float() for each in state["covariances"]
        ]
    state["step"] += 1
    bases, step = state["bases"], state["step"]
    mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM) / (1 - _MOMENTUM**step)
    squares = state["squares"].lerp_(_turned(gradient, bases).square(), 1 - _MEMORY)
    scaled = _turned(mean, bases) / ((squares / (1 - _MEMORY**step)).sqrt() + 1e-10)
    return _turned(scaled.clamp(-3, 3), [basis.T for basis in bases])


def _turned(tensor: Tensor, bases: list[Tensor]) -> Tensor:
    """Each product moves the first axis to the end, so that they come round in order."""
    turned = tensor
    for basis in bases:
        turned = turned.reshape(len(basis), -1).T @ basis
    return turned.view(tensor.shape)
