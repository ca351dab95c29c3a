import csv
import math
from time import monotonic

import numpy as np
import pytest

import mr_sim
from mr_sim.cli import main
from mr_sim_bridge.web.room.log import LogRow, RoomLog
from mr_sim_core.geometry.pose import Pose
from support.room import robot, runs_async, until

LOG = """time,id,kind,x,y,z,heading,look_heading
10.000,person_1,person,1.0000,2.0000,0.0000,1.5708,
10.000,bot,robot,-3.0000,0.0000,0.0000,-0.5236,0.0000
"""


@runs_async
async def test_everyone_is_recorded_on_one_beat_while_the_server_runs(serve):
    hall = serve({"entities": {"bot": robot("bot", 3, 1, yaw=3.0)}}, rate=10)
    person, operator = await hall.join(), await hall.join("operator")
    await person.stand(1, 2, -0.5)
    await until(
        lambda: sum(bool(row["look_heading"]) for row in hall.rows()) >= 8,
        lambda: operator.drive(0, look=0.5),
    )
    rows = hall.rows()
    stamp = [row["time"] for row in rows if row["look_heading"]][-1]
    assert [",".join(row.values()) for row in rows if row["time"] == stamp] == [
        f"{stamp},person_1,person,1.0000,2.0000,0.0000,-0.5000,",
        f"{stamp},bot,robot,3.0000,1.0000,0.0000,3.0000,{3.5 - math.tau:.4f}",
    ]
    times = [float(row["time"]) for row in hall.rows("bot")]
    assert len(times) <= (times[-1] - times[0]) * 10 + 2


@runs_async
async def test_someone_who_declines_is_in_no_file(serve, tmp_path):
    hall = serve({"entities": {"bot": robot("bot", 3), "spare": robot("spare", 5)}})
    await hall.join("operator", name="Private driver", record=False)
    await hall.join(name="Private walker", record=False)
    hall.room.record(0.0, monotonic())
    assert hall.room.log.file is None
    await hall.join(name="Willing")
    await until(lambda: len(hall.rows("person_1")) > 3 and hall.rows("spare"))
    written = "".join(file.read_text() for file in (tmp_path / "logs").iterdir())
    assert "Willing" in written
    assert not any(word in written for word in ("Private", "person_2", ",bot,"))


@runs_async
async def test_names_stay_text_and_out_of_the_log(serve):
    hall = serve({"entities": {}})
    for name in ("=1+1", 'a,"b"\nc\x1b\u202e', "Åke 李"):
        await hall.join(name=name)
    await until(lambda: hall.rows("person_3"))
    with hall.room.log.file.with_suffix(".visits.csv").open(encoding="utf-8") as stream:
        assert [row["name"] for row in csv.DictReader(stream)] == ["'=1+1", 'a,"b" c', "Åke 李"]
    assert "1+1" not in hall.room.log.file.read_text()


def test_a_log_never_replaces_another(tmp_path):
    logs = [RoomLog(tmp_path, "hall") for _ in range(3)]
    for number, log in enumerate(logs):
        log.write(number, [LogRow("bot", "robot", Pose(), None)])
        log.close()
    assert [log.file.read_text().splitlines()[1][0] for log in logs] == ["0", "1", "2"]


def test_a_log_that_cannot_be_written_says_so_once_and_recovers(tmp_path, caplog):
    (tmp_path / "logs").touch()
    log, samples = RoomLog(tmp_path / "logs", "hall"), [LogRow("bot", "robot", Pose(), None)]
    log.write(0, samples)
    log.write(1, samples)
    assert log.broken
    assert caplog.text.count("cannot write its log") == 1
    (tmp_path / "logs").unlink()
    log.write(2, samples)
    log.close()
    assert not log.broken


@pytest.mark.parametrize(
    "text", [LOG, "\ufeff" + LOG.replace("\n", "\r\n"), LOG + "\n", LOG + "10.500,bot,rob"]
)
def test_the_export_is_in_unity_s_axes_and_degrees(tmp_path, text):
    (tmp_path / "log.csv").write_bytes(text.encode())
    assert main(["room", "--export", f"{tmp_path}/log.csv", "-o", f"{tmp_path}/log.ssv"]) == 0
    assert (tmp_path / "log.ssv").read_text().splitlines() == [
        "Time;ID;posX;posZ;rotY;robotCamY",
        "10.000;player_1_human;-2.0000;1.0000;270.00;-",
        "10.000;player_2_robot;0.0000;-3.0000;30.00;0.00",
    ]


@pytest.mark.parametrize(
    ("text", "output", "cause"),
    [
        (LOG + "11,bot,robot,x,0,0,0,\n", "new.ssv", "line 4"),
        ("a,b\n", "new.ssv", "not a room's log"),
        (LOG, "log.csv", "exists"),
        (LOG, "absent/new.ssv", "No such file"),
    ],
)
def test_a_bad_export_names_the_cause_and_loses_nothing(tmp_path, capsys, text, output, cause):
    (log := tmp_path / "log.csv").write_text(text)
    assert main(["room", "--export", str(log), "-o", f"{tmp_path}/{output}", "--force"]) == 2
    assert cause in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == [text]


def test_compare_finds_the_log_and_its_export_to_be_one_path(tmp_path):
    log = RoomLog(tmp_path, "hall")
    for time in np.arange(0, 10, 0.5):
        pose = Pose.from_rpy((time, math.sin(time), 0), (0, 0, time / 4))
        log.write(time, [LogRow("person_1", "person", pose, None)])
    log.close()
    assert main(["room", "--export", str(log.file), "-o", f"{tmp_path}/log.ssv"]) == 0
    assert mr_sim.compare(log.file, tmp_path / "log.ssv")["ape"]["rmse"] < 1e-4
