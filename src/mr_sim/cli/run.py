"""Run a scene live on ROS 2, until it is interrupted or its time is up."""

import argparse
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from mr_sim.cli._common import (
    add_ros_arguments,
    add_save_in,
    add_scene,
    add_server,
    save_folder,
    scene_of,
)
from mr_sim.cli._verdict import add_junit, check_run_outputs, conclude
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names

if TYPE_CHECKING:
    from mr_sim.processes.layout import Graph
    from mr_sim_core.scene.tree import Scene


def configure(parser: argparse.ArgumentParser) -> None:
    add_scene(parser)
    parser.add_argument("--process", metavar="NAME", help="run only this one of its processes")
    parser.add_argument(
        "--stand-in",
        action="store_true",
        help="add the scene's stand-in and clients, all under the namespace stand_in",
    )
    parser.add_argument(
        "--no-autostart",
        action="store_true",
        help="leave the nodes unconfigured, for a lifecycle manager",
    )
    parser.add_argument("--duration", type=float, metavar="S", help="seconds of scenario time")
    parser.add_argument(
        "--patience",
        type=float,
        default=60.0,
        metavar="S",
        help="how long scenario time may stand still with --duration, and how long --process waits "
        "for the world's files; by default 60",
    )
    parser.add_argument("--record", metavar="DIR", help="write a bag, with the scene and the seed")
    add_junit(parser)
    parser.add_argument("--force", action="store_true", help="replace DIR and FILE if they exist")
    add_server(parser, "console", "the console, in a browser")
    add_save_in(parser)
    add_server(parser, "room", "the shared room, for people and operators")
    add_server(parser, "listen", "the text protocol, for controllers without ROS")
    add_ros_arguments(parser, "remappings, a namespace (-r __ns:=/robot), parameters and logging")


def run(options: argparse.Namespace) -> int:
    from mr_sim._provenance import verdict_files
    from mr_sim.processes.environment import dds_profile, journal_folder, require_ros
    from mr_sim.processes.judging import JudgedRun
    from mr_sim.processes.layout import Graph
    from mr_sim.processes.recording import recording
    from mr_sim.processes.running import claim, run_graph
    from mr_sim.processes.servers import requested, servers
    from mr_sim.processes.supervisor import CLIENT_FAILED
    from mr_sim_bridge.ros.arguments import RosArguments
    from mr_sim_core.outputs import write_atomically

    asked = [key for key in ("duration", "record", "junit") if getattr(options, key) is not None]
    if asked and options.process is not None:
        raise InputError(f"--{asked[0]} is for a whole run, and cannot go with --process.")
    ros, save_in = RosArguments.parse(options.ros_args), save_folder(options)
    scene = _scene(options, Names(ros.namespace, ros.remaps))
    require_ros()
    if options.process is None:
        os.environ.update(journal_folder(os.environ) | dds_profile(os.environ))
    graph = Graph(scene, options.stand_in, autostart=not options.no_autostart)
    judged = options.process is None and bool(asked or scene.spec.expect)
    judged_run = JudgedRun(scene, options.duration, options.patience) if judged else None
    if asked:
        check_run_outputs(options, scene, options.record)
    problems: list[str] = []
    with ExitStack() as stack:
        stack.enter_context(claim(graph, options.process, ros))
        _name_what_is_unused(options, graph)
        stack.enter_context(
            servers(requested(options), options.scene, ros, options.stand_in, save_in)
        )
        if judged_run is None:
            status = run_graph(graph, options.process, ros)
            return 1 if status == CLIENT_FAILED else status
        stack.enter_context(judged_run.judging())
        if options.record is not None:
            folder = Path(options.record)
            stack.enter_context(recording(folder, graph, ros, options.force, problems))
        status = run_graph(graph, None, ros, judged_run.over)
    if status == 1:
        problems.append("a process of the graph kept ending")
    elif status == CLIENT_FAILED:
        problems.append("a client failed; the cause and the end of its output are above")
    if status == 2:
        return 2
    summary = judged_run.summary(problems)
    for name, text in verdict_files(summary.expectations).items() if options.record else ():
        write_atomically(Path(options.record, name), text, durable=False)
    return conclude(options, summary, options.record)


def _scene(options: argparse.Namespace, names: Names) -> "Scene":
    """One process of a graph may get its files from the world."""
    if options.process is None or options.stand_in:
        return scene_of(options)
    from mr_sim.processes.far_world import own_or_worlds

    return own_or_worlds(lambda: scene_of(options), Path(options.scene), names, options.patience)


def _name_what_is_unused(options: argparse.Namespace, graph: "Graph") -> None:
    from mr_sim_bridge.ros.claims import in_whole_graph
    from mr_sim_core.scene.left_out import announce_imports
    from mr_sim_core.scene.unused import unused_keys

    if options.process is not None and in_whole_graph():
        return  # The command that started this process has named them.
    also = ["stand_in", "clients"] * (not options.stand_in) + ["room"] * (options.room is None)
    also += ["expect"] * (options.process is not None)
    stand_in = graph.scene.stand_in() if options.stand_in else None
    announce_imports(graph.scene, stand_in)
    for note in unused_keys(graph.scene, "run", *also, stand_in=stand_in):
        print(f"mr-sim: {note}.", file=sys.stderr, flush=True)
