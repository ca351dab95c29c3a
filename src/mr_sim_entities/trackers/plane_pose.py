"""``plane_pose``: places a camera by a textured plane, such as a poster, without markers."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from mr_sim_core.api import IDENTITY, Failed, File, Pose, Scene
from mr_sim_core.api.fields import PoseSpec, Rate
from mr_sim_core.api.images import Lens
from mr_sim_core.api.messages import SECOND
from mr_sim_entities.trackers.camera_pose import RECENT, Registration, RegistrationParameters
from mr_sim_entities.trackers.markers import Side

if TYPE_CHECKING:
    from mr_sim_entities.trackers.registration.plane import PlaneFinder, Sighting
    from mr_sim_entities.trackers.registration.pnp import Fit


class PlanePose(Registration):
    """Gives a camera's pose in each picture that shows a known plane, or a part of it."""

    class Params(RegistrationParameters):
        image: File = Field(description="A picture of the plane, square on and undistorted.")
        width: Side = Field(description="Metres of the plane that the picture's width covers.")
        pose: PoseSpec | None = Field(
            None, description="The picture's centre in the world: x right, y up and z out of it."
        )
        search_rate: Rate = Field(
            2, description="Searches per second while the plane is lost. A search is slow."
        )
        max_error: float = Field(
            3.0, gt=0, le=1000, description="Pixels by which the plane may miss the fitted pose."
        )

    params: Params

    def prepare(self, scene: Scene) -> None:
        from mr_sim_entities.trackers.registration.reference import load_reference

        super().prepare(scene)
        self._reference = load_reference(self.params.image)
        self.target = self.params.pose.resolve() if self.params.pose else IDENTITY

    def find(self, grey: NDArray[np.uint8], lens: Lens, stamp: int, last: Pose | None) -> "Fit":
        from mr_sim_entities.trackers.registration.plane import PlaneFinder

        finder = PlaneFinder(self._reference, grey, lens)
        found = self._follow(finder, stamp) or self._search(finder, stamp)
        if found is None:
            raise Failed("the plane is not in view")
        self.state["seen"] = [stamp, found.homography.tolist()]
        self.state.pop("searched", None)
        fit = found.fit(lens, self.params.width, last)
        error = np.sqrt(fit.cost / len(fit.errors)) if fit else np.inf
        if fit is None or error > self.params.max_error:
            raise Failed(
                "the plane does not fit the scene",
                f"it is off by {error:.1f} px; check that its picture is square on and not "
                "stretched, and the calibration, or raise max_error",
            )
        return fit

    def _follow(self, finder: "PlaneFinder", stamp: int) -> "Sighting | None":
        seen = self.state.get("seen")
        return finder.follow(np.array(seen[1])) if seen and abs(stamp - seen[0]) <= RECENT else None

    def _search(self, finder: "PlaneFinder", stamp: int) -> "Sighting | None":
        searched = self.state.get("searched")
        if searched is not None and 0 <= stamp - searched < SECOND / self.params.search_rate:
            return None
        self.state["searched"] = stamp
        return finder.search()
