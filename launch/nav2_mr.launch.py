"""Nav2's own bring-up, with your parameters, in a scene's mixed world.

    ros2 launch mr_sim nav2_mr.launch.py scene:=scene.yaml params_file:=nav2.yaml map:=map.yaml

The costmaps and the collision monitor see the virtual things, AMCL and SLAM do not, and the last
stage of Nav2's commands goes to the guard. Other arguments are those of Nav2's bringup_launch.py.
"""

import atexit
import json
import site
import tempfile
from importlib.util import find_spec
from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
)
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import SetRemap

if not find_spec("mr_sim"):  # pip put it in an environment that the ros2 command does not use.
    for folder in Path(__file__).absolute().parents[3].glob("lib/python3*/site-packages"):
        site.addsitedir(str(folder))

from mr_sim import InputError, launch_actions
from mr_sim.processes.interpreter import ask, interpreter


def graph(context):
    def is_set(name):
        return IfCondition(LaunchConfiguration(name, default="false")).evaluate(context)

    if is_set("stand_in"):
        raise InputError("nav2_mr.launch.py drives the real robot, and takes no stand_in.")
    scene, namespace, given = (
        LaunchConfiguration(name).perform(context) for name in ("scene", "namespace", "params_file")
    )
    nav2 = Path(get_package_share_directory("nav2_bringup"), "launch")
    question = scene, namespace, given, str(nav2 / "navigation_launch.py")
    answer = ask(interpreter(), "mr_sim.processes.nav2", *question)
    parameters, remaps, notes = json.loads(answer.splitlines()[-1])
    with tempfile.NamedTemporaryFile("w", prefix="mr_sim_", suffix=".yaml", delete=False) as file:
        file.write(parameters)
    atexit.register(Path(file.name).unlink, missing_ok=True)
    # An include checks for required arguments, such as Humble's map, only among those it is given.
    arguments = {k: v for k, v in context.launch_configurations.items() if isinstance(v, str)}
    arguments |= {"params_file": file.name, "use_namespace": str(bool(namespace))}
    bringup = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(nav2 / "bringup_launch.py")),
        launch_arguments=arguments.items(),
    )
    return [
        *(LogInfo(msg=note) for note in notes),
        *launch_actions(scene, namespace=namespace, use_sim_time=is_set("use_sim_time")),
        GroupAction([*(SetRemap(old, new) for old, new in remaps), bringup]),
    ]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("scene", description="The scene file."),
            DeclareLaunchArgument("params_file", description="Nav2's parameters, as on the robot."),
            DeclareLaunchArgument("namespace", default_value="", description="The robot's."),
            DeclareLaunchArgument("use_sim_time", default_value="false", description="Use /clock."),
            OpaqueFunction(function=graph),
        ]
    )
