"""Files: tables of measurements coming in, and the private folder that a run writes."""

from .folder import RunFolder
from .table import Trace, read_trace
from .transcript import TranscriptWriter

__all__ = ["RunFolder", "Trace", "TranscriptWriter", "read_trace"]
