import numpy as np
import pytest

from plsbench.studies import reproduce
from plsbench.studies.dbn_entropy.network import simulate_network


def test_the_network_resembles_the_papers(rng):
    trace = simulate_network(rng)
    with_alice = np.corrcoef(np.hstack([trace.alice, trace.bob, *trace.eves.values()]).T)[0]
    assert trace.alice.shape == (48_779, 1)
    assert with_alice[1] == pytest.approx(0.5, abs=0.05)
    assert with_alice[1] > with_alice[2:].max()


def test_the_tables(tmp_path):
    summary = reproduce("dbn-entropy", tmp_path / "out", is_quick=True)
    accuracy = {name: found["validation"] for name, found in summary["table_1"].items()}
    assert accuracy["HMM, 5 Eves"] < accuracy["HMM, 1 Eve"] < accuracy["DBN, 5 Eves"]
    observed, unbiased = ([row[key] for row in summary["by_eves"]] for key in ("observed_only", "unbiased"))
    assert observed == sorted(observed)
    assert summary["min_entropy_per_chunk"] < unbiased[-1] < unbiased[0] < observed[0]
    assert len(summary["table_2"]) == 5
