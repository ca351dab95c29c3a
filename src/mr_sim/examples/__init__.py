"""Shipped scenarios. Each public module here is one, and its ``DEMO`` is a ``_demo.Demo`` class."""

import pkgutil


def demo_names() -> list[str]:
    found = (module.name for module in pkgutil.iter_modules(__path__))
    return [name.replace("_", "-") for name in found if not name.startswith("_")]
