"""A crowd's walkers: where each starts, and where it wants to go next."""

import math
import zlib
from concurrent.futures import Future
from typing import Any

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator
from typing_extensions import Self

from mr_sim_core.api import Entity, InputError, Parameters, Pose, Scene, Solid, WorldHandle
from mr_sim_core.api.fields import Coordinate, Duration, Length
from mr_sim_entities.movers.limbs import walkers

from .floor import Floor, Grid, floor_of
from .steering import RADIUS, VX, VY, X, Y, steer
from .surroundings import CrowdObstacles, Disc, girth

MOST_GOALS = 64
WIDEST = 500.0  # metres
_NO_ROOM = "the crowd's area has no room for all of it"
_AREA_GOALS = 24
_MARGIN = 12.0  # metres round the area and the goals that a detour may use
_ELBOW = 0.1  # metres kept free round a start or a goal that is drawn
_BERTH = 0.5  # metres kept free round a robot as well
_ARRIVED = 0.3  # metres from a goal, beyond the walker's radius
_PATIENCE = 6.0  # seconds without getting nearer, after which a walker picks another goal
_REPLAN = 1.0  # seconds between two plans round changing surroundings, at least
_FAR = 1e9

CrowdState = dict[str, Any]  # one walker's, as plain data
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


class Group:
    """It holds only what the scene decides. Places are the world's, and memory is the caller's."""

    def __init__(self, scene: Scene, crowd: Entity, params: CrowdParams) -> None:
        self.members, self._params = walkers(crowd), params
        self._radii = [params.radius or girth(member) for member in self.members]
        self.around = CrowdObstacles(scene, crowd, self.members)
        self._floor = floor_of(self.around.obstacles, _bounds(params, self.members))
        widest = max(self._radii, default=0.25)
        self._goals, self._spots = np.array(params.goals, float), np.empty((0, 2))
        if params.area:
            self._spots = self._floor.spots(widest + _ELBOW, *np.sort(params.area, axis=0))
            if not len(self._spots):
                raise InputError(_NO_ROOM)
        if not params.goals:  # An edit of the running scene must draw the same ones again.
            seeded = np.random.default_rng([scene.world.seed, zlib.crc32(crowd.path.encode())])
            self._goals = seeded.choice(self._spots, _AREA_GOALS)
        self._ways = self._floor.ways(self._goals, widest)
        self._bare, self._widest = self._floor, widest
        self._seen: tuple[Solid, ...] = ()  # of the surroundings
        self._planning: Future[tuple[Floor, Grid]] | None = None
        self._wait = 0.0

    def follow_surroundings(self, world: WorldHandle, period: float) -> None:
        """Finds the ways again, off the control loop, when real sensors have seen more."""
        self._wait -= period
        if not self._planning and self._wait <= 0 and world.surroundings is not self._seen:
            self._seen, self._wait = world.surroundings, _REPLAN
            self._planning = world.later(self._plan)
        if self._planning and self._planning.done():
            planned, self._planning = self._planning, None
            self._floor, self._ways = planned.result()

    def _plan(self) -> tuple[Floor, Grid]:
        floor = self._bare.with_meshes(self._seen, self.around.inward)
        if np.array_equal(floor.free, self._floor.free):
            return self._floor, self._ways
        return floor, floor.ways(self._goals, self._widest)

    def place(self, poses: list[Pose | None], others: list[Disc], rng: Generator) -> list[Pose]:
        """Gives each member that has no pose a free spot in the area."""
        taken = [(disc[X], disc[Y], disc[RADIUS] + _BERTH) for disc in others]
        taken += [(p.x, p.y, radius) for p, radius in zip(poses, self._radii, strict=True) if p]
        placed = []
        for pose, radius in zip(poses, self._radii, strict=True):
            if pose is None:
                x, y = _vacant(self._spots, np.reshape(taken, (-1, 3)), radius + _ELBOW, rng)
                pose = Pose.from_rpy((x, y, 0), (0, 0, rng.uniform(-math.pi, math.pi)))
                taken.append((x, y, radius))
            placed.append(pose)
        return placed

    def newcomer(self, rng: Generator) -> CrowdState:
        return {
            "velocity": [0.0, 0.0],
            "gait": [rng.uniform(0, math.tau), 0.0],
            "haste": rng.uniform(-1, 1),
            "aim": int(rng.integers(len(self._goals))),
            "nearest": _FAR,
            "stuck": 0.0,
            "rest": 0.0,
        }

    def decide(
        self, world: WorldHandle, minds: list[CrowdState], rng: Generator, period: float
    ) -> None:
        """Gives each walker its velocity for the next ``period``, in seconds."""
        self.follow_surroundings(world, period)
        mean, spread, discs = self._params.speed, self._params.speed_spread, []
        for member, mind, radius in zip(self.members, minds, self._radii, strict=True):
            speed = 0.0 if mind["rest"] else mean * (1 + spread * mind["haste"])
            discs.append((*world.local_pose(member.path)[:2], *mind["velocity"], radius, speed))
        aims = [mind["aim"] % len(self._goals) for mind in minds]
        steered, left = self._steer(discs + self.around.discs(world), aims, period)
        for mind, disc, metres in zip(minds, steered.tolist(), left.tolist(), strict=False):
            mind["velocity"] = [disc[VX], disc[VY]]
            self._review(mind, metres, metres < disc[RADIUS] + _ARRIVED, rng, period)

    def stranded(self) -> list[str]:
        """The names of those whose pose in the scene is cut off from every goal."""
        posed = [(m, r) for m, r in zip(self.members, self._radii, strict=True) if m.spec.pose]
        discs: list[Disc] = [(m.pose.x, m.pose.y, 0.0, 0.0, radius, 0.0) for m, radius in posed]
        left = [self._steer(discs, [goal] * len(posed), 0.1)[1] for goal in range(len(self._goals))]
        cut_off = np.isinf(np.min(left, axis=0))
        return [member.name for (member, _), cut in zip(posed, cut_off, strict=True) if cut]

    def _steer(self, discs: list[Disc], aims: list[int], period: float) -> tuple[Any, Any]:
        table, left = np.array(discs, float).reshape(-1, 6), np.empty(len(aims))
        ground = self._floor.clearance, self._floor.frame, self._ways, self._goals
        scratch = np.empty(len(table), np.int64)
        steer(*ground, np.array(aims, np.int64), period, table, scratch, left)
        return table, left

    def _review(
        self, mind: CrowdState, left: float, arrived: bool, rng: Generator, period: float
    ) -> None:
        """Picks another goal for one who has arrived, or is getting no nearer."""
        mind["rest"] = max(mind["rest"] - period, 0.0)
        mind["stuck"] = 0.0 if mind["rest"] else mind["stuck"] + period
        if left < mind["nearest"] - 0.2:
            mind["nearest"], mind["stuck"] = left, 0.0
        if arrived or mind["stuck"] > _PATIENCE or left == math.inf:
            count = len(self._goals)
            other = (mind["aim"] + int(rng.integers(1, max(count, 2)))) % count
            mind |= {"aim": other, "nearest": _FAR, "stuck": 0.0}
            if arrived and not mind["rest"]:
                mind["rest"] = (
                    self._params.pause * rng.uniform(0.5, 1.5) if count > 1 else _PATIENCE
                )


