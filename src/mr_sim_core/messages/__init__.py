"""The messages that behaviours get and give: ROS 2's own fields, as dataclasses with numpy arrays.

The arrays of a received message are read-only views of its bytes. Stamps are handled as integer
nanoseconds, which a float could not hold exactly.
"""

from typing import Any, TypeAlias

from rosbags.typesys.stores import ros2_jazzy as ros

from mr_sim_core.geometry.pose import Pose, Vector, Velocity
from mr_sim_core.messages.building import build as build
from mr_sim_core.messages.registry import UnknownType, full_name, store_of

SECOND = 1_000_000_000

Message: TypeAlias = Any

CameraInfo: TypeAlias = ros.sensor_msgs__msg__CameraInfo
CompressedImage: TypeAlias = ros.sensor_msgs__msg__CompressedImage
Header: TypeAlias = ros.std_msgs__msg__Header
Image: TypeAlias = ros.sensor_msgs__msg__Image
Imu: TypeAlias = ros.sensor_msgs__msg__Imu
JointState: TypeAlias = ros.sensor_msgs__msg__JointState
JointTrajectory: TypeAlias = ros.trajectory_msgs__msg__JointTrajectory
LaserScan: TypeAlias = ros.sensor_msgs__msg__LaserScan
MagneticField: TypeAlias = ros.sensor_msgs__msg__MagneticField
NavSatFix: TypeAlias = ros.sensor_msgs__msg__NavSatFix
Odometry: TypeAlias = ros.nav_msgs__msg__Odometry
PointCloud2: TypeAlias = ros.sensor_msgs__msg__PointCloud2
PointField: TypeAlias = ros.sensor_msgs__msg__PointField
PoseStamped: TypeAlias = ros.geometry_msgs__msg__PoseStamped
PoseWithCovarianceStamped: TypeAlias = ros.geometry_msgs__msg__PoseWithCovarianceStamped
Range: TypeAlias = ros.sensor_msgs__msg__Range
String: TypeAlias = ros.std_msgs__msg__String
TFMessage: TypeAlias = ros.tf2_msgs__msg__TFMessage
Twist: TypeAlias = ros.geometry_msgs__msg__Twist
TwistStamped: TypeAlias = ros.geometry_msgs__msg__TwistStamped
Vector3: TypeAlias = ros.geometry_msgs__msg__Vector3
WrenchStamped: TypeAlias = ros.geometry_msgs__msg__WrenchStamped


def message_class(name: str) -> type | None:
    """The class of a type that is standard, defined by the bag or installed, if there is one.

    It is spelt ``std_msgs/msg/Bool`` or ``std_msgs/Bool``.
    """
    try:
        return store_of(full_name(name)).types[full_name(name)]
    except UnknownType:
        return None


def type_name(kind: Any) -> str:
    """The ROS name of a message or of its class."""
    return kind.__msgtype__


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND)


def header(stamp: int, frame: str) -> Header:
    return Header(ros.builtin_interfaces__msg__Time(*divmod(stamp, SECOND)), frame)


def stamp_of(message: Message) -> int:
    """The header's stamp in nanoseconds, or 0 for a message without a header."""
    try:
        stamp = message.header.stamp
    except AttributeError:
        return 0
    return stamp.sec * SECOND + stamp.nanosec


def vector_of(vector: Message) -> Vector:
    return vector.x, vector.y, vector.z


def pose_of(message: Message) -> Pose:
    """The pose in a Pose or in any message that wraps one, as sent: it may be invalid."""
    while hasattr(message, "pose"):
        message = message.pose
    p, q = message.position, message.orientation
    return Pose(p.x, p.y, p.z, q.x, q.y, q.z, q.w)


def pose_message(pose: Pose) -> ros.geometry_msgs__msg__Pose:
    return ros.geometry_msgs__msg__Pose(
        ros.geometry_msgs__msg__Point(*pose[:3]), ros.geometry_msgs__msg__Quaternion(*pose[3:])
    )


def velocity_of(command: Twist | TwistStamped) -> Velocity:
    twist = command.twist if isinstance(command, TwistStamped) else command
    return Velocity(vector_of(twist.linear), vector_of(twist.angular))


def twist_message(velocity: Velocity) -> Twist:
    return Twist(Vector3(*velocity.linear), Vector3(*velocity.angular))


def tf_message(stamp: int, parent: str, child: str, pose: Pose) -> TFMessage:
    transform = ros.geometry_msgs__msg__Transform(
        Vector3(*pose[:3]), ros.geometry_msgs__msg__Quaternion(*pose[3:])
    )
    stamped = ros.geometry_msgs__msg__TransformStamped(header(stamp, parent), child, transform)
    return TFMessage([stamped])
