"""TLINet (Section V-C): predicate, temporal and Boolean layers whose trained weights are an STL formula."""

from dataclasses import replace

import numpy as np
import torch
from torch import nn

from ...base import Advance, Flags, Floats
from ...sensing import SIGNALS
from ...sensing.stl import Always, And, Eventually, Formula, Monitor, Or, Predicate, Temporal

_GAIN = 4.0  # of a predicate, on signals of unit deviation
_SHARPNESS = 12.0
_EDGE_SLOTS = 1.0
_DECIMALS = 3


def time_window(first: torch.Tensor, last: torch.Tensor, slots: int) -> torch.Tensor:
    """Eq. 35: (..., slots) that is 1 from `first` to `last`, and slopes to 0 on either side."""
    index = torch.arange(slots)
    inside = torch.minimum(index - first[..., None], last[..., None] - index)
    return (inside / _EDGE_SLOTS + 1).clamp(0, 1)


def sparse_softmax(values: torch.Tensor, window: torch.Tensor) -> torch.Tensor:
    """A smooth maximum over the last axis, of the values in the window alone."""
    scale = (values * window).abs().amax(dim=-1, keepdim=True).detach() + 1e-6
    shares = window * torch.exp(_SHARPNESS * (values / scale).clamp(-1, 1))
    return (shares * values).sum(dim=-1) / shares.sum(dim=-1)


def averaged_max(values: torch.Tensor, chances: torch.Tensor) -> torch.Tensor:
    """The mean of the maximum over the last axis, when one or more of the values take part, by chance."""
    values, order = values.sort(dim=-1, descending=True)
    chances = chances.expand_as(values).gather(-1, order)
    none_before = torch.cumprod(torch.cat([torch.ones_like(chances[..., :1]), 1 - chances[..., :-1]], -1), -1)
    shares = chances * none_before
    return (shares * values).sum(dim=-1) / shares.sum(dim=-1)


class TLINet(nn.Module):
    """Several formulas side by side, each with the layers of the paper's Fig. 6."""

    def __init__(self, formulas: int, clauses: int, slots: int) -> None:
        super().__init__()
        self.slots, shape = slots, (formulas, clauses)
        self.normals = nn.Parameter(torch.randn(*shape, len(SIGNALS)))
        self.offsets = nn.Parameter(torch.ones(shape))
        middles = (torch.arange(clauses) + 0.5).expand(shape) / clauses
        self.ends = nn.Parameter(torch.stack([middles - 0.25, middles + 0.25]).clamp(0, 1))
        self.is_eventually = nn.Parameter(torch.full(shape, 0.3))
        self.takes_part = nn.Parameter(torch.full(shape, 0.7))
        self.is_or = nn.Parameter(torch.full((formulas,), 0.3))

    def _weights(self) -> torch.Tensor:
        return nn.functional.normalize(self.normals, dim=-1)

    def forward(self, tracks: torch.Tensor) -> torch.Tensor:
        """(tracks, slots, signals), scaled, to each formula's robustness as (tracks, formulas)."""
        predicates = _GAIN * (
            torch.einsum("tks,fcs->tfck", tracks, self._weights()) + self.offsets[..., None]
        )
        # The likelier operator acts, and the gradient passes straight through that choice (eq. 34).
        soft = 2 * self.is_eventually - 1
        sign = soft + (torch.where(soft >= 0, 1.0, -1.0) - soft).detach()
        first, last = self.ends * (self.slots - 1)
        clauses = sign * sparse_softmax(sign[..., None] * predicates, time_window(first, last, self.slots))
        either, both = averaged_max(clauses, self.takes_part), -averaged_max(-clauses, self.takes_part)
        return self.is_or * either + (1 - self.is_or) * both

    def indecision(self) -> torch.Tensor:
        """The last two terms of eq. 36, which drive the Boolean layer's chances to 0 or 1."""
        return (self.takes_part * (1 - self.takes_part)).sum() + (self.is_or * (1 - self.is_or)).sum()

    @torch.no_grad()
    def project(self) -> None:
        for chances in (self.is_eventually, self.takes_part, self.is_or):
            chances.clamp_(1e-4, 1 - 1e-4)
        self.ends.copy_(self.ends.clamp(0, 1).sort(dim=0)[0])

    @torch.no_grad()
    def formula(self, index: int, centre: Floats, spread: Floats) -> Formula:
        """In the signals' own units, with weights of unit length."""
        chances, clauses = self.takes_part[index], []
        for clause in torch.nonzero(chances >= min(0.5, float(chances.max()))).flatten().tolist():
            weights = self._weights()[index, clause].numpy() / spread
            numbers = np.append(weights, float(self.offsets[index, clause]) - weights @ centre)
            *rounded, offset = (numbers / np.linalg.norm(weights)).round(_DECIMALS).tolist()
            predicate = Predicate(
                tuple(pair for pair in zip(SIGNALS, rounded, strict=True) if pair[1]), offset
            )
            first, last = (self.ends[:, index, clause] * (self.slots - 1)).round().int().tolist()
            operator = Eventually if self.is_eventually[index, clause] >= 0.5 else Always
            clauses.append(operator(first, last, predicate))
        return (Or if self.is_or[index] >= 0.5 else And)(tuple(clauses)) if len(clauses) > 1 else clauses[0]


