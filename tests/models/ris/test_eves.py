import numpy as np
import pytest
from scipy import signal

from plsbench.air.ris import RisModel
from plsbench.air.ris.surface import complex_normal, flatten_waves
from plsbench.models.ris import (
    csi_estimate,
    fit_plane_waves,
    project_on_patches,
    project_on_waves,
    two_way_estimate,
)
from plsbench.models.ris.live_eve import PHASORS, aim, estimate_channel
from plsbench.nodes.ris_checks import aiming_share
from plsbench.radio.surface import Snapshots

MODEL = RisModel(distance_m=10)
PATH_POWER = MODEL.path_power(10)


def test_each_eve_has_the_noise_that_she_should(rng):
    drawn = MODEL.draw(200, rng)

    def noise_db(snapshots):
        errors = two_way_estimate(snapshots, drawn.weights) - drawn.channel * drawn.sent.prod(axis=0)
        return 10 * np.log10(np.mean(abs(errors) ** 2) / MODEL.noise_power)

    assert MODEL.noise_ratio == pytest.approx(2)
    assert noise_db(drawn.snapshots) == pytest.approx(25, abs=1)
    assert noise_db(project_on_patches(drawn.snapshots, 10)) == pytest.approx(11, abs=1)
    assert 5 < noise_db(fit_plane_waves(drawn.snapshots, 10, MODEL.noise_power)) < 9
    known = project_on_waves(drawn.snapshots, *drawn.waves, MODEL.noise_power / PATH_POWER)
    assert noise_db(known) == pytest.approx(3, abs=1)


@pytest.mark.parametrize("elements", [(1, 1), (2, 2), (1, 40), (7, 12)])
def test_without_noise_every_eve_has_the_channel(elements, rng):
    model = RisModel(elements=elements, paths=3).at_snr(70)
    drawn = model.draw(40, rng)
    cleaned = project_on_patches(drawn.snapshots, 3), fit_plane_waves(drawn.snapshots, 3, model.noise_power)
    for snapshots in (drawn.snapshots, *cleaned):
        errors = csi_estimate(snapshots, drawn.weights, drawn.sent) - drawn.channel
        assert np.median(abs(errors) ** 2) < 1e-4 * model.channel_power


def overhear(rng, waves, phases, memory=0.0):
    """Her squared errors over `2 L^2` times an element's noise, and their ratio to what she expects."""
    gains = complex_normal(rng, 1 - memory**2, 2, len(phases), 10)
    gains[:, 0] = complex_normal(rng, 1, 2, 10)
    fields = signal.lfilter([1], [1, -memory], gains, axis=1).astype(np.complex64) @ waves
    heard = Snapshots(fields + complex_normal(rng, 0.1, *fields.shape), waves, np.ones(2), 0.1)
    estimate, variance = estimate_channel(heard, phases)
    channel = (fields[0] * PHASORS[phases] * fields[1]).sum(axis=1)
    errors = abs(estimate - channel) ** 2
    return errors.mean() / 20, np.mean(errors / variance), np.mean(abs(channel) ** 2) / 160_000


def test_the_live_eve_meets_the_closed_form_and_gains_by_tracking(rng):
    waves, phases = flatten_waves(*MODEL.draw_waves(rng, 2)), rng.integers(256, size=(1000, 1600))
    assert overhear(rng, waves, phases) == pytest.approx((1, 1, 1), abs=0.13)
    assert overhear(rng, waves, phases, memory=0.99999)[0] < 0.4
    assert overhear(rng, waves, phases, memory=1)[0] < 0.05


def test_aiming_lowers_her_noise_at_the_same_link_power_but_not_below_the_count(rng):
    shares, powers = {1: [], 3: [], 5: []}, []
    for _ in range(6):
        waves = flatten_waves(*MODEL.draw_waves(rng, 2))
        _, strengths, bases = np.linalg.svd(waves, full_matrices=False)
        alice, bob = complex_normal(rng, 1, 2, 5000, 10) * strengths[:, None]
        for modes, found in shares.items():
            coupling = bases[0] * PHASORS[aim(waves, modes, rng)] @ bases[1].T
            power = abs((alice @ coupling * bob).sum(axis=1)) ** 2
            noise = (abs(alice @ coupling) ** 2 + abs(bob @ coupling.T) ** 2).sum(axis=1) / 200
            powers.append(power.mean() / 160_000)
            found.append(np.exp(np.log(noise[power > 0.1 * power.mean()]).mean()) / powers[-1])
            assert aiming_share(power, 10) < found[-1]
    assert np.median(powers) == pytest.approx(1, abs=0.05)
    assert np.median(shares[1]) < 0.85
