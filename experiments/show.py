"""The dashboard's view of a key run, built from its events and moments, live or played back."""

from collections import deque
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np

from ..base import Floats, power_to_db
from ..keys import Ledger
from ..nodes import Moment
from ..nodes.guard.settings import KEYED, GuardSettings
from .experiment import Experiment
from .stage import AttackerView, ChannelView, DetectorView, KeySnapshot, NodeView, Stretch
from .summary import ledger_summary, radio_source

_POINT_S = 0.01  # no screen shows more
_MEAN_S = 5.0
_MOST_BLOCKS = 64
_MOST_STRETCHES = 64


class KeyShow:
    def __init__(self, experiment: Experiment, label: str, controls: list[str], *, is_replay: bool) -> None:
        self._experiment, self._label, self._controls = experiment, label, controls
        self._is_replay = is_replay
        self._radios = dict.fromkeys(experiment.nodes, "")
        self._positions = {name: node.position_m for name, node in experiment.nodes.items()}
        self._ledger, self._power_db = Ledger(), experiment.attack.power_db if experiment.attack else 0.0
        self._blocks: deque[dict[str, Any]] = deque(maxlen=_MOST_BLOCKS)
        self._stretches: dict[str, dict[float, Stretch]] = {"alarm": {}, "attack": {}}
        self._moments: list[Moment] = []
        self._detectors: dict[tuple[str, str], None] = {}
        self._means: dict[str, float] = {}
        self._health: dict[str, tuple[float, float | None]] = {}

    def add(self, events: Iterable[Mapping[str, Any]], moments: Iterable[Moment]) -> None:
        self._moments += moments
        for event in events:
            match event["event"]:
                case "opened":
                    self._radios[event["node"]] = event["radio"]
                case "moved":
                    self._positions[event["node"]] = event["position_m"]
                case "power":
                    self._power_db = event["power_db"]
                case "block":
                    self._ledger += Ledger(**event["ledger"])
                    self._blocks.append(
                        {key: event[key] for key in ("start_s", "end_s", "secret_bits", "reason")}
                    )
                case "alarm" | "attack" as kind:
                    stretch = {key: event[key] for key in Stretch.__annotations__}
                    self._stretches[kind][event["start_s"]] = cast(Stretch, stretch)

    def snapshot(self, air_s: float, faults: Mapping[str, int], *, is_finished: bool) -> KeySnapshot:
        moments, self._moments = self._moments, []
        experiment = self._experiment
        channels = {name: self._channel(name, moments) for name in experiment.nodes}
        self._detectors |= {key: None for moment in moments for key in moment.margins_db}
        alarms, attacks = (
            list(stretches.values())[-_MOST_STRETCHES:] for stretches in self._stretches.values()
        )
        return KeySnapshot(
            view="keys",
            label=self._label,
            source=radio_source(experiment, self._radios.values()) + ", replayed" * self._is_replay,
            state="finished" if is_finished else "running" if air_s else "starting",
            air_s=air_s,
            duration_s=experiment.duration_s,
            nodes={name: self._node(name, faults.get(name)) for name in experiment.nodes},
            channels={name: view for name, view in channels.items() if name not in experiment.user_names},
            ledger=ledger_summary(self._ledger),
            secret_bits=self._ledger.key,
            spent_bits=self._ledger.spent,
            blocks=list(self._blocks),
            detectors=[_detector(key, moments, experiment.guard) for key in self._detectors],
            alarms=alarms,
            alarm_count=len(self._stretches["alarm"]),
            attacks=attacks,
            attacker=self._attacker(is_on=bool(attacks) and attacks[-1]["end_s"] is None),
            has_surface=bool(experiment.air.ris),
            controls=self._controls,
        )

    def _node(self, name: str, faults: int | None) -> NodeView:
        heard, snr_db = self._health.get(name, (0.0, None))
        position_m = self._positions[name] if self._experiment.is_simulated else None
        return NodeView(
            radio=self._radios[name], heard=heard, snr_db=snr_db, faults=faults, position_m=position_m
        )

    def _attacker(self, *, is_on: bool) -> AttackerView | None:
        if not (attack := self._experiment.attack):
            return None
        node = "software" if attack.software else self._experiment.eve_names[0]
        return AttackerView(
            node=node, kind=attack.kind, is_on=is_on, power_db=self._power_db, is_software=attack.software
        )

    def _channel(self, name: str, moments: list[Moment]) -> ChannelView:
        moments = [moment for moment in moments if name in moment.readings]
        if not moments:
            return ChannelView(times_s=[], level_db=[], spectrum_db=[])
        times_s = np.concatenate([moment.times_s for moment in moments])
        power = np.concatenate([moment.readings[name].power for moment in moments])
        latest = moments[-1].readings[name]
        is_heard, rate_hz = ~np.isnan(power), self._experiment.probing.rate_hz
        self._health[name] = (float(is_heard.mean()), latest.snr_db)
        if is_heard.any():
            mean = float(power[is_heard].mean())
            share = min(is_heard.sum() / rate_hz / min(_MEAN_S, times_s[-1] + 1 / rate_hz), 1)
            self._means[name] = mean * share + self._means.get(name, mean) * (1 - share)
        is_shown = np.rint(times_s * rate_hz) % max(round(_POINT_S * rate_hz), 1) == 0
        level_db, spectrum_db = (
            _relative_db(p, self._means.get(name, 1)) for p in (power[is_shown], latest.spectrum)
        )
        return ChannelView(
            times_s=times_s[is_shown].tolist(),
            level_db=[None if np.isnan(level) else level for level in level_db],
            spectrum_db=spectrum_db,
        )


def _relative_db(power: Floats, mean: float) -> list[float]:
    levels: list[float] = power_to_db(np.maximum(power.astype(float) / mean, 1e-6)).round(2).tolist()
    return levels


def _detector(key: tuple[str, str], moments: list[Moment], guard: GuardSettings) -> DetectorView:
    found = [moment.margins_db[key] for moment in moments if key in moment.margins_db]
    times_s, margins_db = ([round(float(v), 3) for pair in found for v in pair[part]] for part in (0, 1))
    name, node = key
    # The keyed test reports under several names, and each of the others under its own.
    setting = next((setting for setting in guard.in_use if Path(setting).stem == name), KEYED)
    return DetectorView(
        name=name, node=node, raises_alarms=setting in guard.detectors, times_s=times_s, margin_db=margins_db
    )
