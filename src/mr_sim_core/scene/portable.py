"""A scene's data with absolute paths, so that it means the same wherever it is saved."""

from typing import Any

from mr_sim_core.scene import paths
from mr_sim_core.scene.python_files import located
from mr_sim_core.scene.tree import Scene


def portable(scene: Scene, data: dict[str, Any]) -> dict[str, Any]:
    """Replaces each text that named one of the scene's files with the path where it was found."""
    folder = scene.document.folder
    models = [scene.spec, *(attached.params for attached in scene.behaviours)]
    files = {str(file) for model in models for file in _files(model.model_dump())}

    def absolute(node: Any, key: Any = None) -> Any:
        if isinstance(node, dict):
            return {name: absolute(item, name) for name, item in node.items()}
        if isinstance(node, list):
            return [absolute(item) for item in node]
        if plugin := located(key, node, folder):
            return "{}:{}".format(*plugin)
        if isinstance(node, str) and key == "controller" and ".py:" in node:
            return str(folder / node)
        if isinstance(node, str) and "." in node and len(node) < 1000 and "\0" not in node:
            return found if (found := str((folder / node).resolve())) in files else node
        return node

    for name, client in scene.programs.items():
        if name in (data.get("clients") or {}):
            data = paths.replaced(data, ("clients", name, "folder"), client.folder)
    return absolute(data) if files or scene.spec.clients or scene.document.imports else data


def _files(node: Any) -> list[Any]:
    if isinstance(node, dict | list | tuple):
        items = node.values() if isinstance(node, dict) else node
        return [file for item in items for file in _files(item)]
    return [node] if hasattr(node, "__fspath__") else []
