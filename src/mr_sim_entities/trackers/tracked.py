"""``tracked``: leaves an entity's pose to a camera."""

from typing import Any

from pydantic import Field

from mr_sim_core.api import Attached, Behaviour, Entity, InputError, Parameters, Scene, choices
from mr_sim_core.api.fields import Frame
from mr_sim_entities.trackers.markers import Dictionary, Markers


class Tracked(Behaviour):
    """An object with `markers` is placed by a `marker_tracker`. A robot without any is placed by
    the `marker_pose` or `plane_pose` of a camera that it carries."""

    class Params(Parameters):
        markers: Markers | None = Field(None, description="With poses in the entity's frame.")
        dictionary: Dictionary | None = Field(None, description="By default, the tracker's.")
        expire: float = Field(
            1.0, gt=0, le=1e9, description="Seconds that an object stays once it is out of sight."
        )
        camera: str | None = Field(None, description="The camera's path, if several could do it.")
        frame: Frame | None = Field(
            None, description="A robot's tf frame, to find the mount of a camera without a pose."
        )

    params: Params
    writes_pose = "follows"
    transient = True

    def validate(self, scene: Scene) -> None:
        camera = _placer(self.params, self.entity, scene).entity
        if self.params.markers:
            return
        if not (camera.spec.pose or self.params.frame):
            raise InputError(
                f"where is '{camera.path}' mounted? Give it a 'pose', or give this behaviour the "
                "robot's tf 'frame'"
            )
        between = camera.lineage[1 : camera.lineage.index(self.entity)]
        if camera.spec.pose and any(part.mobile_itself or part.spec.link for part in between):
            raise InputError(
                f"'{camera.path}' moves on the robot. Take its 'pose' away, and give this "
                "behaviour the robot's tf 'frame'"
            )


def placed_by(behaviour: Behaviour, scene: Scene) -> list[Attached]:
    """The ``tracked`` behaviours whose entities this one must place."""
    found = []
    for attached in scene.behaviours:
        if isinstance(attached.params, Tracked.Params):
            placer = _placer(attached.params, attached.entity, scene)
            found += [attached] * (placer.params is behaviour.params)
    return found


def _placer(params: Any, entity: Entity, scene: Scene) -> Attached:
    if params.markers:
        cameras = [other for other in scene.entities if entity not in other.lineage]
        wanted, none = "others", "no other entity has a 'marker_tracker' to see it"
    else:
        cameras, wanted = list(entity.subtree())[1:], "carrier"
        none = "it needs 'markers', or a child with a 'marker_pose' or a 'plane_pose'"
    attached = (each for camera in cameras for each in camera.behaviours)
    able = {a.entity.path: a for a in attached if getattr(a.kind, "places", None) == wanted}
    if not able:
        raise InputError(f"nothing places '{entity.path}': {none}")
    if params.camera is None and len(able) == 1:
        return next(iter(able.values()))
    if params.camera not in able:
        offer = choices(params.camera or "", able)
        raise InputError(f"'camera' must name the one that places '{entity.path}'. {offer}")
    return able[params.camera]
