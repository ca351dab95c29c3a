"""The journal from which a restarted world goes on."""

import os
import shutil
import signal

import mr_sim
from support.build import save

BALL = {"shape": {"sphere": {"radius": 0.5}}}


def test_a_journal_serves_its_own_scene_and_is_refused_for_another(ros, tmp_path):
    ros.environment["MR_SIM_JOURNAL"] = str(tmp_path)
    first = save(tmp_path, {"entities": {"ball": BALL}}, "a.yaml")
    run = ros.run(first)
    with mr_sim.connect(timeout=60) as world:
        world.set("values.kept", 7)
        ros.until((journal := tmp_path / "mr.world.json").exists)
        ros.until(lambda: '"kept": 7' in journal.read_text())
        run.kill()
        run.wait()
        assert ros.run(save(tmp_path, {"entities": {"bat": BALL}}, "b.yaml")).wait(60) == 2
        assert f"is that of {first}, not of this scene" in ros.log()
        ros.run(first)
        ros.until(lambda: "goes on from its journal" in ros.log())
        assert world.get("values.kept") == 7


def test_a_journal_that_cannot_be_written_is_reported_and_the_restart_names_the_loss(ros, tmp_path):
    folder = tmp_path / "journal"
    ros.environment["MR_SIM_JOURNAL"] = str(folder)
    other = {"process": "other", "behaviours": [{"type": "laser", "output": "scan"}]}
    ros.run(save(tmp_path, {"entities": {"ball": BALL, "eye": other}}))
    ros.until(lambda: "The journal cannot be written, so a restart would lose" in ros.log())
    with mr_sim.connect(timeout=60) as world:
        folder.mkdir()
        world.set("values.kept", 1)
        ros.until(lambda: "The journal is written again" in ros.log())
        folder.rename(tmp_path / "aside")
        world.set("ball.pose.xyz", [1, 2, 3])
        ros.until(lambda: ros.log().count("The journal cannot be written") == 2)
        os.kill(ros.pid("main"), signal.SIGKILL)
        shutil.move(tmp_path / "aside", folder)
        ros.until(lambda: "These edits are lost: changed/ball.pose.xyz." in ros.log())
        assert world.get_many("values.kept", "ball.pose.xyz") == {
            "values.kept": 1,
            "ball.pose.xyz": [0, 0, 0],
        }
