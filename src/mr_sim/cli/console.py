"""Show a running world, or a recorded run, in the browser."""

import argparse
from pathlib import Path

from mr_sim.cli._common import add_ros_arguments, add_save_in, save_folder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "bag", nargs="?", type=Path, metavar="RUN", help="a recorded run, or any bag"
    )
    parser.add_argument(
        "--scene", type=Path, metavar="FILE", help="RUN's scene; by default its own scene.yaml"
    )
    parser.add_argument(
        "--address",
        metavar="HOST:PORT",
        help="by default 127.0.0.1:8080. Beyond this machine, viewers need the token in the link",
    )
    parser.add_argument("--stand-in", action="store_true", help="the graph was run with --stand-in")
    add_save_in(parser)
    add_ros_arguments(parser, "the graph's namespace (-r __ns:=/robot) and remappings")


def run(options: argparse.Namespace) -> int:
    from mr_sim._provenance import recorded_names
    from mr_sim.console.opening import graph_names, show_live, show_recorded
    from mr_sim_bridge.ros.arguments import RosArguments
    from mr_sim_core.errors import InputError

    names = graph_names(RosArguments.parse(options.ros_args), options.stand_in)
    if options.bag and options.save_in:
        raise InputError("--save-in goes with a running world. A recording cannot be edited.")
    if options.bag:
        given = options.ros_args or options.stand_in
        names = names if given else recorded_names(options.bag) or names
        show_recorded(options.bag, options.scene, names, options.address)
    elif options.scene:
        raise InputError("--scene goes with a recorded RUN. A running world serves its own scene.")
    else:
        show_live(names, options.address, save_folder(options))
    return 0
