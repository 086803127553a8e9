import numpy as np
import pytest

from plsbench.air.ris import RisModel
from plsbench.air.ris.surface import flatten_waves


def test_a_wave_is_the_papers_spatial_vector():
    model = RisModel(elements=(3, 5), paths=1)
    waves = flatten_waves(*model.draw_waves(np.random.default_rng(4)))
    elevation, azimuth = np.random.default_rng(4).uniform(-np.pi / 2, np.pi / 2, 2)
    wave_vector = 2 * np.pi * np.array([np.sin(elevation) * np.sin(azimuth), np.cos(elevation)])
    places = np.array([(m % 5, m // 5) for m in range(15)]) / 4
    assert waves[0] == pytest.approx(np.exp(1j * places @ wave_vector), abs=1e-5)


def test_the_papers_setting_has_an_snr_of_38_db():
    assert RisModel().snr_db == pytest.approx(10 * np.log10(0.1 * 1e4 * 1600 * (10e-3 / 25**3) ** 2 / 1e-10))


@pytest.mark.parametrize("direct_path_db", [None, 0])
def test_the_powers_are_as_declared_and_the_channel_is_reciprocal(direct_path_db, rng):
    model = RisModel(elements=(8, 8), direct_path_db=direct_path_db).at_snr(20)
    drawn = model.draw(20_000, rng)
    alice, bob = drawn.sent * drawn.received
    assert np.mean(abs(drawn.channel) ** 2) == pytest.approx(model.channel_power, rel=0.04)
    assert np.mean(alice * bob.conj()).real == pytest.approx(model.received_power, rel=0.04)
    assert np.mean(abs(alice - bob) ** 2) == pytest.approx(2 * model.channel_power / 100, rel=0.04)
    assert model.received_power == model.channel_power * (1 if direct_path_db is None else 2)
