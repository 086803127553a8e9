"""Whatever comes over a wire or from --set is taken or refused, and never crashes what reads it."""

import contextlib

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plsbench.base import InputError
from plsbench.experiments.experiment import Experiment, load_experiment
from plsbench.experiments.validation import setting_names
from plsbench.links import Switchboard
from plsbench.links.link import _encode_array
from plsbench.nodes.guard import Verdicts
from plsbench.nodes.messages import Event, Frame, Measured, Probed, Reading, Stop
from plsbench.radio import Exchange, Faults
from plsbench.traces.run import Losses

FLOATS, INTEGERS = np.ones(3, np.float32), np.arange(3)
MESSAGES = [
    (Frame | Stop, Frame(0, 8, 2.4e9, {"alice": b"seed"}, -5.0)),
    (Exchange, Exchange(INTEGERS, np.ones((3, 2), np.complex64), INTEGERS, 7, 2.4e9)),
    (dict[str, Measured], {"bob": Measured(0, 2.4e9, FLOATS, FLOATS * 1j, FLOATS)}),
    (
        Event,
        Probed(
            8,
            b"x",
            20.0,
            None,
            Faults(),
            Losses(),
            [Verdicts("a", "b", "c", True, 8, INTEGERS, FLOATS)],
            None,
            Reading(FLOATS, FLOATS, 1.0),
        ),
    ),
]
EDITS = st.lists(
    st.tuples(st.integers(0, 999), st.integers(0, 2), st.binary(max_size=3)), min_size=1, max_size=3
)
SCALARS = st.one_of(
    st.sampled_from(
        ["0", "-1", "1e-320", "1e308", "inf", "nan", "true", "9" * 5000, "2027-01-01", '""', "{}"]
    ),
    st.floats(-1e3, 1e5).map(repr),
    st.text(max_size=8),
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3).map(lambda items: f"[{','.join(items)}]")
)
NAMES = st.one_of(st.sampled_from(sorted(setting_names(Experiment))), st.text("aeirsv0.-", max_size=9))


@pytest.fixture(scope="module")
def switchboard(tmp_path_factory):
    return Switchboard(tmp_path_factory.mktemp("links"))


@pytest.mark.parametrize(("kind", "message"), MESSAGES, ids=lambda value: type(value).__name__)
def test_a_mangled_message_is_understood_or_not(kind, message, switchboard):
    wire = msgspec.msgpack.encode(message, enc_hook=_encode_array)
    with contextlib.closing(switchboard.connect("nobody", kind)) as link:
        assert link.understands(wire)

        @given(EDITS)
        @settings(max_examples=600)
        def mangle(edits):
            mangled = bytearray(wire)
            for place, length, replacement in edits:
                mangled[place % len(wire) : place % len(wire) + length] = replacement
            assert link.understands(mangled) in (True, False)

        mangle()


@pytest.mark.parametrize("dtype", ["O", "(2,", "1,", "V0", "U3", "M8[s]", "i4,i4", "", 7, None, ["f4"]])
def test_an_array_of_anything_but_numbers_is_refused(dtype, switchboard):
    with contextlib.closing(switchboard.connect("nobody", np.ndarray)) as link:
        assert not link.understands(msgspec.msgpack.encode([dtype, [-1], bytes(24)]))


@given(
    st.sampled_from(["sim-office", "sim-pilot-attack"]),
    st.lists(st.tuples(NAMES, VALUES), min_size=1, max_size=2),
)
@settings(max_examples=600)
def test_any_override_gives_a_schedule_or_one_line(name, pairs):
    try:
        schedule = load_experiment(name, [f"{key}={value}" for key, value in pairs]).schedule
    except InputError as error:
        message = str(error)
    else:
        message = f"{schedule.frames_ahead} {schedule.unvetted} {next(schedule.frames(1))}"
    assert 0 < len(message) < 500
