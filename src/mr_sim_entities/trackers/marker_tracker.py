"""``marker_tracker``: markers that a camera sees create, move and expire proxies."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import Field

from mr_sim_core.api import Entity, Failed, InputError, Outcome, Pose, Scene, Stimulus
from mr_sim_core.api.messages import nanoseconds
from mr_sim_entities.trackers.image_tracker import ImageTracker, ImageTrackerParameters
from mr_sim_entities.trackers.markers import Dictionary, board_of
from mr_sim_entities.trackers.tracked import Tracked, placed_by

if TYPE_CHECKING:
    from mr_sim_entities.trackers.registration.boards import Board


class _Thing(NamedTuple):
    entity: Entity
    dictionary: str
    board: "Board"
    expire: int  # nanoseconds


class _Sightings(NamedTuple):
    stamp: int
    poses: list[tuple[Entity, Pose]]  # in the world
    misfits: list[str]  # the paths of those whose markers were seen, but gave no pose


class MarkerTracker(ImageTracker):
    """Places every entity that is `tracked` by markers, for as long as this camera sees it."""

    class Params(ImageTrackerParameters):
        dictionary: Dictionary = Field(description="The family of the markers.")
        max_error: float = Field(
            3.0, gt=0, le=1000, description="Pixels by which a marker may miss the fitted pose."
        )

    params: Params
    places = "others"
    order = -1

    def watch_period(self) -> float:
        return 0.05

    def warnings(self, scene: Scene) -> list[str]:
        marked = (
            isinstance(a.params, Tracked.Params) and a.params.markers for a in scene.behaviours
        )
        idle = "it has nothing to track: give an entity 'tracked', with 'markers'"
        return super().warnings(scene) + ([] if any(marked) else [idle])

    def prepare(self, scene: Scene) -> None:
        self._things: list[_Thing] = []
        self._owners: dict[str, dict[int, str]] = defaultdict(dict)  # by dictionary, then by id
        for tracked in placed_by(self, scene):
            self._add(tracked.entity, tracked.params)
        self._gone: set[str] = set()

    def process(self, stimulus: Stimulus) -> tuple[Stimulus, Pose]:
        return stimulus, self.world.sensor_pose(stimulus.stamp, stimulus.message.header.frame_id)

    def model(self, given: tuple[Stimulus, Pose]) -> _Sightings:
        from mr_sim_entities.trackers.registration.fiducials import family

        stimulus, camera = given
        (grey, lens), found = self.read(stimulus), _Sightings(stimulus.stamp, [], [])
        seen = {name: family(name).find(grey, lens, ids) for name, ids in self._owners.items()}
        origin, earlier = camera @ Pose(lens.baseline), self.state.setdefault("poses", {})
        for entity, dictionary, board, _ in self._things:
            if seen[dictionary].keys().isdisjoint(board.markers):
                continue
            last = (
                origin.inverse() @ Pose(*earlier[entity.path]) if entity.path in earlier else None
            )
            try:
                fit = board.locate(lens, seen[dictionary], self.params.max_error, last)
            except Failed:
                found.misfits.append(entity.path)
                continue
            found.poses.append((entity, origin @ fit.pose))
            if not fit.ambiguous:
                earlier[entity.path] = list(origin @ fit.pose)
        return found

    def respond(self, found: _Sightings) -> Outcome:
        for entity, pose in found.poses:
            self.put(entity, found.stamp, pose)
            self._gone.discard(entity.path)
        self.state["lag"] = self.world.now - found.stamp
        self._expire(found.stamp)
        if found.misfits:
            return Outcome.partial("the markers do not fit the scene", *found.misfits)
        return Outcome.full("", *sorted(self.state.get("placed", ())))

    def watch(self) -> None:
        """Proxies expire also while no picture comes, or the camera itself is lost."""
        self._expire(self.world.now - self.state.get("lag", 0))

    def stop(self) -> None:
        for thing in self._things:
            self.lose(thing.entity)

    def _expire(self, stamp: int) -> None:
        for entity, _, _, expire in self._things:
            seen = self.state.get("placed", {}).get(entity.path)
            if entity.path not in self._gone and (seen is None or abs(stamp - seen) > expire):
                self._gone.add(entity.path)
                self.state.get("poses", {}).pop(entity.path, None)
                self.lose(entity)

    def _add(self, entity: Entity, params: Any) -> None:
        dictionary = params.dictionary or self.params.dictionary
        try:
            board = board_of(params.markers, dictionary)
        except InputError as error:
            raise InputError(f"the markers of '{entity.path}': {error}") from None
        for number in board.markers:
            if (owner := self._owners[dictionary].setdefault(number, entity.path)) != entity.path:
                raise InputError(f"marker {number} is on both '{owner}' and '{entity.path}'")
        self._things.append(_Thing(entity, dictionary, board, nanoseconds(params.expire)))
