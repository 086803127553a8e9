"""Why there is no key, and what would help."""

import math

from .count import DECLARED_EVE, Count
from .ledger import Ledger

STATIC = (
    "the channel is not changing, so it holds no fresh randomness; "
    "move a node or something near it while probing"
)
NOT_RECIPROCAL = (
    "Alice's and Bob's measurements have too little in common (correlation {correlation:.2f}); check that "
    "each reply follows its probe well within the coherence time, and that the channel changes by more "
    "than the noise"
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
REPEATED = "nearly every row is a copy of an earlier one; log fresh probes"
OUT_OF_STEP = (
    "Bob's rows are out of step: they match Alice's best {rows:+d} rows later; shift his column by that much"
)
EVE_MISSING = (
    "a recorded Eve has no measurement for {share:.0%} of the probes, and those cannot be counted as secret "
    "from her; fix her log or her reception, or leave her out"
)


def explain_overdraft(count: Count, ledger: Ledger, noise_bits: float) -> str:
    """For Alice alone, who knows only what reconciliation should have needed."""
    if ledger.balance > 1.25 * noise_bits + 400 and ledger.eve_share < ledger.entropy / 4:
        return (
            "Bob's measurements differ from Alice's by far more than the noise; shorten the turnaround, probe "
            "faster, keep the gains steady, and use one antenna a node for both sending and receiving"
        )
    return explain_shortfall(count, ledger, 1.0, noise_bits)


def explain_shortfall(count: Count, ledger: Ledger, correlation: float, noise_bits: float) -> str:
    """Name the largest cause. `noise_bits` is about what reconciliation needs to disclose."""
    shared_bits = ledger.entropy - noise_bits
    if abs(correlation) < 0.5:
        return NOT_RECIPROCAL.format(correlation=correlation)
    if (shared_bits < 0.1 * count.used.sum() and shared_bits < 0.15 * ledger.entropy) or shared_bits <= 0:
        return (
            "the measurements are predictable from their own past to within the noise (the channel is static, "
            "slow, periodic or repeating); probe a channel that moves unpredictably, or lower the noise"
        )
    if ledger.eve_share > shared_bits / 2:
        if count.worst_eve == DECLARED_EVE:
            return (
                "the declared Eve would know as much about the channel as Bob does; raise the SNR, or lower "
                "eve_correlation if no listener can be that close"
            )
        return (
            f"the recorded Eve ({count.worst_eve}) knows about as much of Alice's measurements as Bob does; "
            "keep listeners further from Alice and Bob, or raise Bob's SNR"
        )
    return (
        f"too few independent measurements: they share about {math.floor(shared_bits - ledger.eve_share)} "
        "secret bits, which the checks and margins use up; probe for longer"
    )