def learn_formulas(
    tracks: Floats, belongs: Flags, clauses: int, steps: int, sparsity: float, advance: Advance
) -> list[Formula]:
    """One formula for each column of `belongs` (tracks, formulas), to hold on its tracks and on no others."""
    centre, spread = tracks.mean(axis=(0, 1)), tracks.std(axis=(0, 1))
    inputs = torch.tensor((tracks - centre) / spread, dtype=torch.float32)
    labels = torch.tensor(2.0 * belongs - 1, dtype=torch.float32)
    shares = torch.tensor(
        np.where(belongs, 1 / belongs.mean(axis=0), 1 / (~belongs).mean(axis=0)) / 2
    ).float()
    network = TLINet(belongs.shape[1], clauses, tracks.shape[1])
    slow = [network.ends, network.is_eventually, network.takes_part, network.is_or]
    optimizer = torch.optim.Adam([network.normals, network.offsets], 0.03)
    optimizer.add_param_group({"params": slow, "lr": 3e-3})
    for step in range(steps):
        batch = torch.randperm(len(inputs))[:128]
        margins = labels[batch] * network(inputs[batch])
        # Eq. 36's exponential, continued as a line where it would swamp the other tracks.
        task = torch.exp(-margins.clamp(min=0)) - margins.clamp(max=0)
        firmness = 5 * max(2 * step / steps - 1, 0) ** 2
        loss = (shares[batch] * task).mean(dim=0).sum() + sparsity * network.takes_part.sum()
        optimizer.zero_grad()
        (loss + firmness * network.indecision()).backward()
        optimizer.step()
        network.project()
        advance("Learning formulas", step + 1, steps)
    return [network.formula(index, centre, spread) for index in range(belongs.shape[1])]


def tightened(formula: Formula, tracks: Floats) -> Formula:
    """Move each clause of a conjunction up to the formula's own tracks, keeping half their deviation clear.

    Training one kind against the rest leaves a clause anywhere between them, or idle far from both. Of a
    disjunction, a clause that holds on all the tracks is enough.
    """
    if isinstance(formula, Or):
        enough = (each for each in formula.operands if Monitor(each, SIGNALS).robustness(tracks).min() >= 0)
        formula = next(enough, formula)
    if isinstance(formula, And):
        return And(tuple(tightened(clause, tracks) for clause in formula.operands))
    if not isinstance(formula, Temporal) or not isinstance(predicate := formula.operand, Predicate):
        return formula
    robustness = Monitor(formula, SIGNALS).robustness(tracks)
    offset = round(float(predicate.offset - robustness.min() + robustness.std() / 2), _DECIMALS)
    return replace(formula, operand=replace(predicate, offset=offset))
