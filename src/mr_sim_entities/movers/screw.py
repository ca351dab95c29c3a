"""``screw``: a virtual screw that a real or virtual tool backs out, against its torque."""

import math

from pydantic import Field

from mr_sim_core.api import (
    AT_REST,
    Behaviour,
    Contact,
    Input,
    Outcome,
    Output,
    Parameters,
    Pose,
    Stimulus,
    Topic,
    WorldHandle,
)
from mr_sim_core.api.fields import Length, Rate
from mr_sim_core.api.messages import JointState, header
from mr_sim_entities.shared.joint_states import joint_state

_WIND_UP = 0.05  # radians that the tool turns, building up torque, before the screw does
_RUNNING = 0.3  # the share of the torque that is left after the first turn
_REACH = 0.001  # metres above the head at which the tool's tip catches


class Screw(Behaviour):
    """Its origin is the top of its head, and its z points out of the hole. It is right-handed."""

    class Params(Parameters):
        tool: str = Field(
            description="The path of the entity that turns it. That entity's origin is the "
            "tool's tip, and its z points at the screw."
        )
        pitch: Length = Field(0.0015, description="Metres per turn.")
        length: Length = Field(0.01, description="Metres of thread that hold it.")
        torque: float = Field(
            1.0, ge=0, le=1e6, description="N·m to loosen it. After a turn, 30% of that is left."
        )
        tolerance: Length = Field(0.002, description="Metres that the tip may be off its axis.")
        depth: Length = Field(0.01, description="Metres that the tip may be below the head's top.")
        max_tilt: float = Field(0.1, gt=0, le=1.5, description="Radians between the two axes.")
        output: Topic | None = Field(
            None, description="JointState: the metres that it is out, and its torque as effort."
        )
        rate: Rate = Field(20, description="Messages per second.")

    params: Params
    writes_pose = "moves"

    def ports(self) -> dict[str, Input | Output]:
        return {"output": Output(self.params.output, JointState)}

    def references(self) -> dict[str, list[str]]:
        return {"tool": [self.params.tool]}

    def rate(self) -> float | None:
        return self.params.rate if self.params.output else None

    def process(self, stimulus: Stimulus) -> JointState | None:
        self.world.require()
        if (shared := self.world.shared(stimulus.stamp)) is None:
            return None
        message = joint_state(header(stimulus.stamp, ""), [self.entity.path], [shared["out"]])
        message.effort = message.position * 0 + shared["torque"]
        return message

    def begin(self, world: WorldHandle) -> None:
        fresh = {"turned": 0.0, "twist": 0.0, "angle": None, "fall": None, "amiss": False}
        self.state = fresh | self.state
        self._shared: dict[str, object] = {}
        world.move(self._pose(), AT_REST)
        self._share(world, 0.0)

    def step(self, world: WorldHandle) -> None:
        state, torque = self.state, 0.0
        if state["fall"] is not None:
            self._fall(world)
            return
        last, state["angle"] = state["angle"], self._tool_angle(world)
        if last is None or state["angle"] is None:
            state["twist"] = 0.0
        else:
            torque = self._turn(math.remainder(state["angle"] - last, math.tau))
            world.move(self._pose())
        if self._out >= self.params.length:
            state["fall"], torque = [list(world.pose()), 0.0], 0.0
        self._share(world, torque)

    def after_step(self, world: WorldHandle) -> Outcome | None:
        state, tool = self.state, self.params.tool
        if state["fall"] is not None:
            return Outcome.full("freed", tool)
        if state["angle"] is not None:
            return Outcome.full("engaged", tool)
        return Outcome("failed", "the tool is misaligned", (tool,)) if state["amiss"] else None

    def on_contact(self, contact: Contact, world: WorldHandle) -> Outcome | None:
        loose = any(above.mobile_itself for above in world.scene[contact.other].lineage)
        return None if loose else Outcome.full("it is screwed in")

    @property
    def _out(self) -> float:
        return self.params.pitch * self.state["turned"] / math.tau

    def _pose(self) -> Pose:
        return self.entity.pose @ Pose.from_rpy((0, 0, self._out), (0, 0, self.state["turned"]))

    def _seat(self, world: WorldHandle) -> Pose:
        parent = self.entity.parent
        return world.pose(parent.path) @ self.entity.pose if parent else self.entity.pose

    def _tool_angle(self, world: WorldHandle) -> float | None:
        """How far the tool is turned about the screw's axis, or None unless it is engaged."""
        params, self.state["amiss"] = self.params, False
        if not world.placed(params.tool):
            return None
        tool = self._seat(world).inverse() @ world.measured_pose(params.tool)
        aside, height = math.hypot(tool.x, tool.y), tool.z - self._out
        if not -params.depth <= height <= _REACH:
            return None
        if aside > params.tolerance or -tool.rotate((0, 0, 1))[2] < math.cos(params.max_tilt):
            self.state["amiss"] = aside < 3 * params.tolerance
            return None
        x, y, _ = tool.rotate((1, 0, 0))
        return math.atan2(y, x)

    def _turn(self, angle: float) -> float:
        """Follows the tool, which slips once the screw is tight. Returns the torque on the tool."""
        state = self.state
        twist = state["twist"] + angle
        state["twist"] = max(-_WIND_UP, min(_WIND_UP, twist))
        state["turned"] = max(state["turned"] + twist - state["twist"], 0.0)
        share = max(1 - (1 - _RUNNING) * state["turned"] / math.tau, _RUNNING)
        return -self.params.torque * share * state["twist"] / _WIND_UP

    def _fall(self, world: WorldHandle) -> None:
        """Straight down to the floor, through whatever is in the way."""
        start, seconds = Pose(*self.state["fall"][0]), self.state["fall"][1] + world.dt
        self.state["fall"][1] = seconds
        height = start.z - world.scene.world.gravity * seconds**2 / 2
        pose = start.moved_to((start.x, start.y, max(height, min(start.z, 0.0))))
        parent = self.entity.parent
        world.move(world.pose(parent.path).inverse() @ pose if parent else pose)

    def _share(self, world: WorldHandle, torque: float) -> None:
        shared: dict[str, object] = {"out": min(self._out, self.params.length), "torque": torque}
        if torque:
            about = self._seat(world).rotate((0.0, 0.0, torque))
            shared["twists"] = [self.params.tool, self.entity.path, about]
        if self.state["fall"] is not None:
            shared["fallen"] = self.entity.path
        if shared != self._shared:
            self._shared = shared
            world.share(shared)
