"""Finds a behaviour's class: by an entry point, as ours are found, or in a user's own file."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from mr_sim_core.errors import InputError, choices
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.entity import Declared
from mr_sim_core.scene.files import find_file
from mr_sim_core.scene.python_files import FILE_AND_CLASS, import_file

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


def find_behaviour(name: object, document: Document | None = None) -> type[Declared]:
    """The class behind a ``type`` that a document gives. Only that plugin is imported."""
    if not isinstance(name, str):
        raise InputError(f"a behaviour needs a 'type'. {choices('', _installed())}")
    if document and (named := FILE_AND_CLASS.fullmatch(name)):
        source, kind = name, _from_file(named[1], named[2], document)
    else:
        point = _entry_point(name)
        try:
            source, kind = point.value, point.load()
        except Exception as error:
            raise InputError(f"the plugin {point.value} failed to load: {error!r}") from error
    if not (isinstance(kind, type) and issubclass(kind, Declared)):
        raise InputError(f"the plugin {source} is not a subclass of Behaviour")
    return kind


def _entry_point(name: str) -> EntryPoint:
    if name not in _installed():
        _installed.cache_clear()  # It may have been installed since this process started.
    if name not in _installed():
        own = ":" in name or name.endswith(".py")
        hint = "Name your own class as file.py:Class" if own else choices(name, _installed())
        raise InputError(f"unknown behaviour type '{name}'. {hint}")
    point, *rivals = _installed()[name]
    if rivals:
        raise InputError(f"two plugins claim '{name}': {point.value} and {rivals[0].value}")
    return point


def _from_file(written: str, name: str, document: Document) -> object:
    file = find_file(written, document.folder)
    document.permit(file)
    try:
        # A running world keeps the code that it has, so that all its processes agree.
        members = vars(import_file(file, if_changed=document.may_import is None))
    except (Exception, SystemExit) as error:
        raise InputError(f"the plugin {file} failed to load: {error!r}") from error
    if name not in members:
        classes = {key: kind for key, kind in members.items() if isinstance(kind, type)}
        known = [key for key, kind in classes.items() if issubclass(kind, Declared)]
        raise InputError(f"{file} has no class '{name}'. {choices(name, known)}")
    return members[name]
