"""The folders that hold a trace: a run's, or an import's with one Parquet table that needs no options."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from ..base import InputError
from .folder import RunFolder
from .run import Run, is_run, read_run
from .run.files import hidden
from .settings import TraceSettings
from .tables.arrow import of_floats
from .tables.table import Table, expecting
from .trace import Trace

TRACE_FILE = "trace.parquet"
_FORMAT_KEY, _FORMAT = b"plsbench_trace_format", b"1"


def store_trace(trace: Trace, folder: RunFolder) -> None:
    columns = {
        "time_s" if name == "time" else name: of_floats(column) for name, column in trace.columns().items()
    }
    schema = pa.schema([pa.field(name, pa.float64(), False) for name in columns], {_FORMAT_KEY: _FORMAT})
    draft = hidden(folder.path / TRACE_FILE)
    folder.new_file(draft.name).close()
    # Noisy doubles hardly compress, and trying takes longer than reading their text did.
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    try:
        parquet.write_table(pa.table(columns, schema), draft, write_batch_size=2**16, **options)
        draft.rename(folder.path / TRACE_FILE)
    finally:
        draft.unlink(missing_ok=True)


def open_run(sources: Sequence[Path | str | Table], settings: TraceSettings) -> Run | None:
    """The run whose hosts wrote these folders. None if they are other files."""
    folders = [Path(source) for source in sources if not isinstance(source, Table) and is_run(Path(source))]
    if not folders:
        return None
    if len(folders) < len(sources):
        raise InputError(f"{folders[0]} is a run, which joins only its other hosts' folders; export it first")
    if given := settings.model_dump(exclude_defaults=True, exclude={"feature"}):
        raise InputError(
            f"--{next(iter(given)).replace('_', '-')} is for other files, and {folders[0]} is a run; "
            "leave it out, or export the run to CSV first"
        )
    return read_run(*folders)


def stored_table(path: Path) -> Path:
    """The table in an import's folder. A file stands for itself."""
    if not path.is_dir():
        return path
    if not (table := path / TRACE_FILE).is_file():
        raise InputError(f"{path} is neither a run nor an import; give a table, or one run of a campaign")
    with expecting(table, "Parquet"):
        version = (parquet.read_schema(table).metadata or {}).get(_FORMAT_KEY, _FORMAT)
    if version != _FORMAT:
        raise InputError(f"{table} has a format that this plsbench does not read; upgrade plsbench")
    return table
