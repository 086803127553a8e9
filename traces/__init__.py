"""Files: tables of measurements coming in, and the private folder that a run writes."""

from .folder import RunFolder
from .reading import read_trace
from .settings import TableSettings, TraceSettings
from .tables import Table, read_table
from .trace import Trace
from .transcript import TranscriptWriter

__all__ = [
    "RunFolder",
    "Table",
    "TableSettings",
    "Trace",
    "TraceSettings",
    "TranscriptWriter",
    "read_table",
    "read_trace",
]
