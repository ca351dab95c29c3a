"""Serve a running world's commands, robots and sensors as lines of text over TCP."""

import argparse

from mr_sim.cli._common import add_ros_arguments

PORT = 7878


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--address",
        metavar="HOST:PORT",
        help=f"by default 127.0.0.1:{PORT}; any other host needs a token, from MR_SIM_TOKEN",
    )
    parser.add_argument("--stand-in", action="store_true", help="the graph runs with its stand-in")
    add_ros_arguments(parser, "the graph's namespace (-r __ns:=/robot)")


def run(options: argparse.Namespace) -> int:
    from contextlib import closing, suppress

    from mr_sim._connect import connect
    from mr_sim.processes.layout import stand_in_namespace
    from mr_sim_bridge.ros.arguments import RosArguments
    from mr_sim_bridge.text.protocol import Conversation
    from mr_sim_bridge.text.server import TextServer
    from mr_sim_bridge.web.access import Access

    access, namespace = (
        Access.parse(options.address, PORT),
        RosArguments.parse(options.ros_args).namespace,
    )
    with connect(stand_in_namespace(namespace) if options.stand_in else namespace) as world:
        from mr_sim_bridge.ros.tools.remote_robots import RemoteRobots

        with (
            closing(RemoteRobots(world)) as robots,
            TextServer(
                access.host, access.port, lambda: Conversation(world, robots, access.token)
            ) as server,
            suppress(KeyboardInterrupt),
        ):
            token = f" Begin with: token {access.token}" if access.token else ""
            print(
                f"The text protocol is at {access.host}:{server.server_address[1]}.{token}",
                flush=True,
            )
            server.serve_forever()
    return 0
