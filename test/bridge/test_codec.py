import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore

from mr_sim_bridge.codec import build, decode, encode
from support.build import odom, tf

STORE = get_typestore(Stores.ROS2_JAZZY)
frames = st.text(max_size=12).filter(lambda text: "\0" not in text)


@given(frames, frames, st.floats(-9, 9))
def test_the_quick_encoders_give_the_bytes_of_rosbags(parent, child, x):
    odometry = odom(12.5, x, 2, x, parent, child)
    odometry.twist.twist.angular.y, odometry.twist.covariance = x, np.arange(36.0)
    for message in (odometry, tf(12.5, parent, child, (x, 1, 2), (x, 0.2, 0.3))):
        assert bytes(encode(message)) == bytes(STORE.serialize_cdr(message, message.__msgtype__))


def test_a_range_from_humble_has_no_variance():
    raw = bytes(encode(build("sensor_msgs/msg/Range", {"range": 1.5})))[:-4]
    assert decode(raw, "sensor_msgs/msg/Range").range == 1.5


@pytest.mark.parametrize("frame", ["", "a", "ab", "abc"])
def test_images_and_clouds_too(frame):
    values = {"header": {"frame_id": frame}, "data": list(range(7))}
    for kind, more in (("Image", {"encoding": "mono8"}), ("PointCloud2", {"is_dense": True})):
        message = build(f"sensor_msgs/msg/{kind}", values | more)
        assert encode(message) == STORE.serialize_cdr(message, message.__msgtype__)
