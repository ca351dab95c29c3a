"""``route``: moves an entity through points, at a steady speed or at given times."""

import math
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Annotated

import numpy as np
from pydantic import Field, model_validator
from typing_extensions import Self

from mr_sim_core.api import AT_REST, Behaviour, Parameters, Pose, Vector, Velocity, WorldHandle
from mr_sim_core.api.fields import Coordinate, Duration
from mr_sim_entities.movers.limbs import Limbs

Point = Annotated[list[Coordinate], Field(min_length=2, max_length=3)]


class Route(Behaviour):
    """Moves its entity from the first point to the last, where it stops unless it loops."""

    class Params(Parameters):
        points: list[Point] = Field(
            min_length=1,
            description="[x, y] or [x, y, z] in the parent's frame. [x, y] keeps the entity's z.",
        )
        speed: float = Field(1.0, ge=0, le=1000, description="Metres per second.")
        times: list[Duration] | None = Field(
            None, description="The scenario time at each point, in place of `speed`."
        )
        loop: bool = Field(
            False, description="Goes on from the last point to the first, or with `times` jumps."
        )
        turn: bool = Field(True, description="Turns the entity's x axis the way that it goes.")

        @model_validator(mode="after")
        def _times_fit(self) -> Self:
            times = self.times
            if times is not None and (len(times) != len(self.points) or times != sorted(times)):
                raise ValueError("'times' needs one time for each point, in order")
            if times and "speed" in self.model_fields_set:
                raise ValueError("give 'speed' or 'times', not both")
            return self

    params: Params
    writes_pose = "moves"

    @cached_property
    def _legs(self) -> tuple[list[list[float]], list[float]]:
        """The corners, and the distance along the route to each."""
        points = [[*point, self.entity.pose.z][:3] for point in self.params.points]
        points += points[:1] if self.params.loop and not self.params.times else []
        corners = points[:1] + [end for start, end in pairwise(points) if start != end]
        return corners, [0.0, *accumulate(math.dist(*leg) for leg in pairwise(corners))]

    @cached_property
    def _marks(self) -> list[float]:
        """The distance along the route to each point, of which two may be at one place."""
        points = [[*point, self.entity.pose.z][:3] for point in self.params.points]
        return [0.0, *accumulate(math.dist(*leg) for leg in pairwise(points))]

    def planned_path(self) -> list[Vector]:
        return [(x, y, z) for x, y, z in self._legs[0]]

    def begin(self, world: WorldHandle) -> None:
        world.move(self._at(self.state.get("distance", 0.0), 0.0)[0], AT_REST)
        self._limbs = Limbs(self.entity)
        self._walk(world, 0.0, 0.0)

    def step(self, world: WorldHandle) -> None:
        before, speed = self.state.get("distance", 0.0), self.params.speed
        self.state["distance"] = before + speed * world.dt
        if times := self.params.times:
            time = world.time % times[-1] if self.params.loop and times[-1] else world.time
            before, after = np.interp([time - world.dt, time], times, self._marks).tolist()
            self.state["distance"], speed = after, (after - before) / world.dt
        pose, velocity = self._at(self.state["distance"], speed)
        world.move(pose, velocity)
        self._walk(world, math.hypot(*velocity.linear), world.dt)

    def _walk(self, world: WorldHandle, speed: float, seconds: float) -> None:
        if self._limbs:
            self._limbs.walk(world, self.state.setdefault("gait", [0.0, 0.0]), speed, seconds)

    def _at(self, distance: float, speed: float) -> tuple[Pose, Velocity]:
        corners, marks = self._legs
        rest = self.entity.pose
        if len(corners) == 1:
            return rest.moved_to(corners[0]), AT_REST
        circuit = self.params.loop and not self.params.times
        along = distance % marks[-1] if circuit else min(distance, marks[-1])
        leg = min(bisect_right(marks, along), len(marks) - 1)
        start, end, length = corners[leg - 1], corners[leg], marks[leg] - marks[leg - 1]
        x, y, z = ((b - a) / length for a, b in zip(start, end, strict=True))
        past = along - marks[leg - 1]
        xyz = (start[0] + x * past, start[1] + y * past, start[2] + z * past)
        pose = rest.moved_to(xyz)
        if self.params.turn and (x or y):
            pose = Pose.from_rpy(xyz, (*rest.rpy[:2], math.atan2(y, x)))
        speed = speed if along < marks[-1] else 0.0
        return pose, Velocity((x * speed, y * speed, z * speed))
