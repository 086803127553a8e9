"""What is wrong with a link, in words, for someone who is placing antennas."""

from ..base import power_to_db
from .survey import Survey


def diagnose(survey: Survey) -> list[str]:
    """The problems, worst first. One that would explain those after it hides them."""
    problems = []
    for name, glimpse in {"Bob": survey.at_bob, "Alice": survey.at_alice}.items():
        if glimpse.clipped > 0.02:
            problems.append(f"{name}'s receiver clips: lower rx_gain_db there, or run plsbench calibrate")
        elif glimpse.loss > 0.9:  # Bob first, since he stays silent until he hears Alice
            return [f"{name} hears nothing: check the antennas, lower tx_backoff_db, or raise rx_gain_db"]
        elif power_to_db(glimpse.snr) < 12:
            problems.append(f"the signal at {name} is weak: move the nodes closer, or lower tx_backoff_db")
        elif glimpse.loss > 0.3:
            problems.append(f"{name} loses many probes: try another frequency, or a lower sample rate")
    if problems or (reciprocity := survey.reciprocity()) is None:
        return problems
    if survey.change_over_noise() < 3:
        return ["the channel is not changing: move something"]
    if survey.change_between_probes() > 0.5:
        return ["the channel changes faster than it is probed: raise probing.rate_hz"]
    if reciprocity < 0.85 * (1 - 1 / survey.change_over_noise()) - survey.change_between_probes():
        return ["the two directions differ: separate transmit and receive antennas? Use one a node"]
    return []
