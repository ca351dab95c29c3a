"""A real gantry whose controller is a virtual one far away, and a client of its action."""

from mr_sim_core.api import ActionEvent
from support.arms import WALL, gantry
from support.build import head
from support.rig import Rig

ARM = {"joints": ["x", "z"], "gripper": []}
JAW = {"joints": ["jaw"], "action_type": "GripperCommand"}


def goal(*points, **rest):
    """Each point is seconds, x and z."""
    rows = [
        {"positions": [float(x), float(z)], "time_from_start": head(t, "")["stamp"]}
        for t, x, z in points
    ]
    return {"trajectory": {"joint_names": ["x", "z"], "points": rows}} | rest


def scene_with_controller(folder, keys=ARM, controller=None, **bodies):
    """The controller serves /controller, and the real arm /mr/controller."""
    actions = {"action_input": "mr/controller", "action_output": "controller"}
    stand_in = {
        "action_input": "controller",
        "input": None,
        "output": "states",
        "command_input": "command",
    }
    entities = {"arm": gantry(folder, **keys | actions)} | (bodies or {"wall": WALL})
    if controller is not False:
        far = gantry(folder, "virtual", **keys | stand_in | (controller or {}))
        entities["stand_in"] = far | {"pose": {"xyz": [0, 50, 0]}}
    return {"entities": entities}


class ActionRig(Rig):
    def __init__(self, scene, action="/mr/controller"):
        super().__init__(scene)
        self._action = action
        self.run(0.2)

    def run(self, seconds):
        self.run_to(self.now + seconds)

    def ask(self, name, kind="goal", data=None):
        self.send(f"{self._action}/_requests", ActionEvent(name, kind, data).message())

    def events(self, name, topic=None):
        found = map(ActionEvent.of, self.out(topic or f"{self._action}/_replies"))
        return [event for event in found if event.goal.partition("/")[0] == name]

    def ending(self, name):
        """How a goal has ended, and its result."""
        return self.events(name)[-1][1:]

    def joint(self, name="x"):
        state = self.last("/states")
        return state.position[state.name.index(name)]

    def track(self, name="x"):
        return [state.position[state.name.index(name)] for state in self.out("/states")]
