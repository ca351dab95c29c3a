"""The messages on ``mr/changes``: a run's edits and triggers, so that a recording has them."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from mr_sim_core.commands.events import EDITS
from mr_sim_core.commands.scenario import Scenario
from mr_sim_core.messages import Message, ros
from mr_sim_core.plain_data import plain
from mr_sim_core.scene.difference import Difference, difference
from mr_sim_core.scene.tree import Scene

TOPIC, TYPE = "changes", "std_msgs/msg/String"
_LABELS = ("triggered/", *EDITS)
_VALUES = ("changed/values", "removed/values")


class Changes:
    """Each message is JSON. Its scene is a difference from the last message's, or the first."""

    def __init__(self) -> None:
        self._scene: Scene | None = None
        self._seen = 0

    def take(self, scenario: Scenario) -> dict[str, Any]:
        """What is new, if anything is. Live, only this needs the runtime's lock."""
        scene, before = scenario.runtime.scene, self._scene or scenario.first
        if scenario.events.count == self._seen and scene is before:
            return {}
        fresh, self._seen = scenario.events.since(self._seen), scenario.events.count
        labels = (event.label for event in fresh if not event.label.startswith(_VALUES))
        found: dict[str, Any] = {"events": [each for each in labels if each.startswith(_LABELS)]}
        if scene is not before:
            found["scene"] = difference(before.document.data, scene.document.data)._asdict()
            found |= {"from_first": self._scene is None, "folder": str(scene.document.folder)}
            self._scene = scene
        return found if any(found.values()) else {}


def changes_message(taken: dict[str, Any]) -> Message:
    return ros.std_msgs__msg__String(json.dumps(taken, default=plain))


def scene_after(changes: dict[str, Any], first: Scene, last: Scene) -> Scene:
    """It may import no behaviour's file that the first scene does not."""
    if "scene" not in changes:
        return last
    base = first if changes["from_first"] else last
    data = Difference(**changes["scene"]).applied_to(base.document.data)
    return Scene(
        replace(last.document.edited(data, "the recording"), folder=Path(changes["folder"]))
    )
