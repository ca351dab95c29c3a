"""Where a followed entity is, read from the source of its pose and never by way of the world."""

from mr_sim_core.frames.track import PoseHistory, Tolerances
from mr_sim_core.frames.tree import FrameTree
from mr_sim_core.geometry.pose import AT_REST, IDENTITY, Pose, Velocity
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND

PARENT = ".."  # as a pose's frame: the entity's parent, as for the link of a real arm


class PoseSource:
    """Poses that arrive one by one. Jumps and velocity are judged in their own frame."""

    def __init__(
        self, frames: FrameTree, tolerances: Tolerances, world: str, anchor: Pose | None
    ) -> None:
        self._frames, self._world = frames, world
        self.anchor = anchor  # where the source's frame is in the world, if the scene says
        self.shift = IDENTITY  # where the world frame is in the virtual world
        self.track = PoseHistory(tolerances)
        self.frame = ""  # that the poses are given in; empty for the world's
        self.child = ""  # tf's name for the entity, if known

    @property
    def tracks(self) -> list[PoseHistory]:
        return [self.track]

    @property
    def received(self) -> float:
        """The steady time of the last pose. A pose made of static frames is always fresh."""
        return min((track.received for track in self.tracks), default=float("inf"))

    def add(self, stamp: int, pose: Pose, frame: str, child: str, received: float) -> bool:
        """Adds a pose. Returns True if time went back."""
        if frame != self.frame:
            self.track.clear()
        self.frame, self.child = frame, child
        return self.track.add(stamp, pose, received)

    def first_stamp(self) -> int | None:
        """The stamp from which the entity has been placed, or None while it is not."""
        tracks = self.tracks
        if not all(track.stamps for track in tracks):
            return None
        stamp = max((track.stamps[0] for track in tracks), default=0)
        return None if self.nearest(stamp) is None else stamp

    def origin(self, stamp: int) -> Pose:
        """The pose of the source's frame in the world."""
        if self.frame in (PARENT, "") and (self.frame or self.anchor is None):
            return IDENTITY
        origin = self._in_world_frame(stamp)
        return origin if self.shift is IDENTITY else self.shift @ origin

    def _in_world_frame(self, stamp: int) -> Pose:
        if self.anchor is not None:
            return self.anchor
        if self.frame == self._world:
            return IDENTITY
        try:
            return self._frames.lookup(self._world, self.frame, stamp, strict=False)
        except Failed as failure:
            mend = f"Set world.frame to '{self.frame}', or give the entity a pose as an anchor"
            raise Failed(failure.reason, f"{failure.detail}. {mend}") from None

    def at(self, stamp: int) -> Pose:
        """The pose in the world. Raises ``Failed``, or ``NotYet`` while waiting may help."""
        return self._in_world(self._local(stamp), stamp)

    def nearest(self, stamp: int) -> Pose | None:
        """The best guess at the pose in the world, or None if there has never been one."""
        try:
            local = self._guess(stamp)
            return None if local is None else self._in_world(local, stamp)
        except Failed:
            return None

    def velocity(self, stamp: int) -> Velocity:
        """Along the world's axes, and zero across a break."""
        spans = [track.span(stamp) for track in self.tracks]
        if not spans or None in spans:
            return AT_REST
        start, end = min(span for span in spans if span)
        try:
            before, after = self._guess(start), self._guess(end)
            origin = self.origin(stamp)
        except Failed:
            return AT_REST
        assert before is not None
        assert after is not None
        return Velocity.between(before, after, (end - start) / SECOND).rotated(origin)

    def _in_world(self, local: Pose, stamp: int) -> Pose:
        origin = self.origin(stamp)
        return local if origin is IDENTITY else origin @ local

    def _local(self, stamp: int) -> Pose:
        return self.track.at(stamp)

    def _guess(self, stamp: int) -> Pose | None:
        return self.track.nearest(stamp)


class FrameSource(PoseSource):
    """Follows the tf frame ``child``."""

    def __init__(
        self, frames: FrameTree, tolerances: Tolerances, world: str, anchor: Pose | None, child: str
    ) -> None:
        super().__init__(frames, tolerances, world, anchor)
        self.child, self.frame = child, world
        self.edges: dict[str, PoseHistory] = {}

    @property
    def tracks(self) -> list[PoseHistory]:
        return list(self.edges.values()) if self._found() else [self.track]

    def refresh(self) -> None:
        """Finds the frame's place in the tree, which changes as transforms arrive."""
        top, self.edges = self._frames.odometry(self.child, self._world)
        self.frame = top if top != self.child.lstrip("/") else self._world

    def _found(self) -> bool:
        return self._frames.connects(self.frame, self.child)

    def _local(self, stamp: int) -> Pose:
        return self._frames.lookup(self.frame, self.child, stamp)

    def _guess(self, stamp: int) -> Pose | None:
        if not all(track.stamps for track in self.tracks):
            return None
        return self._frames.lookup(self.frame, self.child, stamp, strict=False)