def _bounds(params: CrowdParams, members: list[Entity]) -> tuple[float, ...]:
    """Of the floor. Only a start beyond them changes them, so a snapshot resumes on the same."""
    marks = np.array([*(params.area or ()), *params.goals], float)
    low, high = marks.min(axis=0) - _MARGIN, marks.max(axis=0) + _MARGIN
    for start in (np.array(member.pose[:2]) for member in members if member.spec.pose):
        low = np.where(start < low + 1, start - _MARGIN, low)
        high = np.where(start > high - 1, start + _MARGIN, high)
    if (high - low).max() > WIDEST + 2 * _MARGIN:
        raise InputError(f"the crowd is spread wider than the limit of {WIDEST:g} m")
    return (*low.tolist(), *high.tolist())


def _vacant(spots: np.ndarray, taken: np.ndarray, radius: float, rng: Generator) -> list[float]:
    """One of the spots, clear of the discs [x, y, radius] that are taken."""
    for tries in (16, 256, 4096) if len(spots) else ():
        drawn = rng.choice(spots, tries)
        gaps = np.linalg.norm(drawn[:, None] - taken[:, :2], axis=2) - taken[:, 2]
        if (clear := (gaps > radius).all(axis=1)).any():
            return drawn[clear.argmax()].tolist()
    raise InputError(_NO_ROOM)
