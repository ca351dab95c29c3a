"""``marker_pose``: places a camera by the ArUco or AprilTag markers that are fixed in the room."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from mr_sim_core.api import Pose, Scene
from mr_sim_core.api.images import Lens
from mr_sim_entities.trackers.camera_pose import Registration, RegistrationParameters
from mr_sim_entities.trackers.markers import Dictionary, Markers, board_of

if TYPE_CHECKING:
    from mr_sim_entities.trackers.registration.pnp import Fit


class MarkerPose(Registration):
    """Gives a camera's pose in each picture, from all the known markers that it shows."""

    class Params(RegistrationParameters):
        dictionary: Dictionary = Field(description="The family of the markers.")
        markers: Markers = Field(description="The markers, with their poses in the world.")
        max_error: float = Field(
            3.0, gt=0, le=1000, description="Pixels by which a marker may miss the fitted pose."
        )

    params: Params

    def prepare(self, scene: Scene) -> None:
        from mr_sim_entities.trackers.registration.fiducials import family

        super().prepare(scene)
        self._family = family(self.params.dictionary)
        self._board = board_of(self.params.markers, self.params.dictionary)

    def find(self, grey: NDArray[np.uint8], lens: Lens, stamp: int, last: Pose | None) -> "Fit":
        seen = self._family.find(grey, lens, self._board.markers)
        return self._board.locate(lens, seen, self.params.max_error, last)
