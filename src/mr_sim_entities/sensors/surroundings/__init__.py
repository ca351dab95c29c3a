"""``surroundings``: builds a proxy of the real world from a real scan, depth image or cloud."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from typing_extensions import Self

from mr_sim_core.api import (
    Behaviour,
    Failed,
    Floats,
    Input,
    InputError,
    Outcome,
    Output,
    Pose,
    Scene,
    Stimulus,
)
from mr_sim_core.api.images import size_of
from mr_sim_core.api.messages import CameraInfo, LaserScan, PointCloud2
from mr_sim_entities.shared.calibration import Calibration
from mr_sim_entities.shared.image_topics import IMAGES, info_beside, reading

from .fusion import Fusion
from .jumps import Jumps
from .parameters import SurroundingsParameters
from .returns import Placed, check_level, returns_of

_MOST_WAITING = 8  # messages
_BEHIND = Outcome.partial("it is behind, and skips messages")
_FULL = Outcome.partial("it has reached 'max_cells', and drops what is farthest")
Pieces = Mapping[str, str]


@dataclass
class _Map:
    """All that outlasts an edit of the scene."""

    fusion: Fusion
    jumps: Jumps
    work: "deque[Future[Pieces | None]]" = field(default_factory=deque)
    given: Pieces | None = None  # what the world was last given
    due: float = -math.inf  # the steady time of the next update
    changed: bool = False
    messages: int = 0


class Surroundings(Behaviour):
    """Gives the entity `surroundings` the shape of what a real sensor sees, as it runs."""

    Params = SurroundingsParameters
    params: SurroundingsParameters
    builds_surroundings = own_process = True
    order = 10  # The control loop's answer to the same message goes out first.
    _inherited: _Map | None = None

    def ports(self) -> dict[str, Input | Output]:
        params = self.params
        if not self.entity.real:
            raise InputError("'surroundings' reads a real sensor. Add 'when: real' to it")
        info = None if params.lens else params.info or info_beside(params.input)
        return {
            "input": Input(params.input, LaserScan, PointCloud2, *IMAGES, original=True),
            "info": Input(info, CameraInfo, role="side", required=False, original=True),
        }

    def validate(self, scene: Scene) -> None:
        whole = scene.surroundings
        if not (whole and whole.real and not whole.spec.pose):
            raise InputError(
                "the entity 'surroundings' takes the shape that is built, so it must be real, with "
                "no shape, pose or children. Rename yours"
            )

    def watch_period(self) -> float:
        return min(self.params.period, 0.1)

    def setup(self) -> None:
        params, scene = self.params, self.world.scene
        Fusion.load()
        rectified = "image_rect" in params.input if params.rectified is None else params.rectified
        self._calibration = Calibration(params.lens, self.ports()["info"].topic, rectified)
        self._floor = params.floor if scene.world.ground else -math.inf
        self._left_out = [
            (entity.path, solid.pose @ Pose(*centre.tolist()), (half + params.margin).tolist())
            for entity in scene.entities
            if (entity.real and not entity.fixed) or entity in self.entity.lineage
            for solid in entity.solids
            for centre, half in [solid.bounds()]
        ]
        self._map = self._inherited or _Map(Fusion(params), Jumps(scene.world.max_jump))

    def process(self, stimulus: Stimulus) -> Placed:
        message, stamp, lens = stimulus.message, stimulus.stamp, None
        frame = message.header.frame_id
        if isinstance(message, IMAGES):
            with reading("depth image"):
                lens = self._calibration.lens(self.latest.get("info"), size_of(message), frame)
        pose = self.world.sensor_pose(stamp, frame)
        if isinstance(message, LaserScan):
            check_level(pose)
            if not math.isfinite(message.angle_min + message.angle_increment):
                raise Failed("a scan's angles are not finite")
        return Placed(message, stamp, pose, lens, self._boxes(stamp), self._floor)

    def respond(self, placed: Placed) -> Outcome | None:
        own = self._map
        self._collect()
        if own.jumps.at(placed.stamp, placed.pose):
            self._submit(partial(own.fusion.restart, {}))
            own.due = -math.inf
        if len(own.work) >= _MOST_WAITING:
            return _BEHIND
        own.messages, own.changed = own.messages + 1, True
        self._submit(partial(_fuse, own.fusion, placed, own.messages))
        self.watch()
        cells = own.fusion.cells
        return _FULL if cells and cells.dropped else None

    def watch(self) -> None:
        own, steady, period = self._map, self.world.steady, self.params.period
        if own.changed and not own.due - period <= steady < own.due:
            own.due, own.changed = steady + period, False
            self._submit(own.fusion.update)
        self._collect()

    def finish(self) -> None:
        self._map.due = -math.inf
        self.watch()

    def carry_over(self, old: Self) -> None:
        same = old.params == self.params
        self._inherited = vars(old).get("_map") if same else None

    def _submit(self, work: Callable[[], Pieces | None]) -> None:
        self._map.work.append(self.world.later(work))

    def _collect(self) -> None:
        """Takes the results that are ready. A failure in one counts against the present message."""
        own = self._map
        if self.world.pieces is not own.given:  # They are a snapshot's, or from before an edit.
            own.given = self.world.pieces
            own.work.clear()
            self._submit(partial(own.fusion.restart, own.given))
        while own.work and own.work[0].done():
            if (pieces := own.work.popleft().result()) is not None:
                own.given = pieces
                self.world.reshape(pieces)

    def _boxes(self, stamp: int) -> Floats:
        rows, poses = [], dict[str, Pose]()
        for path, inner, half in self._left_out:
            with suppress(Failed):  # It has not been placed.
                if path not in poses:
                    poses[path] = self.world.pose(stamp, path, exact=False)
                rows.append((*(poses[path] @ inner), *half))
        return np.array(rows, float).reshape(-1, 10)


def _fuse(fusion: Fusion, placed: Placed, count: int) -> None:
    with reading("message"):
        fusion.add(returns_of(placed, fusion.params, count))
