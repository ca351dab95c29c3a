"""A batch's one table: printed, as CSV and as JSON."""

import csv
import dataclasses
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from mr_sim import __version__
from mr_sim.batch.job import Result
from mr_sim.batch.search import Finding
from mr_sim.batch.store import VERSION

_MOST_PROBLEMS = 10
_MOST_GAPS = 5
_WIDEST = 60  # characters in a printed cell


def as_json(results: Sequence[Result], findings: Sequence[Finding] = ()) -> str:
    runs = [dataclasses.asdict(result) for result in results]
    document = {"version": VERSION, "mr_sim": __version__, "runs": runs}
    document |= {"search": [dataclasses.asdict(each) for each in findings]} if findings else {}
    return json.dumps(document, indent=1) + "\n"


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


def as_text(results: Sequence[Result], digits: int = 3) -> str:
    """Leaves out the inputs that all runs share, and gives the others so many digits."""
    columns = {"run": [result.run for result in results]}
    inputs = [{"scene": r.scene, "bag": r.bag, "seed": r.seed, **r.values} for r in results]
    for key in inputs[0]:
        if any(row[key] != inputs[0][key] for row in inputs):
            columns[key] = [brief(row[key], digits) for row in inputs]
    columns["status"] = [_loud(result.status) for result in results]
    verdicts = [{v["name"]: _verdict(v) for v in result.expectations} for result in results]
    for name in dict.fromkeys(name for row in verdicts for name in row):
        columns[f"{name} "] = [row.get(name, "") for row in verdicts]
    if any(result.bag for result in results):
        columns["augmented"] = [brief(_outputs(result).get("augmented", "")) for result in results]
    cells = [[_printable(cell)[:_WIDEST] for cell in (k, *c)] for k, c in columns.items()]
    padded = [[cell.ljust(width) for cell in c] for c in cells for width in [max(map(len, c))]]
    lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    return "\n".join([*lines, "", *_problems(results), *_notes(results), _totals(results)])


def finding_lines(
    finding: Finding, results: Mapping[str, Result], paths: Iterable[str], named: bool
) -> Iterator[str]:
    """In words. If it is ``named``, it first says which of several searches it is."""
    runs = [results[run] for run in finding.runs]
    if named:
        first = runs[0]
        fixed = settings(first, (path for path in first.values if path not in paths))
        yield ", ".join(filter(None, [first.scene, first.bag, f"seed {first.seed}", fixed])) + ":"
    if not finding.boundary:
        none = "No run failed" if runs[0].status == "passed" else "No run passed"
        yield f"{none}, of the {len(runs):,} that the search tried."
    for pair in finding.boundary[:_MOST_GAPS]:
        passed, failed = results[pair["passed"]], results[pair["failed"]]
        fails = "ends in an error" if failed.status == "error" else "fails"
        beside = ", ".join(f"{failed.values[path]:.10g}" for path in paths)
        yield f"It passes at {settings(passed, paths)}, and {fails} at {beside}."
    if len(finding.boundary) > _MOST_GAPS:
        yield f"results.json has {len(finding.boundary) - _MOST_GAPS} more points of the boundary."
    if finding.mildest:
        mildest = results[finding.mildest]
        yield f"The mildest failure is run {mildest.run}: {'; '.join(mildest.problems)}."


def settings(result: Result, paths: Iterable[str]) -> str:
    return ", ".join(f"{path} = {brief(result.values[path], 10)[:200]}" for path in paths)


def varied(results: Sequence[Result]) -> dict[str, list[Any]]:
    """Each input in which the runs differ, with every run's value. A list's items are apart."""
    rows = [_inputs(result) for result in results]
    keys = dict.fromkeys(key for row in rows for key in row if key != "run")
    columns = {key: [row.get(key, "") for row in rows] for key in keys}
    return {key: column for key, column in columns.items() if any(v != column[0] for v in column)}


def verdict_of(result: Result, name: str) -> dict[str, Any]:
    return next((verdict for verdict in result.expectations if verdict["name"] == name), {})


def measure(verdict: dict[str, Any]) -> str:
    measured = verdict["measured"]
    return "" if measured is None else f" {brief(measured)} {verdict['unit']}".rstrip()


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
        row[f"{verdict['name']} ({verdict['unit'] or 'value'})"] = verdict["measured"]
    return row


def _cell(value: Any) -> Any:
    """Text is never a spreadsheet's formula."""
    if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")):
        return f"'{value}"
    return json.dumps(value) if isinstance(value, bool) else value


def brief(value: Any, digits: int = 3) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key} {brief(item, digits)}" for key, item in value.items())
    if isinstance(value, list):
        return f"[{', '.join(brief(item, digits) for item in value)}]"
    if isinstance(value, float):
        return f"{value:.{digits}g}" if abs(value) < 10 else f"{round(value, digits - 1):.10g}"
    return value if isinstance(value, str) else json.dumps(value)


def _loud(status: str) -> str:
    return status if status == "passed" else status.upper()


def _verdict(verdict: dict[str, Any]) -> str:
    return _loud(verdict["status"]) + measure(verdict)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _problems(results: Sequence[Result]) -> list[str]:
    """Errors come first, since the table says least about them."""
    ordered = sorted(results, key=lambda result: result.status != "error")
    said = (f"{r.run}: {problem}" for r in ordered for problem in r.problems)
    lines = ["\n".join(map(_printable, text.split("\n"))) for text in said]
    more = len(lines) - _MOST_PROBLEMS
    return lines[:_MOST_PROBLEMS] + ([f"and {more:,} more, in results.csv"] if more > 0 else [])


def _notes(results: Sequence[Result]) -> list[str]:
    counts = Counter(note for result in results for note in result.notes)
    common = counts.most_common(_MOST_PROBLEMS)
    return [_printable(f"note, in {count:,} of the runs: {note}") for note, count in common]


def _totals(results: Sequence[Result]) -> str:
    counts = Counter(result.status for result in results)
    errors = f", {counts['error']:,} ended in an error" if counts["error"] else ""
    return f"{counts['passed']:,} of {len(results):,} passed, {counts['failed']:,} failed{errors}."
