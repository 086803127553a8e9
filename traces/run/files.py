"""Files that only their owner can read, and that are never seen half written."""

import fcntl
import io
import os
from pathlib import Path

from ...base import InputError

Bytes = bytes | memoryview


def open_for_appending(path: Path) -> io.FileIO:
    return io.FileIO(path, "a", opener=lambda name, flags: os.open(name, flags, 0o600))


def lock_folder(folder: Path, work: str) -> io.FileIO:
    """It is held until the file closes. Unlike with flock, forked nodes do not inherit it."""
    lock = open_for_appending(folder / ".lock")
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        lock.close()
        raise InputError(f"a {work} is already running in {folder}; wait, or choose another --out") from error
    return lock


def append_whole(file: io.FileIO, content: Bytes) -> None:
    """All of it or, on a full disk, none."""
    size, rest = file.seek(0, os.SEEK_END), memoryview(content).cast("B")
    try:
        while rest:
            rest = rest[file.write(rest) :]
    except OSError:
        file.truncate(size)
        raise


def replace_whole(path: Path, content: Bytes, *, is_durable: bool = False) -> None:
    """A durable file also outlasts a power cut, so the copies that it replaces may go."""
    draft = hidden(path)
    try:
        with open_for_appending(draft) as file:
            file.truncate(0)
            append_whole(file, content)
            if is_durable:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def hidden(path: Path) -> Path:
    """pandas and pyarrow pass over names that start with a dot."""
    return path.with_name(f".{path.name}")
