"""The frame tree, fed by tf. It does every lookup, since replay has no ROS."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from mr_sim_core.frames.track import PoseHistory, Tolerances, checked
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import TFMessage, stamp_of

MOST_FRAMES = 10_000


class _Edge(NamedTuple):
    parent: str
    motion: Pose | PoseHistory


def alike(one: str, other: str) -> bool:
    """Whether two frame names are the same but for a leading slash or a namespace prefix."""
    one, other = "/" + one.lstrip("/"), "/" + other.lstrip("/")
    return one.endswith(other) or other.endswith(one)


def _is_odometry(frame: str) -> bool:
    """REP-105: what moves an odometry frame is a localiser's correction, not a motion."""
    return frame.rpartition("/")[2].startswith("odom") or frame.endswith("odom")


class FrameTree:
    """Transforms between named frames, each static or with a history."""

    def __init__(self, tolerances: Tolerances) -> None:
        self._tolerances = tolerances
        self._edges: dict[str, _Edge] = {}
        self._paths: dict[tuple[str, str], tuple[list[str], list[str]] | None] = {}
        self._full = False

    @property
    def names(self) -> set[str]:
        return set(self._edges) | {edge.parent for edge in self._edges.values()}

    def add(self, message: TFMessage, static: bool, received: float) -> set[str]:
        """Takes in transforms. Returns the frames whose time went back."""
        rewound = set()
        for item in message.transforms:
            parent, child = item.header.frame_id.lstrip("/"), item.child_frame_id.lstrip("/")
            t, q = item.transform.translation, item.transform.rotation
            pose = Pose(t.x, t.y, t.z, q.x, q.y, q.z, q.w)
            edge = self._edges.get(child)
            if parent == child:
                continue
            if edge is None and len(self._edges) >= MOST_FRAMES:
                self._refuse(child)
                continue
            if static:
                if valid := checked(pose):
                    self._link(child, _Edge(parent, valid))
                continue
            if edge is None or edge.parent != parent or not isinstance(edge.motion, PoseHistory):
                edge = self._link(child, _Edge(parent, PoseHistory(self._tolerances)))
            assert isinstance(edge.motion, PoseHistory)
            if edge.motion.add(stamp_of(item), pose, received):
                rewound.add(child)
        return rewound

    def _refuse(self, frame: str) -> None:
        if not self._full:
            self._full = True
            text = "tf has more frames than the limit of %s. '%s' and all later ones are ignored."
            logging.getLogger("mr_sim").error(text, f"{MOST_FRAMES:,}", frame)

    def forget_motion(self) -> None:
        """Drops every history, and keeps the static frames."""
        for edge in self._edges.values():
            if isinstance(edge.motion, PoseHistory):
                edge.motion.clear()

    def connects(self, target: str, frame: str) -> bool:
        return self._path(target, frame) is not None

    def lookup(self, target: str, frame: str, stamp: int, *, strict: bool = True) -> Pose:
        """The pose of ``frame`` in ``target``. Unless ``strict``, a break or a lag is bridged."""
        path = self._path(target, frame)
        if path is None:
            known = ", ".join(sorted(self.names)[:30]) or "none"
            raise Failed(f"tf does not connect '{frame}' to '{target}'", f"tf's frames: {known}")
        up, down = path
        pose = self._climb(up, stamp, strict)
        return self._climb(down, stamp, strict).inverse() @ pose if down else pose

    def odometry(self, frame: str, world: str) -> tuple[str, dict[str, PoseHistory]]:
        """The frame above ``frame`` in which its motion is smooth, and the tracks on the way."""
        chain = self._chain(self._known(frame))
        top = next((f for f in chain if _is_odometry(f) or alike(f, world)), chain[-1])
        edges = {name: self._edges[name].motion for name in chain[: chain.index(top)]}
        return top, {
            name: motion for name, motion in edges.items() if isinstance(motion, PoseHistory)
        }

    def chain(self, frame: str) -> list[str]:
        """The tree's own name for a frame, and then those of all above it."""
        return self._chain(self._known(frame))

    def _link(self, child: str, edge: _Edge) -> _Edge:
        self._edges[child] = edge
        self._paths.clear()
        return edge

    def _climb(self, children: list[str], stamp: int, strict: bool) -> Pose:
        pose = IDENTITY
        for child in children:
            motion = self._edges[child].motion
            if isinstance(motion, PoseHistory):
                exact = strict and not _is_odometry(child)
                step = motion.at(stamp) if exact else motion.nearest(stamp) or motion.at(stamp)
            else:
                step = motion
            pose = step if pose is IDENTITY else step @ pose
        return pose

    def _chain(self, frame: str) -> list[str]:
        chain = [frame]
        while (edge := self._edges.get(chain[-1])) and edge.parent not in chain:
            chain.append(edge.parent)
        return chain

    def _known(self, frame: str) -> str:
        """The tree's own name for a frame: itself, or the only one that differs by a prefix."""
        frame = frame.lstrip("/")
        if frame in self._edges:
            return frame
        matches = list(self._matches(frame))
        return matches[0] if len(matches) == 1 else frame

    def _matches(self, frame: str) -> Iterator[str]:
        names = self.names
        return iter([frame]) if frame in names else (name for name in names if alike(name, frame))

    def _path(self, target: str, frame: str) -> tuple[list[str], list[str]] | None:
        """The child frames to climb from each end up to their common ancestor."""
        if (target, frame) not in self._paths:
            if len(self._paths) > MOST_FRAMES:
                self._paths.clear()
            up = self._chain(self._known(frame))
            # Of two robots' prefixed frames, the one above this frame is meant.
            above = [] if target.lstrip("/") in self.names else [f for f in up if alike(f, target)]
            down = self._chain(above[0] if above else self._known(target))
            common = next((name for name in up if name in down), None)
            path: tuple[list[str], list[str]] | None = None
            if common is not None:
                path = up[: up.index(common)], down[: down.index(common)]
            elif alike(target, frame):
                path = [], []
            self._paths[target, frame] = path
        return self._paths[target, frame]
