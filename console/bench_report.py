"""What `doctor`, `monitor` and `calibrate` show."""

import contextlib
import math
from collections.abc import Callable, Iterator

from rich.console import Group, RenderableType
from rich.live import Live
from rich.text import Text

from ..experiments.summary import Summary
from ..radio import Check
from .layout import plain_console, table

_ENDS = ("alice", "bob")


def print_check(check: Check) -> None:
    console = plain_console()
    verdict = ("ok    ", "green") if check.passed else ("FAIL  ", "bold red")
    console.print(Text.assemble(verdict, f"{check.name}: {check.finding}"), soft_wrap=True)
    if not check.passed:
        console.print(f"      fix: {check.fix}", soft_wrap=True)


def print_usb_radios(summary: Summary) -> None:
    for radio in summary["radios"]:
        print(f'{radio["model"]}:  device = "{radio["device"]}"')
    if not summary["radios"]:
        print("No PlutoSDR, USRP B2xx or RTL-SDR is on USB. Check the cable; some carry only power.")


@contextlib.contextmanager
def show_readings() -> Iterator[Callable[[Summary], None]]:
    """On standard error. It refreshes from this thread only, since nodes are forked while it is open."""
    console = plain_console(stderr=True)
    with Live(
        console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as live:
        yield lambda reading: live.update(_reading(reading), refresh=True)


def print_reading(reading: Summary) -> None:
    plain_console().print(_reading(reading))


def _reading(reading: Summary) -> RenderableType:
    if "bob" not in reading:
        return Text(" ".join(reading.get("notices", [])) or "Opening the radios.")
    level = ("rssi_dbm", "{:.0f} dBm") if reading["bob"]["rssi_dbm"] else ("rssi_dbfs", "{:.0f} dBFS")
    rows = {
        "SNR": ("snr_db", "{:.0f} dB"),
        "level": level,
        "clipping": ("clipped", "{:.0%}"),
        "lost": ("loss", "{:.0%}"),
    }
    figures = table(f"At {reading['air_seconds']:.1f} s", "Alice", "Bob")
    for label, (key, style) in rows.items():
        figures.add_row(
            label, *("-" if reading[end][key] is None else style.format(reading[end][key]) for end in _ENDS)
        )
    figures.add_row(
        "reciprocity", "", "-" if reading["reciprocity"] is None else f"{reading['reciprocity']:.2f}"
    )
    if reading["problems"] is None:
        return Group(figures, Text("Measuring."))
    return Group(figures, *_verdicts(reading["problems"]))


def _verdicts(problems: list[str]) -> list[Text]:
    lines = [Text(f"{problem[0].upper()}{problem[1:]}.", "bold yellow") for problem in problems]
    return lines or [Text("The link is good for keys.", "bold green")]


def print_calibration(summary: Summary, *, is_found: bool) -> None:
    console, nodes, mismatch = plain_console(), summary["nodes"], summary["filter_mismatch_db"]

    def decibels(parts: tuple[float, float]) -> float:
        return 20 * math.log10(math.hypot(*parts) + 1e-9)

    rows: dict[str, Callable[[str], str]] = {
        "receive gain": lambda end: f"{nodes[end]['rx_gain_db']:g} dB",
        "noise floor": lambda end: f"{nodes[end]['noise_floor_dbfs']:.1f} dBFS",
        "DC": lambda end: f"{decibels(nodes[end]['dc']):.0f} dBFS",
        "IQ image": lambda end: f"{decibels(image):.0f} dBc" if any(image := nodes[end]["iq_image"]) else "-",
        "RSSI": lambda end: f"{summary['rssi_dbm'][end]:.0f} dBm",
    }
    figures = table("", "Alice", "Bob")
    for label, figure in rows.items():
        figures.add_row(label, *map(figure, _ENDS))
    console.print(figures)
    if not summary["is_level_referenced"]:
        console.print("Levels in dBm assume a noise figure of 5 dB; --received-dbm makes them exact.")
    console.print(
        f"Alice's carrier is {summary['frequency_offset_ppm']:+.2f} ppm from Bob's, and her sample clock "
        f"{summary['sample_clock_offset_ppm']:+.1f} ppm.\n"
        f"The filters differed by {mismatch['before']:.2f} dB rms, and now differ by {mismatch['after']:.2f}."
    )
    console.print(*_verdicts(summary["problems"]), sep="\n")
    use = (
        "Runs of this experiment now use it."
        if is_found
        else f"Use it with --set calibration={summary['out']}"
    )
    console.print(f"Saved {summary['out']} and {summary['plot']}.\n{use}", soft_wrap=True)
