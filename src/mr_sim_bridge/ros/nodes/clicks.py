"""Places an obstacle wherever RViz's Publish Point tool is clicked."""

import itertools
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PointStamped

from mr_sim_bridge.ros.nodes.graph_node import GraphNode
from mr_sim_core.errors import InputError
from mr_sim_core.interaction import Failed


def listen_for_clicks(node: GraphNode, execute: Callable[[Any], Any]) -> None:
    """Each click adds a barrel named ``clicked_1``, ``clicked_2`` and so on, on the floor."""

    def place(click: Any) -> None:
        if not node.active:
            return
        try:
            with node.host.data_thread.lock:
                mirror, frame = node.runtime.mirror, click.header.frame_id
                point = click.point.x, click.point.y, click.point.z
                if frame not in ("", mirror.frame) or frame == mirror.scene.world.frame:
                    seen = mirror.frames.lookup(
                        mirror.scene.world.frame, frame, node.runtime.now, strict=False
                    )
                    point = (mirror.origin.inverse() @ seen).apply(point)
                names = (f"clicked_{number}" for number in itertools.count(1))
                name = next(name for name in names if name not in mirror.scene)
            execute({"add": {name: {"prefab": "barrel", "pose": {"xyz": [*point[:2], 0]}}}})
        except (Failed, InputError) as error:
            node.get_logger().warning(f"The click placed nothing: {error}")

    node.create_subscription(
        PointStamped, node.runtime.wiring.names.topic("clicked_point"), place, 10
    )
