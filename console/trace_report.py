"""How files were read and what an import found, laid out for the terminal."""

from collections.abc import Iterator
from typing import Any

from .layout import plain_console

_JOINS = {"probe": "sequence number", "time": "nearest time", "row": "row"}


def print_reading(reading: dict[str, Any]) -> None:
    console = plain_console()
    for role, place in reading["columns"].items():
        console.print(f"{role:6} {place}", soft_wrap=True)
    if reading["join"]:
        console.print(f"Joined by {_JOINS[reading['join']]}.")
    if reading["dropped"]:
        console.print("Rows dropped:")
    for entry in reading["dropped"]:
        console.print(f"{entry['rows']:9,}  {entry['why']} ({entry['file']})", soft_wrap=True)
    for note in reading["notes"]:
        console.print(note, style="yellow", soft_wrap=True)


def print_import(summary: dict[str, Any]) -> None:
    console = plain_console()
    for recording in summary["recordings"]:
        console.print(f"{recording['file']}: {', '.join(_facts(recording))}.", soft_wrap=True)
        for note in recording["notes"]:
            console.print(note, style="yellow", soft_wrap=True)
    if "reading" in summary:
        print_reading(summary["reading"])
        width = f" of {summary['values_per_probe']} values" * (summary["values_per_probe"] > 1)
        span = f" in {summary['seconds']:,.1f} s" if summary["seconds"] else ""
        console.print(
            f"{summary['probes']:,} probes{width}{span}. The ends correlate at {summary['correlation']:.2f}.",
            style="bold",
        )
    console.print(f"Imported to {summary['out']}", soft_wrap=True)


def print_export(summary: dict[str, Any]) -> None:
    console, files = plain_console(), summary["files"]
    for note in summary["notes"]:
        console.print(note, style="yellow", soft_wrap=True)
    names = ", ".join(files) if len(files) <= 12 else f"{len(files):,} files"
    console.print(f"Wrote {summary['out']}" + f": {names}" * (len(files) > 1), soft_wrap=True)


def _facts(recording: dict[str, Any]) -> Iterator[str]:
    channels = f" on {recording['channels']} channels" * (recording["channels"] > 1)
    yield f"{recording['samples']:,} samples of {recording['datatype']}{channels}"
    if recording["seconds"]:
        yield f"{recording['seconds']:.4g} s of signal at {recording['sample_rate_hz'] / 1e6:g} MS/s"
    if recording["frequency_hz"]:
        yield f"{recording['frequency_hz'] / 1e6:g} MHz"
    yield "silent" if recording["level_dbfs"] is None else f"{recording['level_dbfs']:.1f} dBFS"
    yield f"{recording['probes']:,} probes"
