"""ROS arguments, split into the names of the graph and what each node gets."""

from collections.abc import Sequence
from dataclasses import dataclass

from mr_sim_core.errors import InputError


@dataclass(frozen=True)
class RosArguments:
    """Remappings are applied once, for the whole graph, so that relative names mean the same in
    every node however deep its own namespace is. Parameters and logging go to rcl as they are."""

    namespace: str = ""
    remaps: tuple[str, ...] = ()
    rest: tuple[str, ...] = ()

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> "RosArguments":
        """From what follows ``--ros-args``."""
        namespace, remaps, rest = "", [], []
        words = iter(word for word in arguments if word not in ("--ros-args", "--"))
        for word in words:
            if word not in ("-r", "--remap"):
                rest.append(word)
                continue
            rule = next(words, "")
            old, _, new = rule.partition(":=")
            if old == "__ns":
                namespace = namespace or new
            elif old.rpartition(":")[2] in ("__node", "__name", "__ns"):
                raise InputError(f"'{rule}': nodes are named after the scene's entities.")
            else:
                remaps.append(rule)
        return cls(namespace, tuple(remaps), tuple(rest))

    def words(self) -> list[str]:
        rules = ([f"__ns:=/{self.namespace.strip('/')}"] if self.namespace else []) + [*self.remaps]
        return ["--ros-args", *(word for rule in rules for word in ("-r", rule)), *self.rest]
