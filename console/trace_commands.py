"""The commands that work on recorded traces."""

from pathlib import Path

from .app import Debug, Json, Out, Overrides, report, with_option


def distill(
    trace: Path,
    /,
    *,
    out: Out = None,
    eve_correlation: float | None = None,
    overrides: Overrides = (),
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Distil a key from a recorded trace.

    Parameters
    ----------
    trace
        A CSV file with the columns alice and bob, and optionally eve..., time and probe.
    eve_correlation
        How well an unrecorded Eve is assumed to see the channel, from 0 to 1. By default 0.6.
    """
    from ..experiments.distill import distill_trace, load_key_settings
    from .report import print_summary

    settings = load_key_settings(with_option(overrides, "keys.eve_correlation", eve_correlation))
    report(distill_trace(trace, settings, out), as_json, print_summary)


COMMANDS = (distill,)
