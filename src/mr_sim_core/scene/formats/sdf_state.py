"""The ``<state>`` that Gazebo Classic saves with a world. It overrides what the models say."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.scene.formats.sdf_xml import pose_of, sizes


class SavedModel(NamedTuple):
    """Poses are in the world. Links and nested models go by scoped names, such as ``arm::hand``."""

    pose: Pose | None
    links: dict[str, Pose]
    scales: dict[str, tuple[float, ...]]  # the model's own is under ""

    def scale(self, link: str) -> tuple[float, ...]:
        return self.scales.get(link.rpartition("::")[0]) or self.scales.get("", (1.0, 1.0, 1.0))


UNSAVED = SavedModel(None, {}, {})


def saved_models(world: Element) -> dict[str, SavedModel]:
    """By name, from the first state, as Gazebo takes it."""
    return {model.get("name", ""): _saved(model) for model in world.findall("state[1]/model")}


def _saved(model: Element) -> SavedModel:
    saved = SavedModel(pose_of(model)[0] if model.find("pose") is not None else None, {}, {})
    for scope, inner in _nested(model):
        saved.scales[scope.removesuffix("::")] = sizes(inner, "scale", 1, 1, 1)
        for link in inner.findall("link[pose]"):
            saved.links[scope + link.get("name", "")] = pose_of(link)[0]
    return saved


def _nested(model: Element) -> Iterator[tuple[str, Element]]:
    waiting = [("", model)]
    while waiting:
        scope, model = waiting.pop()
        yield scope, model
        waiting += [(f"{scope}{inner.get('name')}::", inner) for inner in model.findall("model")]
