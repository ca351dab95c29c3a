"""Names, signatures, flags, scene keys and topics of release 0.1.0. More may be added to them."""

import ast
import json
import os
import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "saved" / "interface.json").read_text())


def parameters(signature):
    """The positional parameters in order, and the default of each parameter, or None."""
    given = ast.parse(f"def f{signature}: ...").body[0].args
    ordered = [f"#{n}" for n, _ in enumerate(given.posonlyargs)] + [each.arg for each in given.args]
    defaults = dict.fromkeys(ordered) | dict(zip(ordered[::-1], given.defaults[::-1], strict=False))
    defaults |= dict(zip((each.arg for each in given.kwonlyargs), given.kw_defaults, strict=True))
    defaults = {name: value and ast.unparse(value) for name, value in defaults.items()}
    return ordered, defaults | {star: "" for star in ("vararg", "kwarg") if getattr(given, star)}


def still_holds(old, new):
    """Whether every use of the old form means the same with the new one."""
    if old == "present":
        return new is not None
    if not (str(old).startswith("(") and str(new).startswith("(")):
        return old == new
    (old_order, old_defaults), (new_order, new_defaults) = parameters(old), parameters(new)
    kept = all(
        name in new_defaults and default in (None, new_defaults[name])
        for name, default in old_defaults.items()
    )
    optional = all(new_defaults[name] is not None for name in new_defaults.keys() - old_defaults)
    return kept and optional and new_order[: len(old_order)] == old_order


@pytest.mark.parametrize(
    ("new", "holds"),
    [
        ("(a, b=1, d=2, *, c=None, e=3)", True),
        ("(a=0, b=1, c=None)", True),
        ("(a, b=1)", False),
        ("(a, b=2, *, c=None)", False),
        ("(a, *, b=1, c=None)", False),
        ("(a, b=1, *, c=None, d)", False),
        ("(renamed, b=1, *, c=None)", False),
        ("present", False),
        (None, False),
    ],
)
def test_only_additions_are_allowed(new, holds):
    assert still_holds("(a, b=1, *, c=None)", new) is holds


def test_the_released_interface_is_all_there():
    path = os.pathsep.join(filter(None, [str(HERE / "plugin"), os.environ.get("PYTHONPATH")]))
    printed = subprocess.check_output(
        [sys.executable, HERE / "interface.py"], env=os.environ | {"PYTHONPATH": path}
    )
    now = json.loads(printed)
    broken = [
        f"{name}: {old} is now {now.get(name, 'missing')}"
        for name, old in RELEASED.items()
        if not still_holds(old, now.get(name))
    ]
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("file", "arguments"),
    [
        ("pioneer_mr", "scene namespace use_sim_time stand_in autostart rviz"),
        ("remap_example", "client"),
    ],
)
def test_the_launch_files_take_their_arguments(file, arguments):
    pytest.importorskip("launch_ros", reason="launch_ros is not installed; the wheels lack it")
    module = runpy.run_path(str(HERE.parents[1] / "launch" / f"{file}.launch.py"))
    declared = {
        getattr(each, "name", "") for each in module["generate_launch_description"]().entities
    }
    assert set(arguments.split()) <= declared


def graph_of(node):
    """Its public topics and services, as `name type`."""
    found = node.get_topic_names_and_types() + node.get_service_names_and_types()
    return {
        f"{name} {kinds[0]}" for name, kinds in found if "/_" not in name and "probe" not in name
    }


def test_the_graph_has_its_topics_and_services(ros):
    released = set((HERE / "saved" / "graph.txt").read_text().splitlines())
    if not find_spec("tf2_ros"):
        released = {line for line in released if not line.startswith("/tf")}
    ros.run(HERE / "inputs" / "live.yaml")
    try:
        ros.until(lambda: released <= graph_of(ros.node))
    finally:
        print("Missing:", *sorted(released - graph_of(ros.node)), sep="\n")
