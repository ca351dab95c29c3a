"""The motion of a driven robot over one step."""

import math

from mr_sim_core.handle import WorldHandle
from mr_sim_core.pose import Pose, Velocity
from mr_sim_core.scene.entity import Entity

_FASTEST = 1e3  # m/s or rad/s, for a robot without limits of its own


def approach(now: float, wanted: float, most: float | None, rate: float | None, dt: float) -> float:
    """The next value on the way to ``wanted``, within a limit and a limit on its change."""
    limit = most or _FASTEST
    wanted = max(-limit, min(limit, wanted))
    return wanted if rate is None else now + max(-rate * dt, min(rate * dt, wanted - now))


def arc(own: Velocity, seconds: float) -> Pose:
    """Where a constant velocity along a body's own axes, turning about z, takes it."""
    (x, y, z), angle = own.linear, own.angular[2] * seconds
    chord = seconds * (math.sin(angle / 2) / (angle / 2) if angle else 1.0)
    cosine, sine = math.cos(angle / 2), math.sin(angle / 2)
    ahead, aside = (x * cosine - y * sine) * chord, (x * sine + y * cosine) * chord
    return Pose(ahead, aside, z * seconds, 0.0, 0.0, sine, cosine)


def free_share(world: WorldHandle, entity: Entity, own: Velocity) -> float:
    """How much of this step's motion is possible before it presses into what cannot be pushed."""
    if not (any(own.linear) or any(own.angular)) or not any(e.solids for e in entity.subtree()):
        return 1.0
    start = world.pose()

    def depths(share: float) -> dict[str, float]:
        found: dict[str, float] = {}
        for contact in world.closest(0.0, start @ arc(own, world.dt * share)):
            if not world.scene[contact.other].assembly.dynamic:
                found[contact.other] = max(found.get(contact.other, 0.0), -contact.distance)
        return found

    if not depths(1.0):
        return 1.0
    before = depths(0.0)

    def free(share: float) -> bool:
        return all(depth <= before.get(other, 0.0) + 1e-7 for other, depth in depths(share).items())

    low, high = (1.0, 1.0) if free(1.0) else (0.0, 1.0)
    while high - low > 1 / 32:
        middle = (low + high) / 2
        low, high = (middle, high) if free(middle) else (low, middle)
    return low
