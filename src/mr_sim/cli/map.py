"""Make a Nav2 map from a bag's scans, or a mesh from its depths, and a scene of that proxy."""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mr_sim.cli._common import scene_of
from mr_sim_core.errors import InputError

if TYPE_CHECKING:
    from mr_sim.mapping.scans import ScanMapper
    from mr_sim_bridge.bags import BagReader
    from mr_sim_core.scene.tree import Scene

_USUAL_RANGE = 30.0  # metres
_MOST_CELLS = 1_000_000  # of a mesh


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scene", nargs="?", metavar="SCENE", help="places the sensors; without it, tf must")
    add("bag", metavar="BAG", help="a ROS 2 bag, an MCAP file or a ROS 1 bag")
    add("-o", "--output", required=True, metavar="DIR", help="for the map and scene.yaml")
    add("--force", action="store_true", help="replace those files if they exist")
    add("--resolution", type=float, default=0.05, metavar="M", help="a cell's size (0.05)")
    add(
        "--max-range",
        default=_USUAL_RANGE,
        type=float,
        metavar="M",
        help="ignore farther returns (30; depth images 5)",
    )
    add("--start", type=float, default=0.0, metavar="S", help="seconds to skip")
    add("--duration", type=float, metavar="S", help="seconds to use")
    add("--scan", metavar="TOPIC", help="the one LaserScan topic to use")
    add("--depth", metavar="TOPIC", help="make a mesh, from these depth images")
    add("--cloud", metavar="TOPIC", help="make a mesh, from these clouds")
    add("--colour", "--color", metavar="TOPIC", help="the one camera that colours the mesh")
    add("--frame", help="the map's frame: by default the scene's, or else map or odom")
    add("--set", action="append", default=[], metavar="PATH=VALUE", help="change the scene")


def run(options: argparse.Namespace) -> int:
    from mr_sim.mapping.cameras import chosen, topics_by_kind
    from mr_sim.mapping.scans import in_its_frame
    from mr_sim.mapping.survey import real_sensors
    from mr_sim_bridge.bags import BagReader
    from mr_sim_core.messages import LaserScan, type_name
    from mr_sim_core.names import Names

    if not 0.001 <= options.resolution <= 100:
        raise InputError(f"--resolution must be from 0.001 to 100 m, not {options.resolution:g}.")
    if not options.max_range > 0:
        raise InputError(f"--max-range must be positive, not {options.max_range:g}.")
    named = {kind: getattr(options, kind) for kind in ("depth", "cloud", "colour")}
    if options.scan and any(named.values()):
        raise InputError("--scan makes a Nav2 map, and cannot go with the flags for a mesh.")
    options.set += [f"world.frame={options.frame}"] if options.frame and options.scene else []
    given = options.scene and scene_of(options)
    inputs, scene = [options.bag, *(given.files() if given else ())], given and in_its_frame(given)
    with BagReader(options.bag) as reader:
        sensors = real_sensors(scene, Names(), reader) if scene else []
        scans = [c for c in reader.channels if c.msgtype == type_name(LaserScan)]
        has_scans = any(sensor.kind == "scan" for sensor in sensors) if scene else bool(scans)
        if any(named.values()) or not (has_scans or options.scan):
            found = {kind: [s.topic for s in sensors if s.kind == kind] for kind in named}
            topics = chosen(found if scene else topics_by_kind(reader), named)
            if topics["depth"] or topics["cloud"]:
                return _make_mesh(options, reader, scene, inputs, topics)
            if options.colour:
                raise InputError("--colour is for a mesh, which needs depth images or clouds.")
        return _make_map(options, reader, scene, inputs)


def _make_map(
    options: argparse.Namespace, reader: "BagReader", scene: "Scene | None", inputs: list[Path]
) -> int:
    from mr_sim._offline import run_through
    from mr_sim.mapping import folder
    from mr_sim.mapping.counts import OCCUPIED, CellCounts
    from mr_sim.mapping.scans import ScanMapper, guess_scene
    from mr_sim_bridge.offline.replay import Replay
    from mr_sim_core.names import Names
    from mr_sim_core.outputs import check_outputs

    output, size, names = Path(options.output), options.resolution, Names()
    check_outputs(files := [output / name for name in folder.FILES], inputs, force=options.force)
    if scene is None:
        data, names = guess_scene(reader, options.scan, options.frame)
        scene = _guessed(data, options)
    replay, counts = Replay(scene, reader, names, options.start, options.duration), CellCounts(size)
    survey = ScanMapper(replay, counts, options.max_range, options.scan)
    run_through(survey.run(reader.channels), replay.first, replay.last, True)
    notes = [f"note: {note}" for note in reader.notes]
    if not survey.returns:
        mend = "" if options.scene else " A SCENE can say how the robot and its laser are placed."
        print(f"No map was made.{mend}", *_report(survey), *notes, sep="\n")
        return 1
    levels, corner = counts.picture()
    check_outputs(files, [], force=options.force)
    folder.write(output, levels, corner, size, scene.world.frame)
    extent = f"{levels.shape[1] * size:.1f} x {levels.shape[0] * size:.1f} m in {scene.world.frame}"
    occupied = f"{(levels == OCCUPIED).sum():,} occupied cells of {size:g} m"
    print(f"Wrote {output}: {extent}, {occupied}", *_report(survey), *notes, sep="\n")
    return 0


