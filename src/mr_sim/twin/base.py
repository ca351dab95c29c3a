"""The twin of a robot's base, which drives in the recorded world by a scene's ``drive``."""

import math
from typing import Any

import numpy as np

from mr_sim.twin.bodies import rigid_body, scene_with
from mr_sim.twin.recording import Recording
from mr_sim_bridge.offline.bus import Bus, OfflineHost
from mr_sim_core.api.view import WorldView
from mr_sim_core.geometry.pose import Pose, Velocity
from mr_sim_core.messages import SECOND, Message, twist_message, velocity_of
from mr_sim_core.names import Names
from mr_sim_core.runtime.wiring import command_input
from mr_sim_core.scene.entity import SURROUNDINGS, Entity

_LIMITS = {"ahead": ("max_speed", "acceleration"), "turn": ("max_turn_rate", "turn_acceleration")}
_FROM_GUARD = {"max_speed": "max_speed", "max_turn_rate": "max_turn_rate", "latency": "delay"}
_FROM_GUARD |= {"deceleration": "acceleration", "turn_deceleration": "turn_acceleration"}
_NOT_OF_MOTION = {"name", "when", "enabled", "output", "frame", "rate", "drift", "wheel_odometry"}
_MOST_PENDING = 500  # commands
_SPAN = 0.12  # seconds either side of the start, over which its velocity is measured
_UNITS = {"max_speed": "m/s", "max_turn_rate": "rad/s", "delay": "s"}
_UNITS |= {"acceleration": "m/s²", "turn_acceleration": "rad/s²"}


def scene_drive(robot: Entity) -> dict[str, Any]:
    """The keys of the ``drive`` that the robot has when virtual, or that its guard implies."""
    keys: dict[str, Any] = {}
    if guard := command_input(robot):
        given = guard.owner.params.model_dump(exclude_unset=True)
        keys = {ours: given[theirs] for theirs, ours in _FROM_GUARD.items() if given.get(theirs)}
        keys |= {"kind": given["kind"]} if "kind" in given else {}
    for given in robot.spec.behaviours:
        if given.get("type") == "drive":
            keys |= {key: value for key, value in given.items() if key not in _NOT_OF_MOTION}
    return keys


def drive_of(
    robot: Entity, recording: Recording
) -> tuple[dict[str, Any], tuple[float, float], str]:
    """Its keys, the gains on the speed and the turn that are commanded, and a sentence on both."""
    keys, response, gains, fitted = scene_drive(robot), recording.response, [1.0, 1.0], set()
    if "kind" not in keys and recording.commands[:, 2:4].any():
        keys["kind"] = "aircraft" if recording.commands[:, 3].any() else "omnidirectional"
    if response:
        keys |= {"delay": response.delay, "timeout": response.timeout}
        fitted.add("delay")
    for number, (name, (most, acceleration)) in enumerate(_LIMITS.items()):
        if axis := response and getattr(response, name):
            fastest = float(np.abs(recording.commands[:, (1, 4)[number]]).max() * axis.gain)
            gains[number] = axis.gain
            keys.pop(acceleration, None)
            if (keys.get(most) or math.inf) < fastest:  # The recording shows that it went faster.
                keys[most] = fastest
            found = {most: axis.most, acceleration: axis.acceleration}
            keys |= {key: value for key, value in found.items() if value < math.inf}
            fitted |= {key for key, value in found.items() if value < math.inf}
            if keys.get("kind") == "skid_steer":  # The gain has the slip in it.
                keys[("slip", "turn_slip")[number]] = 0
    return keys, (gains[0], gains[1]), _describe(keys, gains, fitted, recording)


def _describe(
    keys: dict[str, Any], gains: list[float], fitted: set[str], recording: Recording
) -> str:
    words: dict[bool, list[str]] = {True: [], False: []}
    response = recording.response
    for key, unit in _UNITS.items():
        if keys.get(key) is not None:
            words[key in fitted].append(f"{key} {float(keys[key]):.3g} {unit}")
    for name, gain in zip(("speed", "turn rate"), gains, strict=True):
        words[True] += [f"{gain:.0%} of the commanded {name}"] if abs(gain - 1) >= 0.005 else []
    parts = [f"{', '.join(words[True])}, fitted to the recorded commands"] if response else []
    parts += [f"{', '.join(words[False])}, from the scene"] if words[False] else []
    text = f"has {'; and '.join(parts)}" if parts else "has no limits and no delay"
    if not response:
        why = "do not explain its motion" if len(recording.commands) else "are not in the bag"
        text += f", since its commands {why}"
    elif not (response.ahead and response.turn):
        text += f"; the commands say too little of its {'turning' if response.ahead else 'speed'}"
    return f"the twin {text}"


