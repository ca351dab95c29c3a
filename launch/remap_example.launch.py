"""Runs an existing launch file, unchanged, against the mixed world.

    ros2 launch mr_sim remap_example.launch.py client:=/path/to/my_client.launch.py

The robot's drivers must be started elsewhere, since they keep the real topics.
It is for software whose every `scan` and `cmd_vel` should move. Nav2 needs nav2_mr.launch.py.
"""

import re

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    LogInfo,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnProcessStart
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import SetRemap
from launch_ros.substitutions import FindPackageShare

NAV2 = re.compile(r"/lib/nav2_(amcl|controller)/|__node:=nav2_container\b")


def refuse_nav2(event, _context):
    if not NAV2.search(" ".join(event.cmd)):
        return None
    reason = (
        "These remappings would bypass Nav2's velocity smoother and collision monitor, and show "
        "virtual things to AMCL and not to the costmaps. Use nav2_mr.launch.py."
    )
    return [LogInfo(msg=reason), Shutdown(reason=reason)]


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
            RegisterEventHandler(OnProcessStart(on_start=refuse_nav2)),
            IncludeLaunchDescription(AnyLaunchDescriptionSource(mr_sim)),
            client,
        ]
    )
