"""What only a live graph shows: QoS, who else is on a topic, and messages that get lost."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mr_sim.doctor import nav2
from mr_sim.doctor.findings import Finding, note, problem
from mr_sim_core.runtime.wiring import Wire, Wiring
from mr_sim_core.scene.files import shipped

if TYPE_CHECKING:
    from mr_sim_bridge.ros.tools.survey import Endpoint, TopicStatistics

_LARGE = ("Image", "CompressedImage", "PointCloud2")


def check_graph(wiring: Wiring, graph: dict[str, TopicStatistics]) -> Iterator[Finding]:
    ours = wiring.names.node("")

    def others(topic: str, side: str) -> list[Endpoint]:
        found = getattr(graph[topic], side) if topic in graph else []
        return [endpoint for endpoint in found if not endpoint.node.startswith(ours)]

    for wire in wiring.external:
        if wire.required and wire.topic in graph and graph[wire.topic].input:
            yield from _delivery(wire.topic, graph[wire.topic])
    for wire in (
        wire for wire in wiring.outputs if wire.topic not in (wiring.tf, wiring.tf_static)
    ):
        if wire.action:
            feedback = f"{wire.action_name}/_action/feedback"
            yield from _action(
                wire, others(feedback, "publishers"), others(feedback, "subscribers")
            )
            continue
        readers, writers = others(wire.topic, "subscribers"), others(wire.topic, "publishers")
        yield from _qos(wire, readers)
        if wire.guards:
            clients = others(wire.guards.topic, "publishers")
            yield from _guarded(wire, readers, writers, clients)
            yield from nav2.check_commands(wire.guards.topic, clients, readers, graph)
            continue
        for writer in writers:
            yield problem(
                f"{writer.node} also publishes {wire.topic}.", "Give the output another name."
            )
        if wire.like and wire.like in wiring.external and wire.owner.kind.writes_pose is None:
            raw_readers = others(wire.like.topic, "subscribers")
            yield from nav2.check_sensor(wire.like.topic, wire.topic, raw_readers, readers)
            for reader in (each for each in raw_readers if not nav2.reads_sensors(each)):
                text = f"{reader.node} reads the raw {wire.like.topic}, and sees nothing virtual."
                mend = f"If it is the software under test, remap {wire.like.topic}:={wire.topic}."
                yield note(text, mend) if readers else problem(text, mend)


def _delivery(topic: str, traffic: TopicStatistics) -> Iterator[Finding]:
    large = any(each.msgtype.endswith(_LARGE) for each in traffic.publishers)
    mend = "Check the driver, and the network between the machines."
    if large:
        mend = (
            f"Start the driver with the Fast DDS profile {shipped('config', 'fastdds.xml')}, in "
            "FASTRTPS_DEFAULT_PROFILES_FILE (Jazzy) or FASTDDS_DEFAULT_PROFILES_FILE (later)."
        )
    if not traffic.received:
        yield problem(f"{topic} has a publisher, but no message arrived.", mend)
    elif large and traffic.scarce:
        yield problem(f"{topic} has a publisher, but hardly a message arrived.", mend)
    elif traffic.lost > 0.05 * traffic.received + 1:
        sent = traffic.lost + traffic.received
        yield problem(f"{traffic.lost} of {sent} messages on {topic} were lost.", mend)
    elif traffic.input and traffic.input.uncounted:
        cause = "its messages are not numbered, as on Humble and with Cyclone DDS"
        cause = cause if traffic.input.unnumbered else "it has had several publishers"
        yield note(f"Losses on {topic} are unknown: {cause}.")
    if len(traffic.publishers) > 1:
        nodes = " and ".join(sorted(each.node for each in traffic.publishers))
        yield note(f"{topic} has several publishers: {nodes}.")


def _action(wire: Wire, servers: list[Endpoint], clients: list[Endpoint]) -> Iterator[Finding]:
    name = wire.action_name
    if not wire.guards:
        yield from (
            problem(f"{s.node} also serves {name}.", "Give it another name.") for s in servers
        )
        return
    if not servers:
        yield problem(f"Nothing serves {name}.", "Start the controller, or name its action.")
    for server in (each for each in servers if not each.msgtype.startswith(f"{wire.action}_")):
        kind = server.msgtype.rpartition("/")[2].partition("_")[0]
        yield problem(f"{server.node} serves {name} as {kind}.", f"Set 'action_type: {kind}'.")
    for client in clients:
        yield problem(
            f"{client.node} sends goals to {name} itself, and so bypasses the guard.",
            f"Point it at {wire.guards.action_name}. For MoveIt, that is the controller's name and "
            "its action_ns in moveit_controllers.yaml.",
        )


def _qos(wire: Wire, readers: list[Endpoint]) -> Iterator[Finding]:
    for reader in readers:
        if reader.reliable and wire.owner.params.qos != "reliable":
            text = f"{reader.node} wants {wire.topic} reliable, and the scene makes it best effort."
            yield problem(text, "Remove 'qos: best_effort', or DDS will deliver nothing.")
        if reader.latched and not wire.latched:
            text = f"{reader.node} wants {wire.topic} transient local, and it is volatile."
            yield problem(text, "Subscribe with volatile durability, or DDS will deliver nothing.")


def _guarded(
    wire: Wire, readers: list[Endpoint], writers: list[Endpoint], clients: list[Endpoint]
) -> Iterator[Finding]:
    assert wire.guards
    for writer in writers:
        yield problem(
            f"{writer.node} publishes {wire.topic} itself, and so bypasses the guard.",
            nav2.mend_for_bypass(writer, wire.guards.topic)
            or f"Remap it: {wire.topic}:={wire.guards.topic}.",
        )
    stamped = getattr(wire.owner.params, "stamped", None)
    sends = [kind for kind in wire.types if stamped in (None, kind.endswith("Stamped"))]
    for reader in readers:
        if reader.msgtype not in sends:
            text = (
                f"{reader.node} takes {wire.topic} as {reader.msgtype}, not {' or '.join(sends)}."
            )
            yield problem(text, "Remove 'stamped' from the guard, which then follows the base.")
    if not readers:
        yield problem(
            f"Nothing subscribes to {wire.topic}.",
            "Start the base, or name its topic as the output.",
        )
    kinds = sorted({client.msgtype for client in clients})
    if len(kinds) > 1:
        text = f"{wire.guards.topic} is published as both {' and '.join(kinds)}."
        yield problem(text, "The guard can read one type at a time. Make the clients agree.")