class TwinBase:
    """It starts level, and the recorded world stops it."""

    def __init__(
        self, view: WorldView, robot: Entity, recording: Recording, stamp: int, offset: int
    ) -> None:
        """It starts where ``view`` has the robot at a stamp. World time is that plus ``offset``."""
        keys, self._gains, self.description = drive_of(robot, recording)
        lag = (offset - recording.offset) / SECOND  # of poses in this replay, behind the fit's
        if recording.response:
            keys["delay"] = max(keys["delay"] + lag, 0.0)
        pose, start = view.pose(stamp, exact=False), stamp + offset
        level = Pose.from_rpy(pose.xyz, (0, 0, pose.rpy[2]))
        self._tilt = level.inverse() @ pose
        body = {
            "pose": {"xyz": list(pose.xyz), "rpy": list(level.rpy)},
            "behaviours": [keys | {"type": "drive", "input": "commands", "tf": False, "rate": 1}],
        }
        state = self._state(keys, recording, (start - recording.at) / SECOND, lag)
        snapshot = {"clock": start, "world_clock": start, "elapsed": 0}
        data = {
            "entities": {"robot": body, SURROUNDINGS: {"reality": "real"}},
            "snapshot": snapshot | {"step_parts": {"robot:drive": {"state": state}}},
        }
        solids = rigid_body(robot, lambda part: view.pose(stamp, part.path, exact=False), level)
        self.description += "" if solids else "; it has no shape, so no wall stops it"
        bus = Bus(lambda sent: None, lambda topic: False)
        self._runtime = OfflineHost(
            scene_with(data, {"robot": solids}), Names(), bus, start=start
        ).runtime
        self._runtime.mirror.surroundings.replace(recording.pieces)

    def _state(
        self, keys: dict[str, Any], recording: Recording, start: float, lag: float
    ) -> dict[str, Any]:
        """Of its ``drive``: the recorded velocity, and the commands that have yet to act."""
        motion, delay = _motion_at(recording.poses, start - lag), keys.get("delay", 0.0)
        if keys.get("kind", "differential") in ("differential", "skid_steer"):
            motion[1] = 0.0
        if not recording.response:
            return {"motion": motion, "command": [delay, *motion], "pending": []}
        before = recording.commands[recording.commands[:, 0] <= 0][-_MOST_PENDING:].tolist()
        pending = [[time - start + delay, *self._scaled(*rest)] for time, *rest in before]
        return {"motion": motion, "command": [0.0] * 5, "pending": pending}

    def command(self, message: Message, now: int) -> None:
        linear, angular = velocity_of(message)
        x, y, z, turn = self._scaled(*linear, angular[2])
        self._runtime.advance(now)
        self._runtime.deliver("/commands", twist_message(Velocity((x, y, z), (0.0, 0.0, turn))))

    def advance(self, now: int) -> tuple[int, Pose]:
        """A time at or just after ``now``, and the pose then."""
        runtime = self._runtime
        runtime.advance(now)
        assert runtime.world
        return runtime.world.time, runtime.world.pose(runtime.scene["robot"]) @ self._tilt

    def _scaled(self, x: float, y: float, z: float, turn: float) -> list[float]:
        return [x * self._gains[0], y * self._gains[0], z, turn * self._gains[1]]


def _motion_at(poses: np.ndarray, time: float) -> list[float]:
    """Speeds along the robot's own x, y and z, and its turn rate."""
    columns = poses[:, 1], poses[:, 2], np.unwrap(poses[:, 3])
    times = np.clip([time - _SPAN, time + _SPAN], poses[0, 0], poses[-1, 0])
    (x0, x1), (y0, y1), (a0, a1) = (np.interp(times, poses[:, 0], each) for each in columns)
    seconds, yaw = max(times[1] - times[0], 1e-3), (a0 + a1) / 2
    x, y, _ = Pose.from_rpy(rpy=(0, 0, -yaw)).rotate((x1 - x0, y1 - y0, 0.0))
    return [float(x / seconds), float(y / seconds), 0.0, float((a1 - a0) / seconds)]
