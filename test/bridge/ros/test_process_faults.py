"""Runs process_faults.py in a process of its own, since Fast DDS reads its profile only once."""

import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed; the [ros] extra brings it")


@pytest.mark.live
@pytest.mark.slow
@pytest.mark.timeout(600)
def test_no_fault_of_one_or_two_processes_leaves_a_robot_moving(tmp_path):
    cases = Path(__file__).with_name("process_faults.py")
    line = [sys.executable, "-m", "pytest", "-x", "--tb=short", f"--basetemp={tmp_path}/in", cases]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
