"""A behaviour that is too slow for its images or commands answers fewer, and not old ones."""

import itertools
from dataclasses import replace

import numpy as np

from mr_sim_bridge.codec import build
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

class SlowGuard(Slow):
    def ports(self):
        array = messages.message_class("std_msgs/Float64MultiArray")
        return {"input": Input("in", array), "output": Output("out", array, guards="input")}
"""
IMAGE, ARRAY = "sensor_msgs/msg/Image", "std_msgs/msg/Float64MultiArray"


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


def test_a_slow_guard_goes_on_to_the_newest_command(ros):
    ros.install(SLOW, slow="SlowGuard")
    ros.run(save(ros.folder, {"entities": {"it": {"behaviours": [{"type": "slow"}]}}}))
    heard, commands = ros.collect("/out", ARRAY), ros.publisher("/in", ARRAY, subscribers=1)
    ros.until(lambda: heard, lambda: commands.send(build(ARRAY, {"data": [0.0]})), period=0.2)
    for number in range(1, 101):
        commands.send(build(ARRAY, {"data": [float(number)]}))
    ros.until(lambda: heard[-1].data[0] == 100)
    assert sum(message.data[0] > 0 for message in heard) < 50
