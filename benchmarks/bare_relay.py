"""The peer of live behaviours: the fastest rclpy node that republishes each message untouched.

It passes raw bytes, and waits on its one subscription without an executor, as mr_sim does.
Usage: python bare_relay.py TYPE
"""

import contextlib
import sys

import rclpy

from mr_sim_bridge.allocator import keep_large_blocks
from mr_sim_bridge.ros.data_thread import UnservedGroup
from mr_sim_bridge.ros.endpoints import advertise, qos, subscribe
from mr_sim_bridge.ros.rclpy_compat import Waiter, take

keep_large_blocks()
rclpy.init()
node, kind, group = rclpy.create_node("bare_relay"), sys.argv[1], UnservedGroup()
out, waiter = advertise(node, "bare/out", kind), Waiter(node.context, group)
waiter.watch([subscribe(node, "bare/in", kind, qos(kind), group)])
with contextlib.suppress(KeyboardInterrupt, RuntimeError):
    while rclpy.ok():
        for subscription in waiter.wait(200_000_000):
            while taken := take(subscription):
                out.publish(taken[0])
