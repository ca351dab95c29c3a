"""A skeleton with its skins and its clips, whichever format they came from."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation, Slerp

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.geometry.solids import Solid

MOST_VERTICES = 500_000
MOST_JOINTS = 5_000


class Keys(NamedTuple):
    """One part of a joint's transform over time. A rotation is a quaternion, xyzw."""

    times: Floats
    values: Floats

    def at(self, times: Floats) -> Floats:
        if len(self.times) == 1:
            return np.tile(self.values, (len(times), 1))
        if self.values.shape[1] == 4:
            turning = Slerp(self.times, Rotation.from_quat(self.values))
            return np.asarray(turning(times.clip(self.times[0], self.times[-1])).as_quat())
        return np.column_stack([np.interp(times, self.times, each) for each in self.values.T])


Motion = dict[str, Keys]  # by "translation", "rotation" and "scale"
Clip = dict[int, Motion]  # by joint


class Joint(NamedTuple):
    name: str
    parent: int  # -1 for a root. A parent comes before its children.
    rest: Motion


class Skin(NamedTuple):
    """A mesh whose vertices follow joints. A rigid one has a single joint."""

    solid: Solid  # in its bind pose
    joints: NDArray[np.intp]  # (B,)
    inverse_binds: Floats  # (B, 4, 4)
    weights: Floats  # (V, B)


class Skeleton(NamedTuple):
    joints: list[Joint]
    skins: list[Skin]
    clips: dict[str, Clip]
    to_metres: Floats  # (3, 3), which also turns z up

    def with_clips_of(self, other: "Skeleton", file: Path) -> "Skeleton":
        """Joints are matched by their names."""
        numbers = {joint.name: number for number, joint in enumerate(self.joints)}
        clips = {}
        for name, clip in other.clips.items():
            named = {other.joints[joint].name: motion for joint, motion in clip.items()}
            if unknown := sorted(named.keys() - numbers.keys()):
                raise InputError(f"{file}: it moves joints that the skin lacks: {unknown[:6]}.")
            clips[name] = {numbers[joint]: motion for joint, motion in named.items()}
        return self._replace(clips=clips)

    def skinned(self, clip: Clip, times: Floats) -> list[Floats]:
        """Each skin's vertices at these times, and last with every joint at its mean over them."""
        placed = np.empty((len(self.joints) + 1, len(times) + 1, 4, 4))
        placed[-1] = np.eye(4)
        placed[-1, :, :3, :3] = self.to_metres
        for number, joint in enumerate(self.joints):
            placed[number] = placed[joint.parent] @ _local(joint.rest | clip.get(number, {}), times)
        found = []
        for solid, joints, inverse_binds, weights in self.skins:
            assert solid.mesh
            moves = (placed[joints] @ inverse_binds[:, None])[..., :3, :]
            points = np.c_[solid.mesh.vertices, np.ones(len(weights))]
            blends = (weights @ move.reshape(-1, 12) for move in moves.swapaxes(0, 1))
            found.append(
                np.array([np.einsum("vij,vj->vi", b.reshape(-1, 3, 4), points) for b in blends])
            )
        return found


def motion_of(times: Floats, matrices: Floats) -> Motion:
    """Takes (K, 4, 4) transforms apart."""
    axes = matrices[:, :3, :3]
    scales = np.linalg.norm(axes, axis=1) * np.sign(np.linalg.det(axes))[:, None]
    turns = Rotation.from_matrix(axes / scales[:, None]).as_quat()
    values = {"translation": matrices[:, :3, 3], "rotation": turns, "scale": scales}
    return {name: Keys(times, value) for name, value in values.items()}


def check_size(vertices: int, joints: int) -> None:
    if vertices > MOST_VERTICES or joints > MOST_JOINTS or vertices * joints > 50_000_000:
        raise InputError(
            f"{vertices:,} vertices on {joints:,} joints pass the limit of {MOST_VERTICES:,} "
            f"vertices, {MOST_JOINTS:,} joints or 50 million pairs. Simplify it."
        )


def _local(motion: Motion, times: Floats) -> Floats:
    places, scales = motion["translation"].at(times), motion["scale"].at(times)
    turns = Rotation.from_quat(motion["rotation"].at(times))
    matrices = np.tile(np.eye(4), (len(times) + 1, 1, 1))
    matrices[:, :3, :3] = [*turns.as_matrix(), turns.mean().as_matrix()]
    matrices[:, :3, :3] *= np.vstack([scales, scales.mean(axis=0)])[:, None]
    matrices[:, :3, 3] = [*places, places.mean(axis=0)]
    return matrices
