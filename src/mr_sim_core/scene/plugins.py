"""Finds behaviours through entry points, so that a user's plugin is loaded exactly as ours are."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from mr_sim_core.errors import InputError, choices
from mr_sim_core.scene.entity import Declared

GROUP = "mr_sim.behaviours"


@cache
def _installed() -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for point in entry_points(group=GROUP):
        rivals = found.setdefault(point.name, [])
        if all(point.value != rival.value for rival in rivals):
            rivals.append(point)
    return found


def behaviour_types() -> list[str]:
    return sorted(_installed())


def find_behaviour(name: Any) -> type[Declared]:
    """The class behind a behaviour's ``type``. Only that plugin is imported."""
    if not isinstance(name, str):
        raise InputError(f"a behaviour needs a 'type'. {choices('', _installed())}")
    if name not in _installed():
        _installed.cache_clear()  # It may have been installed since this process started.
    if name not in _installed():
        raise InputError(f"unknown behaviour type '{name}'. {choices(name, _installed())}")
    point, *rivals = _installed()[name]
    if rivals:
        raise InputError(f"two plugins claim '{name}': {point.value} and {rivals[0].value}")
    try:
        kind = point.load()
    except Exception as error:
        raise InputError(f"the plugin {point.value} failed to load: {error!r}") from error
    if not (isinstance(kind, type) and issubclass(kind, Declared)):
        raise InputError(f"the plugin {point.value} is not a subclass of Behaviour")
    return kind
