"""A summary, laid out for the terminal."""

from collections.abc import Iterator

from rich.table import Table

from ..experiments.summary import Summary
from .layout import plain_console, table

_LEDGER_LINES = {
    "eve_share": "Eve's share",
    "syndromes": "disclosed: syndromes",
    "checks": "disclosed: check and confirmation tags",
    "feedback": "disclosed: Bob's requests",
    "parameters": "disclosed: parameters",
    "finite_length_margin": "margin: finite length",
    "hashing_margin": "margin: hashing",
    "spent": "spent on renewing the pilots' key",
    "unused": "unused: rounding, blocks without a key",
}
_MOST_STRETCHES = 12


def print_summary(summary: Summary) -> None:
    console = plain_console()
    console.print()
    if summary["secret_bits"]:
        verdict = "the same" if summary["keys_match"] else "DIFFERENT"
        console.print(f"Alice and Bob hold {verdict} {summary['secret_bits']:,}-bit key.", style="bold green")
        if summary["not_for_use"]:
            console.print(f"Not for use: {summary['not_for_use']}.")
    else:
        console.print(f"No key: {summary['reason']}.", style="bold yellow")
    console.print(_yield(summary))
    for note in _notes(summary):
        console.print(note)
    if summary["ledger"]["entropy"]:
        console.print("", _ledger(summary), sep="\n")
    if summary["bob"] or any(summary["eves"].values()):
        console.print("", _listeners(summary), sep="\n")
    if summary.get("attacks") or summary.get("alarms") or len(summary.get("detectors", ())) > 2:
        for figures in (*_stretches(summary), _detectors(summary)):
            console.print("", figures, sep="\n")
    console.print("", _threat(summary["threat_model"]), sep="\n")
    console.print(f"Keys, logs and summary: {summary['out']}", soft_wrap=True)


def _yield(summary: Summary) -> str:
    text = f"{summary['probes']:,} probes, {summary['bits_per_probe']:.2f} bits a probe"
    if (rate := summary["bits_per_second"]) is not None:
        text += f", {rate:,.0f} bit/s" if rate >= 100 else f", {rate:.3g} bit/s"
    if capacity := summary.get("capacity_bits_per_second"):
        text += f": {(rate or 0) / capacity:.0%} of the channel's {capacity:,.0f} bit/s"
    return text + "."


def _notes(summary: Summary) -> Iterator[str]:
    if "air_seconds" in summary:
        seed = "" if summary["seed"] is None else f"; seed {summary['seed']}"
        times = f"{summary['air_seconds']:g} s of air time in {summary['wall_seconds']:.1f} s"
        yield f"{times}{', then interrupted' if summary['interrupted'] else ''}{seed}."
        if summary["turnaround_s"] and summary["coherence_time_s"]:
            turnaround_ms, coherence_ms = 1e3 * summary["turnaround_s"], 1e3 * summary["coherence_time_s"]
            yield f"The turnaround was {turnaround_ms:.3g} ms, and the coherence time {coherence_ms:.3g} ms."
        troubles = {f"{name}'s radio": counts for name, counts in summary["radios"].items()}
        troubles |= {
            "The run": {"restarts": summary["restarts"]},
            "The network dropped": summary["dropped_messages"],
        }
        for where, counts in troubles.items():
            if found := [
                f"{n} {what.replace('_', ' ')}" for what, n in counts.items() if what != "identity" and n
            ]:
                yield f"{where}: {', '.join(found)}."
        for name, lost in summary["unwritten"].items():
            if lost["cause"]:
                amounts = f"{lost['rows']:,} rows and {lost['samples']:,} samples"
                yield f"{name} could not write {amounts}: {lost['cause']}."
            if lost["rotated_samples"]:
                yield f"{name}'s oldest {lost['rotated_samples']:,} samples made room for newer ones."
        return
    reduction = summary["reduction"]
    if dropped := summary["dropped_rows"]:
        yield f"Dropped {dropped:,} row{'s' * (dropped > 1)} with no value for Alice, Bob or a recorded Eve."
    if copied := reduction["copied_rows"]:
        yield f"Left out {copied:,} rows that copy or replay others."
    if shift := reduction["eve_shift_rows"]:
        yield f"Moved Eve's rows by up to {abs(shift):,} to line them up with Alice's."
    if (probes := reduction["probes_per_row"]) > 1:
        yield f"The channel is oversampled, so every {probes:.1f} probes count as one."


