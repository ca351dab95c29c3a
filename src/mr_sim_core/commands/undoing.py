"""Takes edits back, and makes them again. Time, and all that an edit left alone, go on."""

from collections import deque

from mr_sim_core.commands import editing, reading
from mr_sim_core.commands.history import Step, rebased, reposed
from mr_sim_core.commands.scenario import Scenario
from mr_sim_core.errors import InputError
from mr_sim_core.scene import paths
from mr_sim_core.scene.fields import PoseSpec


def undo(scenario: Scenario) -> str:
    return _reverse(scenario, scenario.history.done, scenario.history.undone, "undo")


def redo(scenario: Scenario) -> str:
    return _reverse(scenario, scenario.history.undone, scenario.history.done, "redo")


def _reverse(scenario: Scenario, source: deque[Step], target: deque[Step], word: str) -> str:
    """Reverses the last step of ``source``, and gives ``target`` the step that reverses that."""
    if not source:
        raise InputError(f"There is nothing to {word}.")
    step, history, scene = source[-1], scenario.history, scenario.runtime.scene
    before, after = scenario.data, rebased(scenario.data, step.after, step.before)
    written = dict(reposed(before, after))
    moved = [scene[path] for path in written | dict(step.places) if path in scene]
    places = editing.places_of(scenario, moved)
    if step.rebuilds or not all(map(editing.is_passive, moved)):
        placed = after
        for path in places.keys() & step.places.keys():
            placed = paths.write(placed, f"{path}.pose", reading.pose_data(step.places[path]))
        scenario.load(placed, moved={entity.path for entity in moved})
    else:
        poses = {e: PoseSpec.model_validate(written.get(e.path)).resolve() for e in moved}
        editing.teleport(scenario, poses)
    scenario.data = after
    scenario.edits += 1
    source.pop()
    target.append(Step(step.label, before, after, history.authored, step.rebuilds, places))
    history.authored = step.authored
    scenario.emit(f"{word}ne", step.label)
    return step.label
