import msgspec
import numpy as np
import pytest

from plsbench.keys import AliceEnd, BobEnd, Estimate, Ledger, discuss, reconcile
from plsbench.keys.messages import Accept, Ask, Check, More, Next, Seal, Syndrome
from plsbench.keys.protocol import decode_message
from plsbench.keys.reconciliation import BlockView, Layout, ModelOfAlice, OverBudgetError, overhear


def block(rng, rows=2000, components=1, noise=1.8):
    channel = 20 * rng.normal(size=(rows, components))
    symbols = np.rint(channel + noise * rng.normal(size=channel.shape)).astype(int)
    return symbols, Estimate(channel, np.full(components, noise))


def ends(symbols, estimate, entropy=None, model=None):
    credit = Ledger(entropy=entropy or 6.3 * symbols.size)
    return AliceEnd(symbols, np.ones(symbols.shape, bool), credit), BobEnd(estimate, model)


@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (700, 4), (45_000, 1)])
def test_reconciliation_recovers_the_symbols_near_their_conditional_entropy(shape, rng):
    symbols, estimate = block(rng, *shape)
    recovered, ledger = reconcile(symbols, estimate)
    np.testing.assert_array_equal(recovered, symbols)
    entropy = symbols.size * np.log2(2 * np.pi * np.e * (1.8**2 + 1 / 12)) / 2
    assert 0.98 * entropy - 10 < ledger.disclosed < 1.03 * entropy + 6 * symbols.size**0.5 + 200


@pytest.mark.parametrize(("shift", "gain", "spread"), [(40, 1, 1.8), (0, -1, 1.8), (0, 1, 0.01), (0, 0, 900)])
def test_a_wrong_model_costs_disclosure_but_still_recovers(shift, gain, spread, rng):
    symbols, estimate = block(rng, 500)
    recovered, _ = reconcile(symbols, Estimate(gain * estimate.position + shift, np.array([spread])))
    np.testing.assert_array_equal(recovered, symbols)


def test_the_ledger_covers_everything_in_the_transcript(rng):
    alice, bob = ends(*block(rng))
    said = [decode_message(wire) for wire in discuss(alice, bob)]
    answers = [message for message in said if isinstance(message, Syndrome)]
    padded = 8 * sum(len(answer.bits) for answer in answers)
    assert padded - 7 * len(answers) <= alice.ledger.syndromes <= padded
    tags = sum(message.tag.bit_length() for message in answers)
    tags += sum(8 * len(message.tag) for message in said if isinstance(message, Seal | Accept))
    assert alice.ledger.checks >= tags
    assert alice.ledger.feedback >= 2 * sum(
        isinstance(message, Ask | More | Check | Next) for message in said
    )
    assert alice.key == bob.key
    assert 0 <= alice.ledger.balance < 8
    assert alice.ledger.key == 8 * len(alice.key) > 5000


def test_alice_never_discloses_more_than_the_block_holds(rng):
    alice, bob = ends(*block(rng), entropy=4000)
    discuss(alice, bob)
    assert isinstance(alice.failure, OverBudgetError)
    assert alice.ledger.disclosed <= 4000
    assert (alice.key, bob.key, bob.is_closed) == (b"", b"", True)


def test_the_same_block_gives_another_key_each_time(rng):
    symbols, estimate = block(rng, 300)
    pairs = [ends(symbols, estimate) for _ in range(2)]
    for pair in pairs:
        discuss(*pair)
    first, second = (np.unpackbits(np.frombuffer(alice.key, np.uint8)) for alice, _ in pairs)
    assert 0.4 < np.mean(first != second) < 0.6


def test_a_changed_message_is_noticed_even_if_the_symbols_come_out_right(rng):
    alice, bob = ends(*block(rng, 300))
    as_text = msgspec.msgpack.encode({"type": "Next"}).replace(b"\xa4Next", b"\xd9\x04Next")
    discuss(alice, bob, lambda wire: as_text if decode_message(wire) == Next() else wire)
    assert (alice.key, bob.key) == (b"", b"")


@pytest.mark.parametrize(("noise", "is_exact"), [(0.0, True), (6.0, False)])
def test_eve_decodes_the_transcript_only_if_she_hears_as_well_as_bob(noise, is_exact, rng):
    symbols, estimate = block(rng, 600)
    said = [decode_message(wire) for wire in discuss(*ends(symbols, estimate))]
    own = Estimate(estimate.position + noise * rng.normal(size=symbols.shape), estimate.spread)
    view = BlockView(own, Layout(said[0], symbols.shape), ModelOfAlice())
    overhear(view, said)
    assert np.array_equal(view.symbols + said[0].lowest, symbols) == is_exact


def unreliable(rng, fault):
    """A channel that now and then flips a bit, cuts a message short, loses it or replays an old one."""
    seen = []

    def carry(wire):
        seen.append(wire)
        if rng.random() > 0.08:
            return wire
        if fault == "flip":
            damaged = bytearray(wire)
            damaged[-1 - int(rng.random() ** 3 * len(wire))] ^= 1 << int(rng.integers(8))
            return bytes(damaged)
        return {"cut": wire[:-1], "lose": b"", "replay": seen[rng.integers(len(seen))], "none": wire}[fault]

    return carry


def test_no_two_different_keys_are_ever_accepted():
    agreed = 0
    for seed in range(10_000):
        rng = np.random.default_rng(seed)
        symbols, estimate = block(rng, int(rng.integers(8, 90)), noise=rng.uniform(0.1, 3))
        position = estimate.position
        match seed % 4:
            case 1:  # a probe that only Bob lost
                position = (
                    np.roll(position, 1, axis=0) if seed % 8 == 1 else np.vstack([position[1:], [[0]]])[:-1]
                )
            case 2:
                position = position * rng.uniform(0.7, 1.3) + rng.normal()
        alice, bob = ends(symbols, Estimate(position, estimate.spread * 4 ** rng.uniform(-1, 1)), 2000)
        discuss(
            alice, bob, unreliable(rng, ["none", "flip", "flip", "cut", "lose", "replay", "flip"][seed % 7])
        )
        assert not (alice.key and bob.key) or alice.key == bob.key, seed
        agreed += bool(alice.key and bob.key)
    assert 2000 < agreed < 8000


def test_bob_follows_an_offset_that_drifts(rng):
    symbols, estimate = block(rng, 8000)
    drift = 12 * np.sin(np.arange(8000) / 150)[:, None]
    _, steady = reconcile(symbols, estimate)
    _, drifting = reconcile(symbols, Estimate(estimate.position + drift, np.array([9.0])))
    assert drifting.disclosed < 1.12 * steady.disclosed
