"""Leading a roadside run: each slot from the unit and the road goes to the show, and requests come back."""

import contextlib
from typing import Any

from ...air.road import ROAD, Truth
from ...base import Advance, RunError
from ...links import Link, Switchboard, ready
from ...nodes.roadside import RSU, Farewell, Opened
from ...nodes.roadside_unit import Sensed
from ...traces import RunFolder
from ...traces.run import Recorder
from ..processes import Processes
from ..stage import Stage
from .experiment import RoadsideExperiment
from .show import RoadsideShow

_POLL_S = 0.05


def lead(
    experiment: RoadsideExperiment,
    processes: Processes,
    switchboard: Switchboard,
    folder: RunFolder,
    show: RoadsideShow,
    stage: Stage | None,
    signals: list[int],
    advance: Advance,
) -> Farewell:
    with contextlib.ExitStack() as stack:
        unit: Link[Any] = switchboard.bind(RSU, Opened | Sensed | Farewell)
        road: Link[Truth] = switchboard.bind(ROAD, Truth)
        for link in (unit, road):
            stack.callback(link.close, flush=False)
        truths = Recorder(folder.path, ROAD) if experiment.roadside.is_simulated else None
        if truths:
            stack.callback(truths.close)

        def receive(link: Link[Any]) -> Any:
            while not ready([link], _POLL_S):
                processes.check()
                if len(signals) > 1:
                    raise RunError("the run was interrupted twice, and did not wait for the unit")
            return link.receive()

        if stage:
            stage.show(show.snapshot("starting"))
        show.radio = receive(unit).radio
        while isinstance(sensed := receive(unit), Sensed):
            truth = receive(road) if truths else None
            if truths:
                truths.add_line("truth", truth)
            advance("Watching the road", sensed.slot + 1, experiment.slots)
            if signals and unit.can_send:
                unit.send(None)
            if (snapshot := show.add(sensed, truth)) and stage:
                stage.show(snapshot)
                for request in stage.requests():
                    if request.attack is not None and road.can_send:
                        road.send(request.attack)
        assert isinstance(sensed, Farewell)
        return sensed
