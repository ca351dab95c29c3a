"""Publishers and subscriptions that carry bytes, and cost an executor nothing."""

import importlib
from functools import cache
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from mr_sim_bridge.ros.rclpy_compat import no_publisher_events, no_subscription_events

LARGE = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage", "sensor_msgs/msg/PointCloud2")


@cache
def ros_class(msgtype: str) -> Any:
    package, _, name = msgtype.rpartition("/")
    return getattr(importlib.import_module(package.replace("/", ".")), name)


def qos(msgtype: str, reliable: bool = True, latched: bool = False) -> QoSProfile:
    """Small messages queue deeply, so that a burst loses none. Large ones would only grow stale."""
    return QoSProfile(
        depth=10 if msgtype in LARGE else 200,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def advertise(
    node: Any,
    topic: str,
    msgtype: str,
    reliable: bool = True,
    latched: bool = False,
    depth: int = 1,
) -> Any:
    """``depth`` is how many messages a latched one keeps."""
    profile = qos(msgtype, reliable, latched)
    if latched:
        profile.depth = depth
    quiet = no_publisher_events()
    return node.create_publisher(ros_class(msgtype), topic, profile, event_callbacks=quiet)


def subscribe(node: Any, topic: str, msgtype: str, profile: QoSProfile, group: Any) -> Any:
    """A raw subscription, for the data thread to serve."""
    return node.create_subscription(
        ros_class(msgtype),
        topic,
        lambda message: None,
        profile,
        callback_group=group,
        event_callbacks=no_subscription_events(),
        raw=True,
    )


def is_installed(msgtype: str) -> bool:
    try:
        ros_class(msgtype)
    except (ImportError, AttributeError):
        return False
    return True
