"""A run's logs as one trace, with a row for each probe that was sent."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ...base import Floats, InputError, Ints, db_to_power, power_to_db
from ..trace import Dropped, Origin, Trace, numbered
from .powers import logged_powers

if TYPE_CHECKING:
    from .reader import Run

_SUBCARRIERS = 52
_ENDS = ("alice", "bob")
_SURFACE = "eve_ris"


def two_way_trace(run: "Run", feature: str) -> Trace:
    if not set(_ENDS) <= set(run.manifest.nodes):
        raise InputError(f"{run.folders[0]} is not a run with two-way probes")
    rate_hz = run.manifest.settings["probing"]["rate_hz"]
    at_alice, at_bob = (_periods(run.probes(end, ["time_s"]), rate_hz) for end in _ENDS)
    probes = np.intersect1d(at_alice, at_bob)
    times_s = probes / rate_hz
    alice, bob = (
        _views(run, end, (sender,), probes, feature) for end, sender in zip(_ENDS, _ENDS[::-1], strict=True)
    )
    names = [node for node in run.manifest.nodes if node.startswith("eve")]
    eves = {name: _views(run, name, _ENDS, probes, feature) for name in names}
    is_struck = np.zeros(len(probes), bool)
    for alarm in run.stretches("alarm"):
        is_struck |= (times_s >= alarm["struck_from_s"]) & (times_s < (alarm["end_s"] or np.inf))
    alice[is_struck] = bob[is_struck] = np.nan
    struck = Dropped(int(is_struck.sum()), str(run.folders[0]), "an alarm struck them out")
    # An Eve without a log keeps her empty columns, so that losing it cannot raise a key.
    notes = [
        f"{name}'s part is missing; give the folder from her host too" for name in names if not run.home(name)
    ]
    found = {node: f"{node}/probes" for node in (*_ENDS, *names)}
    if run.manifest.settings["keys"].get("ris"):  # a table has no other way to carry the threat
        eves[_SURFACE] = np.hstack([bob, alice])
        notes.append(
            f"The run was under a RIS threat, so {_SURFACE} was added: an Eve who knows both ends' values, "
            "and so leaves no key. She is not a measurement"
        )
    columns = {
        name: tuple(column for end in _ENDS for column in numbered(f"{name}_from_{end}", alice.shape[1]))
        for name in eves
    }
    origin = Origin(found, "probe", (struck,) * bool(struck.rows), tuple(notes))
    return Trace(alice, bob, eves, probes.astype(float), times_s, columns, origin)


def _periods(table: pa.Table, rate_hz: float) -> Ints:
    """Each row's nearest probe of Alice's in air time, which a slow reply's own number is not."""
    # Just off the half, so that a reply midway between two probes always goes to the earlier.
    return np.asarray(np.floor(table["time_s"].to_numpy() * rate_hz + 0.499), np.int64)


def _views(run: "Run", node: str, senders: tuple[str, ...], probes: Ints, feature: str) -> Floats:
    """(probes, columns): what a node measured of each sender, side by side."""
    width = _SUBCARRIERS if feature == "csi" else 1
    views = np.full((len(probes), len(senders), width), np.nan, np.float32)
    wanted = None if feature == "csi" else ["time_s", "sender", "frequency_hz", "rssi_dbfs"]
    if (table := run.table(node, "probes", wanted)) is not None:
        logged = _periods(table, run.manifest.settings["probing"]["rate_hz"])
        frequencies_hz = table["frequency_hz"].to_numpy()
        senders_logged = table["sender"].combine_chunks().dictionary_encode()
        powers = (
            logged_powers(table) if feature == "csi" else db_to_power(table["rssi_dbfs"].to_numpy())[:, None]
        )
        for slot, sender in enumerate(senders):
            is_theirs = senders_logged.indices.to_numpy() == senders_logged.dictionary.index(sender).as_py()
            rows = np.flatnonzero(is_theirs & np.isin(logged, probes))
            power = _without_hops(powers[rows], frequencies_hz[rows])
            views[np.searchsorted(probes, logged[rows]), slot] = (
                power if feature == "csi" else power_to_db(power)
            )
    return views.reshape(len(probes), -1)


def _without_hops(power: Floats, frequencies_hz: Floats) -> Floats:
    """A frequency's fixed response is no secret, so with hopping each dwell is divided by its own mean."""
    hops = np.flatnonzero(np.diff(frequencies_hz)) + 1
    for dwell in np.split(power, hops) if len(hops) else ():
        if (is_heard := ~np.isnan(dwell[:, 0])).any():
            dwell /= dwell[is_heard].mean(axis=0)
    return power
