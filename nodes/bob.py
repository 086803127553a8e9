"""Bob: he answers each probe, and decodes Alice's symbols block by block."""

import msgspec
import numpy as np

from ..keys import BobEnd, Estimate, Likeness
from ..keys.figures import compare
from ..keys.messages import pack
from ..keys.reconciliation import ModelOfAlice
from ..links import Link
from ..traces import RunFolder
from .listener import follow_plan
from .messages import BobClosed, Done, Finished, Heard, Plan
from .probe_log import ProbeLog
from .radio_loop import OpenRadio, start_probing
from .schedule import Schedule
from .settings import ALICE, NodeSetup


def run_bob(setup: NodeSetup, open_radio: OpenRadio, folder: RunFolder) -> None:
    log = ProbeLog(Schedule(setup.radio, setup.probing))
    probing = start_probing(setup, open_radio, log.add)
    alice: Link[bytes] = setup.switchboard.connect("discussion", bytes)
    events: Link[None] = setup.switchboard.connect(f"{setup.name}.events", None)
    model = ModelOfAlice()
    while isinstance(plan := msgspec.msgpack.decode(alice.receive(), type=Plan | Finished), Plan):
        estimate, levels, coverage = follow_plan(log, ALICE, plan, setup.keys)
        log.forget_before(plan.fading.probes.start)
        shares = np.rint(255 * coverage).astype(np.uint8)
        alice.send(msgspec.msgpack.encode(Heard(shares.tobytes(), pack(levels.keep))))
        end = BobEnd(estimate, model)
        while not end.is_closed:
            if (reply := end.receive(alice.receive())) is not None:
                alice.send(reply)
        folder.append_key(setup.name, end.key)
        events.send(BobClosed(plan.block, 8 * len(end.key), _likeness(end, estimate)))
    events.send(Done())
    probing.join()


def _likeness(end: BobEnd, estimate: Estimate) -> Likeness:
    """Over the symbols that he decoded."""
    if not (view := end.view):
        return Likeness()
    return compare(view.symbols + view.layout.offer.lowest, estimate.position, view.symbols >= 0)
