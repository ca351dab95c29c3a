"""Poses relative to the path that a robot took in a bag: ``{on_path: {distance: 5}}``."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from typing_extensions import Self

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND
from mr_sim_core.names import Names
from mr_sim_core.scene import paths
from mr_sim_core.scene.entity import Attached, Entity
from mr_sim_core.scene.fields import Duration, Fraction, PoseSpec
from mr_sim_core.scene.tree import Scene, load_scene

_LEAST_STEP = 0.02  # metres: less is a standing robot's jitter, which is no distance
_SLACK = 0.5  # seconds before the first pose, and after the last, that still count


class OnPath(PoseSpec):
    """``xyz`` and ``rpy`` are forwards, to the left and up from the robot's place and heading."""

    time: Duration | None = Field(None, description="Seconds from the start of the replay.")
    distance: Duration | None = Field(None, description="Metres along the path.")
    share: Fraction | None = Field(None, description="Of the path's length.")
    entity: str | None = Field(None, description="Whose path, if several follow a pose.")

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if [self.time, self.distance, self.share].count(None) != 2:
            raise ValueError("give one of 'time', 'distance' and 'share'")
        return self


class Clip(NamedTuple):
    """The part of a bag that is replayed, and how its topics are named."""

    bag: Path
    start: float
    duration: float | None
    remap: tuple[tuple[str, str], ...]
    take_over: float | None = None

    @property
    def names(self) -> Names:
        return Names("", tuple(f"{old}:={new}" for old, new in self.remap))


def locate(wanted: OnPath, scene: Scene, clip: Clip | None) -> Pose:
    """The pose in the world. Without a clip, the robot is taken to stand at the origin."""
    robot = _robot(scene, wanted.entity)
    if clip is None:
        return wanted.resolve()
    times, distances, poses = _trace(json.dumps(_alone(scene, robot)), robot.path, clip)
    if wanted.time is not None:
        at, knots = wanted.time, times
        if not times[0] - _SLACK <= at <= times[-1] + _SLACK:
            span = f"from {times[0]:.1f} to {times[-1]:.1f} s"
            raise InputError(f"the time is {at:g} s, but {robot.path} has poses {span}")
    else:
        at = distances[-1] * wanted.share if wanted.share is not None else wanted.distance or 0.0
        if at > distances[-1]:
            length = f"{robot.path} goes {distances[-1]:.2f} m"
            raise InputError(f"the distance is {at:g} m, but {length}")
        knots, rows = np.unique(distances, return_index=True)
        poses = poses[rows]
    x, y, z, yaw = (float(np.interp(at, knots, column)) for column in poses.T)
    return Pose.from_rpy((x, y, z), (0, 0, yaw)) @ wanted.resolve()


def _places_robot(attached: Attached) -> bool:
    return attached.kind.makes_robot and attached.kind.writes_pose == "follows"


def _robot(scene: Scene, name: str | None) -> Entity:
    followed = {a.entity.path: a.entity for a in scene.behaviours if _places_robot(a)}
    if not followed:
        raise InputError("no entity of the scene has a 'position', so there is no recorded path")
    if name is None and len(followed) == 1:
        return next(iter(followed.values()))
    if name not in followed:
        raise InputError(f"'entity' must say whose path it is. {choices(name or '', followed)}")
    return followed[name]


def _alone(scene: Scene, robot: Entity) -> dict[str, Any]:
    """A scene of only what places the robot, which is alike in most of a batch's runs."""
    entities: dict[str, Any] = {}
    entity: Entity | None = robot
    while entity:
        places = [attached.place for attached in entity.behaviours if _places_robot(attached)]
        follows = [paths.at(scene.document.data, place) for place in places]
        entities = {
            entity.path.rpartition(".")[2]: {
                "reality": "real",
                "pose": entity.spec.pose and entity.spec.pose.model_dump(),
                "behaviours": [{**behaviour, "output": None} for behaviour in follows],
                "children": entities,
            }
        }
        entity = entity.parent
    kept = {"frame", "origin", "geo", "max_gap", "max_jump"}
    return {"world": {**scene.world.model_dump(include=kept), "rate": 1}, "entities": entities}


@lru_cache(maxsize=16)
def _trace(scene_json: str, robot: str, clip: Clip) -> tuple[NDArray[Any], ...]:
    """Seconds, metres travelled, and rows of x, y, z and yaw, as a replay places the robot."""
    from mr_sim_bridge.bags import BagReader
    from mr_sim_bridge.offline.replay import Replay
    from mr_sim_core.api.view import WorldView

    scene, rows = load_scene(json.loads(scene_json)), []
    with BagReader(clip.bag) as reader:
        run = Replay(scene, reader, clip.names, clip.start, clip.duration)
        view = WorldView(run.host.runtime, run.host.runtime.mirror, scene[robot].behaviours[0])
        for time in run.run([], lambda *original: None):
            try:
                pose = view.pose(view.now)
            except Failed:
                continue
            rows.append(((time - run.first) / SECOND, *pose.xyz, pose.rpy[2]))
    if not rows:
        raise InputError(f"{robot} is never placed in {clip.bag}, so it has no path")
    table = np.array(rows)
    table[:, 4] = np.unwrap(table[:, 4])
    return table[:, 0], _travelled(table[:, 1:4]), table[:, 1:]


def _travelled(points: NDArray[Any]) -> NDArray[Any]:
    distances, total, anchor = [], 0.0, points[0]
    for point in points:
        if (step := float(np.linalg.norm(point - anchor))) >= _LEAST_STEP:
            total, anchor = total + step, point
        distances.append(total)
    return np.array(distances)
