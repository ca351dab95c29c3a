"""An ordinary action client, a stand-in arm and the guard between them, over DDS."""

import os
import signal
import sys
from importlib.util import find_spec

import pytest

pytest.importorskip("control_msgs", reason="ROS 2's control_msgs is not installed")

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory, GripperCommand, ParallelGripperCommand
from rclpy.action import ActionClient, ActionServer
from rclpy.duration import Duration
from trajectory_msgs.msg import JointTrajectoryPoint

import mr_sim
from support.actions import ARM, JAW
from support.arms import GANTRY, TOUCH, WALL, gantry, joints, wrench
from support.build import save
from support.live import Ros

pytestmark = [pytest.mark.live, pytest.mark.slow]
ACTION, OURS = "arm_controller/follow_joint_trajectory", "arm_controller/mr/follow_joint_trajectory"


class Cell:
    """The stand-in is a graph of its own, in the namespace /driver."""

    def __init__(self, ros, keys=ARM, kind=FollowJointTrajectory, **others):
        self.ros, self.feedback = ros, []
        virtual = gantry(
            ros.folder, "virtual", **keys, action_input=f"/{ACTION}", input=None, output="/states"
        )
        real = gantry(
            ros.folder,
            **keys,
            action_input=OURS,
            action_output=ACTION,
            command_input=None,
            command_output=None,
        )
        file = save(ros.folder, {"entities": {"stand_in": virtual}}, "driver.yaml")
        self.driver = ros.run(file, "--ros-args", "-r", "__ns:=/driver")
        self.graph = ros.run(save(ros.folder, {"entities": {"arm": real, "wall": WALL} | others}))
        self.states = ros.collect("/states", "sensor_msgs/msg/JointState")
        self.client = ActionClient(ros.node, kind, OURS)
        ros.until(self.client.server_is_ready)

    def ready(self, still):
        self.ros.until(
            lambda: self.states and self.result(self.send(still))[0] == GoalStatus.STATUS_SUCCEEDED,
            period=0.2,
        )
        return self

    def send(self, goal):
        future = self.client.send_goal_async(goal, self.feedback.append)
        self.ros.until(future.done)
        handle = future.result()
        return handle, handle.accepted and handle.get_result_async()

    def result(self, sent):
        if not sent[1]:
            return None, None
        self.ros.until(sent[1].done)
        return sent[1].result().status, sent[1].result().result

    @property
    def x(self):
        return self.states[-1].position[0]

    def until_still(self):
        count = len(self.states) + 25
        self.ros.until(lambda: len(self.states) > count and self.states[-20].position[0] == self.x)
        return self.x


def to(x, seconds):
    goal = FollowJointTrajectory.Goal()
    goal.trajectory.joint_names = ["x", "z"]
    point = JointTrajectoryPoint(
        positions=[float(x), 0.0], time_from_start=Duration(seconds=seconds).to_msg()
    )
    goal.trajectory.points = [point]
    return goal


class TestOneGraph:
    @pytest.fixture(scope="class")
    @classmethod
    def shared(cls, tmp_path_factory):
        with Ros(tmp_path_factory.mktemp("cell")) as ros:
            yield Cell(ros)

    @pytest.fixture
    def cell(self, shared):
        return shared.ready(to(0, 1))

    def test_a_free_goal_succeeds_with_feedback(self, cell):
        cell.feedback.clear()
        status, result = cell.result(cell.send(to(0.5, 1)))
        assert (status, result.error_code, result.error_string) == (
            4,
            0,
            "Goal successfully reached!",
        )
        assert 0.3 < cell.feedback[-1].feedback.actual.positions[0] <= 0.5

    def test_a_blocked_goal_is_aborted_at_the_touch(self, cell):
        status, result = cell.result(cell.send(to(1.5, 1.6)))
        assert (status, result.error_code) == (
            GoalStatus.STATUS_ABORTED,
            result.PATH_TOLERANCE_VIOLATED,
        )
        assert "'arm.palm' would hit the virtual body 'wall'" in result.error_string
        assert cell.until_still() == pytest.approx(TOUCH, abs=1e-3)

    def test_a_body_that_moves_into_a_goal_aborts_it(self, cell):
        with mr_sim.connect() as world:
            world.get("wall")
            sent = cell.send(to(0.9, 4))
            world.set("wall.pose.xyz.0", 0.7)
            assert "'wall'" in cell.result(sent)[1].error_string
            assert cell.until_still() == pytest.approx(0.58, abs=2e-3)
            world.set("wall.pose.xyz.0", 1.1)

    def test_cancel_preemption_and_rejection(self, cell):
        first = cell.send(to(0.9, 20))
        assert not cell.send(FollowJointTrajectory.Goal())[0].accepted
        moving = to(0.1, 1)
        moving.trajectory.points[0].velocities = [0.1, 0.0]
        assert not cell.send(moving)[0].accepted  # by the controller
        second = cell.send(to(0.9, 20))
        status, result = cell.result(first)
        assert (status, result.error_code) == (GoalStatus.STATUS_ABORTED, result.INVALID_GOAL)
        second[0].cancel_goal_async()
        assert cell.result(second)[0] == GoalStatus.STATUS_CANCELED
        assert cell.until_still() < 0.5

    def test_doctor_names_a_client_that_goes_round(self, cell):
        direct = ActionClient(cell.ros.node, FollowJointTrajectory, ACTION)
        doctor = cell.ros.spawn(
            sys.executable,
            "-m",
            "mr_sim",
            "doctor",
            cell.ros.folder / "scene.yaml",
            "--duration",
            1,
        )
        assert doctor.wait(60) == 1
        assert f"/probe sends goals to /{ACTION} itself" in cell.ros.log()
        direct.destroy()


