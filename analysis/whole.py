"""The whole analysis of a trace."""

from collections.abc import Callable, Mapping, Sequence

from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from ..base import Advance, InputError, ignore_progress
from ..keys import Distilled, KeySettings, Measurements, distill
from . import randomness
from .checks import check_assumptions
from .entropy import Assessment, assess
from .keying import bits_before_hashing, key_by_correlation, key_length, without_keys
from .result import Analysis
from .series import MOST_EVES, Series, split_series, unfiltered_series
from .settings import AnalysisSettings


def analyze(
    alice: ArrayLike,
    bob: ArrayLike,
    eve: ArrayLike | Mapping[str, ArrayLike] | None = None,
    *,
    times: ArrayLike | None = None,
    seconds: float | None = None,
    eve_columns: Mapping[str, Sequence[str]] | None = None,
    subsets: Sequence[Sequence[str]] = (),
    settings: AnalysisSettings | None = None,
    keys: KeySettings | None = None,
    distiller: Callable[[KeySettings], Distilled] | None = None,
    advance: Advance = ignore_progress,
) -> Analysis:
    """On the arrays that `keys.distill` takes.

    `seconds` is the time from the first probe to the last. `eve_columns` names each Eve's columns, and so
    whose probe she heard. `subsets` are further sets of Eves to assess together.
    `distiller` gives the ledger and the key lengths, for a source that has more than these arrays.
    """
    settings, keys = settings or AnalysisSettings(), keys or KeySettings()
    given = Measurements.of(alice, bob, eve, times)
    if len(given.eves) > MOST_EVES:
        raise InputError(
            f"there are {len(given.eves)} Eves, and the limit is {MOST_EVES}; choose some with --eve"
        )
    if unknown := {name for subset in subsets for name in subset} - given.eves.keys():
        raise InputError(
            f"there is no Eve named {min(unknown)}; the trace has {', '.join(given.eves) or 'none'}"
        )
    advance("distilling a key", 0, 1)
    plain = keys.plain() if distiller else keys
    distilled = without_keys(distill(given.alice, given.bob, given.eves, times=given.times, settings=plain))
    names = {name: (eve_columns or {}).get(name, ()) for name in given.eves}
    grid = given.on_grid()
    readings = [
        split_series(distilled, names, settings.components),
        unfiltered_series(grid, distilled, names),
    ]
    series, assessments = _lowest_reading([own for own in readings if own], settings, subsets, advance)
    advance("checking the assumptions", 0, 1)
    checks = check_assumptions(series[0], grid, seconds / (len(grid.alice) - 1) if seconds else None)
    tested = {
        name: randomness.summarize(randomness.run_tests(bits), len(bits))
        for name, bits in bits_before_hashing(distilled).items()
    }

    def length_at(correlation: float) -> int:
        if distiller:
            return distiller(keys.model_copy(update={"eve_correlation": correlation})).secret_bits
        return key_length(distilled, correlation)

    keyed = without_keys(distiller(keys)) if distiller else distilled
    key_bits = key_by_correlation(length_at, keys.eve_correlation, keyed.secret_bits, advance)
    return Analysis(
        settings,
        keys,
        grid,
        distilled,
        keyed,
        series,
        assessments,
        checks,
        key_bits,
        tested,
        [*map(tuple, subsets)],
    )


def _lowest_reading(
    readings: Sequence[Sequence[Series]],
    settings: AnalysisSettings,
    subsets: Sequence[Sequence[str]],
    advance: Advance,
) -> tuple[Sequence[Series], list[Assessment]]:
    """Assess each way of reading the trace, and keep the one with the least entropy a probe."""
    finished, count, found = 0, sum(map(len, readings)), []

    def advance_all(stage: str, done: float, total: float) -> None:
        advance(stage, finished + done / total, count)

    with threadpool_limits(1):  # the matrices are small, and threads would only wait for each other
        for reading in readings:
            assessments = []
            for series in reading:
                assessments.append(assess(series, settings, subsets, advance_all))
                finished += 1
            bits = sum(part.lowest().per_probe.bits for part in assessments) / reading[0].probes_per_row
            found.append((bits, reading, assessments))
    return min(found, key=lambda entry: entry[0])[1:]
