"""Verdicts as JUnit XML, which CI servers read."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mr_sim_core.expect.verdict import Verdict
from mr_sim_core.outputs import write_atomically

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_RUN = "the run is valid"


class Judged(Protocol):
    @property
    def duration(self) -> float: ...
    @property
    def expectations(self) -> Sequence[Verdict]: ...
    @property
    def problems(self) -> Sequence[str]: ...


def write_junit(file: str | os.PathLike[str], runs: Mapping[str, Judged | str]) -> None:
    """A suite for each named run, and a case for each expectation. A text is a run's error."""
    root = Element("testsuites", name="mr_sim")
    root.extend([_suite(name, run) for name, run in runs.items()])
    _count(root)
    indent(root)
    text = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    write_atomically(Path(file), f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n', durable=False)


def _suite(name: str, run: Judged | str) -> Element:
    suite = Element("testsuite", name=name)

    def case(title: str, fault: str | None, text: str) -> None:
        made = SubElement(suite, "testcase", name=title, classname=name)
        if fault:
            SubElement(made, fault, message=text.partition("\n")[0]).text = text
        elif text:
            SubElement(made, "system-out").text = text

    if isinstance(run, str):
        case(_RUN, "error", run)
    else:
        suite.set("time", f"{run.duration:.3f}")
        told = {str(verdict) for verdict in run.expectations}
        others = [problem for problem in run.problems if problem not in told]
        case(_RUN, "failure" if others else None, "\n".join(others))
        for verdict in run.expectations:
            fault = {"failed": "failure", "unjudged": "error"}.get(verdict.status)
            case(verdict.name, fault, verdict.detail)
    _count(suite)
    return suite


def _count(element: Element) -> None:
    for key, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(key, str(len(element.findall(f".//{tag}"))))
