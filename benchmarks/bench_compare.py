"""The whole ``mr-sim compare`` command against evo's, and its memory on two million poses.

evo is GPL-3, so it is never imported: its command runs from a throwaway environment.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from harness import DATA, Result

EVO = "evo==1.38.1"
OURS = [sys.executable, "-m", "mr_sim", "compare", "--json", "--align"]
# Linux starts a child's peak memory at its parent's, so a small process goes in between.
PEAK = (
    "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:]); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr); sys.exit(code)"
)


class Ran(NamedTuple):
    seconds: float
    output: str
    errors: str


def execute(command: list, home: Path | None = None) -> Ran:
    """With ``home``, in evo's environment: its settings go there, and it sees none of ours."""
    environment = {"HOME": str(home), "PATH": os.defpath} if home else None
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return Ran(time.perf_counter() - start, done.stdout, done.stderr)


def install_evo(folder: Path) -> Path:
    uv, python = [Path(sys.executable).with_name("uv"), "--quiet"], folder / "bin" / "python"
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--compile-bytecode", "-p", python, EVO], check=True)
    return folder / "bin" / "evo_ape"


def wander(folder: Path, count: int) -> list[Path]:
    """Two TUM files of ``count`` poses at 100 Hz: a wandering path, and a noisy copy."""
    rng, seconds = np.random.default_rng(0), np.arange(count) / 100
    xyz = np.sin(seconds[:, None] / (47, 31, 13)) * (30, 20, 1)
    turns = np.column_stack([np.zeros((count, 2)), np.sin(seconds / 40), np.cos(seconds / 40)])
    files = [folder / f"{name}_{count}.txt" for name in ("truth", "estimate")]
    for file, noise in zip(files, (0.0, 0.02), strict=True):
        table = np.column_stack([1.7e9 + seconds, xyz + rng.normal(0, noise, xyz.shape), turns])
        with file.open("w") as stream:
            for rows in np.array_split(table, count // 10_000):
                stream.write(("%.4f " * 7 + "%.4f\n") * len(rows) % tuple(rows.ravel().tolist()))
    return files


def against_evo(name: str, files: list[Path], evo: Path, rounds: int) -> Iterator[Result]:
    commands = ([*OURS, *files], None), ([evo, "tum", *files, "--align"], evo.parents[1])
    runs = [[execute(*command) for command in commands] for _ in range(rounds)]
    ours, theirs = (
        statistics.median(ran.seconds for ran in each) for each in zip(*runs, strict=True)
    )
    detail = f"{ours:.2f} s for every measure, evo_ape {theirs:.2f} s"
    yield Result(f"{name}: speed against evo", theirs / ours, "x", detail, at_least=1)
    mine = json.loads(runs[0][0].output)["ape"]["rmse"]
    evos = float(re.search(r"rmse\s+(\S+)", runs[0][1].output)[1])
    detail = f"{mine:.6f} m, evo {evos:.6f} m"
    yield Result(
        f"{name}: APE apart from evo's", 100 * abs(mine / evos - 1), "%", detail, at_most=1
    )


def run() -> Iterator[Result]:
    with TemporaryDirectory(prefix="mr_sim_bench_") as temporary:
        folder = Path(temporary)
        evo = install_evo(folder / "evo")
        execute([evo, "--help"], evo.parents[1])  # Its first run writes its settings.
        if recorded := sorted((DATA / "trajectories").glob("*.txt")):
            yield from against_evo("TUM fr1/xyz", recorded, evo, 5)
        yield from against_evo("20,000 poses in each file", wander(folder, 20_000), evo, 1)
        command = [*OURS, *wander(folder, 2_000_000), "-o", folder / "report.html"]
        ran = execute([sys.executable, "-c", PEAK, *command])
        megabytes = int(ran.errors.split()[-1]) * 1024 / 1e6
        detail = f"{ran.seconds:.1f} s, aligned and with a report"
        yield Result("2,000,000 poses in each file: memory", megabytes, "MB", detail, at_most=1000)
