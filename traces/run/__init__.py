"""The run folder: what the nodes write while they probe, and reading it back. docs/results.md has the layout.

Every file is valid at every moment, or is hidden until it is, so a crash costs only what was still in memory.
"""

from .iq_reader import IqReader
from .iq_writer import Annotations, Captured, IqSettings
from .lines import LineWriter, read_lines
from .manifest import Manifest, is_run, write_manifest
from .merge import merge_runs
from .powers import logged_powers
from .reader import Run, read_run
from .recorder import Losses, Recorder
from .sigmf_meta import finish_recordings
from .tables import Columns, complex_columns, complex_values

__all__ = [
    "Annotations",
    "Captured",
    "Columns",
    "IqReader",
    "IqSettings",
    "LineWriter",
    "Losses",
    "Manifest",
    "Recorder",
    "Run",
    "complex_columns",
    "complex_values",
    "finish_recordings",
    "is_run",
    "logged_powers",
    "merge_runs",
    "read_lines",
    "read_run",
    "write_manifest",
]
