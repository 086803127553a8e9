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
from .settings import ALICE
from .setup import NodeSetup
from .station import Witnessed


def run_bob(setup: NodeSetup, open_radio: OpenRadio, folder: RunFolder) -> None:
    log = ProbeLog(setup.schedule)
    verdicts: Link[None] = setup.switchboard.connect(f"{setup.name}.verdicts", None)

    def deliver(witnessed: Witnessed | None) -> None:
        log.add(witnessed.measurements if witnessed else None)
        if witnessed:
            verdicts.send(witnessed.verdicts)

    probing = start_probing(setup, open_radio, deliver)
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
        key = setup.pilot_keys.renew(setup.name, end.key) if plan.renews else end.key
        folder.append_key(setup.name, key)
        events.send(BobClosed(plan.block, 8 * len(key), _likeness(end, estimate)))
    events.send(Done())
    probing.join()


def _likeness(end: BobEnd, estimate: Estimate) -> Likeness:
    """Over the symbols that he decoded."""
    if not (view := end.view):
        return Likeness()
    return compare(view.symbols + view.layout.offer.lowest, estimate.position, view.symbols >= 0)
