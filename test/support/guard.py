"""A guarded robot's scene, and a stand-in base written apart from the guard's own model."""

import copy
import math
from collections import deque
from dataclasses import replace

from shapely import affinity
from shapely.geometry import box

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import header, pose_message
from support.build import ns, odom, twist
from support.rig import Rig

LENGTH, WIDTH = 0.45, 0.38
WALL = {"shape": {"box": [1, 40, 1]}, "pose": {"xyz": [2.5, 0, 0.5]}}  # Its face is at x = 2.
GUARD = "robot:drive_guard"
_ODOMETRY = odom(0)


def guard_scene(guard=None, robot=None, world=None, **others):
    behaviours = [
        {"type": "position", "input": "odom"},
        {"type": "drive_guard", "input": "mr/cmd_vel", "output": "cmd_vel"} | (guard or {}),
    ]
    shape = {"box": [LENGTH, WIDTH, 0.24], "pose": {"xyz": [0, 0, 0.14]}}
    entity = {"reality": "real", "shape": shape, "behaviours": behaviours} | (robot or {})
    entities = {"robot": entity} | (others or {"wall": WALL})
    return {"version": 1, "world": world or {}, "entities": entities}


def numbers(message):
    """The x, y and turn of a Twist or TwistStamped."""
    command = getattr(message, "twist", message)
    return command.linear.x, command.linear.y, command.angular.z


class Base:
    """It keeps its last command for ever, obeys it after a delay, and has finite acceleration."""

    def __init__(self, x=0.0, y=0.0, yaw=0.0, delay=0.0, acceleration=1e9, turning=1e9):
        self.x, self.y, self.yaw, self.velocity = x, y, yaw, (0.0, 0.0, 0.0)
        self.delay, self.acceleration, self.turning = delay, acceleration, turning
        self.wanted, self._queue = (0.0, 0.0, 0.0), deque()

    def command(self, time, message):
        self._queue.append((time + self.delay, numbers(message)))

    def step(self, time, dt):
        """Moves on from ``time``."""
        while self._queue and self._queue[0][0] <= time + 1e-9:
            self.wanted = self._queue.popleft()[1]
        (u, v, w), (a, b, c) = self.velocity, self.wanted
        share = min(1.0, self.acceleration * dt / (math.hypot(a - u, b - v) or 1))
        w += max(-self.turning * dt, min(self.turning * dt, c - w))
        u, v = u + (a - u) * share, v + (b - v) * share
        heading = self.yaw + w * dt / 2
        self.x += (u * math.cos(heading) - v * math.sin(heading)) * dt
        self.y += (u * math.sin(heading) + v * math.cos(heading)) * dt
        self.yaw, self.velocity = self.yaw + w * dt, (u, v, w)

    def odometry(self, stamp):
        message = copy.copy(_ODOMETRY)
        place = pose_message(Pose.from_rpy((self.x, self.y, 0), (0, 0, self.yaw)))
        message.header, message.pose = header(stamp, "odom"), replace(message.pose, pose=place)
        return message

    @property
    def at_rest(self):
        return max(map(abs, self.velocity + self.wanted)) < 2e-3

    @property
    def front(self):
        """The greatest x of its outline."""
        return self.x + (LENGTH * abs(math.cos(self.yaw)) + WIDTH * abs(math.sin(self.yaw))) / 2

    @property
    def outline(self):
        shape = box(-LENGTH / 2, -WIDTH / 2, LENGTH / 2, WIDTH / 2)
        return affinity.translate(
            affinity.rotate(shape, self.yaw, use_radians=True), self.x, self.y
        )


class Drive(Rig):
    """A scene in a loop with a stand-in base. A client and the odometry each run at 20 Hz."""

    def __init__(self, scene, base=None):
        super().__init__(scene)
        self.base, self.farthest = base or Base(), -math.inf
        self.odometry = self.obeys = True
        self.each = None  # called at every step
        self._steps = self._taken = 0
        self.run(0.1)

    @property
    def guard(self):
        return self.runtime.message_parts[GUARD].behaviour

    @property
    def outcome(self):
        return self.runtime.message_parts[GUARD].reporter.last.outcome

    @property
    def commands(self):
        return [numbers(message) for message in self.out("/cmd_vel")]

    def contacts(self):
        return [item.outcome for item in self.interactions if item.behaviour == "contact"]

    def run(self, seconds, *command, until=None):
        """``command`` is speed, turn and sideways speed. Without one, the client is silent."""
        base, message = self.base, twist(*command) if command else None
        for _ in range(round(seconds / 0.01)):
            if self._steps % 5 == 0 and self.odometry:
                self.send("/odom", base.odometry(ns(self.now)))
            if self._steps % 5 == 2 and message:
                self.send("/mr/cmd_vel", message)
            for sent in self.sent["/cmd_vel"][self._taken :] if self.obeys else ():
                base.command(self.now, sent.message)
            self._taken, self._steps = len(self.sent["/cmd_vel"]), self._steps + 1
            base.step(self.now, 0.01)
            self.farthest = max(self.farthest, base.front)
            self.run_to(self.now + 0.01)
            if self.each:
                self.each()
            if until and until():
                break
        return self
