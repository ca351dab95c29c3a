"""A mixed reality simulator for ROS 2.

This module and ``mr_sim.plugin`` are the whole Python interface. Names load on first use, so that
the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mr_sim._check import check
    from mr_sim._offline import Record, augment, replay, simulate
    from mr_sim.live.launching import launch_actions
    from mr_sim_bridge.offline.summary import Stream, Summary
    from mr_sim_core.errors import InputError

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Record",
    "Stream",
    "Summary",
    "augment",
    "check",
    "launch_actions",
    "replay",
    "simulate",
]

_HOMES = {
    "InputError": "mr_sim_core.errors",
    "Record": "mr_sim._offline",
    "Stream": "mr_sim_bridge.offline.summary",
    "Summary": "mr_sim_bridge.offline.summary",
    "augment": "mr_sim._offline",
    "check": "mr_sim._check",
    "launch_actions": "mr_sim.live.launching",
    "replay": "mr_sim._offline",
    "simulate": "mr_sim._offline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mr_sim' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
