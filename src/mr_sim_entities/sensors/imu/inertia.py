"""Rates of turn and accelerations, from the poses that a sensor has passed through."""

from typing import Any, NamedTuple

from mr_sim_core.api import Pose, Vector, Velocity
from mr_sim_core.api.messages import SECOND


class Felt(NamedTuple):
    """What a perfect IMU reads, along its own axes."""

    stamp: int
    pose: Pose
    turn: Vector  # rad/s
    force: Vector  # m/s², which at rest is gravity's size, upwards


def lead_in(stamp: int, pose: Pose, moving: Velocity, period: int, count: int) -> list[Any]:
    """The samples before a first one, as if the sensor had come at a steady velocity."""
    samples = []
    for back in range(count, 0, -1):
        seconds = back * period / SECOND
        turn = Pose.from_rotation_vector((0, 0, 0), [-seconds * rate for rate in moving.angular])
        xyz = [at - seconds * speed for at, speed in zip(pose.xyz, moving.linear, strict=True)]
        samples.append([stamp - back * period, *(turn @ pose).moved_to(xyz)])
    return samples


def felt(samples: list[Any], gravity: float) -> Felt:
    """At the middle of some samples, each a stamp and a pose.

    These are central differences of the path itself, so their sums give the path back.
    """
    (start, *a), (stamp, *b), (end, *c) = samples[0], samples[len(samples) // 2], samples[-1]
    first, second = (stamp - start) / SECOND, (end - stamp) / SECOND
    x, y, z = (
        ((c[i] - b[i]) / second - (b[i] - a[i]) / first) * 2 / (first + second) for i in range(3)
    )
    before, pose, after = Pose(*a), Pose(*b), Pose(*c)
    inward = pose.inverse().rotate
    turn = inward(Velocity.between(before, after, first + second).angular)
    return Felt(stamp, pose, turn, inward((x, y, z + gravity)))
