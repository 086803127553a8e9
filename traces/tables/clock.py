"""From the many spellings of time to seconds."""

import contextlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from ...base import Floats, InputError
from .arrow import as_floats
from .cells import MISSING

_DAY_S = 86_400
_SECONDS_IN = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "days": float(_DAY_S)}
_DAY_OF_1970 = (25_569, 719_529)  # as spreadsheets and as MATLAB count
_CENTURY_DAYS = 36_525
_LONGEST_CAMPAIGN_DAYS = 3653
_SOME_DAY_S = 946_684_800  # for times of day without a date
_STAMP = (
    r"^(?P<before>.*?)(?:(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?:[.,:](?P<fraction>\d+))?"
    r"\s*(?P<half>[ap]\.?m\.?)?\s*(?:z|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<zone_h>\d\d):?(?P<zone_m>\d\d)?)?"
    r"(?P<after> .*)?)?$"
)
_WEEKDAY_OR_ORDINAL = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|t)\b")
_PLAIN_DATES = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d %b %y")
_ORDERED_DATES = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y")}


def are_dates(cells: pa.ChunkedArray) -> bool:
    pattern = r"\d[-:/]\d|\d\.\d\d?\.\d|[A-Za-z]{3}.*\d\d"
    return bool(compute.any(compute.match_substring_regex(cells.drop_null()[:100], pattern)).as_py())


def from_text(cells: pa.ChunkedArray, where: str, date_order: str | None) -> Floats:
    for zone in (None, "UTC"):
        with contextlib.suppress(pa.ArrowInvalid):
            return from_stamps(cells.cast(pa.timestamp("ns", zone)).to_numpy())
    cells = compute.replace_substring_regex(compute.utf8_lower(cells), "[\xa0\u202f\r\n]", " ")
    is_missing = compute.is_in(cells.fill_null(""), pa.array(MISSING)).to_numpy()
    parts = compute.extract_regex(cells.filter(~is_missing), _STAMP).combine_chunks()
    dates = compute.binary_join_element_wise(
        parts.field("before"), parts.field("after"), " "
    ).dictionary_encode()
    seconds, cycle_s = _clock_seconds(parts)
    if dates.dictionary.to_pylist() == [" "]:
        seconds = _SOME_DAY_S + np.unwrap(seconds, period=cycle_s)
    else:
        seconds += _midnights(dates.dictionary.to_pylist(), where, date_order)[dates.indices.to_numpy()]
    times = np.full(len(cells), np.nan)
    times[~is_missing] = seconds
    return times


def from_stamps(stamps: NDArray[Any]) -> Floats:
    start = np.datetime64(0, "s") if stamps.dtype.kind == "M" else np.timedelta64(0, "s")
    return np.asarray((stamps - start) / np.timedelta64(1, "s"))


def from_date_vectors(fields: Sequence[Floats], where: str) -> Floats:
    """Year, month, day, hour, minute and second, as MATLAB's `clock` gives them."""
    year, month, day, hour, minute, second = fields
    if np.any((year < 1900) | (year > 2200) | (month < 1) | (month > 12) | (day < 1) | (day > 31)):
        raise InputError(f"{where} and the next five are not year, month, day, hour, minute and second")
    months = 12 * (year - 1970) + month - 1
    first_days = from_stamps(np.nan_to_num(months).astype(int).astype("M8[M]")) + 0 * months
    return np.asarray(first_days + (day - 1) * _DAY_S + hour * 3600 + minute * 60 + second)


def from_numbers(values: Floats, unit: str) -> Floats:
    if unit == "days":
        start = max((day for day in _DAY_OF_1970 if np.any(values >= day)), default=0)
        # A double holds a spreadsheet's date to a microsecond, and MATLAB's to ten.
        return np.round((values - start) * _DAY_S, 4 if start == _DAY_OF_1970[1] else 5)
    return values if unit == "s" else values * _SECONDS_IN[unit]


def unit_in_name(name: str) -> str | None:
    unit = name.rpartition("_")[2].replace("\N{MICRO SIGN}", "u")
    return unit if unit in _SECONDS_IN else None


