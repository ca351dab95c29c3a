"""The mixed reality graph of a scene: by default, a real Pioneer among three virtual cylinders."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from mr_sim import launch_actions

CONFIG = PathJoinSubstitution([FindPackageShare("mr_sim"), "config"])
ARGUMENTS = {
    "scene": (PathJoinSubstitution([CONFIG, "scenes", "pioneer.yaml"]), "The scene file."),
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
            arguments=["-d", PathJoinSubstitution([CONFIG, "mr_sim.rviz"])],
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
