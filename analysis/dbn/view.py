"""Alice's chain as a set of Eves sees it, and their guesses of her levels."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ...base import Floats, Ints
from .inference import Solver, no_parent
from .network import ALICE, Network, normalized, pruned
from .passes import backward, emit, forward
from .search import Chunk
from .sequences import LANES, MISSING, Sequences


@dataclass(frozen=True)
class View:
    """One block of sequences. Nothing in it depends on Alice's or Bob's levels there."""

    table: Floats
    """(histories, 1, states). With exact inference the states are the joint ones."""
    start: Floats
    emission: Floats
    """(states, levels): Alice's."""
    evidence: Floats
    """(length, states, lanes): the Eves'."""
    log_scale: Floats | float = 0.0
    """What the chain's log-likelihood lacks of that of the Eves' measurements."""


Model = Callable[[Sequences], Iterable[View]]
"""A DBN or an HMM, as the views that it takes of the Eves' levels."""


class Outlook:
    """A view once Eve is also told `known`, (length, lanes): Alice's level at each probe, after the probe."""

    def __init__(self, view: View, known: Ints) -> None:
        self._view, self._told = view, emit(view.emission, known)
        nothing = no_parent(len(known))
        self._past, log_likelihood = forward(view.start, view.table, nothing, view.evidence * self._told)
        self._future = np.empty_like(self._past)
        self._posterior = backward(view.table, nothing, view.evidence, self._past, future=self._future)[0]
        self.log_likelihood = log_likelihood + view.log_scale
        """(lanes,): of the Eves' measurements and the known levels, in nepers."""

    def states(self) -> Floats:
        """(length, states, lanes): given Alice's levels before the probe, and all that the Eves heard."""
        return normalized(self._posterior / self._told, axis=1)

    def forecast(self) -> Floats:
        """(length, levels, lanes): the same for Alice's level."""
        return self._view.emission.T @ self.states()

    def chunk(self, lane: int, first: int, length: int) -> Chunk:
        view, end = self._view, first + length
        parts = (
            self._past[first, :, lane],
            view.table[:, 0],
            view.evidence[first:end, :, lane],
            self._future[end, :, lane],
            view.emission,
        )
        return Chunk(*map(np.ascontiguousarray, parts))


def views(
    network: Network, sequences: Sequences, heard: Iterable[str], exact: bool | None = None
) -> Iterator[View]:
    """Block by block, for an attacker who has the levels of the `heard` chains."""
    heard = list(heard)
    solver = Solver(pruned(network, heard), sequences.only(heard), exact)
    alice = network[ALICE]
    for block in range(len(sequences.weights)):
        emitted = solver.emitted(block)
        if joint := solver.joint:
            yield View(joint.table, joint.start, alice.emission[joint.digits[ALICE]], joint.evidence(emitted))
            continue
        beliefs = solver.first_beliefs(emitted)
        solver.sweep(beliefs, emitted, [*solver.below_alice, ALICE])
        solver.sweep(beliefs, emitted, solver.below_alice)
        evidence, log_scale = solver.evidence(beliefs, emitted, ALICE)
        yield View(alice.table, alice.start, alice.emission, evidence, log_scale + beliefs.log_likelihood)


def blind_outlooks(model: Model, sequences: Sequences) -> Iterator[Outlook]:
    """For Eves who are told nothing of Alice's levels, as in the paper."""
    unknown = np.full((sequences.length, LANES), MISSING, np.int32)
    return (Outlook(view, unknown) for view in model(sequences))
