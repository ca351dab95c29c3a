"""All of a scene's programs, in one private domain, with a node of ours among them."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

from mr_sim_bridge.ros.clients.domain import environment_of, reserve
from mr_sim_bridge.ros.clients.program import Program
from mr_sim_bridge.ros.dds_profiles import frequent_announcements
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names
from mr_sim_core.scene.clients import ClientSpec

if TYPE_CHECKING:
    from mr_sim_bridge.ros.clients.topics_node import Graph


class ProgramGroup:
    """``environment`` must keep ROS traffic on this machine. Its domain is the one to avoid."""

    def __init__(
        self,
        specs: Mapping[str, ClientSpec],
        names: Names,
        environment: Mapping[str, str],
        *,
        sim_time: bool,
    ) -> None:
        self.timeout = max(spec.timeout for spec in specs.values())
        with ExitStack() as stack:
            domain, lock = reserve(environment.get("ROS_DOMAIN_ID"))
            stack.enter_context(lock)
            private = {**environment, "ROS_DOMAIN_ID": str(domain)}
            self.programs: list[Program] = []
            for name, spec in specs.items():
                program = Program(name, spec, names, private, lock.fileno(), sim_time=sim_time)
                stack.callback(program.close)
                self.programs.append(program)
            for program in self.programs:
                stack.callback(program.stop)
            # rclpy takes as long to import as the programs take to start.
            from mr_sim_bridge.ros.clients.topics_node import TopicsNode

            with environment_of(private), frequent_announcements():
                self.node = stack.enter_context(TopicsNode())
            self._stack = stack.pop_all()

    def close(self) -> None:
        self._stack.close()

    def owner(self, topic: str) -> Program:
        """The program that names a topic, or else the first."""
        naming = (each for each in self.programs if topic in each.remaps.values())
        return next(naming, self.programs[0])

    def hang(self, node: str, graph: "Graph", when: str) -> InputError:
        """The error for a node that has not replied within the ``timeout``."""
        ends = (*graph.subscribers.items(), *graph.publishers.items())
        topic = next((t for t, each in ends if node in each.nodes and t != "/clock"), "")
        cause = f"hung {when}: its node {node} did not spin for {self.timeout:g} s"
        return self.owner(topic).failure(cause)

    @property
    def output(self) -> str:
        """All that they printed, each line after its client's name."""
        return "".join(labelled(each.name, each.output) for each in self.programs)


def labelled(name: str, text: str) -> str:
    return "".join(f"[{name}] {line}\n" for line in text.splitlines())
