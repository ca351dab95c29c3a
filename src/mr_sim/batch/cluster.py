"""Runs jobs on a Dask cluster. Dask gives a lost worker's jobs to the others."""

import contextlib
import sys
import uuid
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from mr_sim import __version__
from mr_sim.batch.job import Job, Outcome
from mr_sim.batch.runner import RunAll, Runners
from mr_sim_core.errors import InputError

PATIENCE = 10  # seconds for the scheduler to answer
_MOST_SUBMITTED = 2000
_runners: dict[str, Runners] = {}  # on a worker, by batch


@contextlib.contextmanager
def connected(address: str) -> Iterator[RunAll]:
    """To the scheduler at an address, whose workers must have this version of mr_sim."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask: pip install 'dask[distributed]'") from None
    if not address.strip():
        raise InputError("--cluster needs the address of a scheduler, as in tcp://HOST:8786.")
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        _check_workers(client)
        batch = uuid.uuid4().hex
        try:
            yield partial(_run_all, client, batch)
        finally:
            if client.status == "running":
                with contextlib.suppress(OSError):
                    client.run(_finish, batch, on_error="ignore")


def _run_all(client: Any, batch: str, jobs: Iterable[Job]) -> Iterator[Outcome]:
    from distributed import KilledWorker, as_completed

    waiting = iter(jobs)
    running, submitted = as_completed(loop=client.loop), dict[str, Job]()

    def submit() -> None:
        for job in islice(waiting, _MOST_SUBMITTED - len(submitted)):
            key = f"mr_sim-{batch}-{job.name}"
            submitted[key] = job
            running.add(client.submit(_run, batch, _Sealed(job), key=key))

    try:
        submit()
        for future in running:
            job = submitted.pop(future.key)
            if future.cancelled() or client.status != "running":
                raise InputError("The cluster was lost. The same command goes on from here.")
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = Outcome.of(job).ended_by("every worker that it was given to died")
            except Exception as error:
                outcome = Outcome.of(job).ended_by(f"its worker failed: {error!r}")
            future.release()
            yield outcome
            submit()
    finally:
        if client.status == "running":
            with contextlib.suppress(OSError):
                client.cancel(list(running.futures))


class _Sealed:
    """Keeps Dask from looking for tasks in a job's tuples and lists."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _check_workers(client: Any) -> None:
    versions = client.run(_version, on_error="return")
    if not versions:
        print("mr-sim: the cluster has no workers yet. Waiting for one.", file=sys.stderr)
    for worker, version in versions.items():
        if version != __version__ and not isinstance(version, OSError):
            raise InputError(f"The worker {worker} needs mr_sim {__version__}, and has: {version}")


def _version() -> str:
    return __version__


def _run(batch: str, sealed: _Sealed) -> Outcome:
    return _runners.setdefault(batch, Runners()).run(sealed.job)


def _finish(batch: str) -> None:
    _runners.setdefault(batch, Runners()).close()
