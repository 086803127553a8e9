"""The closed form against reference values, and the samples against the closed form."""

import json

import numpy as np
import pytest

from plsbench.air.road.echoes import own_leak, render
from plsbench.nodes.roadside_unit import RoadsideUnit
from plsbench.radio import FFT_SIZE, Illumination
from plsbench.sensing import (
    MatchedFilter,
    Reflection,
    SensingSettings,
    achievable_rate,
    beam_gain,
    feasible_spoofs,
    likeliest_bearing_deg,
    matched_output,
    measure,
    noisy_pulses,
    pulse_times_s,
)
from plsbench.studies.rsu_spoofing.slot import SETTING, VEHICLE_GAIN, echoes, peak_hz

DOPPLER_RADAR = SensingSettings(
    antennas=2, frequency_hz=2.4e9, sample_rate_hz=2e6, slot_s=0.1, pulses=250, period_s=0.2
)
GRID_HZ = np.arange(1.0, 1001)


def stretches(flags):
    edges = np.flatnonzero(np.diff(np.concatenate([[0], flags, [0]]))).reshape(-1, 2)
    return edges + np.array([1, 0])


def test_the_check_values():
    car, surface = echoes(85, 1)
    gain = beam_gain(car.cosine, np.cos(np.radians(85)), 32)
    assert gain == pytest.approx(-0.129614 + 0.070665j, abs=1e-6)
    assert abs(car.amplitude / gain) ** 2 == pytest.approx(1.4318e-12, rel=1e-4, abs=0)
    assert abs(echoes(np.degrees(np.arccos(surface.cosine)), 1)[1].amplitude) ** 2 == pytest.approx(
        2.0264e-10, rel=1e-4, abs=0
    )
    assert car.doppler_hz == pytest.approx(131.993, abs=1e-3)


@pytest.mark.measured
@pytest.mark.parametrize(
    ("name", "gain"), [("printed g=32", 32), ("area g=1", 1), ("fit g=32^-.5", 32**-0.5)]
)
def test_the_reference_values(name, gain, measured):
    bearings_deg = np.arange(60, 100, 0.01)
    for row in json.loads((measured.parent / "papers" / "rsu-reference-values.json").read_text())[name]:
        car, surface = echoes(row["beam"], gain)
        assert 20 * np.log10(abs(surface.amplitude / car.amplitude)) == pytest.approx(
            row["ris_over_vu_db"], abs=0.05
        )
        feasible = stretches(feasible_spoofs(car, surface, GRID_HZ, SETTING.slot_s))
        np.testing.assert_allclose(feasible, np.reshape(row["eq13_hz"], (-1, 2)), atol=1)
        for spoof_hz in (300, 600):
            both = echoes(row["beam"], gain, spoof_hz)
            snapshot = matched_output(both, np.array([found_hz := peak_hz(both)]), SETTING)[0]
            known = (VEHICLE_GAIN, np.cos(np.radians(row["beam"])))
            assert found_hz == pytest.approx(row[f"spoof{spoof_hz}"][0], abs=1)
            found_deg = [likeliest_bearing_deg(snapshot, bearings_deg, given) for given in (None, known)]
            assert found_deg == pytest.approx(row[f"spoof{spoof_hz}"][1:], abs=0.05)


@pytest.mark.parametrize("step_s", [0, 1e-3, 2e-3])
def test_the_response_is_the_integral(step_s):
    echo, times_s = Reflection(0.3 - 1j, 20, 0.1, 340, step_s), (np.arange(20_000) + 0.5) * 0.01 / 20_000
    dopplers_hz = np.array([-1660, -660, -160, 0, 123.4, 340, 1340])
    integral = np.exp(-2j * np.pi * np.outer(dopplers_hz, times_s)) @ echo.modulation(times_s) / len(times_s)
    np.testing.assert_allclose(echo.response(dopplers_hz, 0.01), integral, atol=1e-6)


def sampled(reflections, settings, rng):
    unit = RoadsideUnit(settings, None)
    work = Illumination(unit.weights, unit.send_ticks(0), unit.bursts(0), unit.listen_ticks(0), FFT_SIZE)
    code = work.bursts[0, work.listen_ticks[0] :][:FFT_SIZE]
    return MatchedFilter(code, settings), render(reflections, work, settings, rng)


