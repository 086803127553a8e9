"""The RIS paper's networks, and the correlation on which they are trained."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ...base import Floats
from ...models.ris import RECEIVED_RMS
from ...models.ris.formula import POWERS

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_GENERATOR_WIDTHS = (512, 128)


def on_device(values: Floats) -> Tensor:
    return torch.as_tensor(values, dtype=torch.float32, device=DEVICE)


def correlation(first: Tensor, second: Tensor) -> Tensor:
    """Eq. 13, over a batch."""
    first, second = first - first.mean(), second - second.mean()
    return (first * second).mean() / (first.square().mean() * second.square().mean() + 1e-30).sqrt()


def perceptron(inputs: int, widths: Sequence[int], outputs: int = 1) -> nn.Sequential:
    layers = [nn.Linear(*sizes) for sizes in itertools.pairwise((inputs, *widths, outputs))]
    hidden = [part for layer in layers[:-1] for part in (layer, nn.ReLU())]
    return nn.Sequential(*hidden, layers[-1]).to(DEVICE)


class GeneratorNetwork(nn.Module):
    """Signals (n, 4) to features (n, 1)."""

    scales: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.layers = perceptron(4, _GENERATOR_WIDTHS)
        self.register_buffer(
            "scales", torch.tensor([1, 1, 1 / RECEIVED_RMS, 1 / RECEIVED_RMS], device=DEVICE)
        )
        self.log_frequency = nn.Parameter(torch.zeros(1, device=DEVICE))
        """A gain on the sine's input. One step on it does what takes the other weights very many."""

    def forward(self, signals: Tensor) -> Tensor:
        return self.phase(signals).sin()

    def phase(self, signals: Tensor) -> Tensor:
        """The input of the last neuron."""
        phase: Tensor = self.log_frequency.exp() * self.layers(signals * self.scales)
        return phase

    def hidden(self, signals: Tensor) -> Tensor:
        """(n, neurons) of both hidden layers."""
        first = self.layers[:2](signals * self.scales)
        return torch.cat([first, self.layers[2:4](first)], dim=1)


class FormulaNetwork(nn.Module):
    """Eq. 23, as a polynomial in y whose nine coefficients are polynomials in x."""

    coefficients: Tensor

    def __init__(self, coefficients: Floats) -> None:
        super().__init__()
        self.register_buffer("coefficients", torch.tensor(coefficients, dtype=torch.float32).reshape(9, 9))

    def forward(self, signals: Tensor) -> Tensor:
        def terms(real: Tensor, imag: Tensor) -> Tensor:
            return torch.cat([real**p * imag**q for p, q in POWERS[:9, 2:].tolist()], dim=1)

        parts = signals.split(1, dim=1)  # type: ignore[no-untyped-call]
        return (terms(*parts[:2]) @ self.coefficients * terms(*parts[2:])).sum(dim=1, keepdim=True).sin()
