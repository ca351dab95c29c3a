"""The lines of a first scene for the arm that a sample shows, and for MoveIt's controller file."""

import json
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import Any, NamedTuple
from xml.etree import ElementTree

from mr_sim.doctor.sample import BagSample

_FEEDBACK = "/_action/feedback"
_ACTIONS = ("FollowJointTrajectory", "GripperCommand", "ParallelGripperCommand")
_COPIED = (
    "allow_stalling",
    "allow_partial_joints_goal",
    "allow_nonzero_velocity_at_trajectory_end",
)


class _Controller(NamedTuple):
    name: str
    keys: dict[str, Any]  # of its actuator_array


class FirstArm:
    """``root`` is empty if the sample lacks a description or joint states."""

    def __init__(self, sample: BagSample, inside: str) -> None:
        self._sample, self._inside = sample, inside
        types = {
            t: k
            for t, k in sorted(sample.types.items())
            if t.startswith(inside) and "/mr/" not in t
        }

        def named(kind: str, ending: str = "") -> list[str]:
            found = [t for t, k in types.items() if k.endswith(kind) and t.endswith(ending)]
            return sorted(found, key=len)

        self._states, self._wrenches = named("/JointState")[:1], named("/WrenchStamped")
        self._description, self.root, self._links = (
            named("/String", "/robot_description")[:1],
            "",
            set[str](),
        )
        for _, message in (
            sample.messages(self._description[0], 1) if self._description and self._states else ()
        ):
            with suppress(ElementTree.ParseError):
                robot = ElementTree.fromstring(message.data)
                self._links = {link.get("name", "") for link in robot.findall("link")}
                children = {child.get("link") for child in robot.findall("joint/child")}
                self.root = min(self._links - children, default="")
        self.controllers = self._find_controllers()

    def shape(self) -> str:
        return (
            f"shape: {{urdf: {{topic: {self._name(self._description[0])}, geometry: collision}}}}"
        )

    def behaviours(self) -> Iterator[str]:
        """One array for each controller. Two cannot share a joint, so a second is commented out."""
        states = self._name(self._states[0])
        if not self.controllers:
            yield "# No controller was found, so the arm is only mirrored. Add its action here."
            yield f"- {{type: actuator_array, input: {states}}}"
        taken: set[str] = set()
        for name, keys in self.controllers:
            given = {"name": name.replace("/", "_"), "input": states} | keys
            lines = [
                "- type: actuator_array",
                *(f"  {k}: {json.dumps(v)}" for k, v in given.items()),
            ]
            if taken & set(keys["joints"]):
                yield f"# {name} has the same joints. If it is the one that runs, use it instead."
                lines = [f"# {line}" for line in lines]
            taken.update(keys["joints"])
            yield from lines

    def children(self) -> Iterator[str]:
        for number, topic in enumerate(self._wrenches, 1):
            frames = [m.header.frame_id.lstrip("/") for _, m in self._sample.messages(topic, 1)]
            name, known = self._name(topic), bool(frames and frames[0] in self._links)
            lines = [
                f"force_sensor{f'_{number}' * (number > 1)}:",
                f"  link: {json.dumps(frames[0] if known else 'tool0')}",
                f"  behaviours: [{{type: force_torque, input: {name}, output: mr/{name}}}]",
            ]
            if not known:
                lines = [
                    f"# {line}" for line in (f"Name the link that {name} is measured at.", *lines)
                ]
            yield from lines

    def planner(self, arm: str) -> Iterator[str]:
        if any(keys.get("action_input") for _, keys in self.controllers):
            off = "" if find_spec("moveit_msgs") else "# "
            yield f"{off}moveit:   # Tells MoveIt of the virtual bodies. It needs moveit_msgs."
            yield f"{off}  behaviours: [{{type: planning_scene, arm: {arm}}}]"

    def moveit_change(self) -> list[str]:
        """MoveIt calls the action NAME/action_ns."""
        actions = [keys["action_input"] for _, keys in self.controllers if "action_input" in keys]
        lines = [
            "In MoveIt's moveit_controllers.yaml, under moveit_simple_controller_manager, set:"
        ]
        for action in actions:
            name, _, inside = action.rpartition("/mr/")
            lines += [f"  {name}:", f"    action_ns: mr/{inside}"]
        return lines if actions else []

    def _name(self, topic: str) -> str:
        return topic.removeprefix(self._inside)

    def _find_controllers(self) -> list[_Controller]:
        found: dict[str, dict[str, Any]] = {}
        for topic, traffic in sorted((self._sample.graph or {}).items()):
            node, settings = traffic.controller(topic), traffic.settings
            joints = settings.get("joints") or [settings.get("joint")]
            if not (node and topic.startswith(self._inside) and all(joints)):
                continue
            name, keys = self._name(node), {"joints": joints}
            if topic.endswith(_FEEDBACK):
                kind = traffic.publishers[0].msgtype.split("/")[-1].partition("_")[0]
                if kind not in _ACTIONS:
                    continue
                action = self._name(topic.removesuffix(_FEEDBACK))
                keys |= {
                    "action_input": f"{name}/mr{action.removeprefix(name)}",
                    "action_output": action,
                }
                keys |= {} if kind == _ACTIONS[0] else {"action_type": kind, "gripper": joints}
            else:
                keys |= {
                    "command_input": f"mr/{self._name(topic)}",
                    "command_output": self._name(topic),
                }
            if traffic.subscribers and traffic.subscribers[0].msgtype.endswith("MultiArray"):
                interface = settings.get("interface_name") or name
                if not (held := [word for word in ("position", "velocity") if word in interface]):
                    continue
                keys["array"] = held[0]
            found.setdefault(name, {}).update(
                keys | {k: settings[k] for k in _COPIED if k in settings}
            )
        # A UR's driver runs the scaled one by default.
        order = sorted(
            found, key=lambda name: ("action_input" not in found[name], "scaled" not in name)
        )
        return [_Controller(name, found[name]) for name in order]
