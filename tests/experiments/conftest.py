from itertools import count
from pathlib import Path

import pytest

from plsbench.experiments.experiment import load_experiment
from plsbench.experiments.run import run_experiment


@pytest.fixture
def run(tmp_path):
    """A whole run over simulated air, checked for matching keys."""
    numbers = count()

    def run(name, *overrides, seconds=23, seed=1, **options):
        experiment = load_experiment(name, [*overrides, f"duration_s={seconds}"])
        summary = run_experiment(experiment, tmp_path / str(next(numbers)), seed=seed, **options)
        keys = [Path(summary["out"], f"{owner}.key").read_bytes() for owner in ("alice", "bob")]
        assert keys[0] == keys[1]
        assert 8 * len(keys[0]) == summary["secret_bits"] == sum(b["secret_bits"] for b in summary["blocks"])
        return summary

    return run
