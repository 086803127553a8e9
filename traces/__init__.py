"""Files: tables of measurements coming in, and the private folder that a run writes."""

from .folder import RunFolder
from .settings import TableSettings, TraceSettings
from .table import read_trace
from .trace import Trace
from .transcript import TranscriptWriter

__all__ = ["RunFolder", "TableSettings", "Trace", "TraceSettings", "TranscriptWriter", "read_trace"]
