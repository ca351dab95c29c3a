"""Make a Nav2 map from a bag's scans, or a mesh from its depths, and a scene of that proxy."""

import argparse

from mr_sim.cli._common import scene_of
from mr_sim_core.errors import InputError

_USUAL_RANGE = 30.0  # metres


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scene", nargs="?", metavar="SCENE", help="places the sensors; without it, tf must")
    add("bag", metavar="BAG", help="a ROS 2 bag, an MCAP file or a ROS 1 bag")
    add("-o", "--output", required=True, metavar="DIR", help="for the map and scene.yaml")
    add("--force", action="store_true", help="replace those files if they exist")
    add("--resolution", type=float, default=0.05, metavar="M", help="a cell's size (0.05)")
    add(
        "--max-range",
        default=_USUAL_RANGE,
        type=float,
        metavar="M",
        help="ignore farther returns (30; depth images 5)",
    )
    add("--start", type=float, default=0.0, metavar="S", help="seconds to skip")
    add("--duration", type=float, metavar="S", help="seconds to use")
    add("--scan", metavar="TOPIC", help="the one LaserScan topic to use")
    add("--depth", metavar="TOPIC", help="make a mesh, from these depth images")
    add("--cloud", metavar="TOPIC", help="make a mesh, from these clouds")
    add("--colour", "--color", metavar="TOPIC", help="the one camera that colours the mesh")
    add("--frame", help="the map's frame: by default the scene's, or else map or odom")
    add("--set", action="append", default=[], metavar="PATH=VALUE", help="change the scene")


def run(options: argparse.Namespace) -> int:
    from mr_sim.mapping.making import Request, make

    if not 0.001 <= options.resolution <= 100:
        raise InputError(f"--resolution must be from 0.001 to 100 m, not {options.resolution:g}.")
    if not options.max_range > 0:
        raise InputError(f"--max-range must be positive, not {options.max_range:g}.")
    named = {kind: getattr(options, kind) for kind in ("depth", "cloud", "colour")}
    if options.scan and any(named.values()):
        raise InputError("--scan makes a Nav2 map, and cannot go with the flags for a mesh.")
    options.set += [f"world.frame={options.frame}"] if options.frame and options.scene else []
    given = options.scene and scene_of(options)
    request = Request(*(getattr(options, key) for key in Request._fields))
    far = None if options.max_range is _USUAL_RANGE else options.max_range
    made, report = make(request._replace(max_range=far), given or None, named)
    print(*report, sep="\n")
    return 0 if made else 1
