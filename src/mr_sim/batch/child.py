"""The process in which runs happen, so that a crash or a hang costs only one of them."""

import dataclasses
import faulthandler
import json
import os
import queue
import random
import shutil
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

import mr_sim
from mr_sim.batch.job import Job, Outcome
from mr_sim.batch.resolving import resolve
from mr_sim_core.errors import InputError
from mr_sim_core.scene import yaml_text
from mr_sim_core.scene.portable import portable
from mr_sim_core.scene.tree import Scene


def main() -> None:
    """Answers each job with (False, outcome) once it is resolved, and then (True, outcome)."""
    faulthandler.enable()
    parent, scratch = Connection(int(sys.argv[1])), Path(sys.argv[2])
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(parent, jobs, scratch), daemon=True).start()
    while True:
        outcome = _perform(jobs.get(), scratch, lambda so_far: parent.send((False, so_far)))
        parent.send((True, outcome))


def _listen(parent: Connection, jobs: "queue.SimpleQueue[Job]", scratch: Path) -> None:
    """Ends the process as soon as its parent has gone, even in the middle of a run."""
    try:
        while True:
            jobs.put(parent.recv())
    except (EOFError, OSError):
        shutil.rmtree(scratch, ignore_errors=True)
    except Exception:
        traceback.print_exc()
    os._exit(1)


def _perform(job: Job, scratch: Path, tell: Callable[[Outcome], None]) -> Outcome:
    outcome = Outcome.of(job)
    result = outcome.result
    try:
        scene, result.values = resolve(job)
        outcome.scene = yaml_text.dump(portable(scene, scene.document.data))
        tell(outcome)
        summary = _run(job, scene, scratch)
    except InputError as error:
        return outcome.ended_by(str(error))
    except Exception as error:
        traceback.print_exc()
        return outcome.ended_by(f"{type(error).__name__}: {error}")
    result.status, result.duration = "passed" if summary.ok else "failed", summary.duration
    result.expectations = [dataclasses.asdict(verdict) for verdict in summary.expectations]
    result.streams = [dataclasses.asdict(stream) for stream in summary.streams]
    result.problems, result.notes = summary.problems, summary.notes
    result.repeatable = summary.repeatable
    if summary.paths:
        rounded = {name: np.round(points, 3).tolist() for name, points in summary.paths.items()}
        outcome.paths = json.dumps(rounded) + "\n"
    if clients := summary.clients:
        print(clients.output, end="")
        if clients.failure:
            return outcome.ended_by(clients.failure)
        result.notes += [f"not repeatable: {clients.doubt}"] * bool(clients.doubt)
    return outcome


def _run(job: Job, scene: Scene, scratch: Path) -> "mr_sim.Summary":
    # A controller that uses the global generators must not depend on the runs before it.
    random.seed(job.seed)
    np.random.seed(job.seed % 2**32)  # noqa: NPY002
    if job.clip is None:
        assert job.duration
        return mr_sim.simulate(scene, job.duration, job.output, force=True)
    try:
        return mr_sim.replay(
            scene,
            job.clip.bag,
            job.output or scratch / "bag",
            start=job.clip.start,
            duration=job.clip.duration,
            take_over=job.clip.take_over,
            topics=None if job.output else [],
            remap=dict(job.clip.remap),
            force=True,
        )
    finally:
        shutil.rmtree(scratch / "bag", ignore_errors=True)
