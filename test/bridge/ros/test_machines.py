"""The world on one host and two robots on another: two network namespaces of the test's own."""

import json
import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.build import laser_scene, save

DRIVERS = Path(__file__).parents[2] / "support" / "two_robots.py"


@pytest.fixture
def hosts(tmp_path):
    """The words that run a command on each host, which has shared memory and an id of its own."""
    names = [f"mr_sim_{os.getpid()}_{side}" for side in "ab"]
    if not (shutil.which("ip") and shutil.which("nft")):
        pytest.skip("iproute2 and nftables are not installed")
    if subprocess.run(["ip", "netns", "add", names[0]], capture_output=True).returncode:
        pytest.skip("making network namespaces needs root")
    try:
        steps = [
            f"netns add {names[1]}",
            f"-n {names[0]} link add wire type veth peer wire netns {names[1]}",
        ]
        words = []
        for number, name in enumerate(names, 1):
            steps += [
                f"-n {name} {step}"
                for step in (
                    f"addr add 10.99.0.{number}/24 dev wire",
                    "link set wire up",
                    "link set lo up",
                    "route add 224.0.0.0/4 dev wire",
                )
            ]
            (tmp_path / name / "shm").mkdir(parents=True)
            (tmp_path / name / "id").write_text(secrets.token_hex(16) + "\n")
            script = (
                'mount --bind "$0/shm" /dev/shm;'
                '[ -e /etc/machine-id ] && mount --bind "$0/id" /etc/machine-id;'
                'ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET exec "$@"'
            )
            words.append(["ip", "netns", "exec", name, "sh", "-c", script, tmp_path / name])
        for step in steps:
            subprocess.run(["ip", *step.split()], check=True)
        yield words
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


def drop(host, percent):
    """Makes a host lose a share of its packets, in both directions."""
    chance = f"numgen random mod 100 lt {percent} drop" if percent < 100 else "drop"
    rules = "".join(
        f"chain {hook} {{ type filter hook {hook} priority 0; {side} wire {chance}; }}\n"
        for hook, side in (("input", "iifname"), ("output", "oifname"))
    )
    table = f"flush ruleset\ntable ip faults {{\n{rules if percent else ''}}}\n"
    subprocess.run([*host, "nft", "-f", "-"], input=table, text=True, check=True)


def robot(name, x):
    entity = laser_scene(
        {"input": f"{name}/scan", "output": f"{name}/mr/scan"}, position={"input": f"{name}/odom"}
    )["entities"]["robot"]
    return entity | {"pose": {"xyz": [x, 0, 0]}, "process": "robots"}


@pytest.mark.slow
def test_two_robots_share_a_far_world_through_loss_and_a_partition(hosts, ros, tmp_path):
    desk, field = hosts
    entities = {
        "r1": robot("r1", 0),
        "r2": robot("r2", 2),
        "wall": laser_scene()["entities"]["wall"],
    }
    guard = {
        "type": "drive_guard",
        "input": "r1/mr/cmd_vel",
        "output": "r1/cmd_vel",
        "long_hold": 600,
    }
    entities["r1"]["behaviours"].append(guard)
    scene, log = save(tmp_path, {"entities": entities}), tmp_path / "seen"
    command = (sys.executable, "-m", "mr_sim")
    log.touch()
    ros.spawn(*desk, *command, "run", scene, "--process", "main")
    ros.spawn(*field, *command, "run", scene, "--process", "robots")
    watchdog = ros.spawn(*field, *command, "run", scene, "--process", "watchdog")
    ros.spawn(*field, sys.executable, DRIVERS, log)

    def until(**expected):
        ros.until(
            lambda: [json.loads(line) for line in log.read_text().split("\n")[-2:-1]] == [expected]
        )

    until(r1=5, r2=3, speed=0.2)
    assert "/dev/shm/fast" not in Path(f"/proc/{watchdog.pid}/maps").read_text()
    drop(field, 10)
    edit = ros.spawn(*field, *command, "world", "set", "wall.shape.box.0", "3", "--timeout", "60")
    assert edit.wait(90) == 0, ros.log()
    until(r1=4, r2=2, speed=0.2)
    drop(field, 100)
    until(r1=19, r2=19, speed=0)
    assert "the world is silent" in ros.log()
    drop(field, 0)
    until(r1=4, r2=2, speed=0.2)

    twin = ros.spawn(*desk, *command, "run", scene, "--process", "robots")
    assert twin.wait(90) == 2
    assert "The process robots of this graph already runs on" in ros.log()
