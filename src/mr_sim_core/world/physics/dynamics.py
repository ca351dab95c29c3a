"""Rigid-body dynamics for the entities that have a mass."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from mr_sim_core.geometry.pose import AT_REST, IDENTITY, Pose, Vector, Velocity
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.interaction import Contact
from mr_sim_core.scene.entity import GROUND, Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.kinematics import Arrangement
from mr_sim_core.world.physics.bullet import Bullet
from mr_sim_core.world.physics.collision_meshes import collision_solids
from mr_sim_core.world.physics.pace import Pace
from mr_sim_core.world.physics.scenery import NearPieces
from mr_sim_core.world.state import Motion
from mr_sim_core.world.surroundings import Solids

_SUBSTEP = 1 / 240  # seconds, at most
# PyBullet's solver ignores the velocity of a body without mass. So whatever moves by other means
# is a body too heavy to be pushed back, which meets dynamic bodies alone.
_UNSTOPPABLE = 1e7
_DYNAMIC, _OTHER = 1, 2
_AWAY = Pose(z=-1e4)


class Dynamics:
    """Dynamic bodies among fixed ones, pushed by proxies and by whatever behaviours move."""

    def __init__(self, scene: Scene, rest: Arrangement, dt: float) -> None:
        self._bullet, self._dt, self._gravity = Bullet(), dt, scene.world.gravity
        self._bullet.setGravity(0, 0, -self._gravity)
        self._bullet.setPhysicsEngineParameter(
            fixedTimeStep=dt,
            numSubSteps=math.ceil(dt / _SUBSTEP),
            deterministicOverlappingPairs=1,
            useSplitImpulse=1,  # An overlap, as after a jump, is undone without adding speed.
            splitImpulsePenetrationThreshold=0.0,  # PyBullet ignores a negative value.
        )
        self._entities: dict[int, Entity] = {}  # by PyBullet's body
        self._dynamic: dict[int, tuple[int, Pose, Pose]] = {}  # body, centre of mass, its inverse
        self._others: dict[int, list[tuple[int, Pose]]] = {}  # bodies, and their poses in it
        self._pushers: dict[Entity, Pace] = {}
        self._reach: dict[int, float] = {}  # of each dynamic body, from its origin
        self._near: NearPieces | None = None
        if around := scene.surroundings:
            self._near = NearPieces(self._bullet, lambda body: self._register(around, body, _OTHER))
        for entity in scene.entities:
            pose = Pose(*rest.poses[entity.index].tolist())
            if entity.dynamic:
                self._add_dynamic(entity, pose)
            elif entity.solids and not any(above.dynamic for above in entity.lineage):
                self._add_other(entity, pose)
        self._triangles = self._bullet.triangles

    def surround(self, solids: Solids, motions: Mapping[int, Motion]) -> None:
        """Call it before each step, with the surroundings and the dynamic bodies' motions."""
        assert self._near
        self._near.update(solids, motions, self._reach, self._dt)

    def wasteful(self, solids: Solids) -> bool:
        """Whether so many old pieces of the surroundings are held that it should be made anew."""
        if not self._bullet.wastes(self._triangles):
            return False
        needed = sum(len(solid.mesh.faces) for solid in solids if solid.mesh)
        return self._bullet.wastes(self._triangles + needed)

    def close(self) -> None:
        self._bullet.close()

    def put(self, entity: Entity, pose: Pose, velocity: Velocity) -> None:
        """Sets a body's pose in the world, and the velocity of its origin."""
        if entity.index in self._dynamic:
            body, centre, _ = self._dynamic[entity.index]
            self._put(body, pose, centre, velocity)
            if self._near:
                self._near.look_soon()
        for body, inner in self._others.get(entity.index, []):
            self._put(body, pose, inner, velocity)

    def push(self, entity: Entity, force: Vector, at: Vector, torque: Vector) -> None:
        """Applies a force at a point, and a torque, all in the world frame, for the next step."""
        body, frame = self._dynamic[entity.index][0], self._bullet.WORLD_FRAME
        centre = self._bullet.getBasePositionAndOrientation(body)[0]
        turn = np.add(torque, np.cross(np.subtract(at, centre), force))
        self._bullet.applyExternalForce(body, -1, force, centre, frame)
        self._bullet.applyExternalTorque(body, -1, turn.tolist(), frame)

    def step(self, where: Arrangement, velocity: Callable[[Entity], Velocity]) -> dict[int, Motion]:
        """Runs one step, at whose end the pushers are ``where``. Returns the dynamic bodies."""
        lift, frame = (0, 0, _UNSTOPPABLE * self._gravity), self._bullet.WORLD_FRAME
        for entity, pace in self._pushers.items():
            start, moving = _AWAY, AT_REST
            if where.present[entity.index]:
                end = Pose(*where.poses[entity.index].tolist())
                moving = pace.believed(end, velocity(entity), self._dt)
                back = Pose.from_rotation_vector((0, 0, 0), [-self._dt * w for w in moving.angular])
                xyz = [p - self._dt * v for p, v in zip(end.xyz, moving.linear, strict=True)]
                start = (back @ end).moved_to(xyz)
            for body, inner in self._others[entity.index]:
                centre = self._put(body, start, inner, moving)
                self._bullet.applyExternalForce(body, -1, lift, centre, frame)
        self._bullet.stepSimulation()
        return {row: self._read(*parts) for row, parts in self._dynamic.items()}

    def contacts(self, within: float) -> list[Contact]:
        """Where dynamic bodies touch anything but the ground."""
        found = []
        for _, a, b, _, _, _, point, normal, gap, force, *_ in self._bullet.getContactPoints():
            first, second = self._entities[a].path, self._entities[b].path
            if (gap <= within or force > 0) and GROUND not in (first, second):
                found.append(Contact(first, second, point, normal, gap))
        return found

    def _read(self, body: int, centre: Pose, inverse: Pose) -> Motion:
        xyz, turn = self._bullet.getBasePositionAndOrientation(body)
        pose, velocity = Pose(*xyz, *turn), Velocity(*self._bullet.getBaseVelocity(body))
        if centre == IDENTITY:
            return pose, velocity
        return pose @ inverse, velocity.at(pose.rotate(inverse.xyz))

    def _put(self, body: int, pose: Pose, inner: Pose, velocity: Velocity) -> Vector:
        placed = pose @ inner
        self._bullet.resetBasePositionAndOrientation(body, placed[:3], placed[3:])
        self._bullet.resetBaseVelocity(body, *velocity.at(pose.rotate(inner.xyz)))
        return placed.xyz

    def _add_dynamic(self, entity: Entity, pose: Pose) -> None:
        solids = _rigid_solids(entity, IDENTITY)
        if self._near:
            self._reach[entity.index] = max(
                math.hypot(*s.pose.xyz) + np.linalg.norm(s.bounds(), axis=1).sum() for s in solids
            )
        if len(solids) == 1 and solids[0].mesh is None:
            centre, (shape,) = solids[0].pose, self._bullet.shapes(solids[0], concave=False)
        else:
            centres = [solid.pose.apply(solid.bounds()[0].tolist()) for solid in solids]
            volumes = [np.prod(solid.bounds()[1]) + 1e-12 for solid in solids]
            centre = Pose(*np.average(centres, axis=0, weights=volumes).tolist())
            shape = self._bullet.compound(
                [replace(s, pose=centre.inverse() @ s.pose) for s in solids]
            )
        mass = sum(part.spec.mass or 0 for part in entity.subtree())
        body = self._register(entity, self._bullet.body(shape, mass, pose @ centre), _DYNAMIC)
        if len(solids) == 1 and solids[0].kind == "sphere":  # Or it would roll for ever.
            self._bullet.changeDynamics(body, -1, linearDamping=0.2, angularDamping=0.2)
        if entity.spec.restitution:  # Or the solver brakes it in the last gap, with no bounce.
            self._bullet.changeDynamics(body, -1, contactProcessingThreshold=0)
        self._dynamic[entity.index] = body, centre, centre.inverse()

    def _add_other(self, entity: Entity, pose: Pose) -> None:
        fixed, solids = entity.fixed, list(collision_solids(entity))
        hulls = [solid for solid, concave in solids if solid.mesh and not concave]
        shapes = [(self._bullet.compound(hulls), IDENTITY)] if hulls else []
        shapes += [
            (shape, solid.pose)
            for solid, concave in solids
            if concave or not solid.mesh
            for shape in self._bullet.shapes(solid, concave)
        ]
        self._others[entity.index] = [
            (self._bullet.body(shape, 0 if fixed else _UNSTOPPABLE, pose @ inner), inner)
            for shape, inner in shapes
        ]
        for body, _ in self._others[entity.index]:
            self._register(entity, body, _OTHER)
        if not fixed:
            self._pushers[entity] = Pace(measured=entity.robot is not None)

    def _register(self, entity: Entity, body: int, group: int) -> int:
        spec, meets = entity.spec, _DYNAMIC | _OTHER if group == _DYNAMIC else _DYNAMIC
        self._bullet.setCollisionFilterGroupMask(body, -1, group, meets)
        self._bullet.changeDynamics(
            body,
            -1,
            lateralFriction=spec.friction,
            # Bullet multiplies the two bodies' values, so the dynamic one's alone should decide.
            restitution=spec.restitution if group == _DYNAMIC else 1.0,
            linearDamping=0,
            angularDamping=0,
        )
        self._entities[body] = entity
        return body


def _rigid_solids(entity: Entity, pose: Pose) -> list[Solid]:
    """The solids of a subtree, in the frame of its top."""
    solids = [replace(solid, pose=pose @ solid.pose) for solid, _ in collision_solids(entity)]
    return solids + [
        s for child in entity.children for s in _rigid_solids(child, pose @ child.pose)
    ]
