import re
import signal
import socket
import subprocess
import sys

import pytest

from mr_sim.cli import main
from mr_sim.examples import hri
from mr_sim.room.guest import Guest
from mr_sim_bridge.web.room import vendor
from mr_sim_core.scene.files import shipped
from support.room import read_log, runs_async, until

HALL = str(shipped("config", "scenes", "hri.yaml"))
ROOT = shipped()
needs_page = pytest.mark.skipif(not vendor.is_built(), reason="the page is not built: `make page`")


def test_without_node_the_build_goes_on_and_the_room_says_what_to_do(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not vendor.fetch(ROOT, tmp_path / "vendor")
    assert not vendor.is_built(tmp_path / "vendor")
    capsys.readouterr()
    monkeypatch.setattr(vendor, "is_built", lambda: False)
    assert main(["room", HALL]) == 2
    assert "Install Node.js" in capsys.readouterr().err


@needs_page
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "Give a scene"),
        ([HALL, HALL, "--attach"], "only one"),
        ([HALL, "--record-rate", "31"], "to 30 Hz"),
        ([HALL, "--record-rate", "nan"], "to 30 Hz"),
        ([HALL, "--address", "http://here"], "not an address"),
        ([HALL, "--certificate", HALL], "PEM certificate"),
        ([HALL, "--key", HALL], "needs --certificate"),
        ([HALL, "-o", f"{HALL}/logs"], "Logs cannot be written"),
        ([HALL, "--set", "room.robots=[gide]"], "Did you mean 'guide'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(words, cause, capsys):
    assert main(["room", *words]) == 2
    assert cause in capsys.readouterr().err


@needs_page
def test_a_port_in_use_is_refused(tmp_path, capsys):
    (scene := tmp_path / "empty.yaml").write_text("version: 1")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["room", str(scene), "--lockstep", f"--address={taken.getsockname()[1]}"]) == 2
    assert "Cannot listen on 127.0.0.1" in capsys.readouterr().err


@needs_page
@runs_async
@pytest.mark.slow
async def test_one_scene_opens_as_two_rooms_and_an_interrupt_keeps_the_logs(tmp_path):
    (scene := tmp_path / "1 lab.yaml").write_text("version: 1")
    words = [sys.executable, "-m", "mr_sim", "room", scene, scene, "--lockstep", "--address=0"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", server.stdout.readline())[1])
            await Guest.join(port, "room_1_lab_2", "person")

            def rows():
                return read_log(next(tmp_path.glob("mr_sim_room/room_1_lab_2-*[0-9].csv")))

            await until(lambda: len(rows()) > 1)
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    assert float(rows()[1]["time"]) - float(rows()[0]["time"]) > 0.1


@needs_page
@runs_async
@pytest.mark.slow
async def test_live_a_person_is_in_a_real_robot_s_scan_and_an_operator_drives_it(ros, tmp_path):
    scene = shipped("config", "scenes", "pioneer.yaml")
    changes = ["clients={}", "room={robots: [pioneer], entrances: [{xyz: [1.2, 0.085, 0]}]}"]
    words = ["room", scene, "--stand-in", "--address=0", "-o", tmp_path, "--record-rate=10"]
    server = ros.spawn(sys.executable, "-m", "mr_sim", *words, *(f"--set={c}" for c in changes))
    scans = ros.collect("/pioneer/stand_in/mr/scan", "sensor_msgs/msg/LaserScan")
    commands = ros.collect("/pioneer/stand_in/cmd_vel", "geometry_msgs/msg/Twist")
    port = int(ros.until(lambda: re.search(r"Open http://127\.0\.0\.1:(\d+)/", ros.log()))[1])

    def ahead():
        return scans and 0.15 + scans[-1].ranges[len(scans[-1].ranges) // 2]

    person = await Guest.join(port, "pioneer", "person")
    await until(lambda: ahead() == pytest.approx(1.2 - 0.148, abs=0.04))
    await person.stand(0.9, 0.085)
    await until(
        lambda: ahead() == pytest.approx(0.9 - 0.148, abs=0.04), lambda: person.stand(0.9, 0.085)
    )
    operator = await Guest.join(port, "pioneer", "operator")
    await until(lambda: operator.robot and operator.robot.x < -0.05, lambda: operator.drive(-0.3))
    operator.socket.transport.abort()
    await until(lambda: commands[-1].linear.x == 0)
    server.send_signal(signal.SIGINT)
    assert server.wait(60) == 0


@pytest.mark.slow
def test_in_the_demo_the_autonomous_robot_goes_round_a_person(tmp_path):
    succeeded, lines = hri.run(tmp_path, None)
    assert succeeded, lines
    assert {row["id"] for row in read_log(tmp_path / "hri.csv")} == {
        "person_1",
        "person_2",
        "guide",
        "telepresence",
    }
    assert (tmp_path / "hri.png").read_bytes().startswith(b"\x89PNG")
