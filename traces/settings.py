"""How to read other people's files: how their cells are spelt, and which column plays which role."""

from typing import Literal

from pydantic import Field

from ..base import Settings


class TableSettings(Settings):
    """What settles a file that could be read in two ways. Left out, the file itself must show it."""

    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    sheet: str | None = None
    """A workbook's sheet, by name or by its place from 1."""
    probe_axis: int | None = Field(None, ge=0)
    """The axis of an array that counts probes, from 0."""


class RawIqSettings(Settings):
    """What a raw file does not say about its samples. They overrule a SigMF file's rate and frequency."""

    iq_format: Literal["cf32", "cf64", "ci16", "ci8", "cu8"] | None = None
    """I and Q in turn, little-endian: floats, signed integers or unsigned integers of so many bits."""
    sample_rate_hz: float | None = Field(None, gt=0, le=1e12)
    frequency_hz: float | None = Field(None, gt=0, le=1e12)
    channel: int = Field(0, ge=0)


class TraceSettings(TableSettings, RawIqSettings):
    """A role is `[FILE:]COLUMNS`. Left out, it goes to the columns that bear its name."""

    alice: str | None = None
    bob: str | None = None
    eve: tuple[str, ...] = ()
    """One entry an Eve, each perhaps after a name, as in `eve1_from_bob=rssi`."""
    probe: str | None = None
    time: str | None = None
    time_unit: Literal["s", "ms", "us", "ns", "days"] | None = None
    join: Literal["probe", "time", "row"] | None = None
    """By default the first of these that every file allows."""
    tolerance_s: float | None = Field(None, gt=0)
    """How far apart two rows may be in a join by time. By default half the interval between probes."""
    shift_bob: int = 0
    """Pair Alice's row `n` with Bob's row `n + shift_bob`."""
    feature: Literal["csi", "rssi"] = "csi"
    """What to take from a run's folder, or from the probes in IQ."""
