"""Comparison, from Python."""

import json
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, TextIO

from mr_sim.analysis import export as exports
from mr_sim.analysis.comparison import Comparison, Settings
from mr_sim.analysis.placing import GeoOrigin
from mr_sim.analysis.sources import PathLike, Runs, find_sets, read_sets
from mr_sim_core.errors import InputError
from mr_sim_core.outputs import check_outputs, replacing


def compare(
    reference: Runs,
    *runs: Runs,
    track: str | None = None,
    align: bool = False,
    scale: bool = False,
    planar: bool = False,
    pair: Literal["time", "path"] | None = None,
    max_dt: float = 0.01,
    scene: PathLike | Mapping[str, Any] | None = None,
    origin: Sequence[float] | None = None,
    output: PathLike | Sequence[PathLike] = (),
    export: PathLike | Sequence[PathLike] = (),
    force: bool = False,
) -> dict[str, Any]:
    """Compares runs with a reference, and returns what ``mr-sim compare --json`` prints.

    Each argument is a file, ``FILE:TRACK``, or named sets such as ``{"real": ["a.bag", "b.bag"]}``.
    ``output`` names .html and .json reports to write, and ``export`` .tum, .csv and .kml files.
    The other keywords are the command's options.
    """
    if origin is not None and len(origin) not in (2, 3):
        raise InputError("--origin must be LATITUDE,LONGITUDE or LATITUDE,LONGITUDE,ALTITUDE.")
    place = None if origin is None else GeoOrigin(*map(float, origin))
    settings = Settings(align, scale, planar, pair, max_dt, place)
    sets, reports, exported = find_sets([reference, *runs]), _files(output), _files(export)
    inputs = [source.file for _, sources in sets for source in sources]
    for file in reports:
        if file.suffix.lower() not in (".html", ".htm", ".json"):
            raise InputError(f"The report {file} must end in .html or .json.")
    for file in exported:
        exports.check_format(file)
    loaded = None
    if scene is not None:
        from mr_sim_core.scene.tree import load_scene

        loaded = load_scene(scene)
    inputs += loaded.files() if loaded else ()
    check_outputs([*reports, *exported], inputs, force=force)
    comparison = Comparison(read_sets(sets, track, loaded), settings, loaded)
    jobs: list[tuple[Path, exports.Writer]] = [
        (file, partial(_report, comparison, file)) for file in reports
    ]
    for file in exported:
        jobs += exports.plan_export(file, comparison.runs, comparison.settings.origin)
    check_outputs([file for file, _ in jobs], inputs, force=force)
    for file, fill in jobs:
        with replacing(file) as stream:
            fill(stream)
    return comparison.figures


def as_json(figures: Mapping[str, Any]) -> str:
    return json.dumps(figures, indent=2, allow_nan=False) + "\n"


def _files(given: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(file) for file in ([given] if isinstance(given, str | os.PathLike) else given)]


def _report(comparison: Comparison, file: Path, stream: TextIO) -> None:
    if file.suffix.lower() == ".json":
        stream.write(as_json(comparison.figures))
    else:
        from mr_sim.analysis.report.page import page

        stream.write(page(comparison))