def _make_mesh(
    options: argparse.Namespace,
    reader: "BagReader",
    scene: "Scene | None",
    inputs: list[Path],
    topics: dict[str, list[str]],
) -> int:
    from mr_sim._offline import run_through
    from mr_sim.mapping import folder
    from mr_sim.mapping.cameras import guess_scene
    from mr_sim.mapping.mesh import MeshMapper, Painter
    from mr_sim.mapping.survey import Survey, real_part, real_sensors
    from mr_sim_core.names import Names
    from mr_sim_core.outputs import check_outputs

    output, size, names = Path(options.output), options.resolution, Names()
    if not (0.005 <= size <= 2 and options.max_range <= 300):
        raise InputError(
            "For a mesh, --resolution is from 0.005 to 2 m, and --max-range up to 300."
        )
    files = [output / name for name in folder.MESH_FILES]
    check_outputs(files, inputs, force=options.force)
    if scene is None:
        data, names = guess_scene(reader, topics, options.frame)
        scene = _guessed(data, options)
    every, keys = real_sensors(scene, names, reader), {"resolution": size, "max_cells": _MOST_CELLS}
    keys |= {} if options.max_range is _USUAL_RANGE else {"max_range": options.max_range}
    sensors = [s._replace(keys=s.keys | keys) for s in every if s.topic in topics.get(s.kind, ())]
    part = real_part(scene, sensors, [key for sensor in every for key in sensor.readers])
    survey = partial(Survey, scene, part, sensors, reader, names, options.start, options.duration)
    mapper = MeshMapper(shapes := survey(), sensors)
    run_through(mapper.run(), shapes.replay.first, shapes.replay.last, True)
    lines = [f"{mapper.placed.total()} messages, {shapes.lost.total()} not placed"]
    lines += [f"  {loss}" for loss in shapes.losses()]
    notes = [f"note: {note}" for note in (*mapper.notes, *reader.notes)]
    if (mesh := mapper.mesh()) is None:
        mend = "" if options.scene else " A SCENE can say how the sensor is placed."
        print(f"No mesh was made.{mend}", *lines, *notes, sep="\n")
        return 1
    colours = None
    if cameras := mapper.coloured | {sensor.topic for sensor in sensors if sensor.kind == "colour"}:
        painter, pictures = Painter(mesh, size, mapper.since), survey()
        run_through(painter.run(pictures, cameras), shapes.replay.first, shapes.replay.last, True)
        lines.append(f"{painter.share:.0%} of it is coloured from {', '.join(sorted(cameras))}")
        lines += [f"  {loss}" for loss in pictures.losses()]
        colours = painter.colours() if painter.share else None
    for topic in sorted({*topics["colour"]} - cameras):
        notes.append(f"note: {topic} gives no colours, since no CameraInfo is beside it")
    check_outputs(files, [], force=options.force)
    folder.write_mesh(output, mesh, colours, scene.world.frame, scene.world.ground)
    extent = " x ".join(f"{side:.1f}" for side in mesh.vertices.max(0) - mesh.vertices.min(0))
    made = f"{extent} m in {scene.world.frame}, {len(mesh.faces):,} triangles"
    print(f"Wrote {output}: {made}", *lines, *notes, sep="\n")
    return 0


def _guessed(data: object, options: argparse.Namespace) -> "Scene":
    from mr_sim_core.scene.document import Document
    from mr_sim_core.scene.tree import Scene

    return Scene(Document(data, Path.cwd(), options.bag).overridden(options.set))


def _report(survey: "ScanMapper") -> list[str]:
    lost = [f"  {count} x {reason}" for reason, count in survey.lost.items()]
    used = f"{survey.placed} scans with {survey.returns:,} returns"
    return [f"{used}, {survey.lost.total()} not placed", *lost]
