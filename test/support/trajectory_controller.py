"""A stand-in for ros2_control's joint_trajectory_controller, and a two-link arm that it drives.

Its rules are those of joint_trajectory_controller 4.42.1 (Jazzy) with default parameters:
``validate_trajectory_msg``, ``Trajectory::sample`` and ``wraparound_joint``. SciPy gives curves.
"""

import numpy as np
from scipy.interpolate import BPoly

from support.arms import joints
from support.rig import Rig

NAMES = ["shoulder", "elbow"]
UPPER, LOWER, BALL = 0.5, 0.3, 0.03  # metres: each limb, and the radius of the ball at its end
PLANAR = f"""<robot name="planar"><link name="base"/>
  <link name="upper"><visual><origin xyz="{UPPER} 0 0"/>
    <geometry><sphere radius="{BALL}"/></geometry></visual></link>
  <link name="lower"><visual><origin xyz="{LOWER} 0 0"/>
    <geometry><sphere radius="{BALL}"/></geometry></visual></link>
  <joint name="shoulder" type="continuous"><parent link="base"/><child link="upper"/>
    <origin xyz="0 0 0.5"/><axis xyz="0 0 1"/></joint>
  <joint name="elbow" type="continuous"><parent link="upper"/><child link="lower"/>
    <origin xyz="{UPPER} 0 0"/><axis xyz="0 0 1"/></joint>
</robot>"""


def planar(folder, start, reality="real", **keys):
    (folder / "planar.urdf").write_text(PLANAR)
    rest = dict(zip(NAMES, map(float, start), strict=True))
    array = {"type": "actuator_array", "output": "mr/states", "command_input": "mr/command"}
    if reality == "real":
        array |= {"input": "states", "command_output": "command"}
    shape = {"urdf": {"file": str(folder / "planar.urdf"), "joints": rest}}
    return {"reality": reality, "shape": shape, "behaviours": [array | keys]}


def balls(angles):
    """The x and y of the elbow's ball and the tip's, in the last two axes."""
    headings = np.cumsum(angles, axis=-1)
    limbs = np.stack([np.cos(headings), np.sin(headings)], axis=-1) * [[UPPER], [LOWER]]
    return limbs.cumsum(axis=-2)


def wrapped(angles):
    return np.angle(np.exp(1j * np.asarray(angles)))


def seconds(time):
    return time.sec + time.nanosec / 1e9


def accepts(message, now, names=NAMES):
    points, stamp = message.points, seconds(message.header.stamp)
    spans = [(p.time_from_start.sec, p.time_from_start.nanosec) for p in points]
    return bool(
        sorted(message.joint_names) == sorted(names)
        and points
        and (np.abs(points[-1].velocities) <= np.finfo(np.float32).eps).all()
        and not (stamp and stamp + seconds(points[-1].time_from_start) < now)
        and spans == sorted(set(spans))
        and all(len(p.positions) == len(names) and not len(p.effort) for p in points)
        and all({len(p.velocities), len(p.accelerations)} <= {0, len(names)} for p in points)
    )


class Curve:
    """What the controller commands, once a message has reached it in some state."""

    def __init__(self, message, now, position, velocity):
        start = seconds(message.header.stamp) or now
        knots = [
            (start + seconds(p.time_from_start), [p.positions, p.velocities, p.accelerations])
            for p in message.points
        ]
        if now < knots[0][0]:
            first = message.points[0].positions
            knots.insert(0, (now, [first - wrapped(first - position), velocity, 0 * velocity]))
        self.end, self._goal = knots[-1][0], message.points[-1].positions
        self._times = [time for time, _ in knots]
        self._knots = [[row for row in rows if len(row)] for _, rows in knots]
        self._pieces = {}

    def __call__(self, time, derivative=0):
        if time >= self.end:
            return self._goal * (not derivative)
        index = np.searchsorted(self._times, time, "right") - 1
        if index not in self._pieces:
            ends = self._knots[index : index + 2]
            shared = [rows[: min(map(len, ends))] for rows in ends]
            self._pieces[index] = BPoly.from_derivatives(self._times[index : index + 2], shared)
        return self._pieces[index](time, derivative)


class ControlledRig(Rig):
    """The arm follows the controller exactly, and its driver wraps angles at ±π."""

    def __init__(self, folder, start, others=None, **keys):
        super().__init__({"entities": {"arm": planar(folder, start, **keys)} | (others or {})})
        self.curve = lambda time, derivative=0: np.array(start, float) * (not derivative)
        self.followed, self._taken = [], 0
        self.run(0.1)

    def state(self):
        return self.now, wrapped(self.curve(self.now)), self.curve(self.now, 1)

    def command(self, message):
        self.send("/mr/command", message)
        self._take()

    def run(self, duration):
        for _ in range(round(duration / 0.02)):
            self.followed += [self.curve(self.now + 0.005 * part) for part in range(4)]
            self.run_to(self.now + 0.02)
            self._take()
            now, position, velocity = self.state()
            state = joints(now, **dict(zip(NAMES, position, strict=True)))
            state.velocity = velocity
            self.send("/states", state)

    def _take(self):
        for sent in self.sent["/command"][self._taken :]:
            assert accepts(sent.copy(), self.now), sent.copy()
            self.curve = Curve(sent.copy(), *self.state())
            self._taken += 1
