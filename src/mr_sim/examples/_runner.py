"""Runs a demo live or in lockstep, and leaves its picture and summary."""

import importlib
import itertools
import sys
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import Any

from mr_sim._offline import controllers
from mr_sim.examples._demo import Demo, Verdict
from mr_sim.processes.environment import has_ros
from mr_sim_bridge.offline.bus import Sent
from mr_sim_bridge.offline.lockstep import Lockstep
from mr_sim_core.errors import InputError
from mr_sim_core.outputs import check_outputs
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import load_scene

SUMMARY, LOG = "summary.txt", "graph.log"
_LIVE, _LOCKSTEP = "live on ROS 2, over DDS on this machine", "in lockstep, without ROS"


def load_demo(name: str, seed: int | None = None) -> Demo:
    kind = _module(name).DEMO
    return kind(load_scene(shipped("config", "scenes", kind.scene_file)).with_seed(seed))


def run_lockstep(demo: Demo, console: str | None = None) -> None:
    def sink(sent: Sent) -> None:
        if sent.topic[1:] in demo.topics:
            demo.see(sent.topic[1:], sent.copy())

    run = Lockstep(
        demo.scene, controllers(demo.scene), sink, lambda topic: topic[1:] in demo.topics
    )
    with ExitStack() as stack:
        paced: Any = run
        if console is not None:
            from mr_sim.console.lockstep import watching

            paced = stack.enter_context(watching(run, console, wait=sys.stdin.isatty()))
        for _ in paced.run(demo.limit):
            for name in demo.victims():
                run.restart_client(name, controllers(demo.scene)[name], after=1.0)
            if demo.finished():
                return


def run_demo(
    name: str,
    folder: Path | None,
    force: bool,
    lockstep: bool,
    seed: int | None,
    console: str | None = None,
    bag: Path | None = None,
) -> int:
    module, live = _module(name), has_ros() and not lockstep
    if bag and not hasattr(module, "TAKES_BAG"):
        raise InputError(f"The {name} demo reads no recording. Leave out --bag.")
    if hasattr(module, "run"):  # A study of many runs, which conducts them itself.
        live = live and getattr(module, "LIVE", False)
        how = getattr(module, "HOW", f"{_LIVE if live else _LOCKSTEP}, with a stand-in robot")
        folder = _prepare(folder, (*module.FILES, SUMMARY), force)
        print(f"Running the {name} demo {how}.", flush=True)
        if console is not None and hasattr(module, "WATCHED"):
            from mr_sim.console.lockstep import watch_once

            file, seconds = module.WATCHED
            watch_once(
                load_scene(shipped("config", "scenes", file)).with_seed(seed), seconds, console
            )
            console = None
        given: dict[str, Any] = {"live": True} if live else {"bag": bag} if bag else {}
        verdict = module.run(
            folder, seed, **given, **({} if console is None else {"console": console})
        )
        return _conclude(name, how, verdict, folder, module.FILES)
    demo = load_demo(name, seed)
    folder = _prepare(folder, (*demo.pictures, SUMMARY, LOG), force)
    how = _LIVE if live else _LOCKSTEP
    how += ", with a stand-in robot" if demo.scene.spec.stand_in else ", with virtual robots"
    print(f"Running the {name} demo {how}.", flush=True)
    if live:
        from mr_sim.examples._live import run_live

        run_live(demo, folder / LOG, console)
    else:
        run_lockstep(demo, console)
    demo.draw(folder)
    return _conclude(name, how, demo.judge(), folder, demo.pictures)


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"mr_sim.examples.{name.replace('-', '_')}")


def _conclude(name: str, how: str, verdict: Verdict, folder: Path, files: tuple[str, ...]) -> int:
    succeeded, lines = verdict
    report = "\n".join([*lines, "The demo succeeded." if succeeded else "The demo FAILED."])
    (folder / SUMMARY).write_text(f"The {name} demo, {how}.\n{report}\n")
    print(f"{report}\nSee {', '.join(str(folder / file) for file in files)}")
    return 0 if succeeded else 1


def _prepare(folder: Path | None, files: tuple[str, ...], force: bool) -> Path:
    if folder is None:
        names = itertools.chain(["mr_sim_demo"], (f"mr_sim_demo_{n}" for n in itertools.count(2)))
        folder = next(Path(name) for name in names if force or not Path(name).exists())
    check_outputs([folder / file for file in files], [], force=force)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be made: {error.strerror}.") from None
    return folder
