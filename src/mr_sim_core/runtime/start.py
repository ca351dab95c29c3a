"""When scenario time starts."""

from mr_sim_core.messages import SECOND
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.mirror import Mirror

_LONGEST_CATCH_UP = 2 * SECOND


def real_robots(scene: Scene) -> list[Entity]:
    """The real followed entities that do more than follow or, if none does, all of them."""
    followed = [entity for entity in scene.mobile if entity.real and entity.followed]
    busy = [e for e in followed if sum(len(part.behaviours) for part in e.subtree()) > 1]
    return busy or [e for e in followed if not any(a.kind.transient for a in e.behaviours)]


def start_time(mirror: Mirror, robots: list[Entity], now: int) -> int | None:
    """The world time from which every robot has been placed, or None while one is not.

    It goes by their stamps, not by when those arrived, so that live and replay agree.
    """
    times = []
    for robot in robots:
        stamp = mirror.sources[robot.index].first_stamp()
        if stamp is None:
            return None
        times.append(stamp + mirror.offset(robot.clock))
    start = max(times, default=now)
    return start if start > now - _LONGEST_CATCH_UP else now
