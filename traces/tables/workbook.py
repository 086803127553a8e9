"""Reading a sheet of an Excel or OpenDocument workbook."""

import zipfile
from datetime import timedelta
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineWorkbook

from ...base import InputError
from ..settings import TableSettings
from .cells import Spelling
from .header import OPENING_ROWS, Opening, find_opening
from .table import Table, expecting, listed, plain_name, refuse_if_large
from .text import names_of, tidy


def read_workbook(path: Path, settings: TableSettings) -> Table:
    with expecting(path, "a workbook"):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                refuse_if_large(path, sum(member.file_size for member in archive.infolist()))
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {
                name: workbook.get_sheet_by_name(name, load_merged_cells=False)
                for name in _asked_for(path, workbook.sheet_names, settings.sheet)
            }
    openings = {
        name: opening
        for name, sheet in sheets.items()
        if (opening := find_opening([[*map(_text, row)] for row in sheet.to_python(nrows=OPENING_ROWS)]))
    }
    name = _only_sheet(path, openings)
    opening, rows = openings[name], sheets[name].to_python()[openings[name].first_row :]
    cells = [
        pa.chunked_array([[_text(row[place], settings.decimal) for row in rows]], pa.string())
        for place in range(opening.width)
    ]
    table = Table(path, names_of(path, opening), [], settings, Spelling(settings.decimal))
    table.columns = tidy(table, cells, opening.header)
    if len(openings) > 1:
        table.notes.append(f"Read the sheet {name} of {path.name}; --sheet chooses another.")
    return table


def _asked_for(path: Path, names: list[str], wanted: str | None) -> list[str]:
    if wanted is None:
        return names
    by_name = [name for name in names if plain_name(name) == plain_name(wanted)]
    if found := by_name or [name for place, name in enumerate(names, 1) if str(place) == wanted]:
        return found[:1]
    raise InputError(f"{path} has no sheet {wanted}; give --sheet one of {listed(names)}")


def _only_sheet(path: Path, openings: dict[str, Opening]) -> str:
    if not openings:
        raise InputError(f"{path} has no rows of numbers; it needs a row for each probe")
    with_alice = [
        name
        for name, opening in openings.items()
        if any(plain_name(cell).startswith("alice") for cell in opening.header or ())
    ]
    if len(candidates := with_alice or list(openings)) > 1:
        raise InputError(f"{path} has numbers on the sheets {listed(candidates)}; choose one with --sheet")
    return candidates[0]


def _text(cell: object, decimal: str | None = None) -> str:
    """As the cell would stand in a CSV file, so that both are read by the same rules."""
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", "," if decimal == "comma" else ".")
    return str(cell).strip()
