"""Make a Nav2 map and a scene of proxies from a bag's scans."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from mr_sim.cli._common import scene_of
from mr_sim_core.errors import InputError

if TYPE_CHECKING:
    from mr_sim.mapping.scans import ScanMapper


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scene", nargs="?", metavar="SCENE", help="places the laser; without it, tf must")
    add("bag", metavar="BAG", help="a ROS 2 bag, an MCAP file or a ROS 1 bag")
    add("-o", "--output", required=True, metavar="DIR", help="for map.yaml, map.pgm and scene.yaml")
    add("--force", action="store_true", help="replace those files if they exist")
    add("--resolution", type=float, default=0.05, metavar="M", help="a cell's size (0.05)")
    add("--max-range", type=float, default=30.0, metavar="M", help="ignore farther returns (30)")
    add("--start", type=float, default=0.0, metavar="S", help="seconds to skip")
    add("--duration", type=float, metavar="S", help="seconds to use")
    add("--scan", metavar="TOPIC", help="the one LaserScan topic to use")
    add("--frame", help="the map's frame: by default the scene's, or else map or odom")
    add("--set", action="append", default=[], metavar="PATH=VALUE", help="change the scene")


def run(options: argparse.Namespace) -> int:
    from mr_sim._offline import run_through
    from mr_sim.mapping import folder
    from mr_sim.mapping.counts import OCCUPIED, CellCounts
    from mr_sim.mapping.scans import ScanMapper, guess_scene, in_its_frame
    from mr_sim_bridge.bags import BagReader
    from mr_sim_bridge.offline.replay import Replay
    from mr_sim_core.names import Names
    from mr_sim_core.outputs import check_outputs
    from mr_sim_core.scene.document import Document
    from mr_sim_core.scene.tree import Scene

    output, size = Path(options.output), options.resolution
    if not 0.001 <= size <= 100:
        raise InputError(f"--resolution must be from 0.001 to 100 m, not {size:g}.")
    if not options.max_range > 0:
        raise InputError(f"--max-range must be positive, not {options.max_range:g}.")
    options.set += [f"world.frame={options.frame}"] if options.frame and options.scene else []
    given, files = options.scene and scene_of(options), [output / name for name in folder.FILES]
    check_outputs(files, [options.bag, *(given.files() if given else ())], force=options.force)
    with BagReader(options.bag) as reader:
        if given:
            scene, names = in_its_frame(given), Names()
        else:
            data, names = guess_scene(reader, options.scan, options.frame)
            scene = Scene(Document(data, Path.cwd(), options.bag).overridden(options.set))
        replay, counts = (
            Replay(scene, reader, names, options.start, options.duration),
            CellCounts(size),
        )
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


def _report(survey: "ScanMapper") -> list[str]:
    lost = [f"  {count} x {reason}" for reason, count in survey.lost.items()]
    used = f"{survey.placed} scans with {survey.returns:,} returns"
    return [f"{used}, {survey.lost.total()} not placed", *lost]
