"""Watches a run for all of a scene's expectations."""

from dataclasses import asdict
from typing import Any

from mr_sim_core.expect.checks import CHECKS, Findings
from mr_sim_core.expect.spec import expectations
from mr_sim_core.expect.verdict import Verdict
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.world import World


class Judge:
    """An observer of a runtime. It keeps to the expectations that the run began with."""

    def __init__(self, scene: Scene) -> None:
        self._checks = [CHECKS[spec.kind](spec) for spec in expectations(scene)]

    @property
    def observers(self) -> "list[Judge]":
        """Itself, or nothing if nothing is expected: an observed world can skip no step."""
        return [self] if self._checks else []

    def __call__(self, world: World) -> None:
        for check in self._checks:
            check.look(world)

    def verdicts(self) -> list[Verdict]:
        """On the run so far."""
        return [check.verdict() for check in self._checks]

    def save(self) -> list[dict[str, Any]]:
        return [asdict(check.found) for check in self._checks]

    def restore(self, saved: list[dict[str, Any]], doubt: str = "") -> None:
        """Takes over another process's findings. ``doubt`` says why some may be missing."""
        for check, found in zip(self._checks, saved, strict=False):
            check.found = Findings(**found)
            if check.found.until is not None:
                check.found.doubt = check.found.doubt or doubt
