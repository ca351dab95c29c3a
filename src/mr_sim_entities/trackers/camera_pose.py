"""What the behaviours that give a camera's pose share."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from mr_sim_core.api import Failed, Input, Output, Pose, Scene, Stimulus, Topic
from mr_sim_core.api.images import Lens
from mr_sim_core.api.messages import SECOND, PoseStamped, pose_message
from mr_sim_entities.trackers.image_tracker import ImageTracker, ImageTrackerParameters, mounting
from mr_sim_entities.trackers.tracked import placed_by

if TYPE_CHECKING:
    from mr_sim_entities.trackers.registration.pnp import Fit

RECENT = SECOND  # how long a sighting helps with the next


class RegistrationParameters(ImageTrackerParameters):
    output: Topic | None = Field(None, description="PoseStamped: the optical frame in the world.")


class _Seen(NamedTuple):
    stimulus: Stimulus
    pose: Pose  # of the optical frame, in the world


class Registration(ImageTracker):
    """A subclass gives ``find``. Any picture that gives no pose takes the last one away."""

    writes_pose = "follows"
    places = "carrier"
    order = -2
    params: RegistrationParameters
    target = Pose()
    """The pose in the world of what ``find`` finds."""

    def find(self, grey: NDArray[np.uint8], lens: Lens, stamp: int, last: Pose | None) -> "Fit":
        """The target in the lens's frame, where ``last`` recently was. Raises ``Failed``."""
        raise NotImplementedError

    def ports(self) -> dict[str, Input | Output]:
        return {**super().ports(), "output": Output(self.params.output, PoseStamped)}

    def warnings(self, scene: Scene) -> list[str]:
        blind = "a virtual camera gets no pictures to be placed by: add 'when: real'"
        return super().warnings(scene) + ([] if self.entity.real else [blind])

    def prepare(self, scene: Scene) -> None:
        self._carriers = placed_by(self, scene)

    def process(self, stimulus: Stimulus) -> _Seen:
        (grey, lens), stamp = self.read(stimulus), stimulus.stamp
        then, *last = self.state.get("last", [stamp - 2 * RECENT])
        fit = self.find(grey, lens, stamp, Pose(*last) if abs(stamp - then) <= RECENT else None)
        if fit.ambiguous:
            raise Failed(
                "the pose is ambiguous",
                "what is in view could be tilted either way; come closer, or show more of it",
            )
        self.state["last"] = [stamp, *fit.pose]
        return _Seen(stimulus, self.target @ fit.pose.inverse() @ Pose(-lens.baseline))

    def respond(self, seen: _Seen) -> None:
        stamp, head = seen.stimulus.stamp, seen.stimulus.message.header
        for tracked in self._carriers:
            carrier, frame = tracked.entity, getattr(tracked.params, "frame", None) or ""
            if self.entity.spec.pose:
                mount = mounting(self.entity, carrier)
            else:
                mount = self.world.lookup(stamp, frame, head.frame_id)
            self.put(carrier, stamp, seen.pose @ mount.inverse(), frame)
        self.put(self.entity, stamp, seen.pose, head.frame_id)
        in_world = type(head)(head.stamp, self.world.frame)
        self.publish("output", PoseStamped(in_world, pose_message(seen.pose)))

    def fail(self, stimulus: Stimulus, failure: Failed) -> None:
        self.stop()

    def stop(self) -> None:
        for entity in (self.entity, *(tracked.entity for tracked in self._carriers)):
            self.lose(entity)
