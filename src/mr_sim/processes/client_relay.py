"""Runs a live graph's programs in a private domain, and relays their topics to the stand-in's.

A namespace would not hold a program that names /cmd_vel absolutely, but a domain does.

Usage: python -m mr_sim.processes.client_relay CLIENTS_JSON [--ros-args ...]
"""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from mr_sim.processes.programs import start_programs
from mr_sim.processes.supervisor import BAD_INPUT, CLIENT_FAILED, CLIENT_LOG_VARIABLE
from mr_sim_bridge.offline.clients import ClientError
from mr_sim_bridge.ros.arguments import RosArguments
from mr_sim_bridge.ros.clients.group import ProgramGroup, labelled
from mr_sim_bridge.ros.clients.pings import Pings
from mr_sim_bridge.ros.clients.topics_node import TopicsNode
from mr_sim_bridge.ros.endpoints import is_installed
from mr_sim_bridge.supervision import StopFlag, stop_on_signals
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names
from mr_sim_core.outputs import write_atomically
from mr_sim_core.scene.clients import ClientSpec

_PERIOD = 0.1  # seconds between two looks at the graphs
_PING = 0.5  # seconds between two requests to each node


class Relay:
    """One direction: what is published at the ``source``, and subscribed to at the ``target``."""

    def __init__(
        self, source: TopicsNode, target: TopicsNode, rename: Callable[[str], str | None]
    ) -> None:
        self._source, self._target, self._rename = source, target, rename
        self.relayed: dict[str, str] = {}
        self._refused: set[str] = set()

    def run(
        self, lock: threading.Lock, stop: StopFlag, check: Callable[[], None] = lambda: None
    ) -> None:
        matched = 0.0
        while not stop.is_set():
            self._source.wait(int(_PERIOD * 1e9))
            with lock:
                for topic, raw in self._source.take():
                    self._target.publish(self.relayed[topic], raw)
                if time.monotonic() - matched > _PERIOD:
                    self._match()
                    matched = time.monotonic()
                check()

    def _match(self) -> None:
        for topic, ends in self._source.graph().publishers.items():
            name = None if topic in self.relayed or topic in self._refused else self._rename(topic)
            if name and is_installed(ends.msgtype):
                self._target.advertise(name, ends.msgtype, ends.latched)
                self._source.subscribe(topic, ends)
                self.relayed[topic] = name
            elif name:
                self._refused.add(topic)
                _say(f"mr-sim: {topic} is not relayed, since {ends.msgtype} is not installed.\n")


class Hangs:
    """Asks each node that reads a relayed topic whether it still spins."""

    def __init__(self, group: ProgramGroup, inputs: Collection[str]) -> None:
        self._group, self._inputs, self._pings = group, inputs, Pings(group.node)
        self._since: dict[str, float] = {}  # when each node was first asked
        self._asked = 0.0

    def check(self) -> None:
        """Raises ClientError. Call it on the thread that waits on the group's node."""
        group, pings, now = self._group, self._pings, time.monotonic()
        waiting = pings.waiting
        if now - self._asked < _PING:
            return
        graph, self._asked = group.node.graph(), now
        read = (ends for topic, ends in graph.subscribers.items() if topic in self._inputs)
        nodes = pings.connect({node for ends in read for node in ends.nodes})
        self._since = {node: self._since.get(node, now) for node in nodes}
        for node in sorted(nodes.intersection(waiting)):
            if now - max(self._since[node], pings.heard.get(node, 0.0)) > group.timeout:
                raise group.hang(node, graph, "during the run")
        pings.send(nodes)


def relay(group: ProgramGroup, namespace: str, stop: StopFlag) -> None:
    def inwards(topic: str) -> str | None:
        name = topic.removeprefix(namespace)
        inside = topic.startswith(f"{namespace}/") and group.node.node.count_subscribers(name)
        return name if inside else None

    lock, began = threading.Lock(), time.monotonic()
    with TopicsNode() as outer, ThreadPoolExecutor(2) as threads:
        relays = Relay(outer, group.node, inwards), Relay(group.node, outer, namespace.__add__)
        hangs = Hangs(group, relays[0].relayed.values())
        running = [
            threads.submit(relays[0].run, lock, stop),
            threads.submit(relays[1].run, lock, stop, hangs.check),
        ]
        try:
            while not (stop.wait(_PERIOD) or any(each.done() for each in running)):
                silent = not any(each.relayed for each in relays)
                for program in group.programs:
                    _say(labelled(program.name, program.check("during the run")))
                    if silent and time.monotonic() - began > program.spec.timeout:
                        raise program.failure(f"used no topic within {program.spec.timeout:g} s")
        finally:
            stop.set()
        for each in running:
            each.result()


def _say(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


def main() -> int:
    specs = {name: ClientSpec(**given) for name, given in json.loads(sys.argv[1]).items()}
    ros, stop = RosArguments.parse(sys.argv[2:]), stop_on_signals()
    sim_time = "use_sim_time:=true" in map(str.lower, ros.rest)
    try:
        with closing(start_programs(specs, Names(), sim_time=sim_time)) as group:
            try:
                relay(group, ros.namespace, stop)
            finally:
                if log := os.environ.get(CLIENT_LOG_VARIABLE):
                    write_atomically(Path(log), group.output, durable=False, make_folder=False)
    except InputError as error:
        _say(f"mr-sim: {error}\n")
        return CLIENT_FAILED if isinstance(error, ClientError) else BAD_INPUT
    return 0


if __name__ == "__main__":
    sys.exit(main())
