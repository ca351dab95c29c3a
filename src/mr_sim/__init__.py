"""A mixed reality simulator for ROS 2.

This module and ``mr_sim.plugin`` are the whole Python interface. Names load on first use, so that
the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mr_sim._check import check as check
    from mr_sim._connect import connect as connect
    from mr_sim._offline import Record as Record
    from mr_sim._offline import Simulation as Simulation
    from mr_sim._offline import augment as augment
    from mr_sim._offline import replay as replay
    from mr_sim._offline import simulate as simulate
    from mr_sim.analysis.api import compare as compare
    from mr_sim.processes.launching import launch_actions as launch_actions
    from mr_sim_bridge.summary import Stream as Stream
    from mr_sim_bridge.summary import Summary as Summary
    from mr_sim_core.client import Event as Event
    from mr_sim_core.client import WorldClient as WorldClient
    from mr_sim_core.errors import InputError as InputError
    from mr_sim_core.expect.verdict import Verdict as Verdict

_HOMES = {
    "Event": "mr_sim_core.client",
    "InputError": "mr_sim_core.errors",
    "Record": "mr_sim._offline",
    "Simulation": "mr_sim._offline",
    "Stream": "mr_sim_bridge.summary",
    "Summary": "mr_sim_bridge.summary",
    "Verdict": "mr_sim_core.expect.verdict",
    "WorldClient": "mr_sim_core.client",
    "augment": "mr_sim._offline",
    "check": "mr_sim._check",
    "compare": "mr_sim.analysis.api",
    "connect": "mr_sim._connect",
    "launch_actions": "mr_sim.processes.launching",
    "replay": "mr_sim._offline",
    "simulate": "mr_sim._offline",
}

__version__ = "0.1.0"
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mr_sim' has no attribute '{name}'")
    try:
        return getattr(importlib.import_module(_HOMES[name]), name)
    except ImportError as error:
        from mr_sim._requirements import advice

        if lacking := advice(error):
            raise type(error)(lacking, name=error.name) from None
        raise


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
