"""A stand-in for a program of Nav2. It opens the scan and command topics that the real one opens.

Usage: python nav2.py PROGRAM --ros-args ...
"""

import contextlib
import sys

WRITES = {
    "controller_server": "cmd_vel",
    "behavior_server": "cmd_vel",
    "opennav_docking": "cmd_vel",
    "opennav_following": "cmd_vel",
    "velocity_smoother": "cmd_vel_smoothed",
}
COSTMAPS = {
    "controller_server": ("local_costmap", "voxel_layer"),
    "planner_server": ("global_costmap", "obstacle_layer"),
}


def main(program):
    import rclpy
    from geometry_msgs.msg import Twist
    from sensor_msgs.msg import LaserScan

    def make(name, **options):
        return rclpy.create_node(
            name, automatically_declare_parameters_from_overrides=True, **options
        )

    def read(node, parameter):
        node.create_subscription(LaserScan, node.get_parameter(parameter).value, id, 1)

    rclpy.init()
    node = make(program)
    if program in WRITES:
        node.create_publisher(Twist, WRITES[program], 1)
    if program in COSTMAPS:
        name, layer = COSTMAPS[program]
        inside = f"{node.get_namespace().rstrip('/')}/{name}"
        costmap = make(
            name, cli_args=["--ros-args", "-r", f"__ns:={inside}", "-r", f"__node:={name}"]
        )
        read(costmap, f"{layer}.scan.topic")
    if program == "velocity_smoother":
        node.create_subscription(Twist, "cmd_vel", id, 1)
    if program == "collision_monitor":
        node.create_publisher(Twist, node.get_parameter("cmd_vel_out_topic").value, 1)
        read(node, "scan.topic")
    if program == "amcl":
        read(node, "scan_topic")
    rclpy.spin(node)


if __name__ == "__main__" and sys.argv[1] in {*WRITES, *COSTMAPS, "collision_monitor", "amcl"}:
    with contextlib.suppress(KeyboardInterrupt):
        main(sys.argv[1])
