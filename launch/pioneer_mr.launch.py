"""The mixed reality graph of a scene: by default, a real Pioneer among three virtual cylinders."""

import site
from importlib.util import find_spec
from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

if not find_spec("mr_sim"):  # pip put it in an environment that the ros2 command does not use.
    for folder in Path(__file__).absolute().parents[3].glob("lib/python3*/site-packages"):
        site.addsitedir(str(folder))

from mr_sim import launch_actions

CONFIG = Path(__file__).absolute().parents[1] / "config"
ARGUMENTS = {
    "scene": (str(CONFIG / "scenes" / "pioneer.yaml"), "The scene file."),
    "namespace": ("", "The robot's namespace."),
    "use_sim_time": ("false", "Take the time from /clock."),
    "stand_in": ("false", "Add the scene's stand-in and clients, under the namespace stand_in."),
    "autostart": ("true", "Configure and activate the nodes. Otherwise a lifecycle manager must."),
    "rviz": ("false", "Start RViz."),
}


def graph(context):
    def is_set(name):
        return IfCondition(LaunchConfiguration(name)).evaluate(context)

    namespace = LaunchConfiguration("namespace").perform(context)
    actions = launch_actions(
        LaunchConfiguration("scene").perform(context),
        namespace=namespace,
        use_sim_time=is_set("use_sim_time"),
        stand_in=is_set("stand_in"),
        autostart=is_set("autostart"),
    )
    if is_set("rviz"):
        confined = is_set("stand_in")
        rviz = Node(
            package="rviz2",
            executable="rviz2",
            namespace=f"{namespace}/{'stand_in' if confined else ''}".strip("/") or None,
            arguments=["-d", str(CONFIG / "mr_sim.rviz")],
            remappings=[("/tf", "tf"), ("/tf_static", "tf_static")] if confined else [],
            parameters=[{"use_sim_time": is_set("use_sim_time")}],
        )
        actions.append(rviz)
    return actions


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=graph)])
