"""The ``offered_qos_profiles`` of rosbag2.

Policies are numbers up to metadata version 8 and names from version 9. Every release reads numbers.
"""

from functools import lru_cache
from typing import Any

import yaml

from .metadata import dump_yaml, load_yaml

_POLICIES = {
    "history": ("keep_last", "keep_all", "unknown"),
    "reliability": ("reliable", "best_effort", "unknown", "best_available"),
    "durability": ("transient_local", "volatile", "unknown", "best_available"),
    "liveliness": ("automatic", "manual_by_node", "manual_by_topic", "unknown", "best_available"),
}
_TRANSIENT_LOCAL = 1
_UNSET = {"sec": 0, "nsec": 0}
_DEFAULT = {
    "history": 1,
    "depth": 10,
    "reliability": 1,
    "durability": 2,
    "deadline": _UNSET,
    "lifespan": _UNSET,
    "liveliness": 0,
    "liveliness_lease_duration": _UNSET,
    "avoid_ros_namespace_conventions": False,
}


@lru_cache(maxsize=256)
def is_latched(qos: str) -> bool:
    """Whether any recorded publisher was transient-local."""
    return any(profile["durability"] == _TRANSIENT_LOCAL for profile in _profiles(qos))


@lru_cache(maxsize=256)
def offered(qos: str, latched: bool) -> str:
    """The profiles to write. A player only offers a durability that all of them share."""
    profiles = _profiles(qos)
    if latched:
        profiles = [{**each, "durability": _TRANSIENT_LOCAL} for each in profiles or [_DEFAULT]]
    return dump_yaml(profiles).strip() if profiles else ""


def _profiles(qos: str) -> list[dict[str, Any]]:
    try:
        recorded = load_yaml(qos) if qos else None
    except yaml.YAMLError:
        return []
    if not isinstance(recorded, list):
        return []
    return [
        {key: _number(key, profile.get(key, default)) for key, default in _DEFAULT.items()}
        for profile in recorded
        if isinstance(profile, dict)
    ]


def _number(key: str, value: Any) -> Any:
    if key not in _POLICIES or isinstance(value, int):
        return value
    names = _POLICIES[key]
    return names.index(value) + 1 if value in names else 0
