"""Validate a scene, and print its entities, its wiring and a client's remappings."""

import argparse
from pathlib import Path

from mr_sim.cli._common import add_ros_arguments, add_scene, scene_of
from mr_sim_core.errors import InputError

_PICTURES = (".png", ".jpg", ".svg", ".pdf")


def configure(parser: argparse.ArgumentParser) -> None:
    add_scene(parser)
    parser.add_argument(
        "--picture", type=Path, metavar="FILE", help="draw it from above and from an angle"
    )
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")
    add_ros_arguments(parser, "the remappings and namespace that `run` will be given")


def run(options: argparse.Namespace) -> int:
    if (picture := options.picture) and picture.suffix.lower() not in _PICTURES:
        raise InputError(f"--picture {picture} should end in one of {', '.join(_PICTURES)}.")
    scene = scene_of(options)  # A bad one is refused before the slow imports.

    from mr_sim._check import describe
    from mr_sim_bridge.ros.arguments import RosArguments
    from mr_sim_core.names import Names
    from mr_sim_core.outputs import check_outputs

    if picture:
        check_outputs([picture], scene.files(), force=options.force)
    ros = RosArguments.parse(options.ros_args)
    print(describe(scene, Names(ros.namespace, ros.remaps)))
    if picture:
        from mr_sim.picture.drawing import draw

        draw(scene, picture)
        print(f"Wrote {picture}.")
    return 0
