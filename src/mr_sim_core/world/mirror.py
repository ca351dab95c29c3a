"""A process's own picture of the world, so that no query in the control loop needs a round trip."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from mr_sim_core.frames.clocks import Clocks
from mr_sim_core.frames.sources import FrameSource, PoseSource
from mr_sim_core.frames.track import Tolerances
from mr_sim_core.frames.tree import FrameTree
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.messages import TFMessage, nanoseconds
from mr_sim_core.rays import Geometry, warm_up
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.kinematics import Arrangement, Kinematics
from mr_sim_core.world.physics.proximity import Proximity
from mr_sim_core.world.state import History
from mr_sim_core.world.surroundings import Surroundings

ALIGNED = "mr_world"


class Mirror:
    """Followed poses come from their sources, and all other motion from the world's states."""

    def __init__(self, scene: Scene, extrapolate: bool, before: "Mirror | None" = None) -> None:
        """After an edit it builds at once, and on what is unchanged, all that ``before`` has built.

        That changes nothing in ``before``, which another thread may go on using meanwhile.
        """
        world, self.scene, self._extrapolate = scene.world, scene, extrapolate
        self.tolerances: Tolerances = before.tolerances if before else Tolerances()
        self.frames: FrameTree = before.frames if before else FrameTree(self.tolerances)
        self.surroundings: Surroundings = before.surroundings if before else Surroundings()
        self.clocks, self.history = Clocks(), History()
        self.origin: Pose = world.origin.resolve() if world.origin else IDENTITY  # in its frame
        self.frame = ALIGNED if world.origin else world.frame  # the name of the world's coordinates
        self.kinematics = Kinematics(scene, self.offset)
        self.sources = self.kinematics.sources
        self._followers: list[tuple[Entity, FrameSource]] = []
        for entity in scene.mobile:
            if entity.followed:
                self.follow(entity)
        if before is None:
            self.apply_tolerances()
            return
        if "geometry" in vars(before) and (changed := scene.changed_since(before.scene)):
            solids = {entity.index: entity.scanned for entity in changed}
            self.geometry = before.geometry.edited(len(scene.entities), solids)
        if "proximity" in vars(before):
            self.proximity = Proximity(scene, before.proximity, self.surroundings)

    @cached_property
    def geometry(self) -> Geometry:
        """What planar lasers and sonars meet."""
        warm_up()
        if self.scene.surroundings:
            warm_up(meshes=True)
        return Geometry([entity.scanned for entity in self.scene.entities])

    @cached_property
    def pictured(self) -> Geometry:
        """What cameras and 3D lidars see."""
        if not self.scene.column(_has_figure).any():
            return self.geometry
        warm_up()
        return Geometry([entity.pictured for entity in self.scene.entities])

    @cached_property
    def proximity(self) -> Proximity:
        return Proximity(self.scene, None, self.surroundings)

    def apply_tolerances(self) -> None:
        """The tracks that outlast an edit share them, so they change only once it is accepted."""
        world, tolerances = self.scene.world, self.tolerances
        tolerances.gap, tolerances.jump = nanoseconds(world.max_gap), world.max_jump
        tolerances.extrapolation = nanoseconds(world.max_extrapolation) if self._extrapolate else 0

    def retire(self) -> None:
        """Frees what is large now, rather than when the collector comes by."""
        for name in ("proximity", "geometry", "pictured"):
            vars(self).pop(name, None)

    def offset(self, clock: str) -> int:
        """World time minus the time on a robot's clock. The world's estimate is everyone's."""
        state = self.history.latest
        if state and clock in state.offsets:
            return state.offsets[clock]
        return self.clocks.offsets.get(clock, 0)

    def follow(self, entity: Entity, frame: str | None = None) -> PoseSource:
        """Makes the entity's pose come from ``place`` or, given a ``frame``, from tf."""
        anchor = None
        if entity.followed and entity.spec.pose:
            anchor = Pose(*self.kinematics.rest.poses[entity.index].tolist())
        common = (self.frames, self.tolerances, self.scene.world.frame, anchor)
        source = PoseSource(*common) if frame is None else FrameSource(*common, frame)
        source.shift = IDENTITY if self.origin is IDENTITY else self.origin.inverse()
        if isinstance(source, FrameSource):
            source.refresh()
            self._followers.append((entity, source))
        self.sources[entity.index] = source
        return source

    def inherit_poses(self, before: "Mirror") -> None:
        """Keeps the poses that had arrived before an edit, and what was last heard of the world."""
        for row, old in before.sources.items():
            path = before.scene.entities[row].path
            new = self.sources.get(self.scene[path].index) if path in self.scene else None
            if new and type(new) is type(old) is PoseSource:
                new.track, new.frame, new.child = old.track, old.frame, old.child
        for _, follower in self._followers:
            follower.refresh()
        self.clocks.inherit(before.clocks, self.scene)
        self.history = History()
        if last := before.history.latest:
            still = replace(last, rows=(), motions=last.motions[:0], gaits={})
            self.history.add(replace(still, revision=-1))

    def add_frames(self, message: TFMessage, static: bool, now: int, steady: int) -> list[Entity]:
        """Takes in tf. Returns the followed entities whose time went back."""
        rewound, restarted = self.frames.add(message, static, steady), []
        for entity, source in self._followers:
            source.refresh()
            if rewound & source.edges.keys():
                self.clocks.forget(entity.clock)
                restarted.append(entity)
            fresh = [t.stamps[-1] for t in source.tracks if t.stamps and t.received == steady]
            if fresh and now:
                self.clocks.observe(entity.clock, fresh[0], now)
        return restarted

    def forget_motion(self) -> None:
        self.frames.forget_motion()
        for row, source in self.sources.items():
            source.track.clear()
            self.clocks.forget(self.scene.entities[row].clock)

    def arrange(
        self, time: int, followed: Collection[int], instead: dict[int, Pose] | None = None
    ) -> Arrangement:
        """Where everything was at a world time. Of the sources, only ``followed`` are read."""
        state = self.history.latest
        if state is None or not state.rows:
            return self.kinematics.arrange(time, followed, instead=instead)
        before, after, fraction = self.history.around(time)
        between = (before.motions, after.motions, fraction)
        return self.kinematics.arrange(time, followed, state.rows, between, instead)


def _has_figure(entity: Entity) -> bool:
    return bool(entity.appearance and entity.appearance.figure)
