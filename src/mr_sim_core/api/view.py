"""The world as a behaviour's message part sees it: read only, at any recent stamp."""

from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import Future
from typing import Any

from mr_sim_core.api.process import HoldState, Process
from mr_sim_core.geometry.pose import Pose, Vector, Velocity
from mr_sim_core.geometry.pose_arrays import Flags, Rows
from mr_sim_core.geometry.zones import contains
from mr_sim_core.interaction import Contact, Failed
from mr_sim_core.messages import SECOND, nanoseconds
from mr_sim_core.rays import Geometry
from mr_sim_core.rays.sight import Sight
from mr_sim_core.scene.entity import Attached, Entity
from mr_sim_core.world.mirror import Mirror

_NO_PIECES: Mapping[str, str] = {}


class WorldView:
    """Stamps are nanoseconds on the clock of the behaviour's robot. Poses are in the world frame.

    Wherever ``entity`` is optional it is a path, and defaults to the behaviour's own entity.
    """

    def __init__(
        self,
        process: Process,
        mirror: Mirror,
        attached: Attached,
        *,
        guards: bool = False,
        replicated: bool = False,
    ) -> None:
        """A ``replicated`` view is one that every process has, so it tells no other one."""
        self._process, self._mirror, self.scene = process, mirror, mirror.scene
        self._attached, self._entity = attached, attached.entity
        self._guards, self._replicated = guards, replicated
        self._masks: dict[tuple[bool, int], tuple[Flags, tuple[int, ...]]] = {}
        self._pieces: dict[int, Rows] = {}
        self.frame = self._mirror.frame
        """The name of the world frame."""

    @property
    def now(self) -> int:
        """The present, as a stamp."""
        return self._process.now - self._mirror.offset(self._entity.clock)

    def require(self) -> None:
        """Raises ``Failed`` while the world is silent, as ``sight`` and ``closest`` do.

        For a behaviour that guards commands, it also does while the world is paused or held.
        """
        self._process.require_world()
        state = self._mirror.history.latest
        if self._guards and state and state.halt:
            raise Failed(f"the world is {state.halt}")

    def time(self, stamp: int) -> float | None:
        """Scenario time at a stamp, in seconds, or None if it has not started."""
        state = self._mirror.history.latest
        if state is None or state.elapsed < 0:
            return None
        since = 0 if state.halt == "paused" else self._when(stamp) - state.time
        return (state.elapsed + since) / SECOND

    def pose(self, stamp: int, entity: str | None = None, *, exact: bool = True) -> Pose:
        """Where an entity was. Unless ``exact``, the best guess is given without waiting."""
        found, moved = self._find(entity), self._mirror.history.motion
        return self._mirror.kinematics.pose(found, self._when(stamp), moved, exact=exact)

    def velocity(self, stamp: int, entity: str | None = None) -> Velocity:
        """Along the world's axes. A localiser's corrections are no part of it."""
        moved = self._mirror.history.motion
        return self._mirror.kinematics.velocity(self._find(entity), self._when(stamp), moved)

    def sensor_pose(self, stamp: int, frame: str) -> Pose:
        """Where the frame of this sensor's data was: by its mount in the scene, or else by tf."""
        entity, frames = self._entity, self._mirror.frames
        robot = entity.robot
        if not entity.real or entity.spec.surrogate or (entity.spec.pose and robot is not entity):
            return self.pose(stamp)
        source = self._mirror.sources[robot.index] if robot else None
        if robot and source and source.child and frames.connects(source.child, frame):
            return self.pose(stamp, robot.path) @ frames.lookup(source.child, frame, stamp)
        if source and robot is entity and not source.child:
            return self.pose(stamp)
        base = (source and (source.child or source.frame)) or self.scene.world.frame
        if not frames.connects(base, frame):
            known = ", ".join(sorted(frames.names)[:30]) or "none"
            mend = f"give '{entity.path}' a pose in the scene, to mount it on its parent"
            raise Failed(
                f"tf does not connect '{frame}' to '{base}'", f"tf's frames: {known}; {mend}"
            )
        local = frames.lookup(base, frame, stamp)
        return (source.origin(stamp) if source else self._mirror.origin.inverse()) @ local

    def frame_of(self, entity: str) -> str | None:
        """The tf frame that moves with an entity, if its odometry or a behaviour names one."""
        found = self.scene[entity]
        if source := self._mirror.sources.get(found.index):
            return source.child or None
        frames = (a.kind(a.params, found).own_frame() for a in found.behaviours)
        return next(filter(None, frames), None)

    def lookup(self, stamp: int, target: str, frame: str) -> Pose:
        """The pose of one tf frame in another."""
        return self._mirror.frames.lookup(target, frame, stamp)

    def sight(
        self,
        stamp: int,
        *,
        proxies: bool | None = None,
        figures: bool = False,
        shapes: Geometry | None = None,
    ) -> Sight:
        """The bodies to cast rays at, without those that carry the sensor.

        Real proxies are among them for a virtual sensor, unless ``proxies`` says otherwise. With
        ``figures``, a person is the body that a camera sees, and not the capsules that it touches.
        ``shapes`` take the place of the scene's own.
        """
        self._process.require_world()
        mirror = self._mirror
        proxies = not self._entity.real if proxies is None else proxies
        visible, followed = self._mask(proxies)
        where = mirror.arrange(self._when(stamp), followed)
        geometry = self.geometry(figures=figures, proxies=proxies, shapes=shapes)
        if geometry.walkers:
            geometry = geometry.walking(mirror.history.gaits(self._when(stamp)))
        return Sight(geometry, where.poses, visible & where.present if followed else visible)

    def closest(
        self,
        stamp: int,
        within: float,
        poses: Mapping[str, Pose] | None = None,
        entity: str | None = None,
        *,
        zones: Collection[str] = (),
        among: Flags | None = None,
    ) -> list[Contact]:
        """What is within a distance of the entity and all it carries.

        ``poses`` asks "what if": it puts entities, by path, at other poses in the world.
        The ``zones`` that are named count as bodies. ``among`` leaves out, by index, the entities
        for which it is false. A real entity's behaviour is not told of the surroundings.
        """
        self._process.require_world()
        found, mirror = self._find(entity), self._mirror
        if found.index not in self._pieces:
            self._pieces[found.index] = mirror.proximity.pieces(found.subtree())
        instead = {self.scene[path].index: pose for path, pose in (poses or {}).items()}
        where = mirror.arrange(self._when(stamp), mirror.sources, instead)
        if among is not None:
            where = where._replace(present=where.present & among)
        if self._entity.real and (around := self.scene.surroundings):
            where = where._replace(present=where.present.copy())
            where.present[around.index] = False
        regions = [self.scene[path].index for path in zones]
        return mirror.proximity.near(self._pieces[found.index], where, within, regions)

    def inside(self, stamp: int, zone: str, point: Vector) -> bool:
        """Whether a point of the world is in a zone."""
        return contains(self.scene[zone].region, self.pose(stamp, zone, exact=False), point)

    def stale(self, entities: Iterable[str]) -> str:
        """Why the pose or a stream of one of these entities is stale, or "" if none is."""
        behaviours = (a for path in entities for a in self.scene[path].behaviours)
        reasons = (self._process.staleness(a) for a in behaviours if a is not self._attached)
        return next(filter(None, reasons), "")

    def jumps(self, entity: str | None = None) -> int:
        """How often a followed entity's pose has jumped or gone back in time."""
        source = self._mirror.sources.get(self._find(entity).index)
        return sum(track.jumps for track in source.tracks) if source else 0

    @property
    def epoch(self) -> int | None:
        """Changes when the world starts afresh, and is None until the world has been heard."""
        state = self._mirror.history.latest
        return state.epoch if state else None

    @property
    def steady(self) -> float:
        """Seconds on a clock that never jumps, and that live does not stop with sim time."""
        return self._process.steady() / SECOND

    def shared(self, stamp: int | None = None) -> Any:
        """What the step part had last shared at a stamp, by default now, or None."""
        return self.shares(stamp).get(self._attached.key)

    def shares(self, stamp: int | None = None) -> Mapping[str, Any]:
        """What every step part had shared, by ``entity.path:name``."""
        history = self._mirror.history
        if history.latest is None:
            return {}
        return (history.latest if stamp is None else history.around(self._when(stamp))[1]).shared

    def newest(self, entity: str | None = None) -> int | None:
        """The stamp of a followed entity's newest pose, or None if it has none."""
        source = self._mirror.sources.get(self._find(entity).index)
        tracks = source.tracks if source else []
        return min((track.stamps[-1] for track in tracks if track.stamps), default=None)

    def prepare(self, *, rays: bool = False, contacts: bool = False) -> None:
        """Builds what ``sight`` or ``closest`` needs. Call it in ``setup``, to spare the loop."""
        _ = (rays and self.geometry(), contacts and self._mirror.proximity)

    def geometry(
        self, *, figures: bool = False, proxies: bool | None = None, shapes: Geometry | None = None
    ) -> Geometry:
        """The shapes that ``sight`` gives. The first call builds them, so make it in ``setup``."""
        mirror, around = self._mirror, self.scene.surroundings
        shapes = shapes or (mirror.pictured if figures else mirror.geometry)
        proxies = not self._entity.real if proxies is None else proxies
        if around and (proxies or not around.real):
            return mirror.surroundings.added_to(shapes, around.index, figures)
        return shapes

    def later(self, work: Callable[[], Any]) -> "Future[Any]":
        """Runs slow work: live on another thread, where it must not use this view."""
        return self._process.later(work)

    @property
    def pieces(self) -> Mapping[str, str]:
        """What ``reshape`` was last given, or what a snapshot has brought back."""
        return self._mirror.surroundings.pieces.get(self._attached.key, _NO_PIECES)

    def reshape(self, pieces: Mapping[str, str]) -> None:
        """Replaces this behaviour's part of the surroundings, if it ``builds_surroundings``.

        Each piece has a name without spaces, and is from ``pack_mesh``, in the world's coordinates.
        """
        self._process.reshape(self._attached.key, pieces)

    def follow(
        self, entity: str | None = None, *, frame: str | None = None, clock: float | None = None
    ) -> None:
        """Declares that ``place`` gives an entity's pose, or that the tf ``frame`` does.

        ``clock`` is the robot's clock offset in seconds, which is otherwise estimated.
        """
        self._mirror.follow(self._find(entity), frame)
        if clock is not None:
            self._mirror.clocks.declare(self._find(entity).clock, nanoseconds(clock))

    def place(
        self,
        stamp: int,
        pose: Pose | None,
        frame: str = "",
        child: str = "",
        entity: str | None = None,
    ) -> None:
        """Says where a followed entity was, in a frame that defaults to the world's.

        ``child`` is tf's name for the entity. None for a pose means that the entity is lost:
        it leaves the world, and its sensors fail, until it is placed again.
        """
        path = self._find(entity).path
        self._process.place(path, stamp, pose, frame, child, everywhere=not self._replicated)

    def _hold_state(self) -> HoldState:
        return self._process.hold_state(self._attached.key)

    def _restarts(self, entities: Collection[str]) -> dict[str, int]:
        """For those whose process has been restarted, how often."""
        counts = self._process.restarts()
        return {path: count for path, count in counts.items() if path in entities}

    def _when(self, stamp: int) -> int:
        return stamp + self._mirror.offset(self._entity.clock)

    def _find(self, path: str | None) -> Entity:
        return self._entity if path is None else self.scene[path]

    def _mask(self, proxies: bool) -> tuple[Flags, tuple[int, ...]]:
        """Which entities can be seen, and which sources must be read to place them."""
        key = proxies, len(self._mirror.sources)
        if key not in self._masks:
            entities = self.scene.entities
            visible = self.scene.column(_has_solids if proxies else _has_virtual_solids).copy()
            if around := self.scene.surroundings:
                visible[around.index] |= proxies or not around.real
            visible[[carrier.index for carrier in self._entity.lineage]] = False
            followed = [entities[row] for row in self._mirror.sources]
            needed = [e.index for e in followed if any(visible[part.index] for part in e.subtree())]
            self._masks[key] = visible, tuple(needed)
        return self._masks[key]


def _has_solids(entity: Entity) -> bool:
    return bool(entity.solids)


def _has_virtual_solids(entity: Entity) -> bool:
    return bool(entity.solids) and not entity.real
