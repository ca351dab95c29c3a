"""Runs an existing launch file, unchanged, against the mixed world.

    ros2 launch mr_sim remap_example.launch.py client:=/path/to/navigation.launch.py

The robot's drivers must be started elsewhere, since they keep the real topics.
"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import SetRemap
from launch_ros.substitutions import FindPackageShare


def generate_launch_description():
    mr_sim = PathJoinSubstitution([FindPackageShare("mr_sim"), "launch", "pioneer_mr.launch.py"])
    client = GroupAction(
        [
            # `mr-sim check SCENE` prints the remappings that a scene needs.
            SetRemap("scan", "mr/scan"),
            SetRemap("cmd_vel", "mr/cmd_vel"),
            IncludeLaunchDescription(AnyLaunchDescriptionSource(LaunchConfiguration("client"))),
        ]
    )
    return LaunchDescription(
        [
            DeclareLaunchArgument("client", description="The launch file of the software to test."),
            IncludeLaunchDescription(AnyLaunchDescriptionSource(mr_sim)),
            client,
        ]
    )
