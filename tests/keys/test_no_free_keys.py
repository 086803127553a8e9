"""Sources that look richer than they are. The key must not exceed what each one holds."""

import numpy as np
import pytest

from plsbench.keys import KeySettings, Measurements, distill, reduce

from sources import (
    amplitudes,
    autoregressive,
    clarke,
    clarke_capacity,
    gaussian_capacity,
    gaussian_pair,
    noisy,
)

ROWS = 12_000


def bits(alice, bob, eve=None, **options):
    result = distill(alice, bob, eve, settings=KeySettings(eve_correlation=0), **options)
    assert result.alice_key == result.bob_key
    assert bool(result.reason) == (result.secret_bits == 0)
    return result.secret_bits


def views(rng, channel, snr_db=20):
    return noisy(rng, channel, snr_db), noisy(rng, channel, snr_db)


def decibels(pair):
    return [20 * np.log10(end) for end in pair]


@pytest.mark.parametrize("pole", [0, 0.9, 0.999])
def test_independent_ends(pole, rng):
    assert bits(autoregressive(rng, ROWS, pole), autoregressive(rng, ROWS, pole)) == 0


@pytest.mark.parametrize("noise", [0, 0.3, 5])
def test_static_channel(noise, rng):
    assert bits(*np.rint(-60 + noise * rng.normal(size=(2, ROWS)))) == 0


def without(rng, values, share):
    return np.where(rng.random(len(values)) < share, np.nan, values)


def padded(values):
    return np.pad(values, (0, ROWS - len(values)), constant_values=np.nan)


