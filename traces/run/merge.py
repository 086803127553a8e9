"""Gathering the parts that several hosts wrote into one folder."""

import shutil
from pathlib import Path

from ...base import InputError
from .files import hidden
from .reader import read_run
from .sigmf_meta import FOLDER, finish_recordings


def merge_runs(into: Path, *parts: Path) -> list[str]:
    """Copy the nodes that `into` lacks, and name them. Keys stay where they are, and so do the parts."""
    run, copied = read_run(into, *parts), []
    if run.leader not in (None, into):
        raise InputError(f"{run.leader} is the folder from Alice's host, so name it first, to merge into it")
    for node in run.manifest.nodes:
        home = run.home(node)
        if not home or home == into:
            continue
        for meta in run.recordings(node):
            (into / FOLDER).mkdir(mode=0o700, exist_ok=True)
            for path in (meta.with_suffix(".sigmf-data"), meta):
                Path(shutil.copy(path, hidden(into / FOLDER / path.name))).replace(into / FOLDER / path.name)
        # Last and at one stroke, so that a merge that was cut short is simply made again.
        shutil.copytree(home / node, hidden(into / node), dirs_exist_ok=True).rename(into / node)
        copied.append(node)
    finish_recordings(into)
    return copied
