"""A crowd's walkers: where each starts, and where it wants to go next."""

import math
import zlib
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from mr_sim_core.handle import WorldHandle
from mr_sim_core.interaction import Failed
from mr_sim_core.parameters import Parameters
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.fields import Coordinate, Duration, Length
from mr_sim_core.scene.tree import Scene
from mr_sim_entities.movers._floor import floor_of
from mr_sim_entities.movers._limbs import walkers
from mr_sim_entities.movers._steering import RADIUS, VX, VY, X, Y, steer
from mr_sim_entities.movers._surroundings import Surroundings, girth

MOST_GOALS = 64
NO_ROOM = "the crowd's area has no room for all of it"
_AREA_GOALS = 24
_MARGIN = 12.0  # metres round the goals and the starts that a detour may use
_ELBOW = 0.1  # metres kept free round a start or a goal that is drawn
_BERTH = 0.5  # metres kept free round a robot as well
_ARRIVED = 0.3  # metres from a goal, beyond the walker's radius
_PATIENCE = 6.0  # seconds without getting nearer, after which a walker picks another goal
_FAR = 1e9

Spot = tuple[Coordinate, Coordinate]


class CrowdParams(Parameters):
    area: tuple[Spot, Spot] | None = Field(
        None, description="Opposite [x, y] corners of where they wander and start."
    )
    goals: list[Spot] = Field(
        [], max_length=MOST_GOALS, description="[x, y] places to walk between, at random."
    )
    speed: float = Field(1.3, gt=0, le=10, description="The mean, in metres per second.")
    speed_spread: float = Field(
        0.15, ge=0, le=0.9, description="Speeds differ from the mean by up to this share."
    )
    pause: Duration = Field(0.0, description="The mean seconds of a wait at each goal.")
    radius: Length | None = Field(
        None, description="The room that each takes. By default, what its shapes need."
    )

    @model_validator(mode="after")
    def _somewhere(self) -> Self:
        if not (self.area or self.goals):
            raise ValueError("a crowd needs 'goals' to walk between, or an 'area' to wander in")
        return self


def landmarks(params: CrowdParams, members: list[Entity]) -> np.ndarray:
    """The points that the floor must cover."""
    starts = [member.pose.xyz[:2] for member in members if member.spec.pose]
    return np.array([*(params.area or ()), *params.goals, *starts], float)


