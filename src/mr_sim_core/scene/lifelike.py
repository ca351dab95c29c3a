"""The shapes whose surface is finer than what they touch with: actors and cutouts."""

from pathlib import Path

import numpy as np
from pydantic import Field

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.fields import File, Length, Section

_THICKNESS = 0.02  # metres, of the board that a cutout touches with


class ActorFile(Section):
    """A skinned mesh that walks. It is turned to face along x, and stood on z = 0."""

    file: File = Field(description="A skinned and animated glTF or DAE.")
    walk: str | None = Field(
        None, description="The clip. By default the only one, or the one with 'walk' in its name."
    )
    animation: File | None = Field(None, description="Another file that has the walk.")
    scale: Length = Field(1, description="Multiplies the file's own size.")
    height: Length | None = Field(None, description="Scales it to this, in place of `scale`.")
    stride: Length | None = Field(
        None, description="Metres that the whole clip covers. By default it is measured."
    )

    def surfaces(self) -> list[Solid]:
        from mr_sim_core.scene.formats.actors import load_actor

        walk: str | Path | None = self.animation or self.walk
        return load_actor(self.file, walk, self.scale, self.height, self.stride)

    def solids(self) -> list[Solid]:
        """An upright capsule round one that stands on two legs, and a box round any other."""
        points = np.vstack([solid.mesh.vertices for solid in self.surfaces() if solid.mesh])
        low, high = points.min(axis=0), points.max(axis=0)
        (x, y, z), middle = ((high - low) / 2).tolist(), Pose(*((low + high) / 2).tolist())
        if z > 1.5 * (radius := max(x, y)):
            return [Solid("capsule", (radius, radius, z - radius), middle)]
        return [Solid("box", (x, y, z), middle)]


class CutoutFile(Section):
    """A photograph that stands upright on z = 0, and faces along x."""

    file: File = Field(description="A picture. Rays pass where its alpha is under a half.")
    height: Length = Field(description="Of its opaque part.")

    def surfaces(self) -> list[Solid]:
        from mr_sim_core.scene.formats.cutouts import load_cutout

        return [Solid("mesh", mesh=load_cutout(self.file, self.height), colour=(1, 1, 1, 1))]

    def solids(self) -> list[Solid]:
        centre, half = self.surfaces()[0].bounds()
        return [
            Solid("box", (_THICKNESS / 2, float(half[1]), float(half[2])), Pose(*centre.tolist()))
        ]
