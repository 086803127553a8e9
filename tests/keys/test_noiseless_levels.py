import numpy as np
import pytest

from plsbench.keys import distill


def test_levels_that_recur_by_chance_are_not_copies(rng):
    levels = rng.integers(0, 64, 4000)
    result = distill(levels, levels)
    assert result.findings.copied_rows == 0
    assert 4 * len(levels) < result.secret_bits < 6 * len(levels)


@pytest.mark.parametrize("period", [50, 200])
@pytest.mark.parametrize("kind", ["continuous", "levels"])
def test_a_noiseless_loop_gives_no_more_than_one_period_holds(rng, period, kind):
    loop = np.resize(rng.normal(size=period) if kind == "continuous" else rng.permutation(period), 20_000)
    assert distill(loop, loop).secret_bits <= period * np.log2(period)
