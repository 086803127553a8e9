"""The figures of one point. They are numbers from its summary, so no key can be among them."""

import math
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from ..grid import flattened
from ..sources import reading_notes
from ..summary import Summary

_NOT_RESULTS = {
    "analysis_format",
    "interrupted",
    "radio",
    "radios",
    "randomness",
    "reading",
    "seed",
    "settings",
    "summary_format",
    "threat_model",
    "thresholds",
}


def figures_of(summary: Summary) -> dict[str, float]:
    """By dotted name. A figure that the point does not have, such as a share of nothing, is left out."""
    results = {name: value for name, value in summary.items() if name not in _NOT_RESULTS}
    return {
        name: float(value)
        for name, value in (*flattened(results), *_derived(summary))
        if isinstance(value, int | float) and math.isfinite(value)
    }


def cautions_of(summary: Summary) -> list[str]:
    notes = reading_notes(summary["reading"]) if "reading" in summary else []
    return [*summary.get("cautions", ()), *notes]


def _derived(summary: Summary) -> Iterator[tuple[str, Any]]:
    for name, value in summary.items():
        if name.endswith("_interval"):
            yield from zip((f"{name}.low", f"{name}.high"), value, strict=True)
        elif name in ("alarms", "attacks", "passes"):
            yield name, len(value)
    if "min_entropy_per_probe" in summary:
        yield "bits_per_probe", _share(summary["secret_bits"], summary["probes"])
    if "blocks" in summary:
        yield (
            "first_key_s",
            next((block["end_s"] for block in summary["blocks"] if block["secret_bits"]), None),
        )
        yield "capacity_share", _share(summary["bits_per_second"], summary["capacity_bits_per_second"])
        for name, score in summary["detectors"].items():
            yield f"detectors.{name}.detected_share", _share(score["detected"], score["attacked"])
            yield f"detectors.{name}.false_alarm_share", _share(score["false_alarms"], score["honest"])
    if "passes" in summary:
        yield from _passes(summary)


def _passes(summary: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    attacked = [each for each in summary["passes"] if each["attacked"]]
    yield "caught_share", _share(summary["caught_passes"], len(attacked))
    yield "spoofed_share", _share(sum(each["spoofed"] for each in attacked), len(attacked))
    yield "false_alarm_share", _share(summary["false_alarms"], len(summary["passes"]) - len(attacked))
    yield "rate_loss", fmean(each["rate_loss"] for each in attacked) if attacked else None


def _share(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None
