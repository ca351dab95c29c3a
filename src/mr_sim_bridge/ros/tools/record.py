"""The recorder's process. Its arguments are a folder, and a JSON file of what to record."""

import json
import os
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import rclpy
from rclpy.qos import DurabilityPolicy

from mr_sim_bridge.bags import BagWriter, Channel
from mr_sim_bridge.ros.contexts import hidden_node, start_context
from mr_sim_bridge.ros.data_thread import DataThread
from mr_sim_bridge.ros.dds_profiles import frequent_announcements
from mr_sim_bridge.ros.endpoints import is_installed
from mr_sim_bridge.ros.input_topic import InputTopic
from mr_sim_bridge.ros.private_topics import unwrap
from mr_sim_bridge.supervision import StopFlag, stop_on_signals
from mr_sim_core.errors import InputError
from mr_sim_core.messages import SECOND, Message, TFMessage, type_name

_UPKEEP = 0.2  # seconds between two flushes, which is all that a crash can lose


def record(
    folder: str, topics: Mapping[str, Sequence[str]], poses: Sequence[str], stop: StopFlag
) -> None:
    """Until ``stop`` is set. The bag's file appears once the topics are subscribed to.

    ``topics`` gives the types that each may have. ``poses`` names their carrier, and their topic.
    """
    with frequent_announcements():
        context = start_context()
        node = hidden_node("_mr_sim_recorder", context)
    data_thread = DataThread(context, lambda: None, lambda: SECOND)
    handles: dict[tuple[str, str], int] = {}

    def keep(topic: str, message: Message, raw: bytes) -> None:
        key, now = (topic, message.__msgtype__), time.time_ns()
        if topic == poses[0]:
            key, raw = (poses[1], type_name(TFMessage)), unwrap(raw)
        if key not in handles:
            offers = [info.qos_profile for info in node.get_publishers_info_by_topic(topic)]
            latched = any(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offers)
            handles[key] = writer.add(Channel(*key, latched=latched))
        writer.write(handles[key], now, raw)

    try:
        usable = {name: tuple(filter(is_installed, types)) for name, types in topics.items()}
        inputs = [
            InputTopic(node, data_thread, name, types, 0, keep)
            for name, types in usable.items()
            if types
        ]
        with BagWriter(folder, in_place=True) as writer:
            data_thread.start()
            try:
                while not (stop.wait(_UPKEEP) or data_thread.error):
                    for reader in inputs:
                        reader.match()
                    with data_thread.lock:
                        writer.flush()
            finally:
                data_thread.stop()
            if data_thread.error:
                raise data_thread.error
    finally:
        node.destroy_node()
        rclpy.shutdown(context=context)
    for reader in inputs:
        if reader.dropped:
            print(
                f"mr-sim: {reader.dropped} messages on {reader.topic} were lost.", file=sys.stderr
            )
    if any(reader.unnumbered for reader in inputs):
        print(
            "mr-sim: losses are unknown, since the middleware numbers no messages.", file=sys.stderr
        )


def main() -> int:
    stop = stop_on_signals()
    os.nice(5)  # The control loop comes first.
    try:
        record(sys.argv[1], **json.loads(Path(sys.argv[2]).read_text()), stop=stop)
    except InputError as error:
        print(f"mr-sim: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
