"""The contacts, holds and failed expectations of a recording."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from mr_sim_bridge.bags.staging import VERDICTS
from mr_sim_bridge.web.console.moment import Entry, Mark
from mr_sim_core.errors import InputError
from mr_sim_core.scene.entity import GROUND
from mr_sim_core.world.interaction_map import ENDED


def marks_in(log: Iterable[Entry]) -> Iterator[Mark]:
    for entry in log:
        others = ", ".join(other for other in entry.others if other != GROUND)
        if entry.behaviour == "contact" and entry.reason != ENDED and others:
            yield Mark(entry.time, "Contact", f"{entry.entity} with {others}")
        elif entry.reason.startswith(("held", "stopped at")):
            yield Mark(entry.time, "Hold", f"{entry.entity} {entry.reason} {others}".strip())


def failures(run: Path, started: float, length: float) -> list[Mark]:
    """``started`` is the second at which scenario time began. One with no time is at the end."""
    file = (run if run.is_dir() else run.parent) / VERDICTS
    try:
        verdicts = json.loads(file.read_bytes()) if file.is_file() else []
        return [
            Mark(
                length if each["time"] is None else min(started + each["time"], length),
                "Failure",
                f"{each['name']}: {each['detail']}",
            )
            for each in verdicts
            if each["status"] == "failed"
        ]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{file} cannot be read ({error!r}). Mend it, or remove it.") from None
