"""Topic names, resolved by ROS 2's rules, so that every host wires a scene alike."""

import re
from dataclasses import dataclass

from mr_sim_core.errors import InputError

_TOKEN = r"[A-Za-z_][A-Za-z0-9_]*"
NAME = re.compile(_TOKEN)
TOPIC = re.compile(rf"(/|~/)?{_TOKEN}(/{_TOKEN})*")
_RULE = re.compile(rf"(?:({_TOKEN}):(?!//))?(?:rostopic://)?(.+?):=(.+)")


@dataclass(frozen=True)
class Names:
    """Where a graph lives. Relative topics resolve in ``namespace``, whichever node uses them."""

    namespace: str = ""
    remaps: tuple[str, ...] = ()  # ROS rules, ``[node:]from:=to``; the first match wins
    prefix: str = "mr"  # the nodes, and their own topics, are under this
    confined: bool = False  # absolute topics stay inside the namespace too

    def __post_init__(self) -> None:
        bare = self.namespace.strip("/")
        if bare and (bare[0] == "~" or not TOPIC.fullmatch(bare)):
            raise InputError(f"'{self.namespace}' is not a valid ROS namespace.")
        object.__setattr__(self, "namespace", f"/{bare}" if bare else "")
        for rule in self.remaps:
            if not _RULE.fullmatch(rule):
                raise InputError(f"'{rule}' is not a remapping. Write it as from:=to.")

    def node(self, path: str) -> str:
        """The full name of an entity's node."""
        return f"{self.namespace}/{self.prefix}/{path.replace('.', '/')}"

    def own(self, topic: str) -> str:
        """One of the graph's own topics, such as ``markers``."""
        return self.topic(f"{self.prefix}/{topic}")

    def topic(self, name: str, entity: str = "world") -> str:
        """The absolute name of a topic that ``entity``'s node uses, after remapping."""
        full = self._expand(name, entity)
        for rule in self.remaps:
            match = _RULE.fullmatch(rule)
            assert match is not None
            node, old, new = match.groups()
            if node in (None, entity.rpartition(".")[2]) and self._expand(old, entity) == full:
                return self._expand(new, entity)
        return full

    def _expand(self, name: str, entity: str) -> str:
        if name.startswith("~"):
            return self.node(entity) + name[1:]
        if name.startswith("/"):
            return self.namespace + name if self.confined else name
        return f"{self.namespace}/{name}"
