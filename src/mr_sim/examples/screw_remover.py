"""A stand-in arm finds a virtual ceiling beam by laser, and removes its screws by force."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from mr_sim.analysis.placing import rest_pose
from mr_sim.clients.screw_remover import JOINTS, tip_position
from mr_sim.examples._demo import Demo, Verdict
from mr_sim.examples._drawing import PATH, REAL, VIRTUAL, VIRTUAL_BODY, picture
from mr_sim_core.messages import SECOND, JointState, Message, WrenchStamped, stamp_of, vector_of
from mr_sim_core.scene.tree import Scene

_PARKED = 0.1  # metres below its highest, at which the tool has left the beam


class ScrewRemover(Demo):
    scene_file = "screw_remover.yaml"
    topics = {
        "joint_states": JointState,
        "wrench": WrenchStamped,
        "mr/wrench": WrenchStamped,
        "mr/screws": JointState,
    }
    pictures = ("screw_remover.png",)

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._screws = {a.entity.path: a for a in scene.behaviours if a.params.type == "screw"}
        self._out: dict[str, list[tuple[float, float]]] = {path: [] for path in self._screws}
        self._wrenches: dict[str, list[tuple[float, ...]]] = {"wrench": [], "mr/wrench": []}
        self._tips: list[np.ndarray] = []
        self._highest, self._start = -math.inf, 0

    def see(self, topic: str, message: Message) -> None:
        self._start = self._start or stamp_of(message)
        time = (stamp_of(message) - self._start) / SECOND
        if topic == "joint_states":
            positions = dict(zip(message.name, message.position, strict=True))
            self._tips.append(tip_position([positions[name] for name in JOINTS]))
            self._highest = max(self._highest, self._tips[-1][2])
        elif topic == "mr/screws":
            self._out[message.name[0]].append((time, message.position[0]))
        else:
            force = math.hypot(*vector_of(message.wrench.force))
            self._wrenches[topic].append((time, force, message.wrench.torque.z))

    def finished(self) -> bool:
        return bool(self._tips) and self._tips[-1][2] < self._highest - _PARKED

    def removed(self) -> list[str]:
        lengths = {path: each.params.model_dump()["length"] for path, each in self._screws.items()}
        return [path for path, out in self._out.items() if out and out[-1][1] >= lengths[path]]

    def judge(self) -> Verdict:
        real, mixed = (np.abs(self._readings(topic)) for topic in ("wrench", "mr/wrench"))
        seconds, force, torque = mixed.max(axis=0, initial=0)
        lines = [
            f"It removed {len(self.removed())} of {len(self._screws)} screws in {seconds:.1f} s.",
            f"On mr/wrench it felt up to {force:.1f} N and {torque:.2f} N·m.",
            f"The stand-in's own sensor never read more than {real[:, 1].max(initial=0):.1f} N.",
        ]
        return Verdict(self.finished() and len(self.removed()) == len(self._screws), lines)

    def draw(self, folder: Path) -> None:
        file, title = (
            folder / self.pictures[0],
            "A stand-in arm removes screws that exist only in mr_sim",
        )
        with picture(file, title, (10, 8), "S;F;T;O", height_ratios=(2, 1, 1, 1)) as panels:
            side, force, torque, out = panels
            self._draw_side(side)
            for topic, colour in (("mr/wrench", VIRTUAL), ("wrench", REAL)):
                times, forces, torques = self._readings(topic).T
                force.plot(times, forces, color=colour, lw=0.8, label=topic)
                torque.plot(times, torques, color=colour, lw=0.8)
            for history in self._out.values():
                times, metres = np.reshape(history, (-1, 2)).T
                out.plot(times, 1000 * metres, color=PATH, lw=1)
            force.set(ylabel="force (N)")
            torque.set(ylabel="torque (N·m)", xlim=force.get_xlim())
            out.set(ylabel="screws out (mm)", xlabel="time (s)", xlim=force.get_xlim())

    def _draw_side(self, axes: Axes) -> None:
        beam = self.scene["beam"]
        underside, fill = beam.pose.z - beam.solids[0].half[2], VIRTUAL_BODY
        axes.axhspan(underside, underside + 0.02, color=fill, label="virtual beam")
        for screw in self._screws.values():
            head = rest_pose(screw.entity)
            radius, _, half = screw.entity.solids[0].half
            corner = head.y - radius, head.z
            axes.add_patch(Rectangle(corner, 2 * radius, 2 * half, color="#9c4221", label="screw"))
        _, along, up = np.reshape(self._tips, (-1, 3)).T
        axes.plot(along, up, color=PATH, lw=1, label="the tool's tip")
        axes.set(xlabel="y (m)", ylabel="z (m)", ylim=(underside - 0.045, underside + 0.015))

    def _readings(self, topic: str) -> np.ndarray:
        return np.reshape(self._wrenches[topic], (-1, 3))


DEMO = ScrewRemover
