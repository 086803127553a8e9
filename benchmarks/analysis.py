"""EM against hmmlearn and pyAgrum, the randomness tests against NIST's C, and the whole of `analyze`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyagrum
import sp80022suite
from hmmlearn.hmm import CategoricalHMM, GaussianHMM
from threadpoolctl import threadpool_limits

from plsbench.analysis import dbn
from plsbench.analysis.randomness import run_tests
from plsbench.studies.dbn_entropy.network import PROBES, simulate_network

from timing import best_seconds, command, row

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
from networks import random_network, unrolled

FROM_PYTHON = """
import sys, time
from pathlib import Path
from plsbench.experiments.analyze import analyze_trace
started = time.perf_counter()
analyze_trace(Path(sys.argv[1]), out=Path(sys.argv[1] + ".again"))
print(time.perf_counter() - started)
"""
rng = np.random.default_rng(0)


def our_step_seconds(network, levels):
    learner = dbn.Learner(network, dbn.Sequences.of(levels))
    return best_seconds(learner.step, 10)


def hmm_step():
    network = random_network(rng, states=7, levels=48, parents={"alice": None})
    chain, levels = network["alice"], dbn.sample(network, 384, 128, rng)
    values, peers = levels["alice"].reshape(-1, 1), {}
    for kind in (CategoricalHMM, GaussianHMM):
        for implementation in ("scaling", "log"):
            for lengths in (None, [128] * 384):
                peer = kind(7, n_iter=4, tol=-np.inf, init_params="", implementation=implementation)
                peer.startprob_, peer.transmat_ = chain.start, chain.table[:, 0]
                if kind is CategoricalHMM:
                    peer.emissionprob_ = chain.emission
                else:
                    peer.means_, peer.covars_ = (
                        chain.mixture.means[:, None],
                        chain.mixture.deviations[:, None] ** 2,
                    )
                name = f"{kind.__name__}, {implementation}, {'in stretches' if lengths else 'one sequence'}"
                peers[name] = (
                    best_seconds(lambda peer=peer, lengths=lengths: peer.fit(values, lengths), 1) / 4
                )
    ours, fastest = our_step_seconds(network, levels), min(peers, key=peers.get)
    row(
        f"An HMM's EM step, 7 states and {len(values):,} probes",
        f"{1e3 * ours:.1f} ms",
        f"hmmlearn ({fastest}), {1e3 * peers[fastest]:.1f} ms",
        f"{peers[fastest] / ours:.1f}",
    )


def dbn_step(folder, peer_chunks=12):
    """pyAgrum's time is linear in the chunks, so it gets only a few."""
    network = random_network(rng, states=3, levels=12)
    levels, graph = dbn.sample(network, PROBES // 5, 5, rng), unrolled(network, 5)
    hidden = [name for name in graph.names() if name.startswith("z")]
    rows = [[*hidden, *(f"y_{name}_{t}" for name in levels for t in range(5))]]
    rows += [
        ["?"] * len(hidden) + [str(y) for own in levels.values() for y in own[n]] for n in range(peer_chunks)
    ]
    (folder / "chunks.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    peer = pyagrum.BNLearner(str(folder / "chunks.csv"), graph, ["?"])
    peer.setNumberOfThreads(1)
    peer.useEM(1e-12)
    peer.useSmoothingPrior(0.01)
    peer.EMsetMaxIter(3)
    started = time.perf_counter()
    peer.learnParameters(graph)
    theirs = (time.perf_counter() - started) / peer.EMnbrIterations() / peer_chunks * (PROBES // 5)
    for method, exact in (("propagation", False), ("exact", True)):
        ours = best_seconds(dbn.Learner(network, dbn.Sequences.of(levels), exact).step, 3)
        row(
            f"A DBN's EM step ({method}), 4 chains and {PROBES // 5:,} chunks",
            f"{ours:.3f} s",
            f"pyAgrum, {theirs:.0f} s, scaled up from {peer_chunks} chunks",
            f"{theirs / ours:,.0f}",
        )


def randomness():
    bits = np.random.default_rng(5).integers(0, 2, 1_000_000, np.uint8)
    sizes = {
        "approximate_entropy": 10,
        "block_frequency": 128,
        "linear_complexity": 500,
        "serial": 16,
        "overlapping_template_matchings": 9,
    }
    # Its other template test does not run, which only flatters it.
    names = [name for name in dir(sp80022suite) if name[0] != "_" and not name.startswith("non_")]

    def nists():
        for name in names:
            getattr(sp80022suite, name)(*[sizes[name]] if name in sizes else [], bits.tobytes())

    ours, theirs = best_seconds(lambda: run_tests(bits)), best_seconds(nists, 1)
    row(
        "SP 800-22 on a million bits",
        f"{1e3 * ours:.0f} ms",
        f"NIST's C, {1e3 * theirs:.0f} ms",
        f"{theirs / ours:.1f}",
    )


def whole_analysis(folder, probes, eves):
    """The ends agree well, so that every key length is really reconciled.

    The command and the call from Python run at the same time, on a core each.
    """
    trace, table = simulate_network(rng, probes, eves, bob_correlation=0.995), folder / f"{probes}-{eves}.csv"
    header = ["alice", "bob", *(f"{eve}_from_{end}" for eve in trace.eves for end in ("bob", "alice"))]
    np.savetxt(
        table,
        np.hstack([trace.alice, trace.bob, *trace.eves.values()]),
        "%d",
        ",",
        header=",".join(header),
        comments="",
    )
    with subprocess.Popen([sys.executable, "-c", FROM_PYTHON, table], stdout=subprocess.PIPE) as call:
        _, seconds, megabytes = command("analyze", table, "--out", table.with_suffix(""))
        times = f"{seconds:.1f} s, and {float(call.stdout.read()):.1f} s from Python"
    row(f"`analyze`, {probes:,} probes and {eves} Eves", times, f"{megabytes:,.0f} MB")


if __name__ == "__main__":
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with tempfile.TemporaryDirectory() as scratch:
        row("What", "plsbench", "Peer", "Ratio")
        with threadpool_limits(1):
            hmm_step()
            dbn_step(Path(scratch))
            randomness()
        row("What", "Time", "Memory")
        for probes in (PROBES // 10, PROBES, 10 * PROBES):
            whole_analysis(Path(scratch), probes, 5)
        if "--many-eves" in sys.argv:
            whole_analysis(Path(scratch), PROBES, 20)
