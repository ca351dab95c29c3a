"""Add a scene's virtual things to a recorded bag."""

import argparse

from mr_sim.cli._common import add_output_bag, add_ros_arguments, add_scene, scene_of
from mr_sim.cli._verdict import add_junit, check_run_outputs, conclude


def configure(parser: argparse.ArgumentParser) -> None:
    add_scene(parser)
    parser.add_argument(
        "bag",
        metavar="BAG",
        help="a ROS 2 bag, an MCAP file or a ROS 1 bag; or a video, pictures or a photograph",
    )
    add_output_bag(parser)
    add_junit(parser)
    parser.add_argument(
        "--replace",
        action="store_true",
        help="put outputs under their inputs' names, and the originals under /raw",
    )
    parser.add_argument("--start", type=float, default=0.0, metavar="S", help="seconds to skip")
    parser.add_argument("--duration", type=float, metavar="S", help="seconds to replay")
    parser.add_argument(
        "--take-over",
        type=float,
        metavar="S",
        help="from so many seconds of the bag on, the scene's clients drive a twin of the robot",
    )
    parser.add_argument("--rate", type=float, metavar="HZ", help="of pictures; by default 10")
    copied = parser.add_mutually_exclusive_group()
    copied.add_argument("--topics", nargs="+", metavar="TOPIC", help="copy only these originals")
    copied.add_argument("--only-outputs", action="store_true", help="copy no originals")
    add_ros_arguments(parser, "remappings (-r scan:=base_scan) and a namespace (-r __ns:=/robot)")


def run(options: argparse.Namespace) -> int:
    from mr_sim._offline import replay
    from mr_sim_bridge.ros.arguments import RosArguments

    ros = RosArguments.parse(options.ros_args)
    scene = scene_of(options)
    check_run_outputs(options, scene, options.output)
    summary = replay(
        scene,
        options.bag,
        options.output,
        replace=options.replace,
        start=options.start,
        duration=options.duration,
        topics=[] if options.only_outputs else options.topics,
        remap={old: new for old, _, new in (rule.partition(":=") for rule in reversed(ros.remaps))},
        namespace=ros.namespace,
        humble=options.humble,
        force=options.force,
        progress=True,
        rate=options.rate,
        take_over=options.take_over,
    )
    return conclude(options, summary, options.output)
