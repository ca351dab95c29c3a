"""A person's body: the entity that the world gets, and its poses from a head and two hands."""

import math
from typing import Any

from mr_sim_bridge.web.room.protocol import Allowance, Move
from mr_sim_bridge.web.room.walls import Walls
from mr_sim_core.geometry.pose import Pose

PARTS = ("head", "left_hand", "right_hand", "torso", "left_leg", "right_leg")
EYE_HEIGHT = 1.62  # metres, of someone without a headset
_LOWEST, _HIGHEST, _REACH = 0.3, 2.3, 1.2  # metres: the eyes, and a hand from them
_FASTEST, _LEAP = 6.0, 3.0  # m/s, and the metres that may be caught up at once
_BACK, _HIP, _STRIDE, _SWING = -0.08, 0.88, 1.3, 0.38  # metres, and radians
_SHIRTS = (
    (0.16, 0.47, 0.84),
    (0.9, 0.42, 0.16),
    (0.13, 0.62, 0.47),
    (0.58, 0.36, 0.8),
    (0.88, 0.68, 0.13),
    (0.84, 0.3, 0.5),
    (0.15, 0.64, 0.72),
    (0.47, 0.6, 0.2),
)
_SKIN, _DARK, _TROUSERS = [0.82, 0.66, 0.55], [0.12, 0.13, 0.17], [0.2, 0.23, 0.32]

Figure = tuple[Pose, ...]
"""The body in the world, on the floor under the eyes, and then each of ``PARTS`` in the body."""


def heading(pose: Pose) -> float:
    """The turn about z, which unlike Euler's yaw stays steady for a head that looks down."""
    return math.remainder(2 * math.atan2(pose[5], pose[6]), math.tau)


def shirt(number: int) -> list[float]:
    return list(_SHIRTS[(number - 1) % len(_SHIRTS)])


def entity(colour: list[float], figure: Figure) -> dict[str, Any]:
    """A person, as a scene would write one."""

    def at(x: float, y: float, z: float, tint: list[float], **shape: Any) -> dict[str, Any]:
        return {**shape, "pose": {"xyz": [x, y, z]}, "colour": tint}

    def capsule(radius: float, height: float) -> dict[str, float]:
        return {"radius": radius, "height": height}

    head = [at(-0.07, 0, 0, _SKIN, capsule=capsule(0.1, 0.05))]
    head.append(at(0.015, 0, 0.01, _DARK, box=[0.06, 0.16, 0.065]))
    hand = [at(0, 0, 0, _SKIN, sphere={"radius": 0.048})]
    torso = [at(0, y, -0.32, colour, capsule=capsule(0.125, 0.42)) for y in (-0.06, 0.06)]
    leg = [at(0, 0, -0.31, _TROUSERS, capsule=capsule(0.068, 0.94))]
    leg.append(at(0.045, 0, -0.845, _DARK, box=[0.24, 0.11, 0.07]))
    poses = [{"xyz": list(pose.xyz), "rpy": list(pose.rpy)} for pose in figure]
    parts = zip(PARTS, (head, hand, hand, torso, leg, leg), poses[1:], strict=True)
    children = {name: {"shape": shape, "pose": pose} for name, shape, pose in parts}
    return {"class": "person", "pose": poses[0], "children": children}


class Avatar:
    """A page reports where it would be without walls. The avatar takes each step that it can.

    ``offset`` is how far the two have come apart, which the page adds to its own view.
    """

    def __init__(self, x: float, y: float, yaw: float, now: float) -> None:
        self._reported, self._travel = (x, y), Allowance(now, _FASTEST, _LEAP)
        self._phase, self._swing, self._time = 0.0, 0.0, now
        self.figure = self._pose(x, y, Pose.from_rpy((x, y, EYE_HEIGHT), (0, 0, yaw)), (None, None))

    @property
    def offset(self) -> tuple[float, float]:
        return self.figure[0].x - self._reported[0], self.figure[0].y - self._reported[1]

    def restart(self) -> None:
        """A new page begins from where the avatar stands."""
        self._reported = self.figure[0].x, self.figure[0].y

    def follow(self, move: Move, walls: Walls, now: float) -> None:
        head, body = Pose(*move.head), self.figure[0]
        dx, dy = head.x - self._reported[0], head.y - self._reported[1]
        x, y, wanted = body.x, body.y, math.hypot(dx, dy)
        if wanted:
            share = self._travel.take(wanted, now) / wanted
            x, y = walls.slide(x, y, dx * share, dy * share)
        self._walk(math.hypot(x - body.x, y - body.y), now)
        self._reported = head.x, head.y
        self.figure = self._pose(x, y, head, (move.left, move.right))

    def _walk(self, metres: float, now: float) -> None:
        seconds, self._time = max(now - self._time, 0.01), now
        self._phase = (self._phase + math.tau * metres / _STRIDE) % math.tau
        wanted = _SWING * min(metres / seconds, 1.0)
        self._swing += (wanted - self._swing) * min(seconds / 0.15, 1.0)
        self._swing *= self._swing > 1e-3 or wanted > 0

    def _pose(self, x: float, y: float, head: Pose, hands: tuple[Any, Any]) -> Figure:
        half = heading(head) / 2
        sine, cosine = math.sin(half), math.cos(half)
        inward = Pose(head.x, head.y, 0.0, 0.0, 0.0, sine, cosine).inverse()
        eyes, angle = min(max(head.z, _LOWEST), _HIGHEST), self._swing * math.sin(self._phase)
        held, legs = [], []
        for side, given in zip((1, -1), hands, strict=True):
            hand = inward @ Pose(*given) if given else None
            if hand is None or math.dist(hand.xyz, (0, 0, eyes)) > _REACH:
                hand = Pose(_BACK + 0.03 + 0.5 * side * angle, 0.25 * side, eyes - 0.78)
            held.append(hand)
            turn = 0.0, math.sin(side * angle / 2), 0.0, math.cos(angle / 2)
            legs.append(Pose(_BACK, 0.085 * side, min(_HIP, eyes - 0.5), *turn))
        return (
            Pose(x, y, 0.0, 0.0, 0.0, sine, cosine),
            (inward @ head).moved_to((0.0, 0.0, eyes)),
            *held,
            Pose(_BACK, 0.0, eyes - 0.13),
            *legs,
        )
