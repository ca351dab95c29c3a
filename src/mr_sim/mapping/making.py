"""The work of ``mr-sim map``: chooses between a Nav2 map and a mesh, makes it, and writes it."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from mr_sim._offline import run_through
from mr_sim.mapping import cameras, folder, scans
from mr_sim.mapping.counts import OCCUPIED, CellCounts
from mr_sim.mapping.mesh import MeshMapper, Painter
from mr_sim.mapping.scans import ScanMapper
from mr_sim.mapping.survey import Survey, real_part, real_sensors
from mr_sim_bridge.bags import BagReader
from mr_sim_bridge.offline.replay import Replay
from mr_sim_core.errors import InputError
from mr_sim_core.messages import LaserScan, type_name
from mr_sim_core.names import Names
from mr_sim_core.outputs import check_outputs
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.tree import Scene

_SCAN_RANGE = 30.0  # metres
_MOST_CELLS = 1_000_000  # of a mesh

Made = tuple[bool, list[str]]
"""Whether anything was written, and the lines of a report."""


class Request(NamedTuple):
    """The command's arguments, by their names."""

    scene: str | None
    bag: str
    output: str
    force: bool
    resolution: float
    max_range: float | None  # by default, what suits the sensor
    start: float
    duration: float | None
    scan: str | None
    frame: str | None
    set: list[str]


def make(request: Request, given: Scene | None, named: dict[str, str | None]) -> Made:
    """``named`` has the topics that were asked for, as ``depth``, ``cloud`` and ``colour``."""
    inputs, scene = (
        [Path(request.bag), *(given.files() if given else ())],
        given and scans.in_its_frame(given),
    )
    with BagReader(request.bag) as reader:
        sensors = real_sensors(scene, Names(), reader) if scene else []
        lasers = [c for c in reader.channels if c.msgtype == type_name(LaserScan)]
        has_scans = any(sensor.kind == "scan" for sensor in sensors) if scene else bool(lasers)
        if any(named.values()) or not (has_scans or request.scan):
            found = {kind: [s.topic for s in sensors if s.kind == kind] for kind in named}
            topics = cameras.chosen(found if scene else cameras.topics_by_kind(reader), named)
            if topics["depth"] or topics["cloud"]:
                return _make_mesh(request, reader, scene, inputs, topics)
            if named["colour"]:
                raise InputError("--colour is for a mesh, which needs depth images or clouds.")
        return _make_map(request, reader, scene, inputs)


def _make_map(request: Request, reader: BagReader, scene: Scene | None, inputs: list[Path]) -> Made:
    output, size, names = Path(request.output), request.resolution, Names()
    check_outputs(files := [output / name for name in folder.FILES], inputs, force=request.force)
    if scene is None:
        data, names = scans.guess_scene(reader, request.scan, request.frame)
        scene = _guessed(data, request)
    replay, counts = Replay(scene, reader, names, request.start, request.duration), CellCounts(size)
    survey = ScanMapper(replay, counts, request.max_range or _SCAN_RANGE, request.scan)
    run_through(survey.run(reader.channels), replay.first, replay.last, True)
    notes = [f"note: {note}" for note in reader.notes]
    if not survey.returns:
        mend = "" if request.scene else " A SCENE can say how the robot and its laser are placed."
        return False, [f"No map was made.{mend}", *_report(survey), *notes]
    levels, corner = counts.picture()
    check_outputs(files, [], force=request.force)
    folder.write(output, levels, corner, size, scene.world.frame)
    extent = f"{levels.shape[1] * size:.1f} x {levels.shape[0] * size:.1f} m in {scene.world.frame}"
    occupied = f"{(levels == OCCUPIED).sum():,} occupied cells of {size:g} m"
    return True, [f"Wrote {output}: {extent}, {occupied}", *_report(survey), *notes]


def _make_mesh(
    request: Request,
    reader: BagReader,
    scene: Scene | None,
    inputs: list[Path],
    topics: dict[str, list[str]],
) -> Made:
    output, size, names = Path(request.output), request.resolution, Names()
    if not (0.005 <= size <= 2 and (request.max_range or 0) <= 300):
        raise InputError(
            "For a mesh, --resolution is from 0.005 to 2 m, and --max-range up to 300."
        )
    files = [output / name for name in folder.MESH_FILES]
    check_outputs(files, inputs, force=request.force)
    if scene is None:
        data, names = cameras.guess_scene(reader, topics, request.frame)
        scene = _guessed(data, request)
    every, keys = real_sensors(scene, names, reader), {"resolution": size, "max_cells": _MOST_CELLS}
    keys |= {"max_range": request.max_range} if request.max_range else {}
    sensors = [s._replace(keys=s.keys | keys) for s in every if s.topic in topics.get(s.kind, ())]
    part = real_part(scene, sensors, [key for sensor in every for key in sensor.readers])
    survey = partial(Survey, scene, part, sensors, reader, names, request.start, request.duration)
    mapper = MeshMapper(shapes := survey(), sensors)
    run_through(mapper.run(), shapes.replay.first, shapes.replay.last, True)
    lines = [f"{mapper.placed.total()} messages, {shapes.lost.total()} not placed"]
    lines += [f"  {loss}" for loss in shapes.losses()]
    notes = [f"note: {note}" for note in (*mapper.notes, *reader.notes)]
    if (mesh := mapper.mesh()) is None:
        mend = "" if request.scene else " A SCENE can say how the sensor is placed."
        return False, [f"No mesh was made.{mend}", *lines, *notes]
    colours = None
    if painting := mapper.coloured | {
        sensor.topic for sensor in sensors if sensor.kind == "colour"
    }:
        painter, pictures = Painter(mesh, size, mapper.since), survey()
        run_through(painter.run(pictures, painting), shapes.replay.first, shapes.replay.last, True)
        lines.append(f"{painter.share:.0%} of it is coloured from {', '.join(sorted(painting))}")
        lines += [f"  {loss}" for loss in pictures.losses()]
        colours = painter.colours() if painter.share else None
    for topic in sorted({*topics["colour"]} - painting):
        notes.append(f"note: {topic} gives no colours, since no CameraInfo is beside it")
    check_outputs(files, [], force=request.force)
    folder.write_mesh(output, mesh, colours, scene.world.frame, scene.world.ground)
    extent = " x ".join(f"{side:.1f}" for side in mesh.vertices.max(0) - mesh.vertices.min(0))
    made = f"{extent} m in {scene.world.frame}, {len(mesh.faces):,} triangles"
    return True, [f"Wrote {output}: {made}", *lines, *notes]


def _guessed(data: object, request: Request) -> Scene:
    return Scene(Document(data, Path.cwd(), request.bag).overridden(request.set))


def _report(survey: ScanMapper) -> list[str]:
    lost = [f"  {count} x {reason}" for reason, count in survey.lost.items()]
    used = f"{survey.placed} scans with {survey.returns:,} returns"
    return [f"{used}, {survey.lost.total()} not placed", *lost]
