"""The console's logic, without a browser: health, holds, forms, tools and recordings."""

import re
from contextlib import closing

import numpy as np
import pytest

import mr_sim
from mr_sim_bridge.web.console import alerts, forms, tools
from mr_sim_bridge.web.console.moment import Vital
from mr_sim_bridge.web.console.panels.saving import allowed_file
from mr_sim_bridge.web.console.panels.yaml_editor import changes_in
from mr_sim_bridge.web.console.sources.health import Health
from mr_sim_bridge.web.console.sources.recorded import RecordedSource
from mr_sim_bridge.web.console.sources.stepped import SteppedSource
from mr_sim_core.names import Names
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import load_scene
from support.console import lockstep, scene_file


def test_what_goes_quiet_or_never_came_is_a_fault_within_two_seconds_and_stays_one(tmp_path):
    scene, health = load_scene(scene_file(tmp_path, guard={})), Health()
    health.hear([Vital("robot drive_guard", "ok", "ok", {})], 0.0)
    assert {vital.level for vital in health.vitals(scene, 0.0)} == {"ok", "warn"}
    for now in (1.7, 3600.0):
        health.hear([Vital("world", "ok", "running", {})], now)
        rows = {vital.name: vital for vital in health.vitals(scene, now)}
        assert [row.level for row in rows.values()] == ["ok"] + ["stale"] * 4
        assert rows["robot drive_guard"].text.startswith(
            "silent, because its process 'robot' hangs"
        )
        assert rows["robot.laser laser"].text.startswith("never heard")
        assert rows["robot drive_guard"].lasted == int(now)


def test_a_hold_is_told_with_who_holds_why_and_what_ends_it(tmp_path):
    run = lockstep(scene_file(tmp_path, guard={"long_hold": 0.2}), speed=0.2)
    source, guards = SteppedSource(run), alerts.guards_of(run.host.runtime.scene)

    def after(command):
        source.send(command)
        list(run.run(0.5))
        return " ".join(alerts.holds(source.moment(returns=False, pictures=False), guards))

    assert after("help") == ""
    assert re.match("Its drive_guard holds robot, because .*paused. Press Resume", after("pause"))
    assert re.match("Its drive_guard holds robot, after a long hold.*press Let go", after("resume"))


@pytest.mark.parametrize("name", ["pioneer", "screw_remover", "waypoints", "hri"])
def test_every_field_of_a_form_takes_the_value_that_it_shows(name):
    scene = load_scene(shipped("config", "scenes", f"{name}.yaml"))
    groups = (group for entity in scene.entities[:-1] for _, group in forms.groups(scene, entity))
    fields = [field for group in groups for field in group]
    assert len(fields) > 20
    for field in fields:
        if isinstance(field.value, str) and field.value:
            assert forms.written(field.read(field.value)) == field.value


def test_a_field_has_its_unit_and_its_range(tmp_path):
    scene = load_scene(scene_file(tmp_path))
    ((_, body),) = forms.groups(scene, scene["post"])
    allowed = {field.label: field.allowed for field in body}
    assert allowed["mass, kg"] == allowed["radius, m"] == "a number above 0"
    assert allowed["friction"] == "a number from 0 to 10"
    refusal = "the world: entities.a.behaviours[0].points[1]: should be a list"
    assert forms.plainly(refusal) == "points: should be a list"


def test_edited_yaml_sets_only_the_keys_that_changed():
    changes = changes_in("a", "mass: 1\nfriction: 2\nid: 3", "mass: 1\nfriction: 4")
    assert changes == {"a.friction": 4, "a.id": None}


@pytest.mark.parametrize("name", ["../up", "/tmp/x", ".hidden", "", "link"])
def test_a_page_saves_only_in_the_allowed_folder(tmp_path, name):
    (tmp_path / "link.yaml").symlink_to(tmp_path.parent / "outside.yaml")
    assert allowed_file(tmp_path, "my course") == tmp_path / "my course.yaml"
    with pytest.raises(mr_sim.InputError):
        allowed_file(tmp_path, name)


def test_a_drawn_route_replaces_only_the_motion(tmp_path):
    follows = {"type": "position", "input": "odom", "when": "real"}
    route = {"type": "route", "points": [[0, 0], [9, 0]], "speed": 0.3}
    scene = load_scene({"entities": {"cart": {"behaviours": [follows, route]}}})
    mr_sim.simulate(scene, 0.1, tmp_path / "run")
    with closing(RecordedSource(tmp_path / "run", scene, Names())) as source:
        moment = source.moment(returns=False, pictures=False)
    drawn, *kept = tools.route_command(moment, scene["cart"], [(0, 2, 0)])["set"]["cart.behaviours"]
    assert (drawn["points"][-1], drawn["speed"], kept) == ([0, 2], 0.3, [follows])


def test_a_recording_has_what_came_later_its_marks_and_its_closest_moment(tmp_path):
    def ball(x, y):
        return {"shape": {"sphere": {"radius": 0.25}}, "pose": {"xyz": [x, y, 1]}}

    route = {"type": "route", "points": [[0, 0], [9, 0]]}
    scene = load_scene(
        {
            "entities": {"cart": ball(0, 0) | {"behaviours": [route]}, "early": ball(4, 0.4)},
            "triggers": [{"when": {"time": 1}, "do": [{"add": {"late": ball(2, 0.8)}}]}],
            "expect": [{"entity": "cart", "clearance": 0.1}],
        }
    )
    mr_sim.simulate(scene, 5, tmp_path / "run")
    with closing(RecordedSource(tmp_path / "run", scene, Names())) as source:
        for source.position, there in ((0.5, False), (1.5, True)):
            assert ("late" in source.moment(returns=False, pictures=False).scene) == there
        marks, profile = {mark.kind: mark.time for mark in source.marks}, source.profile("cart")
    wanted = {"Trigger": 1, "Edit": 1, "Contact": 3.7, "Failure": 4}
    assert marks == pytest.approx(wanted, abs=0.11)
    assert profile.closest[:3] == (pytest.approx(4), pytest.approx(-0.1, abs=0.002), "early")
    assert np.interp(2, profile.times, profile.clearances) == pytest.approx(0.3, abs=0.002)
    assert np.nanmax(np.abs(profile.speeds - 1)) < 1e-6
