"""What a scene may say of its clients, and that only a file may name a command."""

import pytest

import mr_sim
from mr_sim_bridge.offline.lockstep import Lockstep
from mr_sim_core.scene.tree import load_scene
from support.build import save

NODE = {"command": ["sleep", 5]}


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ({}, "exactly one of 'command' and 'controller'"),
        ({"command": "ros2 run a b"}, "should be a list of words"),
        ({"command": ["run", False]}, "Put it in quotes"),
        ({"controller": "a:B", "pace": 2}, "'pace' goes with a 'command'"),
        (NODE | {"answers": {"scan": "/scan"}}, "cannot be its own answer"),
        (NODE | {"params": {"goal": {"path": [[1, 2]]}}}, "parameter 'goal.path' must be"),
        (NODE | {"params": {"mixed": [1, "a"]}}, "parameter 'mixed' must be"),
    ],
)
def test_a_bad_client_is_refused(client, text):
    with pytest.raises(mr_sim.InputError, match=text):
        mr_sim.check({"clients": {"amr": client}})


def test_parameters_take_the_forms_that_ros_has():
    scene = load_scene({"clients": {"amr": NODE | {"params": {"a": {"b": [2, 0.5]}, "n": [1]}}}})
    parameters = scene.programs["amr"].ros_parameters
    assert repr(parameters) == "{'a.b': [2.0, 0.5], 'n': [1]}"
    assert scene.programs["amr"].command == ["sleep", "5"]


@pytest.mark.parametrize(
    "edit",
    [
        {"set": {"clients.other": NODE}},
        {"set": {"clients.amr.command": ["other"]}},
        {"restore": {"clients": {"other": NODE}}},
        {"restore": {"clients": {"amr": {"command": ["other"]}}}},
        {"restore": {"clients": {"amr": NODE | {"folder": "/"}}}},
        {"restore": {"include": "other.yaml"}},
    ],
)
def test_no_edit_adds_or_changes_a_command(tmp_path, edit):
    save(tmp_path, {"clients": {"other": NODE}}, "other.yaml")
    run = Lockstep(load_scene(save(tmp_path, {"clients": {"amr": NODE}})), {}, lambda sent: None)
    run.execute({"restore": run.execute("snapshot")})
    with pytest.raises(mr_sim.InputError, match=r"cannot (add or )?change"):
        run.execute(edit)
    kept = {"amr": NODE | {"folder": str(tmp_path)}}
    assert run.execute("snapshot")["clients"] == kept
