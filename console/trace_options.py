"""The options of every command that reads a trace."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

if TYPE_CHECKING:
    from ..traces import TraceSettings


@Parameter(name="*", group="Reading the trace")
@dataclass(frozen=True, kw_only=True)
class TraceOptions:
    """`traces.TraceSettings` for the command line, which must start without importing it.

    Parameters
    ----------
    alice
        Alice's columns: a name, a list a,b, a range a..b or a pattern a*. 2:NAME looks in the second file.
    bob
        Bob's columns.
    eve
        An Eve's columns. Repeat it for more Eves. none leaves out those that are found by name.
    probe
        The column of sequence numbers.
    time
        The column of times.
    time_unit
        The unit of times that are plain numbers. By default seconds.
    join
        How to pair the rows of several files. By default the first that every file allows.
    tolerance_s
        How far apart two rows may be in a join by time. By default half the interval between probes.
    shift_bob
        Pair Alice's row n with Bob's row n plus this.
    feature
        What to take from a run's folder, or from the probes in IQ.
    decimal
        The decimal mark, where the file leaves it open.
    date_order
        Day or month first, where the file leaves it open.
    sheet
        A workbook's sheet, by name or by its place from 1.
    probe_axis
        The axis of an array that counts probes, from 0. By default the longest.
    iq_format
        How a raw IQ file stores its samples: cu8 from rtl_sdr, ci8 from hackrf_transfer, cf32 from GNU Radio.
    sample_rate_hz
        Of a raw IQ file.
    frequency_hz
        The centre frequency of a raw IQ file.
    channel
        Which of a SigMF recording's channels to measure, from 0.
    """

    alice: str | None = None
    bob: str | None = None
    eve: Annotated[Sequence[str], Parameter(show_default=False, json_list=False)] = ()
    probe: str | None = None
    time: str | None = None
    time_unit: Literal["s", "ms", "us", "ns", "days"] | None = None
    join: Literal["probe", "time", "row"] | None = None
    tolerance_s: float | None = None
    shift_bob: int = 0
    feature: Literal["csi", "rssi"] = "csi"
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    sheet: str | None = None
    probe_axis: int | None = None
    iq_format: Literal["cf32", "cf64", "ci16", "ci8", "cu8"] | None = None
    sample_rate_hz: float | None = None
    frequency_hz: float | None = None
    channel: int = 0

    def settings(self) -> "TraceSettings":
        from ..experiments.validation import validate
        from ..traces import TraceSettings

        return validate(TraceSettings, asdict(self), "the options")


AS_NAMED = TraceOptions()
