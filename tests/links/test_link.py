import tempfile
from pathlib import Path

import numpy as np
import pytest

from plsbench.base import RunError
from plsbench.links import Switchboard, ready
from plsbench.radio import Exchange


@pytest.fixture
def pair():
    with tempfile.TemporaryDirectory() as folder:
        links = (
            Switchboard(Path(folder)).bind("x", Exchange),
            Switchboard(Path(folder)).connect("x", Exchange),
        )
        yield links
        for link in links:
            link.close(flush=False)


def test_arrays_keep_their_values_shape_and_type(pair, rng):
    bursts = rng.normal(size=(3, 8)).astype(np.complex64)[:, ::2]
    assert not ready(pair, 0)
    pair[1].send(Exchange(np.arange(3), bursts, np.arange(0), np.int64(7), 2.4e9))
    assert ready(pair, 5) == [pair[0]]
    received = pair[0].receive()
    np.testing.assert_array_equal(received.bursts, bursts, strict=True)
    assert (received.listen_ticks.shape, received.window_samples) == ((0,), 7)


@pytest.mark.parametrize("array", [("|O", [1], bytes(8)), ("<f8", [3], bytes(8)), "text"])
def test_a_malformed_message_is_one_clear_error(pair, array):
    pair[1].send({"send_ticks": array, "bursts": array, "listen_ticks": array, "window_samples": 1})
    with pytest.raises(RunError, match="malformed"):
        pair[0].receive()
