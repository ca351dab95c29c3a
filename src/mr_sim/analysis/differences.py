"""How the scenes and the settings of recorded runs differ."""

from collections.abc import Iterator, Sequence
from typing import Any

from mr_sim.analysis.runs import Run, RunSet
from mr_sim_core.errors import some_of
from mr_sim_core.scene import yaml_text

_MOST, _LONGEST = 40, 80  # differences, and characters of a value


def differences(sets: Sequence[RunSet]) -> list[str]:
    """Of each recorded run from the first. Runs of one set may well have different seeds."""
    runs = [(each, run) for each in sets for run in each.runs if run.scene]
    found: dict[str, list[str]] = {}
    for _, run in runs[1:]:
        for path, ours, theirs in _between(_settings(runs[0][1]), _settings(run), ""):
            if not (path == "seed" and len(runs) > len(sets)):
                line = f"{path} is {_brief(ours)} in {runs[0][1].name}, and {_brief(theirs)} in"
                found.setdefault(line, []).append(run.name)
    lines = [f"{line} {some_of(names, 5)}." for line, names in found.items()]
    return lines[:_MOST] + [f"There are {len(lines) - _MOST:,} more."] * (len(lines) > _MOST)


def _settings(run: Run) -> dict[str, Any]:
    assert run.scene
    data = dict(run.scene.document.data)
    world = {key: value for key, value in (data.get("world") or {}).items() if key != "seed"}
    how = {key: run.recording.get(key) for key in ("command", "remaps", "versions")}
    return data | how | {"world": world, "seed": run.scene.world.seed, "version": 1}


def _between(one: Any, other: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    """Paths are as `--set` takes them."""
    if one == other:
        return
    if isinstance(one, dict) and isinstance(other, dict):
        for key in one | other:
            inner = path if key in ("entities", "children") else f"{path}.{key}".lstrip(".")
            yield from _between(one.get(key), other.get(key), inner)
    elif all(
        isinstance(each, list) and len(each) == len(one) for each in (one, other)
    ) and isinstance(one[0], dict):
        for number, pair in enumerate(zip(one, other, strict=True)):
            yield from _between(pair[0], pair[1], f"{path}.{number}")
    else:
        yield path or "entities", one, other


def _brief(value: Any) -> str:
    text = "not given" if value is None else yaml_text.dump(value, one_line=True)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
