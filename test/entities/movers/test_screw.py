import math

import pytest

from mr_sim.examples._runner import load_demo, run_lockstep
from mr_sim_core.scene.tree import Scene
from support.arms import read_wrench, wrench
from support.build import pose_stamped
from support.rig import Rig


class Driver(Rig):
    """A real screwdriver that points down, at a screw whose head is at z = 1."""

    def __init__(self, aside=0.0, tilt=0.0):
        sensor = {"type": "force_torque", "input": "wrench", "output": "mr/wrench"}
        tool = {"reality": "real", "behaviours": [{"type": "position", "input": "pose"}, sensor]}
        keys = {"tool": "tool", "pitch": 0.002, "length": 0.006, "torque": 2, "output": "screw"}
        screw = {"pose": {"xyz": [0, 0, 1]}, "behaviours": [{"type": "screw"} | keys]}
        super().__init__({"entities": {"tool": tool, "screw": screw}})
        self._aside, self._tilt, self._yaw = aside, tilt, 0.0
        self.turn(0)

    def turn(self, turns):
        """Anticlockwise from above, and then still. Returns the torque that it feels about z."""
        for step in range(60):
            self._yaw += turns * math.tau / 50 * (step < 50)
            self.run_to(self.now + 0.02)
            rpy = math.pi + self._tilt, 0, self._yaw
            self.send("/pose", pose_stamped(self.now, (self._aside, 0, 0.999), rpy))
            self.send("/wrench", wrench(self.now))
        return -read_wrench(self.last("/mr/wrench"))[5]


def test_it_resists_backs_out_by_its_pitch_and_falls_when_freed():
    rig = Driver()
    assert rig.turn(0.025 / math.tau) == pytest.approx(-1, rel=0.05)
    assert rig.pose("screw").z == 1
    assert rig.turn(2) == pytest.approx(-0.6, rel=0.2)
    assert rig.pose("screw").z == pytest.approx(1.004, abs=5e-5)
    assert rig.last("/screw").position[0] == pytest.approx(0.004, abs=5e-5)
    assert rig.turn(2) == 0
    assert ("full", "freed", ("tool",)) in [i.outcome for i in rig.interactions]
    assert rig.pose("screw").z == 0


def test_a_tight_screw_goes_no_deeper_and_a_loosened_one_goes_back_in():
    rig = Driver()
    rig.turn(1)
    assert rig.turn(-2) == pytest.approx(2, rel=0.2)
    assert rig.pose("screw").z == 1


@pytest.mark.parametrize("amiss", [{"aside": 0.003}, {"tilt": 0.15}])
def test_a_misaligned_tool_turns_nothing_and_is_told_so(amiss):
    rig = Driver(**amiss)
    assert rig.turn(4) == 0
    assert rig.pose("screw").z == 1
    assert "the tool is misaligned" in [i.outcome.reason for i in rig.interactions]


def run_demo(seed, *changes):
    demo = load_demo("screw-remover", seed)
    demo = type(demo)(Scene(demo.scene.document.overridden(changes)))
    run_lockstep(demo)
    return demo


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.slow
@pytest.mark.long
def test_the_demo_removes_every_screw_wherever_the_beam_hangs(seed, tmp_path):
    demo = run_demo(seed, f"beam.pose.xyz=[{0.52 - 0.013 * seed}, 0, {1.275 - 0.007 * seed}]")
    verdict = demo.judge()
    assert verdict.succeeded, verdict.lines
    assert len(demo.removed()) == 3
    if not seed:
        demo.draw(tmp_path)
        assert (tmp_path / "screw_remover.png").stat().st_size > 20_000


def test_the_demo_removes_no_screw_with_a_misaligned_tool():
    demo = run_demo(0, "arm.bit.pose.rpy=[0.15, 0, 0]")
    assert demo.finished()
    assert demo.removed() == []
    assert not demo.judge().succeeded
