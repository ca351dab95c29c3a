"""A batch's one table: printed, as CSV and as JSON."""

import csv
import dataclasses
import io
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mr_sim import __version__
from mr_sim.batch.job import Result
from mr_sim.batch.store import VERSION

_MOST_PROBLEMS = 10
_WIDEST = 60  # characters in a printed cell


def as_json(results: Sequence[Result]) -> str:
    runs = [dataclasses.asdict(result) for result in results]
    return json.dumps({"version": VERSION, "mr_sim": __version__, "runs": runs}, indent=1) + "\n"


def as_csv(results: Sequence[Result]) -> str:
    """Each number of a value has its own column, as has each verdict and its measure."""
    groups = [[_inputs(r) for r in results], [_outputs(r) for r in results]]
    head = list(dict.fromkeys(key for rows in groups for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, [*head, "problems"]))
    for result, inputs, outputs in zip(results, *groups, strict=True):
        row = inputs | outputs
        writer.writerow(map(_cell, [*map(row.get, head), "; ".join(result.problems)]))
    return text.getvalue()


def as_text(results: Sequence[Result]) -> str:
    """Leaves out the inputs that all runs share."""
    columns = {"run": [result.run for result in results]}
    inputs = [{"scene": r.scene, "bag": r.bag, "seed": r.seed, **r.values} for r in results]
    for key in inputs[0]:
        if any(row[key] != inputs[0][key] for row in inputs):
            columns[key] = [_brief(row[key]) for row in inputs]
    columns["status"] = [_loud(result.status) for result in results]
    verdicts = [{v["name"]: _verdict(v) for v in result.expectations} for result in results]
    for name in dict.fromkeys(name for row in verdicts for name in row):
        columns[f"{name} "] = [row.get(name, "") for row in verdicts]
    if any(result.bag for result in results):
        columns["augmented"] = [_brief(_outputs(result).get("augmented", "")) for result in results]
    cells = [[_printable(cell)[:_WIDEST] for cell in (k, *c)] for k, c in columns.items()]
    padded = [[cell.ljust(width) for cell in c] for c in cells for width in [max(map(len, c))]]
    lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    return "\n".join([*lines, "", *_problems(results), _totals(results)])


def _inputs(result: Result) -> dict[str, Any]:
    row = {"run": result.run, "scene": result.scene, "bag": result.bag, "seed": result.seed}
    for path, value in result.values.items():
        row |= _flat(path, value)
    return row


def _flat(path: str, value: Any) -> dict[str, Any]:
    if not (isinstance(value, dict | list) and value):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in _flat(f"{path}.{key}", item).items()}


def _outputs(result: Result) -> dict[str, Any]:
    row: dict[str, Any] = {"status": result.status, "duration": result.duration}
    if result.status != "error":
        row["placed"] = sum(stream["placed"] for stream in result.streams)
        row["augmented"] = sum(stream["augmented"] for stream in result.streams)
        row["unplaced"] = sum(sum(stream["unplaced"].values()) for stream in result.streams)
    for verdict in result.expectations:
        row[f"{verdict['name']} (verdict)"] = verdict["status"]
        row[f"{verdict['name']} ({verdict['unit']})"] = verdict["measured"]
    return row


def _cell(value: Any) -> Any:
    """Text is never a spreadsheet's formula."""
    if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")):
        return f"'{value}"
    return json.dumps(value) if isinstance(value, bool) else value


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key} {_brief(item)}" for key, item in value.items())
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value))}]"
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 10 else f"{round(value, 2):.10g}"
    return value if isinstance(value, str) else json.dumps(value)


def _loud(status: str) -> str:
    return status if status == "passed" else status.upper()


def _verdict(verdict: dict[str, Any]) -> str:
    measured = verdict["measured"]
    figure = "" if measured is None else f" {_brief(measured)} {verdict['unit']}"
    return _loud(verdict["status"]) + figure


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _problems(results: Sequence[Result]) -> list[str]:
    """Errors come first, since the table says least about them."""
    ordered = sorted(results, key=lambda result: result.status != "error")
    lines = [_printable(f"{r.run}: {problem}") for r in ordered for problem in r.problems]
    more = len(lines) - _MOST_PROBLEMS
    return lines[:_MOST_PROBLEMS] + ([f"and {more:,} more, in results.csv"] if more > 0 else [])


def _totals(results: Sequence[Result]) -> str:
    counts = Counter(result.status for result in results)
    errors = f", {counts['error']:,} ended in an error" if counts["error"] else ""
    return f"{counts['passed']:,} of {len(results):,} passed, {counts['failed']:,} failed{errors}."
