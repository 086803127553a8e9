"""Doing jobs on Dask: on this machine, or on a cluster that is already there."""

import asyncio
import contextlib
import logging
import queue
import re
import secrets
import tempfile
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import Any

import dask.config
import msgspec
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster, Security, connect

from ...base import InputError, RunError
from ...base.extras import install_advice
from .job import Job, Result
from .worker import do_point, end_sweep

_LOOPBACK = "127.0.0.1"
_ADDRESS = re.compile(r"((tcp|tls|wss?)://)?([\w.-]+|\[[\da-f:]+\]):(?P<port>\d{1,5})")
_MOST_IN_HAND = 2_000
_CONNECT_S = 10
_POLL_S = 1.0
# Dask always listens for HTTP, without a password, so it is given nothing to serve.
_LOCAL = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


class _SchedulerFile(msgspec.Struct):
    address: str


@contextlib.contextmanager
def local_cluster(workers: int | None) -> Iterator[Any]:
    """A client. By default as many jobs run at once as there are cores, each in its executor's process."""
    with (
        tempfile.TemporaryDirectory(prefix="plsbench-") as scratch,
        dask.config.set(_LOCAL | {"temporary-directory": scratch}),
        LocalCluster(
            n_workers=1,
            threads_per_worker=workers or CPU_COUNT,
            processes=False,
            host=_LOOPBACK,
            protocol="tls",
            security=True,  # otherwise any user of this machine could have it run their code
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextlib.contextmanager
def existing_cluster(scheduler: str) -> Iterator[Any]:
    """A client, from an address or from the file that `dask scheduler --scheduler-file` writes."""
    address = _address_of(scheduler)
    try:
        with ThreadPoolExecutor() as thread:  # in a notebook, this one already runs an event loop
            thread.submit(asyncio.run, asyncio.wait_for(_greet(address), _CONNECT_S)).result()
    except (OSError, TypeError) as error:  # the second: tls:// without a certificate
        raise InputError(
            f"no Dask scheduler answers at {address} ({str(error) or 'timed out'}); give the address that it "
            "printed at its start, or leave out --scheduler"
        ) from error
    with Client(address, timeout=_CONNECT_S, set_as_default=False) as client:
        _check_versions(client)
        yield client


def do_jobs(
    client: Any, jobs: Mapping[str, Job], timeout_s: float | None
) -> Generator[tuple[str, Result] | None, None, None]:
    """Each job's name and result as it finishes, and None now and then while the cluster has no worker.

    Dask gives the jobs of a worker that dies to the others.
    """
    sweep, waiting, finished = secrets.token_hex(8), iter(jobs.items()), queue.SimpleQueue[Any]()
    in_hand: dict[Any, str] = {}
    try:
        while True:
            for name, job in islice(waiting, _MOST_IN_HAND - len(in_hand)):
                key = f"plsbench-{sweep}{name}"
                future = client.submit(do_point, sweep, msgspec.json.encode(job), timeout_s, key=key)
                in_hand[future] = name
                future.add_done_callback(finished.put)
            if not in_hand:
                return
            try:
                future = finished.get(timeout=_POLL_S)
            except queue.Empty:
                if client.status == "running" and not client.nthreads():
                    yield None
            else:
                yield in_hand.pop(future), _result_of(future)
                future.release()
    except (CancelledError, OSError) as error:
        raise RunError("the scheduler has gone; the same command resumes the sweep") from error
    finally:
        if client.status == "running":
            with contextlib.suppress(OSError):
                client.cancel(list(in_hand))
                client.run(end_sweep, sweep, on_error="ignore")


def _address_of(scheduler: str) -> str:
    address = scheduler
    with contextlib.suppress(OSError, msgspec.DecodeError):
        address = msgspec.json.decode(Path(scheduler).read_bytes(), type=_SchedulerFile).address
    if not (match := _ADDRESS.fullmatch(address)) or not 0 < int(match["port"]) < 2**16:
        raise InputError(
            f"--scheduler {scheduler} should be an address, such as tcp://HOST:8786, or a scheduler file"
        )
    return address


async def _greet(address: str) -> None:
    """Dask's client would wait for ever at a port that is open and silent, such as the dashboard's."""
    (await connect(address, **Security().get_connection_args("client"))).abort()


def _result_of(future: Any) -> Result:
    if isinstance(error := future.exception(), KilledWorker):
        return Result(error="every worker that took it died")
    if error:
        return Result(error=f"its worker failed: {error!r}")
    return msgspec.json.decode(future.result(), type=Result)


def _check_versions(client: Any) -> None:
    ours, found = metadata.version("plsbench"), client.run(metadata.version, "plsbench", on_error="return")
    try:
        found["the scheduler"] = client.run_on_scheduler(metadata.version, "plsbench")
    except metadata.PackageNotFoundError as error:
        found["the scheduler"] = error
    if lacking := [place for place, version in found.items() if version != ours]:
        raise InputError(f"{lacking[0]} does not have plsbench {ours}; there, {install_advice('cluster')}")
