"""Run a scene live on ROS 2, until it is interrupted."""

import argparse
import os

from mr_sim.cli._common import add_ros_arguments, add_scene, add_server, scene_of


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
    add_server(parser, "console", "the console, in a browser")
    add_server(parser, "room", "the shared room, for people and operators")
    add_server(parser, "listen", "the text protocol, for controllers without ROS")
    add_ros_arguments(parser, "remappings, a namespace (-r __ns:=/robot), parameters and logging")


def run(options: argparse.Namespace) -> int:
    from mr_sim.live.companions import companions, requested
    from mr_sim.live.environment import journal_folder, require_ros
    from mr_sim.live.layout import Graph
    from mr_sim.live.running import run_graph
    from mr_sim_bridge.ros.arguments import RosArguments

    scene = scene_of(options)
    require_ros()
    if options.process is None:
        os.environ.update(journal_folder(os.environ))
    graph = Graph(scene, options.stand_in, autostart=not options.no_autostart)
    ros = RosArguments.parse(options.ros_args)
    with companions(requested(options), options.scene, ros, options.stand_in):
        return run_graph(graph, options.process, ros)
