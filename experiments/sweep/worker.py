"""What runs inside a Dask worker. A run forks its nodes, which a daemonic process with threads must not.

So each of the worker's threads starts an executor afresh, and keeps it to spare the next job its imports.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from multiprocessing import Pipe

import msgspec

from .job import Result

_LONGEST_IDLE_S = 60.0
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Executor:
    def __init__(self) -> None:
        self._scratch = tempfile.mkdtemp(prefix="plsbench-")
        (self._jobs, jobs), (lifeline, self._lifeline) = Pipe(), Pipe(duplex=False)
        with jobs, lifeline:
            ends = [jobs.fileno(), lifeline.fileno()]
            arguments = map(str, (*ends, self._scratch, _LONGEST_IDLE_S))
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.executor", *arguments],
                env=os.environ
                | _ONE_THREAD
                | {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": self._scratch},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=ends,
                start_new_session=True,  # so that Ctrl-C cannot pass half a run off as a whole one
            )
        self._used = time.monotonic()

    @property
    def is_ready(self) -> bool:
        """And in no danger of ending for want of work."""
        return self._process.poll() is None and time.monotonic() - self._used < _LONGEST_IDLE_S / 2

    def do(self, job: bytes, timeout_s: float | None) -> bytes:
        try:
            self._jobs.send_bytes(job)
            if self._jobs.poll(timeout_s):
                result, self._used = self._jobs.recv_bytes(), time.monotonic()
                return result
            error = f"it took over {timeout_s:g} s; raise timeout_s"
        except (EOFError, OSError):
            status = self._process.wait()
            error = f"its process ended: {signal.strsignal(-status) if status < 0 else f'status {status}'}"
        self.close()
        return msgspec.json.encode(Result(error=error))

    def close(self) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)


_executors: dict[tuple[str, int], _Executor] = {}
"""By sweep and thread."""
_ended: set[str] = set()
_lock = threading.Lock()


def do_point(sweep: str, job: bytes, timeout_s: float | None) -> bytes:
    place = sweep, threading.get_ident()
    with _lock:
        if sweep in _ended:
            return msgspec.json.encode(Result(error="the sweep has ended"))
        if place in _executors and not _executors[place].is_ready:
            _executors.pop(place).close()
        executor = _executors[place] = _executors.get(place) or _Executor()
    return executor.do(job, timeout_s)


def end_sweep(sweep: str) -> None:
    """Dask cannot stop a task that has begun, but this does."""
    with _lock:
        _ended.add(sweep)
        for place in [place for place in _executors if place[0] == sweep]:
            _executors.pop(place).close()
