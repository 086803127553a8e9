"""Exact inference: a small network as one chain over the joint states of all its chains."""

import math
from collections.abc import Mapping

import numpy as np

from ...base import Floats, InputError
from .network import Network, normalized

_QUICK_CELLS = 4096
_MOST_CELLS = 2**22


def joint_cells(network: Network) -> int:
    states = math.prod(chain.states for chain in network.values())
    return int(states ** (1 + max(chain.order for chain in network.values())))


def is_small(network: Network) -> bool:
    return len(network) == 1 or joint_cells(network) <= _QUICK_CELLS


class Joint:
    def __init__(self, network: Network) -> None:
        if (cells := joint_cells(network)) > _MOST_CELLS:
            raise InputError(
                f"exact inference on this network needs a table of {cells:.2g} cells, and the limit is "
                f"{_MOST_CELLS:,}; use fewer chains, components or lags, or approximate inference"
            )
        sizes = [chain.states for chain in network.values()]
        states, order = math.prod(sizes), max(chain.order for chain in network.values())
        self._network = network
        self.digits = {
            name: np.arange(states) // math.prod(sizes[place + 1 :]) % sizes[place]
            for place, name in enumerate(network)
        }
        """Each chain's state in each joint state."""
        self._cells = {}
        histories = np.arange(states**order)
        table, start = np.ones((len(histories), states)), np.ones(len(histories))
        for name, chain in network.items():
            own = self.digits[name]
            history = np.zeros_like(histories)
            for lag in range(chain.order):
                history += own[histories // states**lag % states] * chain.states**lag
            parent = self.digits[chain.parent] if chain.parent else 0
            self._cells[name] = (history[:, None] * chain.table.shape[1] + parent) * chain.states + own
            table *= chain.table.ravel()[self._cells[name]]
            start *= chain.start[history]
        self.table, self.start = table[:, None], normalized(start)

    def evidence(self, emitted: Mapping[str, Floats]) -> Floats:
        """From (length, states, lanes) for each chain."""
        first, *others = emitted.values()
        for own in others:
            first = (first[:, :, None] * own[:, None]).reshape(len(own), -1, own.shape[2])
        return first

    def posteriors(self, posterior: Floats) -> dict[str, Floats]:
        if len(self._network) == 1:
            return dict.fromkeys(self._network, posterior)
        return {
            name: np.eye(chain.states)[:, self.digits[name]] @ posterior
            for name, chain in self._network.items()
        }

    def counts(self, counts: Floats) -> dict[str, Floats]:
        return {
            name: np.bincount(self._cells[name].ravel(), counts.ravel())
            .astype(float)
            .reshape(chain.table.shape)
            for name, chain in self._network.items()
        }
