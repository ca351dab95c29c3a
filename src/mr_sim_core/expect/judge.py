"""Watches a run for all of a scene's expectations."""

import copy
from dataclasses import asdict
from typing import Any

from mr_sim_core.commands.events import Events
from mr_sim_core.commands.scenario import Scenario
from mr_sim_core.expect.checks import Check, Findings
from mr_sim_core.expect.happenings import EventCheck, TopicCheck
from mr_sim_core.expect.motion import KeepDistance, MaxSpeed, Reach, Touch
from mr_sim_core.expect.paths import Paths
from mr_sim_core.expect.spec import expectations
from mr_sim_core.expect.surfaces import Clearance, TimeToCollision
from mr_sim_core.expect.verdict import Verdict
from mr_sim_core.messages import SECOND, Message
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.world import World

_CHECKS: dict[str, type[Check]] = {
    "reach": Reach,
    "touch": Touch,
    "keep_distance": KeepDistance,
    "max_speed": MaxSpeed,
    "clearance": Clearance,
    "time_to_collision": TimeToCollision,
    "event": EventCheck,
    "topic": TopicCheck,
}


class Judge:
    """An observer of a runtime. It keeps to the expectations that the run began with."""

    def __init__(self, scene: Scene) -> None:
        self._checks = [_CHECKS[spec.kind](spec) for spec in expectations(scene)]
        self.paths = Paths([check.spec.entity for check in self._checks if check.spec.entity])
        self.topics: dict[str, list[TopicCheck]] = {}  # those that the host must let it `hear`
        self._runtime: Runtime | None = None
        self._events: Events | None = None
        self._seen = 0

    def watch(self, runtime: Runtime) -> None:
        """Call it before the world is made. If nothing is expected, the world may skip steps."""
        self._runtime = runtime
        runtime.observers += [self] if self._checks else []
        for check in self._checks:
            check.offline = not runtime.host.live
            if isinstance(check, TopicCheck):
                topic = runtime.wiring.names.topic(check.spec.topic or "")
                self.topics.setdefault(topic, []).append(check)

    def __call__(self, world: World) -> None:
        self._notice_events()
        for check in self._checks:
            check.look(world)
        self.paths.look(world)

    def hear(self, topic: str, message: Message, time: int) -> None:
        """Takes a message of one of its ``topics``, which came at this time of the clock."""
        world = self._runtime and self._runtime.world
        if world and world.started:
            self._notice_events()
            for check in self.topics[topic]:
                check.hear(message, max(time - world.time + world.elapsed, 0) / SECOND)

    def verdicts(self, doubt: str = "") -> list[Verdict]:
        """On the run so far. ``doubt`` says why that is not the whole run."""
        self._notice_events()
        copies = [copy.copy(check) for check in self._checks]
        for check in copies:
            check.found = copy.deepcopy(check.found)
            check.found.doubt = check.found.doubt or doubt
        return [check.verdict() for check in copies]

    def save(self) -> list[dict[str, Any]]:
        return [asdict(check.found) for check in self._checks]

    def restore(self, saved: list[dict[str, Any]], doubt: str = "") -> None:
        """Takes over another process's findings. ``doubt`` says why some may be missing."""
        for check, found in zip(self._checks, saved, strict=False):
            check.found = Findings(**found)
            if check.found.until is not None:
                check.found.doubt = check.found.doubt or doubt

    def _notice_events(self) -> None:
        scenario = self._runtime and self._runtime.scenario
        if not isinstance(scenario, Scenario):
            return
        if scenario.events is not self._events:
            self._events, self._seen = scenario.events, 0
        if self._seen < scenario.events.count:
            fresh, self._seen = scenario.events.since(self._seen), scenario.events.count
            for event in fresh:
                for check in self._checks:
                    check.notice(event)
