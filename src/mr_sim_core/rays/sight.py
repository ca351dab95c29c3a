"""What one sensor can see at one time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import Floats, Pose
from mr_sim_core.geometry.pose_arrays import Flags
from mr_sim_core.rays import Geometry

Hits = tuple[Floats, NDArray[np.int32]]


class Sight(NamedTuple):
    """Casts give each ray's range, or inf, and the index of the entity that it hit, or -1.

    A ray stops at its limit, in metres, so a real range given as the limit hides what is behind.
    """

    geometry: Geometry
    poses: Floats  # of every entity in the world, by index
    visible: Flags

    def fan(self, origin: Pose, angle_min: float, increment: float, limits: np.ndarray) -> Hits:
        """One ray per limit, in the xy plane of ``origin``, anticlockwise from its x axis."""
        return self.geometry.fan(self.poses, self.visible, origin, angle_min, increment, limits)

    def cast(self, origins: Floats, directions: Floats, limits: np.ndarray) -> Hits:
        """Any rays in the world frame. Directions have unit length."""
        return self.geometry.cast(self.poses, self.visible, origins, directions, limits)
