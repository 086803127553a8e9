"""Random networks, and the same models in pyAgrum."""

import numpy as np

from plsbench.analysis.dbn import Chain, Mixture

PARENTS = {"alice": None, "bob": "alice", "eve_from_bob": "alice", "eve_from_alice": "bob"}


def random_network(rng, states=2, levels=4, order=1, parents=PARENTS, sharpness=1.0, width=1.0):
    """`order` is that of Alice's chain."""
    network = {}
    for name, parent in parents.items():
        histories = states ** (1 if parent else order)
        table = rng.dirichlet(np.ones(states) / sharpness, (histories, states if parent else 1))
        means = np.linspace(0, levels - 1, 2 * states + 1)[1::2] + rng.uniform(-0.2, 0.2, states)
        deviations = rng.uniform(0.3, 0.5, states) * width * levels / states
        mixture = Mixture(np.ones(states) / states, means, deviations, levels)
        network[name] = Chain(parent, table, rng.dirichlet(np.ones(histories)), mixture)
    return network


def unrolled(network, length):
    """A pyAgrum network with the nodes `z_NAME_T` and `y_NAME_T`. The history is at negative times."""
    import pyagrum

    graph = pyagrum.BayesNet()

    def add(node, parents, table):
        graph.add(pyagrum.RangeVariable(node, "", 0, table.shape[-1] - 1))
        for parent in reversed(parents):  # pyAgrum's last parent is its slowest axis
            graph.addArc(parent, node)
        graph.cpt(node).fillWith(table.ravel().tolist())

    for name, chain in network.items():
        start = chain.start.reshape((chain.states,) * chain.order)
        for known in range(chain.order):
            joint = start.sum(axis=tuple(range(known + 1, chain.order)))
            earlier = [f"z_{name}_{t - chain.order}" for t in range(known + 1)]
            add(earlier[-1], earlier[:-1], joint / joint.sum(axis=-1, keepdims=True))
        for t in range(length):
            parents = [f"z_{name}_{before}" for before in range(t - chain.order, t)]
            add(f"z_{name}_{t}", parents + [f"z_{chain.parent}_{t}"] * bool(chain.parent), chain.table)
            add(f"y_{name}_{t}", [f"z_{name}_{t}"], chain.emission)
    return graph