def unit_of_values(values: Floats, where: str) -> str:
    """Seconds, unless the numbers are Unix times in a finer unit, or dates that count days."""
    sample = values[: 2**14]
    sample = np.unique(sample[~np.isnan(sample)])
    if len(sample) < 2:
        return "s"
    for unit in ("ms", "us", "ns"):
        if 1e9 < sample[0] * _SECONDS_IN[unit] < 4e9:
            return unit
    step, could_be_dates = np.median(np.diff(sample)), _could_be_dates(values)
    if could_be_dates and step < 9e-5:  # as seconds, over ten thousand probes in each
        return "days"
    is_round = np.allclose(sample, np.round(sample, 6), rtol=0, atol=1e-9) and step > 9e-4
    could_be_times_of_day = sample[0] > 0.1 and sample[-1] < 1 and step < 1e-3 and not is_round
    if could_be_dates or could_be_times_of_day:
        raise InputError(
            f"{where}: times such as {sample[0]:.10g} could be seconds, or days as a spreadsheet counts "
            "them; settle it with --time-unit s or --time-unit days"
        )
    return "s"


def _could_be_dates(values: Floats) -> bool:
    """Whether, as a spreadsheet or MATLAB counts days, they are a campaign in the century from 1970."""
    low, high = np.nanmin(values), np.nanmax(values)
    is_in_century = any(day < low and high < day + _CENTURY_DAYS for day in _DAY_OF_1970)
    return bool(is_in_century and high - low < _LONGEST_CAMPAIGN_DAYS)


def _clock_seconds(parts: pa.StructArray) -> tuple[Floats, int]:
    """Seconds since midnight in UTC, and the period after which the clock starts again."""

    def number(name: str, prefix: str = "0") -> Floats:
        return as_floats(pa.chunked_array([compute.binary_join_element_wise(prefix, parts.field(name), "")]))

    def begins(name: str, pattern: str) -> NDArray[np.bool_]:
        flags = compute.match_substring_regex(parts.field(name), f"^{pattern}")
        return np.asarray(flags.to_numpy(zero_copy_only=False))

    hour, minute, fraction = number("hour"), number("minute"), number("fraction", "0.")
    if begins("fraction", ".").any() and not begins("second", ".").any():  # a spreadsheet's mm:ss.0
        return 60 * hour + minute + fraction, 3600
    hour = np.where(begins("half", "."), hour % 12 + 12 * begins("half", "p"), hour)
    zone_s = np.where(begins("sign", "-"), -60, 60) * (60 * number("zone_h") + number("zone_m"))
    return 3600 * hour + 60 * minute + number("second") + fraction - zone_s, _DAY_S


def _midnights(dates: list[str], where: str, date_order: str | None) -> Floats:
    words = [re.sub(r"[\W_]+", " ", _WEEKDAY_OR_ORDINAL.sub(" ", date)).strip() for date in dates]
    readings, furthest = [], 0
    for order in [date_order] if date_order else _ORDERED_DATES:
        reading = []
        for date in words:
            if (midnight := _midnight(date, (*_ORDERED_DATES[order], *_PLAIN_DATES))) is None:
                break
            reading.append(midnight)
        furthest = max(furthest, len(reading))
        if len(reading) == len(words):
            readings.append(np.array(reading))
    if not readings:
        raise InputError(
            f"{where}: {dates[min(furthest, len(dates) - 1)].strip()[:40]!r} is not a date like the others; "
            "write times as seconds or as 2026-03-14 09:26:53.5, or do without them by --time none"
        )
    if len(words) and np.ptp(readings[0] - readings[-1]):
        raise InputError(
            f"{where}: dates such as {dates[0].strip()!r} could have the day or the month first; "
            "settle it with --date-order dmy or --date-order mdy"
        )
    return readings[0]


def _midnight(date: str, formats: Sequence[str]) -> float | None:
    for spelling in formats:
        with contextlib.suppress(ValueError):
            return datetime.strptime(date, spelling).replace(tzinfo=UTC).timestamp()
    return None
