import json
import subprocess
import sys

import pytest

from mr_sim.cli import main
from support.batches import DOES, SPEED, experiment, runs_in, starts, until

pytest.importorskip("distributed", reason="Dask is not installed; the [cluster] extra brings it")
pytestmark = pytest.mark.slow


@pytest.fixture
def start(tmp_path):
    """Starts Python modules, which end with the test."""
    started = []

    def begin(*words):
        started.append(subprocess.Popen([sys.executable, "-m", *map(str, words)], cwd=tmp_path))
        return started[-1]

    yield begin
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(tmp_path, start):
    """The address of a scheduler on loopback, and its two workers by process id."""
    file = tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", file]
    start("distributed.cli.dask_scheduler", "--port", 0, *local)
    alone = ["--nthreads", 1, "--no-nanny", "--local-directory", tmp_path / "dask"]
    workers = [start("distributed.cli.dask_worker", *alone, *local) for _ in range(2)]
    until(lambda: file.exists() and file.read_text().endswith("}"))
    return json.loads(file.read_text())["address"], {worker.pid: worker for worker in workers}


def waiting_on(folder):
    return {parent for _, parent, does in starts(folder) if does == "wait"}


def saved(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def test_a_cluster_that_loses_a_worker_gives_the_local_results(tmp_path, start, cluster):
    address, workers = cluster
    noise = {
        "clients.driver.params.speed": {"uniform": [0.3, 1.1]},
        "clients.driver.params.jitter": 0.1,
        "robot.behaviours.drive.drift": 0.05,
    }
    sweep = {DOES: ["drive", "wait", "cruise"]}
    file = experiment(tmp_path, seeds=2, sweep=sweep, set=noise, record=True)
    there, here = tmp_path / "there", tmp_path / "here"
    batch = start("mr_sim", "batch", file, "-o", there, "--cluster", address)
    until(lambda: {parent for _, parent, _ in starts(tmp_path)} == set(workers))
    victim = workers[min(until(lambda: waiting_on(tmp_path)))]
    victim.kill()
    victim.wait()
    (tmp_path / "go").touch()
    assert batch.wait(120) == 1
    assert len(starts(tmp_path)) > 6  # What the dead worker had begun was run again.
    assert main(["batch", file, "-o", str(here)]) == 1
    assert {run["status"] for run in runs_in(here)} == {"passed", "failed"}
    assert sum(name.endswith(".mcap") for name in saved(here)) == 6
    assert saved(there) == saved(here)


def test_a_search_on_a_cluster_gives_the_local_results(tmp_path, cluster):
    ranges = {SPEED: [0.1, 1.1], "robot.behaviours.drive.acceleration": [0.5, 2]}
    file = experiment(tmp_path, search=ranges, budget=34)
    there, here = tmp_path / "there", tmp_path / "here"
    assert main(["batch", file, "-o", str(there), "--cluster", cluster[0]]) == 1
    assert len({process for process, _, _ in starts(tmp_path)}) <= 2  # They last between rounds.
    assert main(["batch", file, "-o", str(here), "-j", "1"]) == 1
    assert len(runs_in(here)) > 10  # It ends before its budget once the boundary is known.
    assert saved(there) == saved(here)
