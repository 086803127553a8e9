import numpy as np
import pytest

from plsbench.air.ris.surface import complex_normal
from plsbench.nodes.ris_checks import has_steady_path


def link_power(rng, modes, steady_share=0.0, probes=4000):
    fresh = complex_normal(rng, 1 - steady_share, probes) * np.sqrt(rng.gamma(modes, 1 / modes, probes))
    return abs(np.sqrt(steady_share) + fresh) ** 2


def is_refused(power, is_heard, noise_power=0.016):
    return has_steady_path(power * is_heard, noise_power)


@pytest.mark.parametrize("modes", [1, 4.4, 10])
@pytest.mark.parametrize("weakest_heard", [0.05, 0.5])
def test_fresh_paths_pass_however_many_fades_are_lost(modes, weakest_heard, rng):
    for _ in range(20):
        power = link_power(rng, modes)
        assert not is_refused(power, power > weakest_heard, noise_power=weakest_heard / 5)


@pytest.mark.parametrize("modes", [1, 4.4])
def test_a_steady_path_of_half_the_power_shows_even_if_eve_aims(modes, rng):
    power = link_power(rng, modes, steady_share=0.5)
    assert is_refused(power, power > 0.05)


def test_probes_lost_at_random_do_not_pass_for_fades(rng):
    assert is_refused(link_power(rng, 4.4, steady_share=0.9), rng.random(4000) > 0.3)
