"""The child processes of a run. None outlives it, and none leaves a transmitter on, however it ends."""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
from threadpoolctl import threadpool_limits

from ..base import InputError, PlsbenchError, RunError
from ..radio import close_hardware

_EXIT_WAIT_S = 3.0
_KEPT_BYTES = 2**24
_BAD_INPUT, _FAILED = 2, 1


class Processes:
    def __init__(self) -> None:
        # Forking spares each child a second of imports. It is safe only on Linux.
        self._context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._children: dict[str, tuple[BaseProcess, Connection]] = {}
        self.killed: list[str] = []
        """Once they have ended: those that had no chance to tidy up."""

    def start(self, name: str, target: Callable[[], None]) -> None:
        reader, writer = self._context.Pipe(duplex=False)
        process = self._context.Process(
            target=_child_main, args=(name, target, writer), name=name, daemon=True
        )
        process.start()
        writer.close()
        self._children[name] = (process, reader)

    def check(self) -> None:
        """Raise if a child has ended. A healthy one waits to be told to."""
        for name, (process, reader) in self._children.items():
            if (status := process.exitcode) is None:
                continue
            if status <= 0:
                raise RunError(
                    f"the {name} process was killed by {signal.Signals(-status or signal.SIGTERM).name}"
                )
            report = f"it exited with status {status}"
            with contextlib.suppress(EOFError):
                report = reader.recv_bytes().decode()
            message, _, trace = report.partition("\0")
            error = (
                InputError(message)
                if status == _BAD_INPUT
                else RunError(f"the {name} process failed: {message}")
            )
            error.add_note(trace)
            raise error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process, _reader in self._children.values():
            process.terminate()
        deadline = time.monotonic() + _EXIT_WAIT_S
        for name, (process, reader) in self._children.items():
            process.join(max(deadline - time.monotonic(), 0))
            process.kill()
            process.join()
            reader.close()
            if process.exitcode and process.exitcode < 0:
                self.killed.append(name)


@contextlib.contextmanager
def interruptions() -> Iterator[list[int]]:
    """A list that grows with each Ctrl-C or request to terminate."""
    received: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                previous = signal.signal(number, lambda number, _: received.append(number))
                stack.callback(signal.signal, number, previous)
        yield received


def _child_main(name: str, target: Callable[[], None], reports: Connection) -> None:
    def fail(error: BaseException) -> NoReturn:
        message = str(error) if isinstance(error, PlsbenchError) else repr(error)
        trace = "".join(traceback.format_exception(error))[-8000:]
        with contextlib.suppress(OSError):
            reports.send_bytes(f"{message[:1000]}\0{trace}".encode())
        _exit(_BAD_INPUT if isinstance(error, InputError) else _FAILED)

    for number in (signal.SIGINT, signal.SIGHUP):  # these reach the whole group, and the parent answers them
        signal.signal(number, signal.SIG_IGN)
    # In a thread, since the main one may be deep in a kernel, or in the middle of closing the radio itself.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    parent = multiprocessing.parent_process()
    assert parent
    for wait in (parent.join, lambda: signal.sigwait([signal.SIGTERM])):
        threading.Thread(target=_exit_after, args=(wait,), daemon=True).start()
    threading.excepthook = lambda failure: fail(failure.exc_value or RunError("a thread stopped"))
    with contextlib.suppress(OSError):  # so that ps and top tell the processes apart
        Path("/proc/self/comm").write_text(f"plsbench-{name}")
    threadpool_limits(1)
    gc.freeze()  # or a full collection would walk all the libraries, and hold up a verdict
    # Having freed a block this large, glibc keeps smaller ones, so a frame's arrays cost no page faults.
    np.empty(_KEPT_BYTES, np.uint8)
    try:
        target()
        threading.Event().wait()  # its last messages may still be on their way
    except BaseException as error:
        fail(error)


def _exit_after(wait: Callable[[], object]) -> None:
    wait()
    _exit(0)


def _exit(status: int) -> NoReturn:
    try:
        close_hardware()
    finally:
        os._exit(status)
