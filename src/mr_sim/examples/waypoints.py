"""A stand-in ATRV-Jr follows GPS waypoints, slows at virtual obstacles and reports them."""

import math
from pathlib import Path

import numpy as np

from mr_sim.examples._demo import Demo, Verdict, clearance
from mr_sim.examples._drawing import (
    REAL,
    REAL_BODY,
    VIRTUAL,
    VIRTUAL_BODY,
    draw_bodies,
    mark,
    picture,
)
from mr_sim_core.geometry.geodesy import TangentPlane, has_fix
from mr_sim_core.messages import Message, NavSatFix, Odometry, pose_of
from mr_sim_core.scene.tree import Scene

_REACHED, _REPORTED, _BESIDE = 1.2, 1.5, 2.5  # metres
_HALF_DIAGONAL = 0.5  # of the robot


class Waypoints(Demo):
    scene_file = "waypoints.yaml"
    topics = {"odom": Odometry, "mr/fix": NavSatFix, "anomaly": NavSatFix}
    pictures = ("waypoints.png",)
    limit = 90.0

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        geo = scene.world.geo
        assert geo
        self._plane = TangentPlane(geo.latitude, geo.longitude, geo.altitude)
        route = scene.spec.clients["patrol"].params["waypoints"]
        self._route = [self._plane.local(north, east, geo.altitude)[:2] for north, east in route]
        self._obstacles = [entity for entity in scene.entities if entity.solids and not entity.real]
        self._path: list[tuple[float, float, float]] = []  # x, y and speed
        self._places: dict[str, list[tuple[float, ...]]] = {"mr/fix": [], "anomaly": []}
        self._reached = self._denied = 0

    def see(self, topic: str, message: Message) -> None:
        if topic == "odom":
            x, y, _ = pose_of(message).xyz
            self._path.append((x, y, message.twist.twist.linear.x))
            ahead = self._route[self._reached :]
            if ahead and math.dist((x, y), ahead[0]) < _REACHED:
                self._reached += 1
        elif has_fix(message):
            self._places[topic].append(self._plane.of_fix(message)[:2])
        else:
            self._denied += 1

    def finished(self) -> bool:
        return self._reached == len(self._route) and self._path[-1][2] < 0.01

    def judge(self) -> Verdict:
        path = np.array([row for row in self._path if row[2] > 0.01]).reshape(-1, 3)
        if not len(path):
            return Verdict(False, ["The robot never moved."])
        centres, reports = [e.pose.xyz[:2] for e in self._obstacles], self._places["anomaly"]
        gaps = np.linalg.norm(path[:, None, :2] - centres, axis=2)
        wary = max(float(np.median(path[gap <= max(_BESIDE, gap.min()), 2])) for gap in gaps.T)
        cruise = float(np.percentile(path[:, 2], 90))
        room = clearance(path[:, :2], self._obstacles) - _HALF_DIAGONAL
        found = sum(any(math.dist(c, report) < _REPORTED for report in reports) for c in centres)
        false = sum(all(math.dist(c, report) >= _REPORTED for c in centres) for report in reports)
        lines = [
            f"It reached {self._reached} of {len(self._route)} waypoints, "
            f"although {self._denied} fixes were denied.",
            f"It cruised at {cruise:.2f} m/s, and slowed to {wary:.2f} m/s at virtual obstacles, "
            f"which it cleared by {room:.2f} m or more.",
            f"It reported {found} of {len(centres)} obstacles that its map lacks, "
            f"and {false} that are not there.",
        ]
        careful = wary < 0.6 * cruise and room > 0
        return Verdict(self.finished() and careful and found == len(centres) and not false, lines)

    def draw(self, folder: Path) -> None:
        title = "A stand-in ATRV-Jr slows at virtual obstacles that its map lacks, and reports them"
        with picture(folder / self.pictures[0], title, (10, 7)) as (axes,):
            axes.set(xlabel="east (m)", ylabel="north (m)")
            trees = (entity for entity in self.room.entities if entity.spec.label == "tree")
            draw_bodies(axes, trees, color=REAL_BODY, label="real tree, on its map")
            draw_bodies(axes, self._obstacles, color=VIRTUAL_BODY, label="virtual obstacle")
            canopy = self.scene["canopy"]
            draw_bodies(axes, [canopy], fill=False, ls="--", color=VIRTUAL, label="no GPS")
            fixes, reports = (np.reshape(places, (-1, 2)) for places in self._places.values())
            axes.plot(*fixes.T, ".", ms=2, color=REAL, label="fixes")
            x, y, speed = np.reshape(self._path, (-1, 3)).T
            line = axes.scatter(x, y, c=speed, s=5, cmap="viridis", vmin=0, vmax=1, zorder=3)
            axes.figure.colorbar(line, label="speed (m/s)", shrink=0.6)
            for number, place in enumerate(self._route, 1):
                mark(axes, place, f"waypoint {number}", "*", "#2f855a")
            for place in reports:
                mark(axes, place, "reported", colour="#c53030")


DEMO = Waypoints
