"""What a reduction notices, and the part of it that is quick to find: how far the logs are out of step."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...base import Flags, Floats
from ..series import fill_gaps
from .bandwidth import Cliff, find_cliff
from .lags import Matcher, bob_lags
from .measurements import Measurements, tame


@dataclass(frozen=True)
class Findings:
    """What the reduction noticed."""

    copied_rows: int = 0
    rows_without_eve: int = 0
    """Paired rows that are left out because a recorded Eve has no value for them."""
    eve_shift_rows: int = 0
    """How far Eve's rows were moved to line up with Alice's. Positive if hers came later."""
    bob_shift_rows: int = 0
    """How far Bob's rows seem to be out of step. They are not moved."""
    bob_slips: bool = False
    """That distance changes along the trace, so no one shift mends it."""
    probes_per_row: float = 1.0
    lost_eve: str | None = None
    """A recorded Eve whose log slips too often to be lined up. No row is then usable."""
    is_sinusoids: bool = False
    """The channel is a sum of steady sinusoids. No row is then usable."""


def find_offsets(stretches: Iterable[Measurements]) -> Findings:
    """Only the shifts of Bob and Eve, which some stretches of a long trace show as well as all of it."""
    of_bob, of_eves = [], []
    for grid in map(Measurements.on_grid, stretches):
        alice, bob = tame(grid.alice), tame(grid.bob)
        _, stride = cliff_and_stride(alice, bob, grid.is_paired)
        of_bob += bob_lags(alice, bob, stride)
        for heard in grid.eves.values():
            of_eves += [match.lag for match, _ in Matcher(alice, stride).matches(tame(heard))]
    return summarize_offsets(of_bob, of_eves)


def summarize_offsets(of_bob: list[int], of_eves: list[int]) -> Findings:
    return Findings(
        eve_shift_rows=max(of_eves, key=abs, default=0),
        bob_shift_rows=max(of_bob, key=abs, default=0),
        bob_slips=len(set(of_bob)) > 1,
    )


def cliff_and_stride(alice: Floats, bob: Floats, is_paired: Flags) -> tuple[Cliff | None, int]:
    """Rows a stride apart are about independent."""
    cliff = find_cliff(fill_gaps(alice, is_paired), fill_gaps(bob, is_paired))
    return cliff, max(1, round(0.5 / cliff.edge)) if cliff else 1
