"""Choosing the reader for a file."""

from pathlib import Path

from ...base import InputError
from ..settings import TableSettings
from .arrays import read_matlab, read_numpy, read_parquet
from .table import Table, refuse_if_large
from .text import read_text
from .workbook import read_workbook

_READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".mat", ".h5", ".hdf5"), read_matlab),
    **dict.fromkeys((".npy", ".npz"), read_numpy),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
}


def read_table(path: Path | str, settings: TableSettings | None = None) -> Table:
    """The file's ending names its format, and any other ending means text."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a pipe; give the path of a table in a file")
    try:
        with path.open("rb"):
            refuse_if_large(path, path.stat().st_size)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; give the path of a table") from error
    return _READERS.get(path.suffix.lower(), read_text)(path, settings or TableSettings())
