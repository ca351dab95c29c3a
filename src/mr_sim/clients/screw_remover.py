"""Finds a ceiling beam by laser, feels along it for screws, and backs them out under force."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mr_sim.clients.steering import scan_points

JOINTS = ["waist", "shoulder", "elbow", "wrist", "spindle"]
SHOULDER, LIMB, TOOL = 0.5, 0.45, 0.2  # metres: its height, each limb, and wrist to tip
LASER = (0.3, 0.45)  # x and z of a scanner whose plane is upright, across the beam
_RADII, _HEAD = 0.014, 0.006  # of the bit and a head together, and a head's height
_SKIM, _CLEAR = 0.0015, 0.02  # metres under the beam, to feel for heads and to pass them
_TOUCH, _PRESS = 4.0, 8.0  # newtons
_YIELD = 0.0012  # metres per second that it gives way, per newton
_SPIN, _BITE = 15.0, 0.12  # rad/s, and the N·m that show a screw is turning

Steps = Iterator[None]


def joint_angles(x: float, y: float, z: float) -> list[float]:
    """The four that put the tip at a point, with the tool upright and the elbow low."""
    out, up = math.hypot(x, y), z - TOOL - SHOULDER
    bend = math.acos(min(math.hypot(out, up) / (2 * LIMB), 1.0))
    lean = math.atan2(out, up)
    return [math.atan2(y, x), lean + bend, -2 * bend, bend - lean]


def tip_position(angles: Sequence[float]) -> np.ndarray:
    waist, shoulder, elbow = angles[:3]
    out = LIMB * (math.sin(shoulder) + math.sin(shoulder + elbow))
    up = LIMB * (math.cos(shoulder) + math.cos(shoulder + elbow))
    return np.array([out * math.cos(waist), out * math.sin(waist), SHOULDER + up + TOOL])


def _seconds(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


class ScrewRemover:
    """It works along a beam that runs in y, from ``start`` to ``end``, in metres."""

    subscribes = {
        "scan": "sensor_msgs/msg/LaserScan",
        "wrench": "geometry_msgs/msg/WrenchStamped",
        "joint_states": "sensor_msgs/msg/JointState",
    }
    publishes = {"joint_trajectory": "trajectory_msgs/msg/JointTrajectory"}
    rate = 50.0

    def __init__(self, start: float, end: float) -> None:
        self._span = start, end
        self._angles: list[float] = []
        self._recent: deque[tuple[float, list[float]]] = deque(maxlen=50)
        self._sightings: list[np.ndarray] = []
        self._force: np.ndarray | None = None  # along the base's axes
        self._torque, self._spindle = 0.0, 0.0
        self._touch: np.ndarray | None = None  # the centre of the head that it last met
        self._goal: np.ndarray = np.zeros(0)
        self._job = self._work()

    def receive(self, topic: str, message: Any) -> None:
        if topic == "joint_states":
            positions = dict(zip(message.name, message.position, strict=True))
            self._angles = [float(positions[name]) for name in JOINTS]
            self._recent.append((_seconds(message), self._angles))
        elif topic == "scan":
            self._look(scan_points(message) + LASER)
        elif self._angles:
            self._feel(message.wrench, _seconds(message))

    def tick(self, seconds: float) -> dict[str, Any] | None:
        if next(self._job, "done") or not len(self._goal):
            return None
        point = {
            "positions": [*joint_angles(*self._goal), self._spindle],
            "time_from_start": {"nanosec": round(2e9 / self.rate)},
        }
        return {"joint_trajectory": {"joint_names": JOINTS, "points": [point]}}

    def _look(self, points: np.ndarray) -> None:
        """Keeps the returns from whatever hangs below the ceiling."""
        if len(points) and len(self._sightings) < 5:
            below = points[points[:, 1] < np.median(points[:, 1]) - 0.1]
            self._sightings += [below] if len(below) > 5 else []

    def _feel(self, wrench: Any, time: float) -> None:
        cosine, sine = math.cos(self._angles[0]), math.sin(self._angles[0])
        x, y = wrench.force.x, wrench.force.y
        self._force = np.array([cosine * x - sine * y, sine * x + cosine * y, wrench.force.z])
        self._torque, aside = wrench.torque.z, math.hypot(x, y)
        if self._touch is None and aside > _TOUCH:
            _, then = min(self._recent, key=lambda state: abs(state[0] - time))
            self._touch = tip_position(then)[:2] - self._force[:2] / aside * (_RADII - 1e-3)

    def _work(self) -> Steps:
        while len(self._sightings) < 5 or self._force is None:
            yield
        across, heights = np.vstack(self._sightings).T
        x = float(np.percentile(across, [2, 98]).mean())
        z = float(np.median(heights[np.abs(across - x) < 0.02]))
        self._goal, self._spindle = tip_position(self._angles), self._angles[4]
        y, end = self._span
        while y < end:
            yield from self._move((x, y, z - _CLEAR), 0.3)
            yield from self._move((x, y, z - _SKIM), 0.08)
            self._touch = None
            yield from self._move((x, end, z - _SKIM), 0.04, lambda: self._touch is not None)
            head = self._touch
            yield from self._move((x, self._goal[1] - 0.003, z - _CLEAR), 0.15)
            if head is None:
                break
            yield from self._move((*head, z - _CLEAR), 0.1)
            yield from self._move((*head, z - _HEAD), 0.08)
            yield from self._unscrew()
            yield from self._move((*head, z - 1.5 * _CLEAR), 0.15)
            y = head[1] + 1.5 * _RADII
        yield from self._move((x, self._goal[1], z - 0.15), 0.3)

    def _move(
        self, goal: Sequence[float], speed: float, until: Callable[[], bool] = lambda: False
    ) -> Steps:
        """In a straight line, and then waits for the arm to be there."""
        while np.linalg.norm(goal - tip_position(self._angles)) > 0.001:
            if until():
                return
            way = goal - self._goal
            self._goal = self._goal + way * min(speed / self.rate / (math.hypot(*way) + 1e-9), 1)
            yield
            if self._pressed() > 3 * _PRESS and np.allclose(goal, self._goal):
                return

    def _unscrew(self) -> Steps:
        """Presses and turns, until for a while no torque answers."""
        for _ in range(round(self.rate)):
            if self._pressed() < 0.6 * _PRESS:
                self._comply()
                yield
        idle = 0.0
        while idle < 0.3:
            self._spindle -= _SPIN / self.rate
            idle = 0.0 if self._torque > _BITE else idle + 1 / self.rate
            self._comply()
            yield

    def _comply(self) -> None:
        self._goal[2] += _YIELD * (_PRESS - self._pressed()) / self.rate

    def _pressed(self) -> float:
        return 0.0 if self._force is None else -float(self._force[2])
