"""Windows from recorded runs, labelled by when Eve was transmitting, and split by run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base import Floats, InputError
from ...models.pilots.paper import FEATURES, with_gain
from ...traces.run import Run, read_run
from ..pilot_windows import Windows

_ATTACKED_USER = "bob"
_FEWEST_WINDOWS = 10  # of a class, for a run to count as having it


@dataclass(frozen=True)
class Capture:
    folder: Path
    windows: Windows

    def has(self, *, is_attacked: bool) -> bool:
        return int(np.sum(self.windows.is_attacked == is_attacked)) >= _FEWEST_WINDOWS

    def at_level(self, honest_mean: float) -> Floats:
        """Its features, brought to that level as in a live run, if it has honest windows to tell its own."""
        own = self.windows.honest_mean if self.has(is_attacked=False) else honest_mean
        return with_gain(self.windows.features, honest_mean / own)


def read_captures(folders: Sequence[Path]) -> list[Capture]:
    captures: dict[str, Capture] = {}
    for folder in folders:
        run = read_run(folder)
        if twin := captures.get(run.manifest.run):
            raise InputError(f"{twin.folder} and {folder} hold the same run; give it once")
        captures[run.manifest.run] = Capture(folder, _labelled_windows(run))
    return list(captures.values())


def split_captures(
    captures: Sequence[Capture], test_share: float, rng: np.random.Generator
) -> tuple[list[Capture], list[Capture]]:
    """Whole runs to train on and to test on, since the windows of one run share its room and its radios."""
    has = np.array([[capture.has(is_attacked=kind) for kind in (False, True)] for capture in captures])
    for name, count in zip(("honest", "attacked"), has.sum(axis=0), strict=True):
        if count < 2:
            raise InputError(
                f"{count} of these runs have {_FEWEST_WINDOWS} {name} windows or more; give at least two "
                "that do, so that one can be kept for the test"
            )
    order = rng.permutation(len(captures)).tolist()
    test: list[int] = []
    for needs_a_class in (True, False):
        for index in order:
            is_wanted = (
                np.any(has[index] & ~has[test].any(axis=0))
                if needs_a_class
                else len(test) < round(test_share * len(captures))
            )
            rest = [other for other in order if other not in (*test, index)]
            if index not in test and is_wanted and has[rest].any(axis=0).all():
                test.append(index)
    return [captures[i] for i in sorted(set(order) - set(test))], [captures[i] for i in sorted(test)]


def pool(captures: Sequence[Capture], honest_mean: float) -> Windows:
    features = np.concatenate([capture.at_level(honest_mean) for capture in captures])
    return Windows(features, np.concatenate([capture.windows.is_attacked for capture in captures]))


def _labelled_windows(run: Run) -> Windows:
    """A window in which Eve was switched on or off is left out."""
    table = run.table("alice", "uplink", ["start_s", "end_s", "user", *FEATURES])
    if table is None:
        raise InputError(
            f"{run.folders[0]} holds no windows of the uplink; give the folder on Alice's host of a run "
            "such as sim-pilot-attack"
        )
    start_s, end_s = (table[name].to_numpy() for name in ("start_s", "end_s"))
    features = np.column_stack([table[name].to_numpy() for name in FEATURES]).astype(float)
    is_within, is_touched = np.zeros((2, len(table)), bool)
    for attack in run.stretches("attack"):
        on_s, off_s = attack["start_s"], np.inf if attack["end_s"] is None else attack["end_s"]
        is_within |= (start_s >= on_s) & (end_s <= off_s)
        is_touched |= (end_s > on_s) & (start_s < off_s)
    is_usable = np.isfinite(features).all(axis=1) & (features[:, 0] > 0) & (is_within == is_touched)
    return Windows(features, is_within)[is_usable & (table["user"].to_numpy() == _ATTACKED_USER)]