def _ledger(summary: Summary) -> Table:
    ledger = summary["ledger"]
    figures = table("Ledger", "bits")
    figures.add_row("  entropy, given Alice's past", f"{ledger['entropy']:,}")
    for name, label in _LEDGER_LINES.items():
        if name == "spent" and not ledger[name]:
            continue
        is_shortfall = name == "unused" and ledger[name] < 0
        figures.add_row(
            "+ shortfall" if is_shortfall else f"- {label}",
            f"{-ledger[name] if is_shortfall else ledger[name]:,}",
        )
    figures.add_row("= key", f"{ledger['key']:,}", style="bold")
    return figures


def _listeners(summary: Summary) -> Table:
    listeners = {
        name: figures for name, figures in {"Bob": summary["bob"], **summary["eves"]}.items() if figures
    }
    figures = table("Against Alice", *listeners)
    rows = {
        "correlation": ("correlation", "{:.3f}"),
        "sign_disagreement": ("median-cut bits that differ", "{:.1%}"),
        "bit_disagreement": ("raw bits that differ, before reconciling", "{:.1%}"),
        "bit_disagreement_after_discussion": ("raw bits that differ, with the transcript", "{:.1%}"),
        "keys_recovered": ("keys recovered", "{}"),
    }
    for key, (label, style) in rows.items():
        if any(key in found for found in listeners.values()):
            figures.add_row(
                f"  {label}", *(style.format(f[key]) if key in f else "" for f in listeners.values())
            )
    return figures


def _stretches(summary: Summary) -> Iterator[Table]:
    rows = [(attack, f"{'software ' * attack['software']}Eve: ") for attack in summary["attacks"]]
    rows += [(alarm, "alarm: ") for alarm in summary["alarms"]]
    stretches = Table("From", "To", "", box=None, pad_edge=False)
    for stretch, who in sorted(rows, key=lambda row: row[0]["start_s"])[:_MOST_STRETCHES]:
        what = f"{who}{stretch['kind']} ({stretch['evidence']})"
        stretches.add_row(f"{stretch['start_s']:.2f} s", f"{stretch['end_s']:.2f} s", what)
    if len(rows) > _MOST_STRETCHES:
        stretches.add_row("", "", f"and {len(rows) - _MOST_STRETCHES} more, in the summary")
    if rows:
        yield stretches


def _detectors(summary: Summary) -> Table:
    figures = table("Windows that were flagged", "honest", "attacked")
    for name, score in summary["detectors"].items():
        counts = ((score["false_alarms"], score["honest"]), (score["detected"], score["attacked"]))
        figures.add_row(f"  {name}", *(f"{flagged:,} of {windows:,}" for flagged, windows in counts))
    return figures


def _threat(threat: Summary) -> str:
    declared = f"a declared Eve at correlation {threat['eve_correlation']:g}"
    recorded = ", ".join(threat["recorded_eves"])
    if ris := threat.get("ris"):
        declared = "a declared one who owns the channel with a RIS"
    eve = f"the worse of {declared} and the recorded {recorded}" if recorded else declared
    worst = f" (here: {threat['worst_eve']})" if recorded and threat["worst_eve"] else ""
    sends = (
        "The probes are keyed, in case she transmits" if threat["keyed_probes"] else "She does not transmit"
    )
    return (
        f"Threat model: Eve hears the air and the whole discussion. She is {eve}{worst}. {sends}. "
        f"Epsilon is {threat['epsilon']:g}, if the count's model holds.{_assumptions(ris) if ris else ''}"
    )


def _assumptions(ris: Summary) -> str:
    if not ris["assumptions"]:
        return ""
    return "".join(
        [
            "\n\nAny key rests on these assumptions, which Alice cannot verify:",
            *(f"\n  - {assumption}" for assumption in ris["assumptions"]),
            f"\nEve's noise is then {ris['noise_ratio']:.3g} times Bob's, which bounds the key at "
            f"{ris['bound_bits_per_probe']:.2f} bits a probe.",
        ]
    )
