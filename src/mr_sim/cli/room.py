"""Open scenes as rooms that people and robots' operators join from a browser or a headset."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from mr_sim.cli._common import add_ros_arguments, scene_of
from mr_sim_core.errors import InputError

if TYPE_CHECKING:
    from ssl import SSLContext

    from mr_sim_bridge.web.access import Access

_FOLDER = Path("mr_sim_room")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scenes", nargs="*", metavar="SCENE", help="a scene file for each room")
    add("--set", action="append", default=[], metavar="PATH=VALUE", help="change every scene")
    add("--address", metavar="[HOST:]PORT", help="where to listen; by default 127.0.0.1:8090")
    worlds = parser.add_mutually_exclusive_group().add_argument
    worlds("--attach", action="store_true", help="join the world that `mr-sim run SCENE` runs")
    worlds("--lockstep", action="store_true", help="do not use ROS, even if it is here")
    add("--stand-in", action="store_true", help="with the scene's stand-in and clients")
    add("-o", "--output", type=Path, help=f"the folder for logs ({_FOLDER}), or the export's file")
    add("--record-rate", type=float, default=2.0, metavar="HZ", help="up to 30; by default 2")
    add(
        "--https",
        action=argparse.BooleanOptionalAction,
        help="which a headset needs; the default on any address but loopback",
    )
    add("--certificate", type=Path, metavar="PEM", help="for HTTPS; by default a self-signed one")
    add("--key", type=Path, metavar="PEM", help="the certificate's key, if it is in another file")
    add("--export", type=Path, metavar="LOG", help="only write a log in Unity's axes, to -o")
    add("--force", action="store_true", help="replace the export's file if it exists")
    add_ros_arguments(parser, "remappings, a namespace (-r __ns:=/lab), parameters and logging")


def run(options: argparse.Namespace) -> int:
    import logging

    report = logging.StreamHandler()
    report.setFormatter(logging.Formatter("mr-sim: %(message)s"))
    log = logging.getLogger("mr_sim")
    log.addHandler(report)
    log.setLevel(logging.INFO)
    try:
        return _export(options) if options.export else _host(options)
    finally:
        log.removeHandler(report)


def _export(options: argparse.Namespace) -> int:
    from mr_sim_bridge.web.room.log import export

    if options.scenes or options.output is None:
        raise InputError("Export a log like this: mr-sim room --export LOG.csv -o FILE.ssv")
    players = export(options.export, options.output, force=options.force)
    print(*(f"{ours} is {theirs}" for ours, theirs in players.items()), sep="\n")
    print(f"Wrote {options.output}")
    return 0


def _host(options: argparse.Namespace) -> int:
    import asyncio

    from mr_sim.processes.environment import has_ros
    from mr_sim.room.hosting import RoomSettings, opened, preflight, serve
    from mr_sim_bridge.ros.arguments import RosArguments
    from mr_sim_bridge.web.room.protocol import UPDATE_RATE
    from mr_sim_bridge.web.room.server import RoomServer

    if not options.scenes or (options.attach and len(options.scenes) > 1):
        raise InputError("Give a scene file for each room, and with --attach only one.")
    if not 0.001 <= options.record_rate <= UPDATE_RATE:
        raise InputError(f"--record-rate must be from 0.001 to {UPDATE_RATE:g} Hz.")
    access = preflight(options.address)
    tls = _tls(options, access)
    lockstep = options.lockstep or not (has_ros() or options.attach)
    given = vars(options) | {"stand_in": options.stand_in or lockstep}
    scenes = [scene_of(argparse.Namespace(**given, scene=file)) for file in options.scenes]
    plan = RoomSettings(
        "lockstep" if lockstep else "attached" if options.attach else "live",
        options.output or _FOLDER,
        options.stand_in,
        RosArguments.parse(options.ros_args),
    )
    with opened(scenes, plan) as (rooms, tend):
        server = RoomServer(rooms, access, options.record_rate, tls)
        names = ", ".join(room.name for room in rooms)
        how = "in lockstep, without ROS" if lockstep else "live on ROS 2"

        def ready() -> None:
            print(f"Serving {names}, {how}. Open {server.link}", flush=True)

        return asyncio.run(serve(server, tend, ready))


def _tls(options: argparse.Namespace, access: "Access") -> "SSLContext | None":
    from mr_sim_bridge.web.room import tls

    if (options.key and not options.certificate) or (
        options.https is False and options.certificate
    ):
        raise InputError("--key needs --certificate, and --no-https takes neither.")
    if options.certificate:
        return tls.context(options.certificate, options.key)
    wanted = not access.local if options.https is None else options.https
    return tls.context(tls.self_signed(access.host)) if wanted else None
