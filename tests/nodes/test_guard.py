import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from plsbench.models.pilots import keyed_evidence, keyed_pilots
from plsbench.nodes.guard import ATTACK, INTERFERENCE, AlarmLog, PilotKeys, Verdicts
from plsbench.radio import make_bursts, overhear, receive_probes, unlock
from plsbench.radio.keystream import _keystream, probe_secret, uplink_secret
from plsbench.radio.uplink import make_uplink, public_bases, read_uplink

from sources import complex_noise

KEY = bytes(range(32))


def test_the_keystream_is_chacha20_at_the_probes_block():
    # RFC 8439, appendix A.1, test vectors 1 and 2
    assert _keystream(bytes(32), 0, range(2), 1)[:, :4].tobytes().hex() == "76b8e0ad9f07e7be"


@given(st.integers(0, 2**36), st.integers(1, 40), st.integers(1, 40))
def test_pilots_depend_on_the_sequence_number_and_not_on_the_framing(first, before, after):
    whole, rest = range(first, first + before + after), range(first + before, first + before + after)
    np.testing.assert_array_equal(probe_secret(KEY, 1, whole, 2)[before:], probe_secret(KEY, 1, rest, 2))
    np.testing.assert_array_equal(uplink_secret(KEY, whole, 6)[before:], uplink_secret(KEY, rest, 6))


def test_no_two_senders_sessions_or_epochs_share_pilots():
    keys, other_session = PilotKeys({"bob": KEY}, "one"), PilotKeys({"bob": KEY}, "two")
    assert keys.renew("bob", bytes(16)) == bytes(16)  # too short to spare any
    assert keys.renew("bob", bytes(16) + b"rest") == b"rest"
    drawn = [(keys.at(0), 0), (keys.at(0), 1), (keys.at(1), 0), (other_session.at(0), 0)]
    secrets = np.array([probe_secret(key["bob"], sender, range(200), 2).ravel() for key, sender in drawn])
    np.testing.assert_allclose(secrets @ secrets.conj().T / secrets.shape[1], np.eye(4), atol=0.05)


def heard(rng, bursts, snr_db):
    windows = np.pad(bursts, ((0, 0), (20, 20))) * np.exp(2j * np.pi * rng.random((len(bursts), 1)))
    noise = complex_noise(rng, windows.size).reshape(windows.shape) * 10 ** (-snr_db / 20)
    return receive_probes((windows + noise).astype(np.complex64), is_keyed=True)


def test_an_injection_adds_nothing_to_the_keyed_power_but_fills_the_trap(rng):
    probes, secret = np.arange(2000), probe_secret(KEY, 0, range(2000), 2)
    honest = make_bursts(0, probes, secret=secret)
    guessed = make_bursts(0, probes, secret=probe_secret(bytes(32), 0, range(2000), 2))
    quiet, attacked = (unlock(heard(rng, bursts, 20), secret) for bursts in (honest, honest + 0.3 * guessed))
    assert quiet.trap.mean() == pytest.approx(quiet.public_noise.mean(), rel=0.05)
    assert attacked.power.mean() == pytest.approx(quiet.power.mean(), rel=0.005)
    assert attacked.trap.mean() == pytest.approx(quiet.trap.mean() + 0.09 * 0.75, rel=0.1)


def test_eve_measures_from_all_five_symbols_without_the_secret(rng):
    found = heard(rng, make_bursts(0, np.arange(500), secret=probe_secret(KEY, 0, range(500), 2)), 15)
    assert np.var(np.abs(overhear(found).csi)) == pytest.approx(0.4 * np.var(np.abs(found.csi)), rel=0.05)


@pytest.mark.parametrize("users", [1, 4])
def test_the_uplinks_evidence_keeps_its_law_under_gross_flaws(users, rng):
    """Each user is clipped, off frequency and at her own level, and the noise is far below all that."""
    slots, length = range(1500), 12
    bases = public_bases(slots, length)
    secrets = np.stack(
        [uplink_secret(bytes([user] * 32), slots, length - users) for user in range(users)], axis=2
    )
    windows = 1e-3 * complex_noise(rng, len(slots) * length * 80).reshape(len(slots), -1)
    for pilots in np.moveaxis(keyed_pilots(bases, secrets, users), 2, 0):
        bursts = make_uplink(pilots)
        turns = np.exp(1j * rng.uniform(-3e-4, 3e-4) * np.arange(bursts.shape[1]))
        windows += bursts / np.maximum(np.abs(bursts) / 1.8, 1) * turns * 10 ** rng.uniform(-0.5, 0.5)
    evidence = keyed_evidence(read_uplink(windows), bases, secrets)[:, 0]
    assert stats.kstest(evidence, stats.gamma(52).cdf).pvalue > 1e-3


def verdicts(first, loud, kind=ATTACK):
    return Verdicts(
        "keyed", "bob", kind, True, 8, 8 * np.arange(first + 1, first + len(loud) + 1), np.array(loud) - 0.5
    )


@given(st.lists(st.booleans(), min_size=1, max_size=60), st.integers(1, 20))
def test_alarms_cover_every_loud_window_however_the_frames_fall(loud, frame):
    def final_alarms(size):
        log, alarms = AlarmLog(lookback=20, quiet=30), {}
        for first in range(0, len(loud), size):
            part = loud[first : first + size]
            alarms |= {
                alarm.start: alarm for alarm in log.add([verdicts(first, part)], 8 * (first + len(part)))
            }
        return list(alarms.values())

    alarms = final_alarms(frame)
    assert alarms == final_alarms(len(loud))
    for window in np.flatnonzero(loud):
        start, end = max(8 * window - 20, 0), 8 * (window + 1) + 30
        assert any(alarm.struck_from <= start and end <= (alarm.end or end) for alarm in alarms)


def test_interference_that_turns_out_to_be_an_attack_is_renamed():
    log = AlarmLog(lookback=0, quiet=100)
    changes = log.add([verdicts(0, [1, 0], INTERFERENCE), verdicts(0, [0, 1])], 16)
    assert [(alarm.start, alarm.kind) for alarm in changes] == [(8, INTERFERENCE), (8, ATTACK)]
