"""The force of a virtual contact: a spring with damping, and friction that sticks, then slips."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from mr_sim_core.api import Contact, Pose, Vector

ZERO: Vector = (0.0, 0.0, 0.0)
_SAME_FACE = 0.9998  # the cosine of about a degree
_ROUNDING = 1e-5  # metres


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Sequence[float], b: Sequence[float]) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def plus(a: Sequence[float], b: Sequence[float], times: float = 1.0) -> Vector:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


class Press(NamedTuple):
    point: Vector
    normal: Vector
    depth: float


def presses(contacts: Iterable[Contact]) -> list[Press]:
    """One spring for each face that a pair of bodies meets on, however many points it has.

    The deepest comes first. Another counts only for the depth that would be left once that one
    was undone, so the edges of a flat mesh add nothing, and the second wall of a corner does.
    """
    left = [Press(c.point, c.normal, -c.distance) for c in contacts if c.distance < 0]
    found = []
    while left:
        _, normal, depth = max(left, key=lambda press: press.depth)
        face = [press for press in left if dot(press.normal, normal) > _SAME_FACE]
        centre, weight = ZERO, sum(press.depth for press in face)
        for press in face:
            centre = plus(centre, press.point, press.depth / weight)
        found.append(Press(centre, normal, depth))
        left = [
            press._replace(depth=rest)
            for press in left
            if press not in face
            and (rest := press.depth - depth * max(dot(press.normal, normal), 0.0)) > _ROUNDING
        ]
    return found


def centred(press: Press, span: float, depth_after: Callable[[Pose], float | None]) -> Press:
    """Moves a press to its centre of pressure. ``span`` is the body's radius, in metres.

    Between flat faces the deepest point is anywhere, and leaps from corner to corner. How the
    depth changes when the body rocks, which ``depth_after`` gives for a motion, is smooth.
    """
    point, normal, depth = press
    first = cross(normal, (1.0, 0.0, 0.0) if abs(normal[0]) < 0.7 else (0.0, 1.0, 0.0))
    first = plus(ZERO, first, 1 / math.hypot(*first))
    angle, centre = min(max(depth / span, 0.005), 0.05), point
    for axis in first, cross(normal, first):
        turns = (Pose.from_rotation_vector(point, plus(ZERO, axis, a)) for a in (-angle, angle))
        back, forth = (depth_after(turn @ Pose(*plus(ZERO, point, -1))) for turn in turns)
        if back is None or forth is None:
            return press
        centre = plus(centre, cross(normal, axis), (back - forth) / (2 * angle))
    return press._replace(point=centre)


def dragged(
    stretch: Sequence[float], velocity: Vector, seconds: float, normal: Vector, most: float
) -> Vector:
    """How far friction's spring is stretched along the surface. Past ``most`` metres it slips."""
    moved = plus(stretch, velocity, seconds)
    along = plus(moved, normal, -dot(moved, normal))
    length = math.hypot(*along)
    return along if length <= most else plus(ZERO, along, most / length)
