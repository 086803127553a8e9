"""The vehicles of a scene. Recorded ones keep their speeds, stops, sizes and noise."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...base import InputError
from .recorded import LONGEST_GAP_S, Recording, read_recordings
from .settings import RoadScene, RoadSettings
from .vehicles import Vehicle, arriving, manoeuvres, slots_on_the_road


def passes_of(recording: Recording, scene: RoadScene, rng: np.random.Generator) -> Iterator[Vehicle]:
    """One after another in time, each turned and moved as a whole to drive past in the unit's lanes."""
    from scipy.interpolate import CubicSpline

    sensing, (near_m, _, far_m) = scene.sensing, scene.road.lanes_m
    times_s = np.arange(slots_on_the_road(sensing)) * sensing.period_s
    direction = 1 if recording.positions_m[-1, 0] >= recording.positions_m[0, 0] else -1
    path = CubicSpline(recording.times_s, recording.positions_m * direction)
    for number in range(int(recording.times_s[-1] / times_s[-1])):
        states = np.hstack([path(times_s + number * times_s[-1], order) for order in (0, 1)])
        middle_m = (states[:, 1].min() + states[:, 1].max()) / 2
        states[:, 1] += near_m + middle_m % (far_m - near_m) - middle_m
        yield arriving(recording.vehicle, states, recording.size_db, scene, rng)


def draw_traffic(scene: RoadScene, rng: np.random.Generator) -> Iterator[Vehicle]:
    """Without end: the passes of the scene's table in random order, or else the six manoeuvres."""
    if not scene.road.tracks:
        return manoeuvres(scene, rng)
    recordings = usable_recordings(scene.road.tracks, scene)

    def drawn() -> Iterator[Vehicle]:
        while True:
            for index in rng.permutation(len(recordings)):
                passes = list(passes_of(recordings[index], scene, rng))
                yield passes[rng.integers(len(passes))]

    return drawn()


def usable_recordings(path: Path, scene: RoadScene) -> Sequence[Recording]:
    length_s = (slots_on_the_road(scene.sensing) - 1) * scene.sensing.period_s
    if recordings := [each for each in read_recordings(path) if each.times_s[-1] >= length_s]:
        return recordings
    raise InputError(
        f"no vehicle in {path} is recorded for {length_s:.3g} s with no gap over {LONGEST_GAP_S:.0f} s; "
        "give longer tracks, with their times in seconds"
    )


def with_tracks(road: RoadSettings, tables: Sequence[Path]) -> RoadSettings:
    """The road with the traffic of a trainer's `--data`, if there is any."""
    if len(tables) > 1:
        raise InputError("give one table of tracks; join them, with a name of its own for each vehicle")
    return road.model_copy(update={"tracks": tables[0]}) if tables else road
