<?xml version="1.0"?>
<package format="3">
  <name>mr_sim</name>
  <version>0.1.0</version>
  <description>A mixed reality simulator: virtual things in a real robot's world.</description>
  <maintainer email="maintainers@users.noreply.mrsim.example">mr_sim maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <exec_depend>xacro</exec_depend>

  <!-- Ubuntu's numba, llvmlite, OpenCV, pycollada, pydantic and websockets are too old, and lz4, mcap,
       optuna, viser and zstandard have no rosdep key. pip installs those: see
       docs/your-robot.md. -->
  <exec_depend>python3-dateutil</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-pip</exec_depend>
  <exec_depend>python3-venv</exec_depend>

  <!-- These are new enough from Ubuntu 24.04. -->
  <exec_depend condition="$ROS_DISTRO &gt;= jazzy">python3-cryptography</exec_depend>
  <exec_depend condition="$ROS_DISTRO &gt;= jazzy">python3-matplotlib</exec_depend>
  <exec_depend condition="$ROS_DISTRO &gt;= jazzy">python3-numpy</exec_depend>
  <exec_depend condition="$ROS_DISTRO &gt;= jazzy">python3-pyproj</exec_depend>
  <exec_depend condition="$ROS_DISTRO &gt;= jazzy">python3-regex</exec_depend>
  <exec_depend condition="$ROS_DISTRO &gt;= jazzy">python3-scipy</exec_depend>
  <exec_depend condition="$ROS_DISTRO &gt;= jazzy">python3-tqdm</exec_depend>
  <exec_depend condition="$ROS_DISTRO &gt;= jazzy">python3-typing-extensions</exec_depend>
  <exec_depend condition="$ROS_DISTRO &gt;= jazzy">python3-yaml</exec_depend>

  <!-- rosdep installs these with the system's pip, so they are named only where that is allowed. -->
  <exec_depend condition="$PIP_BREAK_SYSTEM_PACKAGES == 1">python3-collada-pip</exec_depend>
  <exec_depend condition="$PIP_BREAK_SYSTEM_PACKAGES == 1">python3-pybullet-pip</exec_depend>
  <exec_depend condition="$PIP_BREAK_SYSTEM_PACKAGES == 1">python3-rosbags-pip</exec_depend>
  <exec_depend condition="$PIP_BREAK_SYSTEM_PACKAGES == 1">python3-trimesh-pip</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
