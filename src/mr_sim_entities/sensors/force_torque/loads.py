"""Finds the loads that the virtual world puts on all that a force sensor bears."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from mr_sim_core.api import Behaviour, Contact, Pose, Vector
from mr_sim_core.api.messages import SECOND
from mr_sim_entities.shared.handling import Handling, felt_by, paths_under
from mr_sim_entities.shared.springs import ZERO, Press, centred, dot, dragged, plus, presses

_LONGEST_DRAG = 0.1  # seconds between two readings over which friction builds up
_CENTRE_LASTS = 8_000_000  # nanoseconds; a centre of pressure costs four more queries
_ALIKE = 0.9  # the cosine between normals of one face, before and after the body rocks


class Load(NamedTuple):
    """Along the world's axes."""

    other: str
    point: Vector
    force: Vector
    torque: Vector = ZERO


class ContactLoads:
    def __init__(self, sensor: Behaviour) -> None:
        self._sensor, self._params, self._world = sensor, sensor.params, sensor.world
        self._top = felt_by(sensor.entity)
        self._borne = paths_under([self._top])
        self._spans: dict[str, float] = {}

    def loads(self, stamp: int) -> list[Load]:
        """Contacts, the torque of a screw, and the weight of what a gripper carries."""
        world, scene = self._world, self._world.scene
        contacts = world.closest(stamp, 0.0, entity=self._top.path)
        handling, carried = Handling.gather(world.shares(stamp)), {}
        twisted = (twist for twist in handling.twisted if twist.tool in self._borne)
        loads = [Load(twist.screw, ZERO, ZERO, twist.torque) for twist in twisted]
        for body, palm, grasp in handling.carried:
            if palm in self._borne:
                pose = carried[body] = world.pose(stamp, palm) @ grasp
                mass = sum(part.spec.mass or 0 for part in scene[body].subtree())
                loads.append(Load(body, pose.xyz, (0.0, 0.0, -scene.world.gravity * mass)))
                contacts += world.closest(stamp, 0.0, {body: pose}, body)
                handling.ignored.update(self._borne, paths_under([scene[body]]))
        pairs: dict[tuple[str, str], list[Contact]] = {}
        for contact in contacts:
            both_real = scene[contact.entity].real and scene[contact.other].real
            if not both_real and contact.other not in handling.ignored:
                pairs.setdefault((contact.entity, contact.other), []).append(contact)
        return loads + self._springs(stamp, pairs, carried)

    def _springs(
        self, stamp: int, pairs: dict[tuple[str, str], list[Contact]], carried: Mapping[str, Pose]
    ) -> list[Load]:
        params, state, loads, stretches = self._params, self._sensor.state, [], {}
        centres = {}
        seconds = min(max(stamp - state.get("stamp", stamp), 0) / SECOND, _LONGEST_DRAG)
        for (mine, other), contacts in pairs.items():
            for number, press in enumerate(presses(contacts)):
                key = f"{mine} {other} {number}"
                when, point = state.get("centres", {}).get(key, (stamp + 1, ZERO))
                if not 0 <= stamp - when < _CENTRE_LASTS:
                    when, point = stamp, self._centre(stamp, mine, other, press, carried.get(mine))
                centres[key], press = (when, point), press._replace(point=point or press.point)
                velocity = self._sliding(stamp, mine, other, press)
                closing = -dot(velocity, press.normal)
                push = max(params.stiffness * press.depth + params.damping * closing, 0.0)
                most = params.friction * push / params.stiffness
                stretch = state.get("stretches", {}).get(key, ZERO)
                stretches[key] = dragged(stretch, velocity, seconds, press.normal, most)
                force = plus(plus(ZERO, press.normal, push), stretches[key], -params.stiffness)
                loads.append(Load(other, press.point, force))
        state.update(stamp=stamp, stretches=stretches, centres=centres)
        return loads

    def _centre(
        self, stamp: int, mine: str, other: str, press: Press, at: Pose | None
    ) -> Vector | None:
        """The centre of pressure, or None where the deepest point is exact."""
        if not (span := min(self._span(mine), self._span(other))):
            return None
        world, pose = self._world, at or self._world.pose(stamp, mine, exact=False)

        def depth_after(motion: Pose) -> float | None:
            near = world.closest(stamp, 0.1 * span, {mine: motion @ pose}, mine)
            same = (c for c in near if (c.entity, c.other) == (mine, other))
            depths = (-c.distance for c in same if dot(c.normal, press.normal) > _ALIKE)
            return max(depths, default=None)

        return centred(press, span, depth_after).point

    def _span(self, path: str) -> float:
        """The radius of a body's largest solid, or 0 for a sphere, which touches at one point."""
        if path not in self._spans:
            solids = self._world.scene[path].solids
            ball = len(solids) == 1 and solids[0].kind == "sphere"
            radii = (math.hypot(*solid.bounds()[1]) for solid in solids)
            self._spans[path] = 0.0 if ball else max(radii, default=math.inf)
        return self._spans[path]

    def _sliding(self, stamp: int, mine: str, other: str, press: Press) -> Vector:
        """The velocity of its own body past the other, where they touch."""
        if not (self._params.damping or self._params.friction):
            return ZERO

        def at_contact(path: str) -> Vector:
            origin = self._world.pose(stamp, path, exact=False).xyz
            return self._world.velocity(stamp, path).at(plus(press.point, origin, -1)).linear

        return plus(at_contact(mine), at_contact(other), -1)
