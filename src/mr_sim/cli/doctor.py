"""Check a scene against the live graph or a bag, and say what to mend."""

import argparse

from mr_sim.cli._common import add_ros_arguments, add_sample, add_scene, scene_of


def configure(parser: argparse.ArgumentParser) -> None:
    add_scene(parser)
    add_sample(parser)
    add_ros_arguments(parser, "the remappings and namespace that `run` will be given")


def run(options: argparse.Namespace) -> int:
    from mr_sim.doctor.doctor import diagnose
    from mr_sim.doctor.sample import sample
    from mr_sim_bridge.ros.arguments import RosArguments
    from mr_sim_core.names import Names
    from mr_sim_core.runtime.wiring import Wiring

    scene, ros = scene_of(options), RosArguments.parse(options.ros_args)
    wiring = Wiring(scene, Names(ros.namespace, ros.remaps))
    needed = {wiring.tf, wiring.tf_static, *(wire.topic for wire in wiring.external)}
    with sample(options.bag, options.duration, lambda topic, _: topic in needed) as taken:
        findings = diagnose(scene, wiring, taken)
    problems = sum(finding.level == "problem" for finding in findings)
    for finding in sorted(
        findings, key=lambda finding: ("ok", "note", "problem").index(finding.level)
    ):
        print(finding)
    print(f"{problems or 'No'} problem{'s' * (problems != 1)} found.")
    return 1 if problems else 0
