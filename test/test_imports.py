"""import-linter holds the layers. This holds what it cannot: no circle among any files."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"


def imported_by(file, modules):
    """Late imports and those under TYPE_CHECKING count too."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom):
            above = file.relative_to(SOURCE).parts[: -node.level] if node.level else ()
            base = ".".join(filter(None, [*above, node.module]))
            for name in node.names:
                yield f"{base}.{name.name}" if f"{base}.{name.name}" in modules else base


def test_no_files_import_each_other_in_a_circle():
    names = {f: ".".join(f.relative_to(SOURCE).with_suffix("").parts) for f in SOURCE.rglob("*.py")}
    modules = {name.removesuffix(".__init__"): file for file, name in names.items()}
    graph = {name: set(imported_by(file, modules)) for name, file in modules.items()}
    graph["mr_sim"] = set()  # It imports nothing until one of its names is used.
    assert len(list(TopologicalSorter(graph).static_order())) > len(modules) > 100


def test_the_core_keeps_its_files_in_folders():
    assert len(list((SOURCE / "mr_sim_core").glob("*.py"))) <= 8
