"""The child processes of a run. None outlives it, however it ends."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import TracebackType
from typing import Any, NoReturn, Self

from threadpoolctl import threadpool_limits

from ..base import InputError, PlsbenchError, RunError

_EXIT_WAIT_S = 5.0


class Processes:
    def __init__(self) -> None:
        # Forking spares each child a second of imports. It is safe only on Linux.
        self._context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._children: dict[str, tuple[BaseProcess, Connection]] = {}

    def start(self, name: str, target: Callable[[], None]) -> None:
        reader, writer = self._context.Pipe(duplex=False)
        process = self._context.Process(
            target=_child_main, args=(name, target, writer), name=name, daemon=True
        )
        process.start()
        writer.close()
        self._children[name] = (process, reader)

    def check(self) -> None:
        """Raise if a child has failed or been killed."""
        for name, (process, reader) in self._children.items():
            if not process.exitcode:
                continue
            if process.exitcode < 0:
                raise RunError(f"the {name} process was killed by {signal.Signals(-process.exitcode).name}")
            report = b"?"
            with contextlib.suppress(EOFError):
                report = reader.recv_bytes()
            message, _, trace = report[1:].decode().partition("\0")
            error = (
                InputError(message)
                if report[:1] == b"I"
                else RunError(f"the {name} process failed: {message}")
            )
            error.add_note(trace)
            raise error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        for process, _ in self._children.values():
            process.kill()
        for process, reader in self._children.values():
            process.join(_EXIT_WAIT_S)
            reader.close()


def _child_main(name: str, target: Callable[[], None], reports: Connection) -> None:
    def fail(error: BaseException) -> NoReturn:
        message = str(error) if isinstance(error, PlsbenchError) else repr(error)
        trace = "".join(traceback.format_exception(error))[-8000:]
        reports.send_bytes(
            (b"I" if isinstance(error, InputError) else b"R") + f"{message[:1000]}\0{trace}".encode()
        )
        os._exit(1)

    signal.signal(
        signal.SIGINT, signal.SIG_IGN
    )  # Ctrl-C reaches the whole group, and the coordinator answers it
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.excepthook = lambda failure: fail(failure.exc_value or RunError("a thread stopped"))
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with contextlib.suppress(OSError):  # so that ps and top tell the processes apart
        Path("/proc/self/comm").write_text(f"plsbench-{name}")
    threadpool_limits(1)
    try:
        target()
        signal.pause()  # its last messages may still be on their way, so it waits to be ended
    except BaseException as error:
        fail(error)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
