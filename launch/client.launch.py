"""Includes a client's launch file, with the client's parameters and remappings.

mr-sim starts this for a client whose command is `ros2 launch`. It imports nothing of mr_sim,
since `ros2` may run under another Python.
"""

import json
import os
from pathlib import Path

from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch_ros.actions import SetParametersFromFile, SetRemap
from ros2launch.api import get_share_file_path_from_package


def generate_launch_description():
    client = json.loads(os.environ.pop("MR_SIM_CLIENT"))
    target = client["target"]
    if len(target) == 1 and Path(target[0]).is_file():
        file = str(Path(target[0]).resolve())
    elif len(target) == 2:
        file = get_share_file_path_from_package(package_name=target[0], file_name=target[1])
    else:
        raise RuntimeError(f"'{' '.join(target)}' is neither a file, nor a package and its file")
    return LaunchDescription(
        [
            SetParametersFromFile(client["parameters"]),
            *(SetRemap(old, new) for old, new in client["remaps"].items()),
            IncludeLaunchDescription(
                AnyLaunchDescriptionSource(file), launch_arguments=list(client["arguments"].items())
            ),
        ]
    )
