import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plsbench.radio import SUBCARRIERS, make_bursts, random_symbols, receive_probes, unlock
from plsbench.radio.keystream import probe_secret
from plsbench.radio.phasors import fill_phasors
from plsbench.radio.waveform import _SCRAMBLER, read_headers

from sources import complex_noise


def on_air(rng, bursts, start=40, offset_subcarriers=0.0, noise=0.01, taps=(1,)):
    windows = np.zeros((len(bursts), bursts.shape[1] + 120), complex)
    for delay, tap in enumerate(taps):
        windows[:, start + delay : start + delay + bursts.shape[1]] += tap * bursts
    turns = offset_subcarriers / 64 * np.arange(windows.shape[1]) + rng.random((len(bursts), 1))
    return (windows * np.exp(2j * np.pi * turns) + noise * complex_noise(rng, windows.shape)).astype(
        np.complex64
    )


@given(st.integers(0, 3), st.integers(0, 2**40), st.integers(0, 120), st.floats(-9.9, 9.9))
def test_any_probe_is_found_with_its_header_time_and_offset(sender, first, start, offset):
    sequence = first + np.arange(8)
    found = receive_probes(on_air(np.random.default_rng(0), make_bursts(sender, sequence), start, offset))
    assert found.sender.tolist() == [sender] * 8
    assert found.sequence.tolist() == (sequence % 2**16).tolist()
    np.testing.assert_allclose(found.arrival, start, atol=0.15)
    np.testing.assert_allclose(found.offset_subcarriers, offset, atol=0.005)


@pytest.mark.parametrize("sample_rate_hz", [1e6, 4e6, 20e6])
@pytest.mark.parametrize("ppm", [-50, 50])
def test_acquires_fifty_ppm_at_low_snr(sample_rate_hz, ppm, rng):
    offset = ppm * 1e-6 * 2.4e9 / (sample_rate_hz / 64)
    found = receive_probes(on_air(rng, make_bursts(0, np.arange(400)), offset_subcarriers=offset, noise=0.45))
    assert len(found.window) >= 396
    assert np.abs(found.offset_subcarriers - offset).max() < 0.1


def test_channel_estimate_rssi_and_snr_match_theory(rng):
    taps = np.array([0.2, 0.1j, 0, -0.05])
    found = receive_probes(
        on_air(rng, make_bursts(0, np.arange(2000)), 30, 1.3, 0.02, taps) + np.complex64(0.03)
    )
    response = np.abs(np.fft.fft(taps, 64)[SUBCARRIERS]) ** 2
    noise = 0.02**2 * 52 / 64 / 2
    np.testing.assert_allclose(found.power.mean(axis=0), response + noise, rtol=0.02)
    assert found.noise.mean() == pytest.approx(noise, rel=0.03)
    assert found.rssi_dbfs.mean() == pytest.approx(10 * np.log10(response.mean()), abs=0.05)
    assert found.snr_db.mean() == pytest.approx(10 * np.log10(response.mean() / noise), abs=0.2)


def test_random_symbols_come_back_through_the_channel(rng):
    symbols = random_symbols(b"seed", 50)
    found = receive_probes(
        on_air(rng, make_bursts(1, np.arange(50), symbols), 30, -2.4, 1e-3), has_symbols=True
    )
    assert np.mean(np.abs(symbols) ** 2) == pytest.approx(1, rel=0.03)
    np.testing.assert_allclose(found.symbols / found.csi, symbols, atol=0.06)


def test_noise_tones_and_silence_are_not_probes(rng):
    tones = np.exp(2j * np.pi * rng.random((2000, 1)) * np.arange(400))
    for windows in (complex_noise(rng, (20_000, 400)), tones, np.zeros((5, 400))):
        assert not len(receive_probes(windows.astype(np.complex64)).window)


@pytest.mark.measured
def test_real_wifi_and_ads_b_are_not_probes(measured):
    wifi = np.fromfile(measured / "iq/dot11n_26mbps.dat", np.int16) / 2**15
    ads_b = np.fromfile(measured / "iq/modes1.bin", np.uint8) / 128 - 1
    for interleaved in (wifi, ads_b):
        samples = interleaved.astype(np.float32).view(np.complex64)
        windows = np.lib.stride_tricks.sliding_window_view(samples, 400)[::50].copy()
        assert not len(receive_probes(windows).window)


@given(st.integers(1, 3000), st.floats(-10, 10), st.floats(-0.5, 0.5))
def test_phasors_match_the_exponential(count, first, step):
    phasors = np.empty(count, np.complex64)
    fill_phasors(phasors, first, step)
    np.testing.assert_allclose(phasors, np.exp(2j * np.pi * (first + step * np.arange(count))), atol=2e-6)


def test_the_header_check_catches_every_error_of_up_to_three_bits():
    header = np.fft.fft(make_bursts(1, np.array([12345]))[0, -64:])[SUBCARRIERS].astype(np.complex64)
    flips = [bits for count in range(4) for bits in itertools.combinations(range(26), count)]
    signs = np.ones((len(flips), 26), np.float32)
    for row, bits in enumerate(flips):
        signs[row, list(bits)] = -1
    parts = (header * _SCRAMBLER.conj()).view(np.float32) * np.tile(signs, 4)
    sender, sequence = read_headers(parts.view(np.complex64) * _SCRAMBLER)
    assert (sender[0], sequence[0]) == (1, 12345)
    assert np.all(sender[1:] == -1)


@given(st.integers(0, 3), st.integers(0, 2**16 - 1))
def test_the_header_keeps_the_layout_that_recordings_rely_on(sender, sequence):
    header = np.fft.fft(make_bursts(sender, np.array([sequence]))[0, -64:])[SUBCARRIERS] * _SCRAMBLER.conj()
    payload = sender << 16 | sequence
    remainder = payload << 8
    while remainder > 255:  # long division by x^8 + x^2 + x + 1
        remainder ^= 0x107 << remainder.bit_length() - 9
    bits = [(remainder << 18 | payload) >> place & 1 for place in range(26)]
    assert (header.view(np.float32) < 0).tolist() == 4 * bits


def test_the_same_samples_give_the_same_bits_wherever_they_lie_in_memory(rng):
    secret = probe_secret(bytes(32), 0, range(8), 2)
    windows, kept, results = on_air(rng, make_bursts(0, np.arange(8), secret=secret)), [], set()
    for size in rng.integers(1, 2000, 300):
        kept.append(np.empty(size, np.uint8))
        found = unlock(receive_probes(windows.copy(), is_keyed=True), secret)
        results.add(b"".join(values.tobytes() for values in vars(found).values()))
    assert len(results) == 1
