"""Why there is no key, and what would help."""

from .count import DECLARED_EVE, Count
from .ledger import Ledger

STATIC = (
    "the channel is not changing, so it holds no fresh randomness; "
    "move a node or something near it while probing"
)
NOT_RECIPROCAL = (
    "Alice's and Bob's measurements have too little in common (correlation {correlation:.2f}): "
    "the channel is static, or not reciprocal; move something while probing, and have each reply follow "
    "its probe well within the coherence time"
)
TOO_SLOW = (
    "{seconds:.1f} s of probes held only {rows} independent measurements of the channel; "
    "probe for longer, or move a node faster"
)
TOO_SHORT = "the run ended before enough probes were in; give it a longer duration"
UNHEARD = (
    "{listener} heard only {share:.0%} of the probes; raise the SNR (more power, or less distance), "
    "or lower the probe loss"
)
UNCONFIRMED = "the ends could not confirm the block ({cause}); this is rare, and the next block is unaffected"
NOTHING_KEPT = "the quantizer kept almost no values; narrow its guard band"
REPEATED = "nearly every row repeats an earlier one, as in a loop or a periodic channel; log fresh probes"
OUT_OF_STEP = (
    "Bob's rows are out of step: they match Alice's best {rows:+d} rows later; shift his column by that much"
)
SINUSOIDS = (
    "the channel is a sum of steady sinusoids, as in Jakes' model of fading, so its past "
    "gives its future; simulate fading with filtered noise"
)
EVE_LOST = (
    "{eve}'s log follows Alice's, but drops or gains rows too often to be lined up, so what she knows cannot "
    "be counted; join the logs by time or by probe number"
)
EVE_MISSING = (
    "a recorded Eve has no measurement for {share:.0%} of the probes, and those cannot be counted as secret "
    "from her; fix her log or her reception, or leave her out"
)
ALARMS = {
    "attack": (
        "an alarm struck the probes out ({evidence}): someone is sending into them; "
        "if nobody is, the radios distort more than guard.distortion_db allows"
    ),
    "interference": (
        "interference struck the probes out ({evidence}); find the jammer, or move to a quieter frequency"
    ),
}
_MISMATCHED = (
    "Bob's measurements differ from Alice's by far more than the noise; shorten the turnaround, "
    "probe faster, keep the gains steady, and use one antenna a node for both sending and receiving"
)
_PREDICTABLE = (
    "the measurements are predictable from their own past to within the noise (the channel is static, "
    "slow, periodic or repeating); probe a channel that moves unpredictably, or lower the noise"
)
_DECLARED_EVE = (
    "the declared Eve would know as much about the channel as Bob does; raise the SNR, or lower "
    "eve_correlation if no listener can be that close"
)
_RECORDED_EVE = (
    "the recorded Eve ({name}) knows about as much of Alice's measurements as Bob does; "
    "keep listeners further from Alice and Bob, or raise Bob's SNR"
)
_TOO_FEW = (
    "the ends share too little that is unpredictable ({bits:.0f} bits at most) to pay for reconciliation "
    "and the margins; probe for longer, or raise the SNR"
)


def explain_overdraft(count: Count, credit: Ledger, noise_bits: float) -> str:
    """For Alice alone, who knows only what reconciliation should have needed."""
    if credit.balance > 1.25 * noise_bits + 400 and credit.eve_share < credit.entropy / 4:
        return _MISMATCHED
    return explain_shortfall(count, credit, 1.0, noise_bits)


def explain_shortfall(count: Count, credit: Ledger, correlation: float, noise_bits: float) -> str:
    """Name the largest cause. `noise_bits` is about what reconciliation needs to disclose."""
    shared_bits = credit.entropy - noise_bits
    if shared_bits < min(0.1 * count.used.sum(), 0.15 * credit.entropy) or shared_bits <= 0:
        return NOT_RECIPROCAL.format(correlation=correlation) if abs(correlation) < 0.5 else _PREDICTABLE
    if credit.eve_share > shared_bits / 2:
        return (
            _DECLARED_EVE if count.worst_eve == DECLARED_EVE else _RECORDED_EVE.format(name=count.worst_eve)
        )
    return _TOO_FEW.format(bits=shared_bits - credit.eve_share)
