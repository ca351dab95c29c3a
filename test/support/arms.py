"""A gantry with a gripper, whose kinematics need no maths, and the messages that arms use."""

from mr_sim_bridge.codec import build
from support.build import head
from support.rig import Rig

GANTRY = """<robot name="gantry">
  <link name="base"/><link name="carriage"/>
  <link name="palm"><visual><geometry><box size="0.04 0.04 0.04"/></geometry></visual></link>
  <link name="left"><visual><geometry><box size="0.02 0.01 0.06"/></geometry></visual></link>
  <link name="right"><visual><geometry><box size="0.02 0.01 0.06"/></geometry></visual></link>
  <joint name="x" type="prismatic"><parent link="base"/><child link="carriage"/>
    <origin xyz="0 0 0.5"/><limit lower="-2" upper="2" velocity="1"/></joint>
  <joint name="z" type="prismatic"><parent link="carriage"/><child link="palm"/>
    <axis xyz="0 0 1"/><limit lower="-0.5" upper="0.5" velocity="1"/></joint>
  <joint name="jaw" type="prismatic"><parent link="palm"/><child link="left"/>
    <origin xyz="0 0.005 -0.06"/><axis xyz="0 1 0"/><limit upper="0.05" velocity="0.1"/></joint>
  <joint name="other_jaw" type="prismatic"><parent link="palm"/><child link="right"/>
    <origin xyz="0 -0.005 -0.06"/><axis xyz="0 1 0"/><limit lower="-0.05"/>
    <mimic joint="jaw" multiplier="-1"/></joint>
</robot>"""
"""The palm's centre is at (x, 0, 0.5 + z), and the fingers' inner faces at y = ±jaw."""

WALL = {"shape": {"box": [0.2, 2, 2]}, "pose": {"xyz": [1.1, 0, 0]}}
TOUCH = 0.98  # the x at which the palm meets the wall
REST = {"x": 0.0, "z": 0.0, "jaw": 0.05}


def gantry(folder, reality="real", children=None, **keys):
    (folder / "gantry.urdf").write_text(GANTRY)
    topics = {"input": "states", "output": "mr/states"}
    topics |= {"command_input": "mr/command", "command_output": "command"}
    return {
        "reality": reality,
        "shape": {"urdf": {"file": str(folder / "gantry.urdf"), "joints": REST}},
        "behaviours": [{"type": "actuator_array", "gripper": ["jaw"]} | topics | keys],
        "children": children or {},
    }


def joints(time, **positions):
    values = {"header": head(time, ""), "name": list(positions), "position": [*positions.values()]}
    return build("sensor_msgs/msg/JointState", values)


def trajectory(*points, start=0, **rows):
    """Each point is seconds, and positions by joint. ``velocities`` and such give a row each."""
    listed = [
        {"positions": list(at.values()), "time_from_start": head(time, "")["stamp"]}
        | {field: list(values[index]) for field, values in rows.items()}
        for index, (time, at) in enumerate(points)
    ]
    names = list(points[0][1]) if points else []
    values = {"header": head(start, ""), "joint_names": names, "points": listed}
    return build("trajectory_msgs/msg/JointTrajectory", values)


def wrench(time, force=(0, 0, 0), torque=(0, 0, 0), frame="sensor"):
    force, torque = (dict(zip("xyz", vector, strict=True)) for vector in (force, torque))
    values = {"header": head(time, frame), "wrench": {"force": force, "torque": torque}}
    return build("geometry_msgs/msg/WrenchStamped", values)


def read_wrench(message):
    return [
        getattr(v, axis) for v in (message.wrench.force, message.wrench.torque) for axis in "xyz"
    ]


class ArmRig(Rig):
    """Plays a real gantry's driver, which reports at 50 Hz wherever the test says it is."""

    def __init__(self, entities, world=None, sensor=False):
        super().__init__({"version": 1, "world": world or {}, "entities": entities})
        self.at, self._sensor = dict(REST), sensor
        self.move(0.1)

    def move(self, seconds, **goal):
        start, steps = dict(self.at), round(seconds / 0.02)
        for step in range(1, steps + 1):
            self.at |= {n: start[n] + (to - start[n]) * step / steps for n, to in goal.items()}
            self.run_to(self.now + 0.02)
            self.send("/states", joints(self.now, **self.at))
            if self._sensor:
                self.send("/wrench", wrench(self.now))

    def goal(self):
        """The last positions that the controller was sent."""
        command = self.last("/command")
        if hasattr(command, "points"):
            return dict(zip(command.joint_names, command.points[-1].positions, strict=True))
        return dict(zip(command.name, command.position, strict=True))

    def reasons(self):
        return [interaction.outcome.reason for interaction in self.interactions]
