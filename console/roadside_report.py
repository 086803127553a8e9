"""A roadside run's summary, laid out for the terminal."""

from collections.abc import Iterator

from rich.table import Table

from ..experiments.summary import Summary
from .layout import plain_console, table

_LISTED = 12


def print_roadside_summary(summary: Summary) -> None:
    console, passes, alarms = plain_console(), summary["passes"], summary["alarms"]
    console.print()
    console.print(_headline(summary), style="bold yellow" if alarms else "bold green")
    for note in _notes(summary):
        console.print(note)
    if passes:
        console.print("", _passes(passes[-_LISTED:]), sep="\n")
    # The first alarm of each pass is the one that mattered.
    first = [each["alarms"][0] for each in passes if each["alarms"]] if passes else alarms
    if first:
        console.print()
    for alarm in first[-_LISTED:]:
        console.print(f"At {alarm['time_s']:.2f} s, {alarm['test']}: {alarm['reason']}.")
    console.print(f"\nTracks, echoes, verdicts and summary: {summary['out']}", soft_wrap=True)


def _headline(summary: Summary) -> str:
    if summary["mode"] == "doppler":
        return (
            f"Something moved in {summary['seen_slots']:,} of {summary['slots']:,} slots, "
            f"and {summary['alarm_slots']:,} showed the replica of a stepped surface."
        )
    if not (count := len(summary["passes"])):
        return "No vehicle was followed through a whole pass; run for 5 s or more."
    attacked = summary["attacked_passes"]
    return (
        f"The unit raised an alarm on {summary['caught_passes']} of {attacked} attacked passes, "
        f"and on {summary['false_alarms']} of {count - attacked} honest ones."
    )


def _notes(summary: Summary) -> Iterator[str]:
    radio, seed = summary["radio"], "" if summary["seed"] is None else f"; seed {summary['seed']}"
    times = f"{summary['air_seconds']:g} s of air time in {summary['wall_seconds']:.1f} s"
    ending = ", then interrupted" if summary["interrupted"] else ""
    yield f"{times}{ending}{seed}. Radio: {radio['identity']}."
    yield f"A slot was sensed and judged in {summary['slot_compute_ms']['median']:.2f} ms (median)."
    if summary["mode"] == "array" and "STL" not in summary["thresholds"]:
        yield "The formulas are for tracks of another length, and were left out; train rsu-detector anew."
    if summary["lost_slots"]:
        yield f"{summary['lost_slots']:,} slots lacked pulses; lower pulses, or if all did, tx_backoff_db."
    if faults := [f"{n} {what.replace('_', ' ')}" for what, n in radio.items() if what != "identity" and n]:
        yield f"The radio had {', '.join(faults)}."
    if (slots := summary["slots_over_budget"]) and summary["settings"]["roadside"]["budget_gb"]:
        yield f"The echoes of the last {slots:,} slots were not recorded: roadside.budget_gb is used up."
    if rows := summary["unrecorded"]["rows"]:
        yield f"{rows:,} rows were not recorded: {summary['unrecorded']['cause']}."


def _passes(passes: list[Summary]) -> Table:
    figures = table("Pass", "from", "attacked", "bearing off", "speed off", "rate lost", "alarm")
    for each in passes:
        figures.add_row(
            each["vehicle"],
            f"{each['start_s']:.1f} s",
            "yes" if each["attacked"] else "no",
            f"{each['peak_error_deg']:.1f}°",
            f"{each['peak_error_m_s']:.1f} m/s",
            f"{each['rate_loss']:.0%}",
            f"{each['alarms'][0]['time_s']:.2f} s" if each["alarms"] else "none",
        )
    return figures