@pytest.mark.parametrize("victim", ["arm", "graph"])
def test_our_death_ends_the_goal_and_stops_the_arm(ros, victim):
    cell = Cell(ros).ready(to(0, 0.2))
    sent = cell.send(to(0.9, 20))
    ros.until(lambda: cell.x > 0.01)
    os.kill(ros.pid("arm") if victim == "arm" else cell.graph.pid, signal.SIGKILL)
    status, result = cell.result(sent)
    assert (status, result.error_string[:6]) == (GoalStatus.STATUS_ABORTED, "mr_sim")
    assert cell.until_still() < 0.3


def test_a_lost_controller_ends_the_goal_and_a_missing_one_rejects(ros):
    cell = Cell(ros).ready(to(0, 0.2))
    sent = cell.send(to(0.9, 20))
    os.kill(ros.pid("stand_in"), signal.SIGSTOP)
    assert "mr_sim stopped the arm" in cell.result(sent)[1].error_string
    os.kill(ros.pid("stand_in"), signal.SIGCONT)
    cell.driver.send_signal(signal.SIGINT)
    ros.until(lambda: not cell.send(to(0, 1))[0].accepted, period=0.2)


@pytest.mark.parametrize("kind", [GripperCommand, ParallelGripperCommand])
def test_a_gripper_stalls_at_a_virtual_bodys_width(ros, kind):
    def grip(position):
        goal = kind.Goal()
        goal.command.position = position if kind is GripperCommand else [position]
        return goal

    cube = {"shape": {"box": [0.04] * 3}, "pose": {"xyz": [0, 0, 0.43]}}
    cell = Cell(ros, JAW | {"action_type": kind.__name__}, kind, cube=cube).ready(grip(0.05))
    status, result = cell.result(cell.send(grip(0.0)))
    width = result.position if kind is GripperCommand else result.state.position[0]
    assert (status, result.stalled, width) == (
        GoalStatus.STATUS_ABORTED,
        True,
        pytest.approx(0.02, abs=1e-3),
    )


def test_moveit_reads_the_planning_scene(ros):
    messages, heard = pytest.importorskip("moveit_msgs.msg"), []
    ros.node.create_subscription(messages.PlanningScene, "planning_scene", heard.append, 10)
    cone = {"shape": {"cone": {"radius": 0.1, "height": 0.2}}, "pose": {"xyz": [0, 1, 0]}}
    planner = {"behaviours": [{"type": "planning_scene", "arm": "arm"}]}
    arm = gantry(ros.folder, "virtual", input=None)
    graph = ros.run(
        save(ros.folder, {"entities": {"arm": arm, "wall": WALL, "cone": cone, "moveit": planner}})
    )
    wall, cone = ros.until(lambda: heard)[0].world.collision_objects
    assert (heard[0].is_diff, wall.operation, wall.pose.position.x) == (True, wall.ADD, 1.1)
    assert (list(wall.primitives[0].dimensions), len(cone.meshes[0].triangles) > 8) == (
        [0.2, 2, 2],
        True,
    )
    graph.send_signal(signal.SIGINT)
    ros.until(lambda: heard[-1].world.collision_objects[0].operation == wall.REMOVE)


def test_init_finds_an_arms_controllers_and_its_scene_is_valid(ros):
    import rclpy

    from mr_sim_bridge.codec import build

    for name, kind, action, settings in (
        (
            "arm_controller",
            FollowJointTrajectory,
            "follow_joint_trajectory",
            {"joints": ["x", "z"], "allow_partial_joints_goal": False},
        ),
        ("hand", GripperCommand, "gripper_cmd", {"joint": "jaw", "allow_stalling": True}),
    ):
        node = rclpy.create_node(name, context=ros.context)
        node.declare_parameters("", list(settings.items()))
        ActionServer(node, kind, f"~/{action}", print)
        ros.node.executor.add_node(node)
    ros.publisher("/robot_description", "std_msgs/msg/String", latched=True).send(
        build("std_msgs/String", {"data": GANTRY})
    )
    states = ros.publisher("/joint_states", "sensor_msgs/msg/JointState")
    forces = ros.publisher("/wrench", "geometry_msgs/msg/WrenchStamped")
    for words in (["init", "-o"], ["check"]):
        process = ros.spawn(sys.executable, "-m", "mr_sim", *words, ros.folder / "made.yaml")
        ros.until(
            lambda p=process: p.poll() is not None,
            lambda: (states.send(joints(1, x=0.0)), forces.send(wrench(1, frame="palm"))),
        )
        assert process.returncode == 0, ros.log()
    text = (ros.folder / "made.yaml").read_text()
    for line in (
        f'action_input: "{OURS}"',
        "allow_partial_joints_goal: false",
        'gripper: ["jaw"]',
        'link: "palm"',
    ):
        assert line in text
    assert ("\n  moveit:" in text) == bool(find_spec("moveit_msgs"))
    assert "  hand:\n    action_ns: mr/gripper_cmd" in ros.log()
