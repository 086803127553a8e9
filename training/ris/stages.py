"""The loop that trains every network here: seeded step by step, and taken up where it was cut short."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from ..job import Job

CHECKPOINTS = "checkpoints"
_POINTS = 100
_FEWEST_SAVED_STEPS = 200

Curves = dict[str, list[float]]
"""`step`, and each figure's mean over the steps since the point before."""

Step = Callable[[np.random.Generator, float], Mapping[str, torch.Tensor]]
"""It is given its own random stream and the share of the stage that is done, and returns its figures."""


class Stage:
    """Making one seeds torch, so make its networks next."""

    def __init__(self, name: str, job: Job) -> None:
        self._name, self._job, self._seed = name, job, (job.seed, zlib.crc32(name.encode()))
        self._path = job.out / CHECKPOINTS / f"{name}.npz"
        torch.manual_seed(int(np.random.default_rng(self._seed).integers(2**63)))

    def run(self, step: Step, steps: int, optimizers: Sequence[torch.optim.Optimizer]) -> Curves:
        curves = _load(self._path, optimizers) if self._path.exists() else {"step": []}
        done = saved = int(max(curves["step"], default=0))
        while done < steps:
            end = min(done + -(-steps // _POINTS), steps)
            totals: dict[str, torch.Tensor] = {}
            for number in range(done, end):
                for name, value in step(np.random.default_rng([*self._seed, number]), number / steps).items():
                    totals[name] = totals.get(name, 0) + value.detach()
                self._job.advance(self._name, number + 1, steps)
            for name, total in totals.items():
                curves.setdefault(name, []).append(float(f"{total.item() / (end - done):.4g}"))
            curves["step"].append(done := end)
            if done == steps or done - saved >= _FEWEST_SAVED_STEPS:
                _save(self._path, optimizers, curves)
                saved = done
        return curves


def adam(rate: float, *networks: torch.nn.Module) -> torch.optim.Adam:
    return torch.optim.Adam([part for network in networks for part in network.parameters()], rate, fused=True)


def descend(loss: torch.Tensor, *optimizers: torch.optim.Optimizer) -> None:
    parameters = [part for optimizer in optimizers for part in optimizer.param_groups[0]["params"]]
    for parameter, gradient in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
        parameter.grad = gradient.contiguous()
    for optimizer in optimizers:
        optimizer.step()


def _save(path: Path, optimizers: Sequence[torch.optim.Optimizer], curves: Curves) -> None:
    arrays = {f"curve/{name}": np.array(values) for name, values in curves.items()}
    for number, optimizer in enumerate(optimizers):
        for index, parameter in enumerate(optimizer.param_groups[0]["params"]):
            for name, tensor in {"value": parameter, **optimizer.state[parameter]}.items():
                arrays[f"{number}/{index}/{name}"] = tensor.numpy(force=True)
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(".draft.npz")
    np.savez(draft, allow_pickle=False, **arrays)
    draft.replace(path)


def _load(path: Path, optimizers: Sequence[torch.optim.Optimizer]) -> Curves:
    with np.load(path) as arrays:

        def under(prefix: str) -> dict[str, np.ndarray]:
            return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}

        for number, optimizer in enumerate(optimizers):
            for index, parameter in enumerate(optimizer.param_groups[0]["params"]):
                saved = under(f"{number}/{index}/")
                state = {
                    name: torch.tensor(values, device=parameter.device) for name, values in saved.items()
                }
                parameter.data.copy_(state.pop("value"))
                optimizer.state[parameter] = state
        return {name: values.tolist() for name, values in under("curve/").items()}
