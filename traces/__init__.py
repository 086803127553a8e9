"""Files: tables and IQ coming in, and the private folder that a run writes."""

from .folder import RunFolder
from .iq import Recording, read_iq
from .reading import read_trace
from .settings import RawIqSettings, TableSettings, TraceSettings
from .tables import Table, read_table
from .trace import Trace
from .transcript import TranscriptWriter

__all__ = [
    "RawIqSettings",
    "Recording",
    "RunFolder",
    "Table",
    "TableSettings",
    "Trace",
    "TraceSettings",
    "TranscriptWriter",
    "read_iq",
    "read_table",
    "read_trace",
]
