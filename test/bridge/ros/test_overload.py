"""A behaviour that is too slow for its images gives fewer of them, and not old ones."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from mr_sim_core.messages import header
from support.build import save
from support.pictures import image

SLOW = """
import time
from mr_sim.plugin import UNCHANGED, Behaviour, Input, Output, messages

class Slow(Behaviour):
    def ports(self):
        return {"input": Input("in", messages.Image), "output": Output("out", messages.Image)}

    def process(self, stimulus):
        time.sleep(0.1)
        self.publish("output", UNCHANGED)
"""
IMAGE = "sensor_msgs/msg/Image"


@pytest.mark.live
@pytest.mark.parametrize(
    ("waiting", "skipped"),
    [
        ([1, 10, 3, 10, 9], [0, 0, 0, 0, 0]),
        ([10, 10, 1, 2, 1, 2], [0, 9, 0, 1, 0, 1]),
        ([10, 10, 1, 1, 1, 3], [0, 9, 0, 0, 0, 0]),
    ],
    ids=["bursts", "overload", "recovery"],
)
def test_only_a_lasting_overload_skips_messages(waiting, skipped):
    pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    from mr_sim_bridge.ros.input_topic import Overload

    overload = Overload()
    assert [overload.surplus(count, 0.6 * n) for n, count in enumerate(waiting)] == skipped


def test_a_slow_behaviour_comes_to_answer_no_two_images_in_a_row(ros):
    ros.install(SLOW, slow="Slow")
    ros.run(save(ros.folder, {"entities": {"it": {"behaviours": [{"type": "slow"}]}}}))
    heard, images = ros.collect("/out", IMAGE), ros.publisher("/in", IMAGE, subscribers=1)
    picture, numbers = image(np.zeros((2, 2, 3), np.uint8), "rgb8"), itertools.count(1)

    def only_the_newest():
        answered = [message.header.stamp.nanosec for message in heard[-12:]]
        return len(answered) == 12 and min(np.diff(answered)) > 1

    def send():
        images.send(replace(picture, header=header(next(numbers), "camera")))

    assert ros.until(only_the_newest, send, period=0.01)
