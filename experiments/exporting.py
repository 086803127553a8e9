"""Exporting a trace, a run or a campaign for spreadsheets and for MATLAB."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO, Literal

import pyarrow as pa

from ..base import Advance, InputError, ignore_progress
from ..traces import RunFolder, Trace, TraceSettings
from ..traces.run import Run, read_run
from ..traces.stored import open_run
from ..traces.writing import matlab_fields, table_of_records, write_csv, write_matlab
from .campaign.journal import index_of, is_campaign, read_attempts
from .sources import load_trace

Format = Literal["csv", "mat"]

_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".tsv", ".txt", ".json", ".parquet", ".npy", ".npz", ".h5", ".hdf5")


def export(
    *sources: Path,
    to: Format | None = None,
    out: Path | None = None,
    settings: TraceSettings | None = None,
    advance: Advance = ignore_progress,
) -> dict[str, Any]:
    """`out` is a new folder, or one new file if it ends in .csv or .mat. No key is exported."""
    settings = settings or TraceSettings()
    suffix = out.suffix.lower() if out else ""
    if suffix in _NOT_WRITTEN:
        raise InputError(f"export writes no {suffix} file; give --out a .csv or .mat file, or a folder")
    ending = suffix[1:] if suffix in (".csv", ".mat") else None
    if to and ending and to != ending:
        raise InputError(f"--to {to} and the name {out} disagree; change one")
    is_matlab = "mat" in (to, ending)
    if out and ending and out.exists():
        raise InputError(f"{out} exists, and nothing is overwritten; choose another --out")
    RunFolder.check_free(out)
    if len(sources) == 1 and is_campaign(sources[0]):
        if ending:
            raise InputError(f"{sources[0]} is a campaign, which fills a folder; give --out one")
        files = _Files(RunFolder.create(out, sources[0].name, owners=()), is_matlab)
        _export_campaign(sources[0], files, settings, advance)
        return files.summary()

    run = open_run(sources, settings)
    trace = _two_way(run, settings) if run else load_trace(*sources, settings=settings)
    if out and ending:
        if not out.parent.is_dir():
            raise InputError(f"the folder {out.parent} does not exist; choose another --out")
        if not trace and not is_matlab:
            raise InputError(f"{sources[0]} has no two-way trace for one table; give --out a folder")
        files = _Files(RunFolder(out.parent, ()), is_matlab)
        files.add(out.name, trace, run if is_matlab else None)
        return files.summary() | {"out": str(out)}
    files = _Files(RunFolder.create(out, sources[0].stem, owners=()), is_matlab)
    files.add(f"trace.{files.ending}", trace, run)
    return files.summary()


class _Files:
    """They are as private as the measurements that they come from."""

    def __init__(self, folder: RunFolder, is_matlab: bool) -> None:
        self.folder, self.ending = folder, "mat" if is_matlab else "csv"
        self._names: list[str] = []
        self.notes: list[str] = []

    def add(self, name: str, trace: Trace | None, run: Run | None, prefix: str = "") -> None:
        table = pa.table(trace.columns()) if trace else None
        self.notes += trace.origin.notes if trace else ()
        if self.ending == "mat":
            variables = {} if table is None else matlab_fields(table)
            with self._new(prefix + name) as file:
                write_matlab(file, variables | ({"testbed": _structure(run)} if run else {}))
            return
        if table is not None:
            self.add_table(prefix + name, table)
        if run:
            for node, kind, logged in _tables(run):
                self.add_table(f"{prefix}{node}-{kind}.csv", logged)
            self.add_table(f"{prefix}events.csv", table_of_records(run.events()))
            self.folder.write_json(f"{prefix}settings.json", asdict(run.manifest))
            self._names.append(f"{prefix}settings.json")

    def add_table(self, name: str, table: pa.Table) -> None:
        with self._new(name) as file:
            write_csv(file, table)

    def summary(self) -> dict[str, Any]:
        return {"files": self._names, "notes": self.notes, "out": str(self.folder.path)}

    @contextlib.contextmanager
    def _new(self, name: str) -> Iterator[BinaryIO]:
        file = self.folder.new_file(name)
        try:
            with file:
                yield file
        except BaseException:
            (self.folder.path / name).unlink()  # half a table would pass for a whole one
            raise
        self._names.append(name)


def _export_campaign(campaign: Path, files: _Files, settings: TraceSettings, advance: Advance) -> None:
    attempts = read_attempts(campaign)
    files.add_table("captures.csv", index_of(attempts))
    complete = [attempt for attempt in attempts if attempt.is_complete]
    for done, attempt in enumerate(complete):
        advance("exporting the captures", done, len(complete))
        run = read_run(campaign / attempt.folder)
        files.add(f"trace.{files.ending}", _two_way(run, settings), run, prefix=f"{attempt.folder}-")


def _two_way(run: Run, settings: TraceSettings) -> Trace | None:
    return run.two_way(settings.feature) if all(map(run.home, ("alice", "bob"))) else None


def _tables(run: Run) -> Iterator[tuple[str, str, pa.Table]]:
    for node in run.manifest.nodes:
        for entry in sorted((home / node).iterdir()) if (home := run.home(node)) else ():
            if entry.is_dir() and (table := run.table(node, entry.name)) is not None:
                yield node, entry.name, table


def _structure(run: Run) -> dict[str, Any]:
    structure: dict[str, Any] = {"settings": json.dumps(asdict(run.manifest))}
    if events := run.events():
        structure["events"] = matlab_fields(table_of_records(events))
    for node, kind, table in _tables(run):
        structure.setdefault(node, {})[kind] = matlab_fields(table)
    return structure
