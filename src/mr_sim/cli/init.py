"""Write a first, commented scene for the robot on the live graph or in a bag."""

import argparse
from pathlib import Path

from mr_sim.cli._common import add_ros_arguments, add_sample


def configure(parser: argparse.ArgumentParser) -> None:
    add_sample(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("scene.yaml"),
        metavar="FILE",
        help="by default scene.yaml",
    )
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")
    add_ros_arguments(parser, "the robot's namespace (-r __ns:=/robot)")


def run(options: argparse.Namespace) -> int:
    import shlex

    from mr_sim.doctor.first_scene import FirstScene, is_of_interest
    from mr_sim.doctor.sample import sample
    from mr_sim_bridge.ros.arguments import RosArguments
    from mr_sim_core.names import Names
    from mr_sim_core.outputs import check_outputs, write_atomically

    check_outputs([options.output], [options.bag], force=options.force)
    namespace = Names(RosArguments.parse(options.ros_args).namespace).namespace
    with sample(options.bag, options.duration, is_of_interest) as taken:
        scene = FirstScene(taken, namespace)
        text = scene.text()
    write_atomically(options.output, text, durable=True)
    step = (
        ["replay", str(options.output), options.bag, "-o", "mixed"]
        if options.bag
        else ["run", str(options.output)]
    )
    print(f"Wrote {options.output}. Read its comments, and then:")
    print(f"  mr-sim {shlex.join([*step, *options.ros_args])}")
    for line in scene.arm.moveit_change() if scene.arm else ():
        print(line)
    return 0
