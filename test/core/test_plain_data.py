"""What a behaviour shares, tells and keeps is the same under every host, and after a snapshot."""

import json

import numpy as np
import pytest

import mr_sim
from mr_sim.plugin import Pose, Velocity
from mr_sim_core import plain_data
from mr_sim_core.scene import yaml_text
from support.build import save
from support.plugins import install

ECHO = """
import numpy as np
from mr_sim.plugin import Behaviour, Output, Pose, messages

class Echo(Behaviour):
    def ports(self):
        return {"output": Output("echo", messages.String)}

    def rate(self):
        return 20

    def process(self, stimulus):
        self.state.setdefault("kept", np.ones(2, np.uint8))
        self.tell({"told": np.eye(2, dtype=np.float32), 7: (np.int64(1), Pose(2.0))})
        if shared := self.world.shared():
            return messages.String(repr([shared, self.state["kept"]]))

    def hear(self, data, world):
        world.share(data | {"shared": np.arange(3)})
"""
SCENE = {"entities": {"it": {"process": "apart", "behaviours": [{"type": "echo"}]}}}
SAID = {"told": np.eye(2, dtype=np.float32), 7: (1, Pose(2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0))}
EXPECTED = repr([SAID | {"shared": np.arange(3)}, np.ones(2, np.uint8)])


@pytest.mark.parametrize(
    "value",
    [
        np.zeros((0, 3)),
        np.array([[True], [False]]),
        np.array([np.inf, 1e-300]),
        {"$tuple": [1]},
        {(1, 2): [None, "a", (Velocity((1.0, 0.0, 0.0), (0.0, 0.0, 2.0)),)]},
    ],
)
def test_a_value_comes_back_from_json_and_from_yaml_as_it_was(value):
    data = plain_data.encode(value)
    for again in (json.loads(json.dumps(data)), yaml_text.parse(yaml_text.dump(data), "")[0]):
        assert repr(plain_data.decode(again)) == repr(value)


def test_what_no_other_process_could_receive_is_refused_by_name():
    with pytest.raises(mr_sim.InputError, match="A set is not plain data"):
        plain_data.copied({"seen": {1}})


def test_numpy_values_are_the_same_in_lockstep_and_after_a_snapshot(tmp_path, site):
    install(site, ECHO, echo="Echo")
    for scene, snapshot in ((SCENE, tmp_path / "s.yaml"), (tmp_path / "s.yaml", None)):
        heard = []
        assert mr_sim.simulate(scene, 0.2, on_message=heard.append, snapshot=snapshot).ok
        assert {record.message.data for record in heard} == {EXPECTED}


def test_numpy_values_are_the_same_between_live_processes(ros):
    ros.install(ECHO, echo="Echo")
    heard = ros.collect("/echo", "std_msgs/msg/String")
    ros.run(save(ros.folder, SCENE))
    assert ros.until(lambda: heard)[0].data == EXPECTED
