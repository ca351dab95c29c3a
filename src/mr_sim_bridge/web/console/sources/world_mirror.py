"""Makes moments from a running runtime's mirror, and from the messages of its sensors."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mr_sim_bridge.web.console.devices import Device, devices_of, mount_of
from mr_sim_bridge.web.console.moment import Moment, Reading
from mr_sim_bridge.web.console.sources.reports import OutcomeLog
from mr_sim_core.api.view import WorldView
from mr_sim_core.geometry.pose import IDENTITY, Pose, Vector
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND, Message, stamp_of
from mr_sim_core.runtime.message_part import time_offset
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.runtime.wiring import Wire, Wiring
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.ghosts import ghosts_in

TRAIL_POINTS = 1500
_TRAIL_STEP = 0.03  # metres
_MOST_TRAILS = 50
_PAIRED = 8  # messages that are kept of a topic, to find an output's input among


def travellers(scene: Scene) -> list[Entity]:
    """The entities that leave a trail: whole robots and bodies, and robots first."""
    moving = [e for e in scene.entities if e.mobile_itself and e.assembly is e]
    return sorted(moving, key=lambda entity: not entity.behaviours)[:_MOST_TRAILS]


class WorldMirror:
    """It is no more thread-safe than its runtime."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.log = runtime, OutcomeLog()
        self._wiring: Wiring | None = None
        self._devices: list[Device] = []
        self._heard: dict[str, deque[Message]] = {}
        self._mounts: dict[str, Pose] = {}
        self._trails: dict[str, deque[Vector]] = {}
        self._epoch: int | None = None

    @property
    def devices(self) -> list[Device]:
        if self._wiring is not self.runtime.wiring:
            self._wiring = self.runtime.wiring
            self._devices = devices_of(self._wiring)
        return self._devices

    @property
    def time(self) -> float:
        state = self.runtime.mirror.history.latest
        return max(state.elapsed, 0) / SECOND if state else 0.0

    def wanted(self, returns: bool, pictures: bool) -> dict[str, Wire]:
        """By topic, the wires to listen on. What was heard on any other is forgotten."""
        shown = [device for device in self.devices if (pictures if device.camera else returns)]
        wires = [wire for device in shown for wire in (device.output, device.original)]
        wires += [device.info for device in self.devices if returns or pictures]
        found = {wire.topic: wire for wire in wires if wire}
        self._heard = {topic: self._heard.get(topic, deque(maxlen=_PAIRED)) for topic in found}
        return found

    def hear(self, topic: str, message: Message) -> None:
        if topic in self._heard:
            self._heard[topic].append(message)

    def moment(self) -> Moment | None:
        runtime, mirror = self.runtime, self.runtime.mirror
        if (state := mirror.history.latest) is None:
            return None
        where = mirror.arrange(runtime.now, mirror.sources)
        phase = state.halt or ("running" if state.elapsed >= 0 else "waiting")
        ghosts = ghosts_in(state, runtime.scene)
        moment = Moment(runtime.scene, self.devices, where, self.time, phase, ghosts)
        moment.surroundings = mirror.surroundings.solids
        infos = ((d.key, self._heard.get(d.info.topic)) for d in self.devices if d.info)
        moment.lenses = {key: heard[-1] for key, heard in infos if heard}
        moment.readings, moment.mounts = dict(self._readings()), dict(self._mounts)
        if state.epoch != self._epoch:
            self._epoch, self._trails = state.epoch, {}
        self._extend_trails(moment)
        moment.standing, moment.log = [*self.log.standing.values()], [*self.log.entries]
        return moment

    def _readings(self) -> Iterator[tuple[str, Reading]]:
        for device in self.devices:
            message, original = self._pair(device)
            if message is None:
                continue
            frame = message.header.frame_id
            if device.by_tf and (mount := mount_of(self.runtime, device, frame, self.runtime.now)):
                self._mounts[device.key] = mount
            stamp = stamp_of(message) + time_offset(device.owner)
            try:
                pose = WorldView(self.runtime, self.runtime.mirror, device.owner).pose(
                    stamp, exact=False
                )
            except Failed:
                pose = None
            if device.camera or (pose and (device.key in self._mounts or not device.by_tf)):
                pose = (pose or IDENTITY) @ self._mounts.get(device.key, IDENTITY)
                yield device.key, Reading(message, original, pose)

    def _pair(self, device: Device) -> tuple[Message, Message]:
        """The newest output whose input has been heard too."""
        outputs: Sequence[Any] = self._heard.get(device.output.topic, ())
        if outputs and not device.original:
            return outputs[-1], None
        inputs = self._heard.get(device.original.topic, ()) if device.original else ()
        stamps = {stamp_of(message): message for message in inputs}
        pairs = ((m, stamps[stamp_of(m)]) for m in reversed(outputs) if stamp_of(m) in stamps)
        return next(pairs, (None, None))

    def _extend_trails(self, moment: Moment) -> None:
        placed = [e for e in travellers(moment.scene) if moment.where.present[e.index]]
        self._trails = {
            e.path: self._trails.get(e.path, deque(maxlen=TRAIL_POINTS)) for e in placed
        }
        for entity in placed:
            trail, here = self._trails[entity.path], moment.pose(entity).xyz
            if not trail or math.dist(trail[-1], here) > _TRAIL_STEP:
                trail.append(here)
        moment.trails = {path: np.array(trail) for path, trail in self._trails.items()}
