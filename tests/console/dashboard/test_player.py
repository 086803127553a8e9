import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plsbench.base import InputError
from plsbench.console.dashboard.player import Cue, Player

PLAY, PAUSE = Cue(paused=False), Cue(paused=True)


def player_of(seconds):
    return Player(({"air_s": air_s, "controls": ["attack"]} for air_s in range(1, seconds + 1)), io.BytesIO())


def times(snapshots):
    return [snapshot["air_s"] for snapshot in snapshots]


def test_it_waits_for_a_browser_and_then_keeps_the_pace_of_the_air():
    player = player_of(10)
    (first,) = player.advance(5)
    assert (first["air_s"], first["controls"], first["playback"]["is_waiting"]) == (1, [], True)
    assert player.advance(5) == []
    (answer,) = player.advance(5, [PLAY])
    state = {"cut": 0, "end_s": 10, "is_paused": False, "is_waiting": False, "is_repeat": True}
    assert answer["playback"] == state
    assert [times(player.advance(step_s)) for step_s in (0.5, 0.5, 2)] == [[], [2], [3, 4]]
    assert player.advance(0, [PAUSE])[0]["playback"]["is_paused"]
    assert player.advance(100) == []


def test_it_stops_at_the_end_and_plays_again_from_the_start():
    player = player_of(3)
    player.advance(0, [PLAY])
    assert player.advance(9)[-1]["playback"]["is_paused"]
    (again,) = player.advance(9, [PLAY])
    assert (again["air_s"], again["playback"]["cut"]) == (1, 1)
    assert times(player.advance(1)) == [2]


@given(st.lists(st.floats(0, 300), min_size=1, max_size=4))
def test_a_seek_brings_the_minute_before_it(targets_s):
    player = player_of(200)
    for cut, target_s in enumerate(targets_s, 1):
        shown, last_s = player.advance(1, [Cue(seek_s=target_s)]), min(max(int(target_s), 1), 200)
        assert times(shown) == list(range(max(last_s - 60, 1), last_s + 1))
        assert {snapshot["playback"]["cut"] for snapshot in shown} == {cut}


def test_an_empty_recording_is_bad_input():
    with pytest.raises(InputError, match="anything to show"):
        player_of(0)
