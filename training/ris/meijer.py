"""Meijer G metamodels of a generator's neurons, and the special functions that they come nearest to.

The metamodel is the RIS paper's eq. 17, with a weight on each outer function and a constant, without which
it could not reach a neuron's scale. With `s` the sum over the four inputs of `G^{1,2}_{2,2}(x)`:

    neuron = c + sum over two l of w_l G^{1,0}_{0,1}(b_l | s),        G^{1,0}_{0,1}(b | s) = s^b exp(-s)
"""

import numpy as np
import torch
from torch import Tensor

from ...base import Floats
from .networks import DEVICE, on_device
from .stages import Stage, adam, descend

_SERIES_TERMS = 24
_BATCH = 128
_RATE = 0.05
_NEAR = 0.25  # in each parameter
_SMALLEST = 1e-3
_NAMED: dict[str, list[tuple[float, float, float]]] = {
    "logarithm": [(1, 1, 2)],
    "arctangent": [(0.5, 1, 1.5)],
    "inverse sinh": [(0.5, 0.5, 1.5), (1, 1, 1.5)],
    "elliptic integral": [(0.5, 0.5, 1), (-0.5, 0.5, 1)],
}
"""The (a, b; c) at which `2F1(a, b; c; -x)` is that function of x or its root, up to an algebraic factor."""
TERMS = ("polynomial", "power of 1 + x", *_NAMED, "other")


def inner_g(parameters: Tensor, x: Tensor) -> Tensor:
    """`x^p 2F1(a, b; c; -x)` for parameters (functions, inputs, 4) as p, a, b, c, and x (n, inputs) to 1.

    Times `Gamma(a) Gamma(b) / Gamma(c)`, that is `G^{1,2}_{2,2}(1 + p - a, 1 + p - b; p, 1 + p - c | x)`.
    Pfaff's transformation moves the series to `x / (1 + x)`, where each term is about half the last.
    """
    power, a, b, c = parameters.unsqueeze(-1).unbind(2)
    orders = torch.arange(_SERIES_TERMS, device=x.device)
    coefficients = ((a + orders) * (c - b + orders) / ((c + orders) * (orders + 1))).cumprod(dim=2)
    series = 1 + torch.einsum("fik,nik->fin", coefficients, (x / (1 + x))[..., None] ** (orders + 1))
    return series * torch.exp(power * x.T.log() - a * x.T.log1p())


def name_term(a: float, b: float, c: float) -> str:
    """The family of `2F1(a, b; c; -x)`, if its parameters are near one's."""
    a, b = sorted((a, b))
    distances = {
        "polynomial": min(abs(value - min(round(value), 0)) for value in (a, b)),  # the series ends
        "power of 1 + x": min(abs(a - c), abs(b - c)),
        **{name: float(np.abs(np.subtract(at, (a, b, c))).max(axis=1).min()) for name, at in _NAMED.items()},
    }
    nearest = min(distances, key=distances.__getitem__)
    return nearest if distances[nearest] < _NEAR else "other"


class Metamodels(torch.nn.Module):
    """One for each neuron, all fitted at once."""

    def __init__(self, neurons: int, inputs: int) -> None:
        super().__init__()
        self.inner = torch.nn.Parameter(2 * torch.rand(neurons, inputs, 4, device=DEVICE))
        self.outer = torch.nn.Parameter(torch.tensor([[0.0], [2.0]], device=DEVICE).repeat(neurons, 1, 1))
        self.weights = torch.nn.Parameter(torch.randn(neurons, 3, 1, device=DEVICE))

    def forward(self, x: Tensor) -> Tensor:
        """(n, inputs) to (neurons, n)."""
        total = inner_g(self.inner, x).sum(dim=1, keepdim=True).clamp(min=_SMALLEST)
        outer = torch.exp(self.outer * total.log() - total)
        return (self.weights[:, 1:] * outer).sum(dim=1) + self.weights[:, 0]

    def count_terms(self) -> dict[str, int]:
        names = [name_term(a, b, c) for _, a, b, c in self.inner.flatten(0, 1).tolist()]
        return {term: names.count(term) for term in TERMS}


def explain_neurons(stage: Stage, signals: Floats, activations: Floats, steps: int) -> dict[str, object]:
    """Fit each neuron of (n, neurons) that is ever active (eq. 18), and count the terms of the fits."""
    active = activations[:, activations.std(axis=0) > 0]
    targets = on_device((active - active.mean(axis=0)) / active.std(axis=0)).T
    x = on_device(np.clip((signals + 1) / 2, _SMALLEST, 1))  # G functions take positive arguments
    models = Metamodels(len(targets), signals.shape[1])
    terms_before, optimizer = models.count_terms(), adam(_RATE, models)

    def step(rng: np.random.Generator, done: float) -> dict[str, Tensor]:
        rows = torch.as_tensor(rng.integers(len(x), size=_BATCH))
        descend(loss := (models(x[rows]) - targets[:, rows]).square().mean(), optimizer)
        models.inner.data[..., 3].clamp_(min=0.1)  # clear of the poles
        models.inner.data[..., 0].clamp_(min=0)
        return {"loss": loss}

    stage.run(step, steps, [optimizer])
    with torch.no_grad():
        unexplained = (models(x) - targets).square().mean(dim=1)
    return {
        "neurons": activations.shape[1],
        "active_neurons": len(targets),
        "median_variance_explained": 1 - unexplained.median().item(),
        "terms": models.count_terms(),
        "terms_before_fitting": terms_before,
    }