class Party:
    """``walkers`` holds each member's memory, as plain data that is kept in ``state``."""

    def __init__(
        self,
        scene: Scene,
        crowd: Entity,
        params: CrowdParams,
        rng: Generator,
        state: dict[str, Any],
        world: WorldHandle | None = None,
    ) -> None:
        self.members, self._params = walkers(crowd), params
        self._radii = [params.radius or girth(member) for member in self.members]
        self._around = Surroundings(scene, crowd, self.members)
        points, widest = landmarks(params, self.members), max(self._radii, default=0.25)
        bounds = (
            *(points.min(axis=0) - _MARGIN).tolist(),
            *(points.max(axis=0) + _MARGIN).tolist(),
        )
        self._floor = floor_of(self._around.obstacles, bounds)
        self._goals, spots = np.array(params.goals, float), np.empty((0, 2))
        if params.area:
            spots = self._floor.spots(widest + _ELBOW, *np.sort(params.area, axis=0))
            if not len(spots):
                raise Failed(NO_ROOM)
        if not params.goals:  # An edit of the running scene must draw the same ones again.
            seeded = np.random.default_rng([scene.world.seed, zlib.crc32(crowd.path.encode())])
            self._goals = seeded.choice(spots, _AREA_GOALS)
        self._ways = self._floor.ways(self._goals, widest)
        others = self._around.discs(world) if world else []
        self.walkers = self._gather(state.get("walkers", {}), spots, others, rng)
        state["walkers"] = {m.name: w for m, w in zip(self.members, self.walkers, strict=True)}

    def decide(self, world: WorldHandle, rng: Generator, period: float) -> None:
        """Gives each walker its velocity for the next ``period``, in seconds."""
        discs, left = self._steer(self._around.discs(world), period)
        for walker, disc, metres in zip(self.walkers, discs.tolist(), left.tolist(), strict=False):
            walker["motion"][2:] = disc[VX], disc[VY]
            walker["rest"] = max(walker["rest"] - period, 0.0)
            walker["stuck"] = 0.0 if walker["rest"] else walker["stuck"] + period
            if metres < walker["nearest"] - 0.2:
                walker["nearest"], walker["stuck"] = metres, 0.0
            arrived = metres < disc[RADIUS] + _ARRIVED
            if arrived or walker["stuck"] > _PATIENCE or metres == math.inf:
                count = len(self._goals)
                other = (walker["aim"] + int(rng.integers(1, max(count, 2)))) % count
                walker |= {"aim": other, "nearest": _FAR, "stuck": 0.0}
                if arrived and not walker["rest"]:
                    pause = self._params.pause * rng.uniform(0.5, 1.5)
                    walker["rest"] = pause if count > 1 else _PATIENCE

    def stranded(self) -> list[str]:
        """The names of those who can reach no goal from where they are."""
        nearest = np.full(len(self.members), np.inf)
        for goal in range(len(self._goals)):
            nearest = np.minimum(nearest, self._steer([], 0.1, goal)[1])
        return [m.name for m, far in zip(self.members, nearest, strict=True) if far == math.inf]

    def _steer(self, others: list[Any], period: float, goal: int | None = None) -> tuple[Any, Any]:
        mean, spread = self._params.speed, self._params.speed_spread
        own = [
            (
                *walker["motion"],
                radius,
                0.0 if walker["rest"] else mean * (1 + spread * walker["haste"]),
            )
            for walker, radius in zip(self.walkers, self._radii, strict=True)
        ]
        aims = [w["aim"] % len(self._goals) if goal is None else goal for w in self.walkers]
        discs, left = np.array(own + others, float).reshape(-1, 6), np.empty(len(own))
        ground = self._floor.clearance, self._floor.frame, self._ways, self._goals
        steer(
            *ground, np.array(aims, np.int64), period, discs, np.empty(len(discs), np.int64), left
        )
        return discs, left

    def _gather(
        self, known: dict[str, Any], spots: np.ndarray, others: list[Any], rng: Generator
    ) -> list[dict[str, Any]]:
        """Walkers go on from where they were, unless the scene has given them another pose."""
        found: dict[int, dict[str, Any]] = {}
        for number, member in enumerate(self.members):
            if (old := known.get(member.name)) and old["start"] == list(member.pose):
                found[number] = old
            elif member.spec.pose:
                found[number] = self._walker(member, member.pose.xyz[:2], member.pose.rpy[2], rng)
        taken: list[Any] = [(disc[X], disc[Y], disc[RADIUS] + _BERTH) for disc in others]
        taken += [(*walker["motion"][:2], self._radii[n]) for n, walker in found.items()]
        for number, (member, radius) in enumerate(zip(self.members, self._radii, strict=True)):
            if number not in found:
                spot = _vacant(spots, np.reshape(taken, (-1, 3)), radius + _ELBOW, rng)
                found[number] = self._walker(member, spot, rng.uniform(-math.pi, math.pi), rng)
                taken.append((*spot, radius))
        return [found[number] for number in range(len(self.members))]

    def _walker(self, member: Entity, spot: Any, yaw: float, rng: Generator) -> dict[str, Any]:
        return {
            "start": list(member.pose),
            "motion": [*spot, 0.0, 0.0],
            "yaw": yaw,
            "gait": [rng.uniform(0, math.tau), 0.0],
            "haste": rng.uniform(-1, 1),
            "aim": int(rng.integers(len(self._goals))),
            "nearest": _FAR,
            "stuck": 0.0,
            "rest": 0.0,
        }


def _vacant(spots: np.ndarray, taken: np.ndarray, radius: float, rng: Generator) -> list[float]:
    """One of the spots, clear of the discs [x, y, radius] that are taken."""
    for tries in (16, 256, 4096) if len(spots) else ():
        drawn = rng.choice(spots, tries)
        gaps = np.linalg.norm(drawn[:, None] - taken[:, :2], axis=2) - taken[:, 2]
        if (clear := (gaps > radius).all(axis=1)).any():
            return drawn[clear.argmax()].tolist()
    raise Failed(NO_ROOM)
