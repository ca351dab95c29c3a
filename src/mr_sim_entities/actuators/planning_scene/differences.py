"""Works out what MoveIt has yet to be told, as the fields of a PlanningScene."""

import math
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from mr_sim_core.api import Entity, Failed, Pose, Solid, WorldView
from mr_sim_entities.shared.handling import Handling, paths_under

Data = dict[str, Any]

_PREFIX = "mr/"  # of our objects' ids
_ADD, _REMOVE, _MOVE = 0, 1, 3
_BOX, _SPHERE, _CYLINDER = 1, 2, 3
_MOVED = 0.0005  # metres, or half radians
_BEYOND = 1.0  # metres past the arm's reach within which bodies are sent


class Told(NamedTuple):
    solids: list[Solid]
    pose: Pose  # in the frame
    frame: str  # the arm's root link, or the link that holds it
    held: bool


class Differences:
    """Poses are in the URDF's root link, which MoveIt knows whatever its planning frame is."""

    def __init__(
        self, world: WorldView, arm: str, hidden: Collection[str], told: dict[str, Told]
    ) -> None:
        scene = world.scene
        self._world, self._arm, self._told = world, scene[arm], told
        self._root = next(iter(self._arm.links.values()))
        left_out = paths_under([self._arm, *(scene[path] for path in hidden)])
        self._bodies = {
            entity: _radius(entity)
            for entity in scene.entities
            if entity.solids and not entity.real and entity.path not in left_out
        }
        parts = list(self._arm.subtree())[1:]
        self._reach = sum(math.hypot(*part.pose.xyz) for part in parts) + _BEYOND

    def update(self, stamp: int, whole: bool) -> Data | None:
        """With ``whole``, what is unchanged is added again."""
        return self._to(dict(self._now(stamp)), whole)

    def clear(self) -> Data | None:
        return self._to({}, False)

    def _now(self, stamp: int) -> Iterator[tuple[str, Told]]:
        world, links = self._world, {link.path: name for name, link in self._arm.links.items()}
        carried = {each.body: each for each in Handling.gather(world.shares(stamp)).carried}
        to_root = world.pose(stamp, self._root.path, exact=False).inverse()
        for body, radius in self._bodies.items():
            grip = carried.get(body.assembly.path)
            try:
                pose = world.pose(stamp, body.path, exact=False)
            except Failed:
                continue  # It has not been placed.
            if grip and grip.palm in links:
                inside = world.pose(stamp, grip.body, exact=False).inverse() @ pose
                yield body.path, Told(body.solids, grip.pose @ inside, links[grip.palm], True)
            elif math.hypot(*(local := to_root @ pose).xyz) < self._reach + radius:
                yield body.path, Told(body.solids, local, links[self._root.path], False)

    def _to(self, wanted: dict[str, Told], whole: bool) -> Data | None:
        """MoveIt takes the attached objects first. One that is detached lands in its world."""
        attached: list[Data] = []
        objects: list[Data] = []
        for path, was in list(self._told.items()):
            new = wanted.get(path)
            if was.held and not (new and new.held):
                attached.append({"object": {"id": _PREFIX + path, "operation": _REMOVE}})
            if new is None:
                objects.append({"id": _PREFIX + path, "operation": _REMOVE})
                del self._told[path]
        for path, new in wanted.items():
            old = self._told.get(path)
            alike = bool(old and not whole and old.solids is new.solids and old[2:] == new[2:])
            if old and alike and max(map(abs, (old.pose.inverse() @ new.pose)[:6])) < _MOVED:
                continue
            self._told[path], placed = new, {"id": _PREFIX + path, "pose": _pose(new.pose)}
            placed |= {"header": {"frame_id": new.frame}}
            if new.held:
                palm = paths_under([self._arm.links[new.frame]])
                touching = [name for name, link in self._arm.links.items() if link.path in palm]
                added = placed | _shapes(new.solids)
                attached.append({"link_name": new.frame, "object": added, "touch_links": touching})
            else:
                objects.append(placed | ({"operation": _MOVE} if alike else _shapes(new.solids)))
        if not (attached or objects):
            return None
        state = {"is_diff": True, "attached_collision_objects": attached}
        return {"is_diff": True, "robot_state": state, "world": {"collision_objects": objects}}


def _shapes(solids: list[Solid]) -> Data:
    """MoveIt has no capsule, so that is a cylinder and two spheres."""
    primitives, meshes = [], []
    for solid in solids:
        (x, y, z), pose = solid.half, solid.pose
        if solid.mesh:
            vertices = [
                dict(zip("xyz", point, strict=True)) for point in solid.mesh.vertices.tolist()
            ]
            triangles = [{"vertex_indices": face} for face in solid.mesh.faces]
            meshes.append(({"vertices": vertices, "triangles": triangles}, pose))
        elif solid.kind == "box":
            primitives.append((_BOX, [2 * x, 2 * y, 2 * z], pose))
        elif solid.kind == "sphere":
            primitives.append((_SPHERE, [x], pose))
        else:
            primitives.append((_CYLINDER, [2 * z, x], pose))
            ends = (-z, z) if solid.kind == "capsule" else ()
            primitives += [(_SPHERE, [x], pose @ Pose(z=end)) for end in ends]
    return {
        "operation": _ADD,
        "primitives": [{"type": kind, "dimensions": sizes} for kind, sizes, _ in primitives],
        "primitive_poses": [_pose(pose) for *_, pose in primitives],
        "meshes": [mesh for mesh, _ in meshes],
        "mesh_poses": [_pose(pose) for _, pose in meshes],
    }


def _pose(pose: Pose) -> Data:
    position, orientation = zip("xyz", pose[:3], strict=True), zip("xyzw", pose[3:], strict=True)
    return {"position": dict(position), "orientation": dict(orientation)}


def _radius(entity: Entity) -> float:
    reaches = ((solid.pose.xyz, *solid.bounds()) for solid in entity.solids)
    return max(sum(math.hypot(*part) for part in parts) for parts in reaches)
