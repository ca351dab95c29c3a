"""What we rely on of rclpy's private parts, and that one module alone relies on them."""

import os
import re
import threading
import weakref

import pytest

from support.build import scan
from support.docs import ROOT
from support.driver import SCAN

PRIVATE = re.compile(
    r"rclpy\.(impl|event_handler|qos_event)|_rclpy\b|(?<!goal)\.handle\.|_state_machine|\._callbacks\b"
)


def test_one_module_uses_the_private_parts_of_rclpy():
    texts = {file.name: file.read_text() for file in (ROOT / "src").rglob("*.py")}
    users = [name for name, text in texts.items() if "rclpy" in text and PRIVATE.search(text)]
    assert users == ["rclpy_compat.py"]


def test_messages_are_awaited_and_taken_without_an_executor(ros):
    from mr_sim_bridge.codec import decode
    from mr_sim_bridge.ros.data_thread import UnservedGroup
    from mr_sim_bridge.ros.endpoints import qos, subscribe
    from mr_sim_bridge.ros.rclpy_compat import Waiter, sequence_number, take

    waiter, forever = Waiter(ros.context, UnservedGroup()), 10**12
    quiet, busy = (subscribe(ros.node, name, SCAN, qos(SCAN), UnservedGroup()) for name in "ab")
    assert quiet.event_handlers == []
    waiter.watch([quiet, busy])
    waiter.wake()
    assert (waiter.wait(forever), take(busy)) == ([], None)
    publisher, numbers = ros.publisher("b", SCAN, subscribers=1), []
    for frame in ("first", "second"):
        publisher.send(scan(0, frame=frame))
        assert ros.until(lambda: waiter.wait(forever)) == [busy]
        taken = take(busy)
        assert decode(taken[0], SCAN).header.frame_id == frame
        numbers.append(sequence_number(taken))
    assert numbers in ([1, 2], [None, None])
    assert (numbers[0] is None) == (taken[1].get("publication_sequence_number") is None)


def test_a_destroyed_lifecycle_node_keeps_no_state_machine(ros):
    from rclpy.lifecycle import LifecycleNode

    from mr_sim_bridge.ros import rclpy_compat

    overrides = [rclpy_compat.no_type_description_service()]
    node = LifecycleNode("passing", context=ros.context, parameter_overrides=overrides)
    assert not [each for each in node.services if "type_description" in each.srv_name]
    machine = weakref.ref(node._state_machine)
    rclpy_compat.destroy_lifecycle_node(node)
    assert machine() is None


@pytest.mark.parametrize(
    "info",
    [
        {"source_timestamp": 1, "received_timestamp": 2},  # Humble
        {"publication_sequence_number": None},  # Cyclone DDS, through Jazzy's rclpy
        {"publication_sequence_number": 2**64 - 1},  # the middleware's own "unsupported"
    ],
)
def test_without_sequence_numbers_losses_are_unknown(ros, info):
    from mr_sim.doctor.topology import _delivery
    from mr_sim_bridge.codec import encode
    from mr_sim_bridge.ros.data_thread import DataThread
    from mr_sim_bridge.ros.input_topic import InputTopic
    from mr_sim_bridge.ros.tools.survey import TopicStatistics

    data_thread = DataThread(ros.context, lambda: None, lambda: 0)
    reader = InputTopic(ros.node, data_thread, "/scan", (SCAN,), 0, lambda *_: None)
    reader._take((bytes(encode(scan(0))), info))
    (finding,) = _delivery("/scan", TopicStatistics([], [], reader))
    assert finding.text.startswith("Losses on /scan are unknown: its messages are not numbered")


def test_a_spinning_executor_returns_when_it_is_told_to(ros):
    from mr_sim_bridge.ros.quiet_executor import QuietExecutor

    executor = QuietExecutor(ros.context)
    spinning = threading.Thread(target=executor.spin_once, args=[1e3], daemon=True)
    spinning.start()
    executor.wake()
    ros.until(lambda: not spinning.is_alive())
    executor.shutdown()


def test_the_range_stays_localhost_where_a_profile_would_no_longer_be_read(ros):
    from mr_sim_bridge.ros.dds_profiles import udp_only
    from mr_sim_bridge.ros.tools.tool_node import ToolNode

    with ToolNode("first"), udp_only():
        assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
