"""Reading IQ samples from a SigMF recording, or from a raw file whose format the user gives."""

import contextlib
import copy
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..base import Complexes, Floats, InputError
from .settings import RawIqSettings
from .tables.table import expecting

_SIGMF_ENDINGS = (".sigmf-meta", ".sigmf-data", ".sigmf")
_FORMAT_OF_ENDING = {
    **dict.fromkeys((".cf32", ".fc32", ".cfile"), "cf32"),
    **dict.fromkeys((".ci16", ".cs16", ".sc16"), "ci16"),
    **dict.fromkeys((".ci8", ".cs8", ".sc8"), "ci8"),
    ".cu8": "cu8",
}
_ABOUT_THE_OLD_FILE = ("core:dataset", "core:trailing_bytes", "core:collection", "core:sha512")
_COPY_BYTES = 2**24


@dataclass(frozen=True)
class Recording:
    """The samples stay on disk until they are asked for."""

    path: Path
    sigmf: Any
    """A `sigmf.SigMFFile`, which has the captures and the annotations."""
    channel: int
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return int(self.sigmf.sample_count)

    @property
    def datatype(self) -> str:
        return str(self.sigmf.get_global_field("core:datatype"))

    @property
    def channels(self) -> int:
        return int(self.sigmf.get_global_field("core:num_channels", 1))

    @property
    def sample_rate_hz(self) -> float | None:
        return _as_float(self.sigmf.get_global_field("core:sample_rate"))

    @property
    def frequency_hz(self) -> float | None:
        return next((_as_float(capture.get("core:frequency")) for capture in self.sigmf.get_captures()), None)

    def samples(self, start: int = 0, count: int | None = None) -> Complexes:
        """complex64 (count,), fewer at the end. Integers are scaled so that full scale is 1."""
        count = min(len(self) if count is None else count, len(self) - start)
        if count <= 0:
            return np.zeros(0, np.complex64)
        with np.errstate(all="ignore"):
            stored = self.sigmf.read_samples(start, count).reshape(count, -1)
        return np.ascontiguousarray(stored[:, self.channel], np.complex64)

    def times_s(self, positions: Floats) -> Floats | None:
        """When the samples at these places were taken. None if the rate, or the gaps, are not known."""
        captures = self.sigmf.get_captures()
        if not (rate_hz := self.sample_rate_hz):
            return None
        if len(captures) < 2:
            return positions / rate_hz
        starts = np.array([capture.get("core:sample_start", 0) for capture in captures])
        skipped = np.array([capture.get("core:global_index") for capture in captures], float) - starts
        ticks = positions + skipped[np.maximum(np.searchsorted(starts, positions, "right") - 1, 0)]
        return None if np.isnan(ticks).all() else np.asarray(ticks / rate_hz)

    def metadata(self) -> dict[str, Any]:
        """As it should stand beside the bytes that `copy_samples` writes."""
        metadata: dict[str, Any] = copy.deepcopy(dict(self.sigmf.ordered_metadata()))
        for key in _ABOUT_THE_OLD_FILE:
            metadata["global"].pop(key, None)
        for capture in metadata["captures"]:
            capture.pop("core:header_bytes", None)
        return metadata

    def copy_samples(self, target: BinaryIO) -> None:
        """Every channel, as it is stored."""
        size = len(self) * self.channels * self.sigmf.get_sample_size()
        is_file = self.sigmf.data_file is not None
        with (
            self.sigmf.data_file.open("rb")
            if is_file
            else contextlib.nullcontext(self.sigmf.data_buffer) as source
        ):
            source.seek(self.sigmf.data_offset)
            for start in range(0, size, _COPY_BYTES):
                target.write(source.read(min(_COPY_BYTES, size - start)))


def is_iq(path: Path, settings: RawIqSettings) -> bool:
    ending = path.suffix.lower()
    return (
        ending in _SIGMF_ENDINGS or ending in _FORMAT_OF_ENDING or bool(settings.iq_format and path.is_file())
    )


def read_iq(path: Path | str, settings: RawIqSettings | None = None) -> Recording:
    path, settings = Path(path), settings or RawIqSettings()
    if not path.is_file():
        raise InputError(f"there is no file {path}; give the path of a recording")
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always")
        stored = _open_sigmf(path) if path.suffix.lower() in _SIGMF_ENDINGS else _open_raw(path, settings)
    if settings.sample_rate_hz:
        stored.set_global_field("core:sample_rate", settings.sample_rate_hz)
    if settings.frequency_hz:
        stored.add_capture(0, {"core:frequency": settings.frequency_hz})
    notes = (f"{path.name}: {doubt.message}" for doubt in doubts if doubt.category is UserWarning)
    recording = Recording(path, stored, settings.channel, tuple(dict.fromkeys(notes)))
    if settings.channel >= recording.channels:
        raise InputError(f"{path} has {recording.channels} channels; give a --channel below that, from 0")
    return recording


def _open_sigmf(path: Path) -> Any:
    import sigmf

    if path.suffix.lower() == ".sigmf-data" and not path.with_suffix(".sigmf-meta").is_file():
        raise InputError(f"{path} has no .sigmf-meta file beside it; copy that too")
    with expecting(path, "SigMF"):
        stored = sigmf.fromfile(path, skip_checksum=True)
        for number in (
            stored.get_global_field("core:sample_rate"),
            *(c.get("core:frequency") for c in stored.get_captures()),
        ):
            _as_float(number)
    if stored.data_file is None and stored.data_buffer is None:
        raise InputError(f"{path} has no .sigmf-data file beside it; copy that too")
    if any(capture.get("core:header_bytes") for capture in stored.get_captures()[stored.data_offset > 0 :]):
        raise InputError(f"{path} has headers among its samples; save it as a conforming SigMF dataset")
    return stored


def _open_raw(path: Path, settings: RawIqSettings) -> Any:
    import sigmf

    if not (name := settings.iq_format or _FORMAT_OF_ENDING.get(path.suffix.lower())):
        raise InputError(f"{path} does not say how its samples are stored; give --iq-format")
    datatype = name if name.endswith("8") else f"{name}_le"
    stored = sigmf.SigMFFile(global_info={"core:datatype": datatype})
    stored.add_capture(0)
    samples, spare_bytes = divmod(path.stat().st_size, stored.get_sample_size())
    if not samples:
        raise InputError(f"{path} holds no samples")
    if spare_bytes:
        warnings.warn(
            f"it ends {spare_bytes} bytes into a sample; is it cut short, or not {name}?", stacklevel=1
        )
    stored.set_data_file(path, skip_checksum=True, size_bytes=samples * stored.get_sample_size())
    return stored


def _as_float(number: Any) -> float | None:
    return None if number is None else float(number)
