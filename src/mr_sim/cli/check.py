"""Validate a scene, and print its entities, its wiring and a client's remappings."""

import argparse

from mr_sim.cli._common import add_ros_arguments, add_scene, scene_of


def configure(parser: argparse.ArgumentParser) -> None:
    add_scene(parser)
    add_ros_arguments(parser, "the remappings and namespace that `run` will be given")


def run(options: argparse.Namespace) -> int:
    scene = scene_of(options)  # A bad one is refused before the slow imports.

    from mr_sim._check import describe
    from mr_sim_bridge.ros.arguments import RosArguments
    from mr_sim_core.names import Names

    ros = RosArguments.parse(options.ros_args)
    print(describe(scene, Names(ros.namespace, ros.remaps)))
    return 0