def test_the_samples_match_the_closed_form(rng):
    quiet, both = SETTING.model_copy(update={"noise_dbm_hz": -180}), echoes(80, 1, 300)
    matched, windows = sampled(both, quiet, rng)
    sighting, pulses = matched.in_gate(windows, (20, 23))
    dopplers_hz = np.arange(-1000.0, 1001, 10)
    found = np.exp(-2j * np.pi * np.outer(dopplers_hz, pulse_times_s(quiet))) @ pulses
    expected = matched_output(both, dopplers_hz, quiet)
    assert np.linalg.norm(found / np.linalg.norm(found) - expected / np.linalg.norm(expected)) < 0.01
    assert sighting.range_m == pytest.approx(both[0].range_m, abs=0.005)


@pytest.mark.parametrize("level", ["samples", "slot model"])
def test_the_estimates_reach_the_cramer_rao_bounds(level, rng):
    settings, snr = SensingSettings(), 150
    echo = Reflection((snr * settings.noise_power) ** 0.5, 21.3, -0.37, -1234.5)

    def sight():
        if level == "slot model":
            return measure(noisy_pulses([echo], settings, rng), echo.range_m, settings)
        matched, windows = sampled([echo], settings, rng)
        return matched.in_gate(windows, (19.5, 22.5))[0]

    found = np.array([sight() for _ in range(150)])
    errors = (found[:, :3] - (21.3, -0.37, -1234.5 / settings.hertz_per_m_s)) / settings.deviations(snr)
    assert np.sqrt(np.mean(errors**2, axis=0))[level != "samples" :] == pytest.approx(1, abs=0.2)
    assert found[:, 3].mean() == pytest.approx(snr, rel=0.06)


@pytest.mark.parametrize(("spoof_hz", "line_hz"), [(300, 300), (700, -300)])
def test_a_staircase_peaks_at_the_alias_nearest_zero_and_leaves_a_replica(spoof_hz, line_hz, rng):
    settings = SensingSettings()
    echo = Reflection((1e5 * settings.noise_power) ** 0.5, 20, 0.3, spoof_hz, 1e-3)
    sighting = measure(noisy_pulses([echo], settings, rng), 20, settings)
    assert sighting.radial_m_s * settings.hertz_per_m_s == pytest.approx(line_hz, abs=5)
    assert sighting.replica_offset_hz == pytest.approx(-1000 * np.sign(line_hz))
    assert sighting.replica_snr / sighting.snr == pytest.approx(
        0.81 * (300 / 700) ** 2, rel=0.1
    )  # 0.81: the taper


def test_a_doppler_radar_sees_past_its_leak_and_an_offset_between_its_oscillators(rng):
    echo = Reflection((1e3 * DOPPLER_RADAR.noise_power) ** 0.5, 3, 0.5, -42)
    matched, windows = sampled([echo, own_leak(DOPPLER_RADAR, FFT_SIZE)], DOPPLER_RADAR, rng)
    windows *= np.exp(2j * np.pi * 2 * pulse_times_s(DOPPLER_RADAR))[:, None, None].astype(np.complex64)
    sighting, _ = matched.beside_leak(np.roll(windows, 40, axis=-1))
    assert sighting.radial_m_s * DOPPLER_RADAR.hertz_per_m_s == pytest.approx(-42, abs=1)
    assert sighting.cosine == pytest.approx(0.5, abs=0.06)
    assert sighting.replica_snr < DOPPLER_RADAR.detection_snr
    windows[100] = 0
    assert matched.beside_leak(windows)[0] is None


def test_the_rate_is_shannons_over_free_space():
    settings = SensingSettings()
    snr_db = 130 + 10 * np.log10(32) - 20 * np.log10(4 * np.pi * 21 / settings.wavelength_m)
    aligned, in_a_null = achievable_rate(np.full(2, 21.0), np.zeros(2), np.array([0, 2 / 32]), settings)
    assert (aligned, in_a_null) == pytest.approx((snr_db / 3.0103, 0), abs=1e-3)
