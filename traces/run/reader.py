"""Reading a run from its folder, or from the folders of all its hosts, however it ended."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from ...base import InputError
from ..trace import Trace
from .iq_reader import IqReader
from .iq_writer import recordings
from .lines import read_lines
from .manifest import Manifest, read_manifest
from .sigmf_meta import finish_recordings
from .tables import read_parts, read_table
from .two_way import two_way_trace

EVENTS = "events.jsonl"


@dataclass(frozen=True)
class Run:
    folders: tuple[Path, ...]
    manifest: Manifest

    @property
    def leader(self) -> Path | None:
        """The folder from Alice's host, which holds the events."""
        return next((folder for folder in self.folders if (folder / EVENTS).exists()), None)

    def home(self, node: str) -> Path | None:
        """The folder that holds this node's part, if one of them does."""
        return next((folder for folder in self.folders if (folder / node).is_dir()), None)

    def table(self, node: str, name: str, columns: Sequence[str] | None = None) -> pa.Table | None:
        """None if the node wrote no such rows, or its part is not here."""
        home = self.home(node)
        return read_table(home / node / name, columns) if home else None

    def parts(self, node: str, name: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The same rows a few thousand at a time, for a run that would not fit in memory."""
        home = self.home(node)
        return read_parts(home / node / name, columns) if home else iter(())

    def probes(self, node: str, columns: Sequence[str] | None = None) -> pa.Table:
        """A row for each probe that the node listened for."""
        if (table := self.table(node, "probes", columns)) is not None:
            return table
        if node not in self.manifest.nodes:
            raise InputError(f"the run has no node named {node}; it has {', '.join(self.manifest.nodes)}")
        cause = "it logged none" if self.home(node) else "give the folder from its host too"
        raise InputError(f"{self.folders[0]} has no probes of {node}'s; {cause}")

    def lines(self, node: str, name: str, kind: Any = dict) -> Iterator[Any]:
        home = self.home(node)
        return read_lines(home / node / f"{name}.jsonl", kind) if home else iter(())

    def events(self) -> list[dict[str, Any]]:
        return list(read_lines(self.leader / EVENTS)) if self.leader else []

    def check_has_events(self) -> None:
        """Without them, nothing says which probes an alarm struck out."""
        if not self.leader:
            raise InputError(
                f"{self.folders[0]} is only a part of a run; give the folder from Alice's host too"
            )

    def stretches(self, event: Literal["alarm", "attack"]) -> list[dict[str, Any]]:
        """Each with its `start_s`, and its `end_s`, which is None if the run ended first."""
        self.check_has_events()
        return list({line["start_s"]: line for line in self.events() if line["event"] == event}.values())

    def recordings(self, node: str) -> list[Path]:
        """Its SigMF metadata files, oldest first."""
        home = self.home(node)
        return recordings(home, node) if home else []

    def iq(self, node: str, session: int = 0) -> IqReader:
        return IqReader(self.recordings(node), session)

    def two_way(self, feature: Literal["csi", "rssi"] = "csi") -> Trace:
        """Each subcarrier's power, or the RSSI in dBFS. Probes that an alarm struck out are NaN."""
        return two_way_trace(self, feature)


def read_run(*folders: str | Path) -> Run:
    paths = tuple(dict.fromkeys(map(Path, folders)))
    manifests = [read_manifest(path) for path in paths]
    for path, manifest in zip(paths, manifests, strict=True):
        if manifest.run != manifests[0].run:
            raise InputError(f"{paths[0]} and {path} are parts of different runs")
        with contextlib.suppress(OSError):  # on a full or read-only disk, the tables can still be read
            finish_recordings(path)
    # The leading host's says the most.
    leaders = [manifest for path, manifest in zip(paths, manifests, strict=True) if (path / EVENTS).exists()]
    return Run(paths, (leaders or manifests)[0])
