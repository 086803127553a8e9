"""Eve: she hears both directions and the whole discussion, and tries for Alice's symbols.

She is part of the testbed. Her measurements go to Alice's count, and her guesses go there to be scored.
Nothing secret comes back.
"""

from ..keys.messages import Offer
from ..keys.reconciliation import BlockView, Layout, ModelOfAlice, overhear
from ..links import Link
from .listener import follow_plan
from .messages import Done, Finished, Guess, Heard, Overheard, Plan, decode_public
from .probe_log import ProbeLog
from .radio_loop import OpenRadio, start_probing
from .settings import SENDERS
from .setup import NodeSetup
from .station import Witnessed


def run_eve(setup: NodeSetup, open_radio: OpenRadio) -> None:
    log = ProbeLog(setup.schedule)
    feed: Link[None] = setup.switchboard.connect(f"{setup.name}.feed", None)

    def deliver(witnessed: Witnessed | None) -> None:
        log.add(witnessed.measurements if witnessed else None)
        if witnessed:
            feed.send(witnessed.measurements)

    probing = start_probing(setup, open_radio, deliver)
    tap: Link[Overheard | Finished] = setup.switchboard.connect(f"{setup.name}.tap", Overheard | Finished)
    models = {sender: ModelOfAlice() for sender in SENDERS}
    while isinstance(overheard := tap.receive(), Overheard):
        tap.send(_attack(overheard, log, models, setup))
    setup.switchboard.connect(f"{setup.name}.events", None).send(Done())
    probing.join()


def _attack(
    overheard: Overheard, log: ProbeLog, models: dict[str, ModelOfAlice], setup: NodeSetup
) -> dict[str, Guess]:
    """Bob's decoder on each sender's probes. She is scored by whichever turns out the better."""
    plan, heard, *said = map(decode_public, overheard.transcript)
    assert isinstance(plan, Plan)
    assert isinstance(heard, Heard)
    guesses = {}
    for sender in SENDERS:
        estimate, levels, _ = follow_plan(log, sender, plan, setup.keys, heard.shares > 0, end=0)
        symbols = levels.symbols
        if said and isinstance(offer := said[0], Offer):
            view = BlockView(estimate, Layout(offer, (len(symbols), symbols.shape[1])), models[sender])
            overhear(view, said)
            symbols = view.symbols + offer.lowest
        guesses[sender] = Guess(estimate.position, symbols)
    log.forget_before(plan.fading.probes.start)
    return guesses