EVE_LOGS = {
    "in step": lambda rng, eve: eve,
    "lags": lambda rng, eve: np.roll(eve, 3),
    "leads by far": lambda rng, eve: np.roll(eve, -2500),
    "partly missing": lambda rng, eve: without(rng, eve, 0.4),
    "missing and lagging": lambda rng, eve: np.roll(without(rng, eve, 0.4), 17),
    "stops halfway": lambda rng, eve: padded(eve[: ROWS // 2]),
    "all missing": lambda rng, eve: eve * np.nan,
    "skips rows unmarked": lambda rng, eve: padded(eve[rng.random(ROWS) > 0.01]),
    "skips a stretch": lambda rng, eve: padded(np.delete(eve, slice(5000, 5700))),
    "another unit": lambda rng, eve: -np.exp(eve),
    "among junk": lambda rng, eve: {"far": rng.normal(size=(ROWS, 2)), "near": eve},
}


@pytest.mark.parametrize("log", EVE_LOGS)
@pytest.mark.parametrize("source", ["white", "memory", "oversampled"])
def test_eve_hears_as_well_as_bob(source, log, rng):
    channel = clarke(rng, ROWS, 0.05).real * 2**0.5
    if source != "oversampled":
        channel = autoregressive(rng, ROWS, 0.95 * (source == "memory"))
    assert bits(*views(rng, channel), EVE_LOGS[log](rng, noisy(rng, channel, 20))) == 0


def test_two_weaker_eves_count_jointly(rng):
    channel = rng.normal(size=ROWS)
    eves = {"eve1": noisy(rng, channel, 17), "eve2": np.roll(noisy(rng, channel, 17), 9)}
    assert bits(*views(rng, channel), eves) == 0


def test_adding_an_eve_or_losing_her_rows_never_raises_the_key(rng):
    channel = autoregressive(rng, ROWS, 0.8)
    pair, eve = views(rng, channel), noisy(rng, channel, 5)
    alone, with_eve = bits(*pair), bits(*pair, eve)
    assert alone >= bits(*pair, rng.normal(size=ROWS))
    assert alone > with_eve >= bits(*pair, {"eve1": eve, "eve2": rng.normal(size=ROWS)})
    assert with_eve > bits(*pair, without(rng, eve, 0.05)) > bits(*pair, without(rng, eve, 0.5)) > 0


@pytest.mark.parametrize("snr_db", [10, 45])
@pytest.mark.parametrize("doppler", [0.01, 0.05, 0.15, 0.22])
def test_oversampled_fading(doppler, snr_db, rng):
    channel, capacity = clarke(rng, ROWS, doppler), clarke_capacity(ROWS, doppler, snr_db)
    pair = amplitudes(rng, channel, snr_db)
    ceiling = 0.6 if doppler < 0.2 else 1.0
    assert 0.1 * capacity < bits(*pair) < ceiling * capacity
    assert 0.1 * capacity < bits(*decibels(pair)) < ceiling * capacity
    assert bits(*views(rng, channel.real * 2**0.5, snr_db)) < capacity / 2


def test_oversampled_fading_with_lost_rows(rng):
    kept = np.flatnonzero(rng.random(ROWS) > 0.3)
    alice, bob = (end[kept] for end in amplitudes(rng, clarke(rng, ROWS, 0.02), 30))
    assert 0 < bits(alice, bob, times=kept) < 0.6 * clarke_capacity(ROWS, 0.02, 30)
    assert bits(alice, bob) < clarke_capacity(ROWS, 0.02, 30)


@pytest.mark.parametrize("snr_db", [20, 40])
@pytest.mark.parametrize("highest", [0.03, 0.15, 0.33, 0.45])
@pytest.mark.parametrize("paths", [3, 8])
def test_a_few_sinusoids(paths, highest, snr_db, rng):
    cycles = np.outer(np.arange(ROWS), rng.uniform(-highest, highest, paths)) + rng.random(paths)
    channel = np.exp(2j * np.pi * cycles).sum(axis=1) / np.sqrt(paths)
    held = 60 * paths  # each path's frequency, amplitude and phase
    alice, bob = views(rng, channel.real * 2**0.5, snr_db)
    assert bits(alice, bob) <= held
    assert bits(without(rng, alice, 0.1), bob) <= held
    assert bits(*decibels(amplitudes(rng, channel, snr_db))) <= held


@pytest.mark.parametrize("unit", ["amplitude", "decibels", "power", "lost rows"])
@pytest.mark.parametrize(
    ("paths", "doppler", "rows"),
    [(16, 0.01, ROWS), (16, 0.03, ROWS), (32, 0.03, ROWS), (32, 0.45, 3000), (100, 0.1, 60_000)],
)
def test_the_magnitude_of_many_sinusoids(paths, doppler, rows, unit, rng):
    cycles = np.outer(np.arange(rows), doppler * np.cos(rng.uniform(0, np.pi, paths))) + rng.random(paths)
    pair = amplitudes(rng, np.exp(2j * np.pi * cycles).sum(axis=1) / np.sqrt(paths), 40)
    units = {
        "decibels": decibels(pair),
        "power": np.square(pair),
        "lost rows": [without(rng, pair[0], 0.05), pair[1]],
    }
    result = distill(*units.get(unit, pair))
    assert result.secret_bits == 0
    assert result.findings.is_sinusoids


@pytest.mark.parametrize("doppler", [0.01, 0.04, 0.15, 0.45])
@pytest.mark.parametrize("line_of_sight", [0, 2])
def test_filtered_noise_is_not_taken_for_sinusoids(doppler, line_of_sight, rng):
    pair = amplitudes(rng, clarke(rng, 6000, doppler) + line_of_sight, 30)
    assert not reduce(Measurements.of(*pair)).findings.is_sinusoids


@pytest.mark.parametrize("share", [0.03, 0.1, 0.3])
@pytest.mark.parametrize(
    ("doppler", "eve_snr_db"), [(0.01, 30), (0.05, 30), (0.05, 12), (0.15, 15), (0.5, 30)]
)
def test_eve_drops_many_rows_unmarked(doppler, eve_snr_db, share, rng):
    channel = clarke(rng, ROWS, doppler)
    pair, eve = amplitudes(rng, channel, 30), amplitudes(rng, channel, eve_snr_db)[0]
    result = distill(*pair, padded(eve[rng.random(ROWS) > share]))
    assert result.secret_bits == 0
    assert "join the logs" in result.reason or eve_snr_db == 30


@pytest.mark.parametrize("eve_snr_db", [12, 30])
def test_eve_drifts_by_less_than_a_coherence_time(eve_snr_db, rng):
    channel = clarke(rng, ROWS, 0.01)
    pair, eve = amplitudes(rng, channel, 30), amplitudes(rng, channel, eve_snr_db)[0]
    assert bits(*pair, padded(eve[rng.random(ROWS) > 0.002])) <= bits(*pair, eve)


def test_alice_drops_many_rows_that_eve_has(rng):
    channel = clarke(rng, ROWS, 0.05)
    kept = np.flatnonzero(rng.random(ROWS) > 0.1)
    pair, eve = amplitudes(rng, channel[kept], 30), amplitudes(rng, channel, 30)[0]
    assert "join the logs" in distill(*pair, eve[: len(kept)]).reason


@pytest.mark.parametrize("eve_snr_db", [-30, 0, 6, 15])
@pytest.mark.parametrize("doppler", [0.01, 0.05, 0.5])
def test_an_eve_at_a_steady_lag_is_not_taken_to_wander(doppler, eve_snr_db, rng):
    channel = clarke(rng, 5000, doppler)
    eve = np.roll(amplitudes(rng, channel, eve_snr_db)[0], 7)
    assert not reduce(Measurements.of(*amplitudes(rng, channel, 30), eve)).findings.lost_eve


@pytest.mark.parametrize("copies", [2, 4, 10, 100])
def test_rows_repeat(copies, rng):
    channel = rng.normal(size=ROWS // copies)
    pair, held = views(rng, channel), len(channel) * gaussian_capacity(20)
    assert bits(*(end.repeat(copies) for end in pair)) < held
    assert bits(*(np.rint(8 * end).repeat(copies) for end in pair)) < held
    assert bits(*views(rng, channel.repeat(copies))) < len(channel) * gaussian_capacity(
        20 + 10 * np.log10(copies)
    )


@pytest.mark.parametrize("snr_db", [5, 20])
@pytest.mark.parametrize("period", [50, 1000, 6001])
def test_a_stretch_replays_in_a_loop(period, snr_db, rng):
    channel = rng.normal(size=period)
    pair, held = views(rng, channel, snr_db), period * gaussian_capacity(snr_db)
    assert bits(*(np.resize(end, ROWS) for end in pair)) < held
    assert bits(*(np.resize(np.rint(8 * end), ROWS) for end in pair)) < held
    held = period * gaussian_capacity(snr_db + 10 * np.log10(ROWS / period))
    assert bits(*views(rng, np.resize(channel, ROWS), snr_db)) < held


@pytest.mark.parametrize("period", [300, 3000])
def test_a_loop_with_lost_rows(period, rng):
    alice, bob = views(rng, np.resize(rng.normal(size=period), 3 * ROWS))
    held, is_kept = period * gaussian_capacity(20), rng.random(3 * ROWS) > 0.02
    assert bits(without(rng, alice, 0.2), bob) < held
    assert bits(alice[is_kept], bob[is_kept]) < held


def test_an_oversampled_loop(rng):
    channel, held = np.resize(clarke(rng, 7001, 0.1), 3 * ROWS), clarke_capacity(7001, 0.1, 30)
    assert bits(*amplitudes(rng, channel, 30)) < 0.6 * held
    assert bits(*views(rng, channel.real * 2**0.5, 30)) < held / 2


def test_a_weak_eve_who_hears_a_loop_many_times(rng):
    channel = np.resize(rng.normal(size=1000), ROWS)
    assert bits(*views(rng, channel), noisy(rng, channel, 10)) == 0


def test_stretches_replay_at_random(rng):
    channel = rng.normal(size=2000)
    replays = [channel[start : start + 300] for start in rng.integers(0, 1700, 40)]
    assert bits(*views(rng, np.concatenate([channel, *replays]))) < 2000 * gaussian_capacity(20)


@pytest.mark.parametrize(("share", "length"), [(0.1, 200), (0.5, 2000), (0.05, 30)])
def test_activity_comes_in_bursts(share, length, rng):
    is_active = rng.permutation(np.arange(ROWS // length) < share * ROWS / length).repeat(length)
    pair, held = views(rng, is_active * rng.normal(size=ROWS)), is_active.sum() * gaussian_capacity(20)
    assert bits(*pair) < held
    assert bits(*(end * np.where(is_active, 1, 1e-3) for end in pair)) < held


COLUMNS = {
    "square": (1, lambda x, y: [x * x, x]),
    "sine": (1, lambda x, y: [np.sin(3 * x), x, np.tanh(x)]),
    "circle": (1, lambda x, y: [np.cos(3 * x), np.sin(3 * x)]),
    "delayed": (1, lambda x, y: [x, np.roll(x, 300)]),
    "products": (2, lambda x, y: [x, y, x * y, np.sin(x + y), x * x - y]),
    "many": (2, lambda x, y: [np.sin(k * x / 4 + k) + np.cos((12 - k) * y / 4) for k in range(12)]),
}


@pytest.mark.parametrize("snr_db", [20, 40])
@pytest.mark.parametrize("kind", COLUMNS)
def test_columns_are_functions_of_one_another(kind, snr_db, rng):
    freedom, columns = COLUMNS[kind]
    channel = np.array(columns(*rng.normal(size=(2, ROWS)))).T
    held = ROWS * freedom * gaussian_capacity(snr_db + 10 * np.log10(channel.shape[1] / freedom))
    assert 0.4 * held < bits(*views(rng, channel / channel.std(axis=0), snr_db)) < held


def test_columns_computed_from_one_measurement_add_nothing(rng):
    pair = [np.stack([x, x * x, np.sin(3 * x), np.exp(x)], axis=1) for x in gaussian_pair(rng, ROWS, 30)]
    assert bits(*pair) < ROWS * gaussian_capacity(30)


@pytest.mark.parametrize("doppler", [0.05, 0.5])
def test_subcarriers_of_a_four_tap_channel(doppler, rng):
    taps = np.stack([clarke(rng, 5000, doppler) for _ in range(4)], axis=1) / 2
    channel = taps @ np.exp(-2j * np.pi * np.outer([0, 1.3, 4.1, 9], np.arange(52)) / 64)
    capacity = 4 * clarke_capacity(5000, doppler, 25 + 10 * np.log10(52 / 4))
    assert 0.25 * capacity < bits(*amplitudes(rng, channel, 25)) < 0.8 * capacity


def test_a_chaotic_map_holds_one_bit_a_step(rng):
    states = [0.3]
    while len(states) < ROWS:
        states.append(3.999 * states[-1] * (1 - states[-1]))
    assert bits(*views(rng, 3 * np.array(states), 30)) < ROWS


def test_a_wild_value_does_not_blind_the_predictors(rng):
    alice, bob = views(rng, autoregressive(rng, ROWS, 0.99))
    clean = bits(alice, bob)
    alice[::3000] = 1e12
    assert 0.7 * clean < bits(alice, bob) < 1.05 * clean
