"""``track``: moves an entity, or each of its children, as a recording says."""

import math
from typing import NamedTuple

from pydantic import Field

from mr_sim_core.api import (
    AT_REST,
    Behaviour,
    Entity,
    File,
    Geo,
    InputError,
    Parameters,
    Scene,
    WorldHandle,
    choices,
)
from mr_sim_core.api.tables import Playback, id_text
from mr_sim_entities.movers.limbs import Limbs, walkers

from .paths import Played, Tracks, read_tracks

_BELOW = -1e4  # metres; where those wait whose track has not begun, or is over


class _Part(NamedTuple):
    """One entity, and the tracks that it plays, one after another."""

    entity: Entity
    paths: list[Played]
    limbs: Limbs


class Track(Behaviour):
    """Plays recorded tracks: one on its entity or, from a file of several, on its children."""

    class Params(Parameters):
        file: File = Field(description="CSV, TUM or GPX. Positions are in the parent's frame.")
        columns: tuple[str, ...] | None = Field(
            None, description="For a table without a header, such as [t, id, x, y]."
        )
        id: int | str | None = Field(None, description="The one track to play, of several.")
        time_scale: float = Field(
            1.0, ge=1e-12, le=1e6, description="Seconds for each unit of the file's time."
        )
        start: float = Field(
            0.0, ge=-1e9, le=1e9, description="The scenario time of the file's first point."
        )
        loop: bool = Field(False, description="Begins again when the recording ends.")
        turn: bool = Field(True, description="Turns as recorded, or else the way that it goes.")

    params: Params
    writes_pose = "moves"

    def validate(self, scene: Scene) -> None:
        tracks = self._tracks()
        if len(tracks) > 1 and not self._players():
            raise InputError(
                f"{self.params.file.name} has {len(tracks)} tracks. Pick one with 'id', or put "
                "this behaviour on an entity whose children are to play them"
            )
        self._cast(scene.world.geo)

    def warnings(self, scene: Scene) -> list[str]:
        played = sum(len(part.paths) for part in self._cast(scene.world.geo))
        lost = len(self._tracks()) - played
        unplayed = [f"{lost} tracks are not played, for want of a free child"] if lost else []
        return [*unplayed, *(note.rstrip(".") for note in self._read()[1])]

    def begin(self, world: WorldHandle) -> None:
        self._parts, self._several = self._cast(world.scene.world.geo), len(self._tracks()) > 1
        self._length = max(path.times[-1] for part in self._parts for path in part.paths)
        self._play(world, 0.0)

    def step(self, world: WorldHandle) -> None:
        self._play(world, world.dt)

    def _play(self, world: WorldHandle, seconds: float) -> None:
        self.state["time"] = self.state.get("time", 0.0) + seconds
        time = self.state["time"] - self.params.start
        if self.params.loop and time > self._length > 0:
            time %= self._length
        gaits = self.state.setdefault("gaits", {})
        for entity, paths, limbs in self._parts:
            playing = (p for p in paths if not self._several or p.times[0] <= time <= p.times[-1])
            if path := next(playing, None):
                pose, velocity = path.at(time)
            else:
                pose, velocity = world.local_pose(entity.path)._replace(z=_BELOW), AT_REST
            world.move(pose, velocity, entity.path)
            gait = gaits.setdefault(entity.path, [0.0, 0.0])
            limbs.walk(world, gait, math.hypot(*velocity.linear[:2]), seconds)

    def _read(self) -> tuple[Tracks, list[str]]:
        params = self.params
        return read_tracks(params.file, Playback(params.columns, params.time_scale != 1))

    def _tracks(self) -> Tracks:
        tracks, _ = self._read()
        if self.params.id is None:
            return tracks
        if (wanted := id_text(self.params.id)) not in tracks:
            name = self.params.file.name
            raise InputError(
                f"{name} has no track '{wanted}'. {choices(wanted, filter(None, tracks))}"
            )
        return {wanted: tracks[wanted]}

    def _players(self) -> list[Entity]:
        return [child for child in walkers(self.entity) if child.spec.swing is None]

    def _cast(self, geo: Geo | None) -> list[_Part]:
        """Gives each track to the first child that is free when it begins."""
        params, tracks = self.params, self._tracks()
        players = self._players() if len(tracks) > 1 else [self.entity]
        parts = [_Part(player, [], Limbs(player)) for player in players]
        for stamps, path in tracks.values():
            times = stamps * params.time_scale
            free = (p for p in parts if not p.paths or p.paths[-1].times[-1] + 0.1 < times[0])
            if part := next(free, None):
                part.paths.append(Played(times, path, part.entity.pose, params.turn, geo))
        return parts
