"""Makes a controller from its ``module:Class`` or ``file.py:Class``."""

import importlib
import importlib.util
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class ControllerError(Exception):
    """The controller cannot be found or made, or lacks what a controller has."""


def load_controller(name: str, params: Mapping[str, Any], folder: Path) -> Any:
    """A file is relative to ``folder``. ``params`` are the class's keyword arguments."""
    source, _, attribute = name.rpartition(":")
    try:
        controller = getattr(_module(source, folder), attribute)(**params)
    except Exception as error:
        raise ControllerError(f"{name} cannot be made: {error!r}") from error
    for needed in ("subscribes", "publishes"):
        if not isinstance(getattr(controller, needed, None), Mapping):
            raise ControllerError(f"{name} needs '{needed}', a dictionary of topics and types")
    if controller.subscribes and not hasattr(controller, "receive"):
        raise ControllerError(f"{name} subscribes, so it needs receive(topic, message)")
    if getattr(controller, "rate", None) and not hasattr(controller, "tick"):
        raise ControllerError(f"{name} has a rate, so it needs tick(seconds)")
    return controller


def _module(source: str, folder: Path) -> Any:
    if not source.endswith(".py"):
        return importlib.import_module(source)
    spec = importlib.util.spec_from_file_location(
        f"_controller_{Path(source).stem}", folder / source
    )
    assert spec
    assert spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
