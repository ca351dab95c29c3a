"""Compare trajectories or sets of them, and report how close they are."""

import argparse
import sys


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "REF and each RUN are FILE, FILE:TRACK, or a set: NAME=FILE,FILE or 'NAME=PATTERN'. A file "
        "is a bag, TUM, KITTI, EuRoC, GPX, KML, a room's log or CSV. A track is a topic, a tf "
        "FRAME or FRAME@PARENT, an entity, or an id in a log."
    )
    add = parser.add_argument
    add("reference", metavar="REF", help="the run or set that the others are measured against")
    # With nargs="*", an option between REF and the first RUN would end the list.
    add("runs", nargs="+", default=[], metavar="RUN", help="none: describe REF").required = False
    add("--track", metavar="NAME", help="the track to read from each file that names none")
    add("--align", action="store_true", help="first turn and move each run onto the reference")
    add("--scale", action="store_true", help="align, and correct each run's scale too")
    add("--planar", action="store_true", help="ignore heights")
    add("--pair", choices=("time", "path"), help="pair points for RMSD by time or by path length")
    add("--max-dt", type=float, default=0.01, metavar="S", help="for matching stamps (0.01)")
    add("--scene", metavar="FILE", help="the scene to draw, in place of a recorded one")
    add(
        "--origin",
        type=_numbers,
        metavar="LAT,LON[,ALT]",
        help="where x = y = 0 is on Earth; in the south, write --origin=-36.8,174.7",
    )
    add("--json", action="store_true", help="print JSON in place of tables")
    files = {"action": "append", "default": [], "metavar": "FILE"}
    add("-o", "--output", **files, help="write a report: .html or .json")  # type: ignore[arg-type]
    add("--export", **files, help="write the runs: .tum, .csv or .kml")  # type: ignore[arg-type]
    add("--force", action="store_true", help="replace files that exist")


def run(options: argparse.Namespace) -> int:
    from mr_sim.analysis.api import as_json, compare
    from mr_sim.analysis.tables import as_text

    names = "track align scale planar pair max_dt scene origin output export force"
    keywords = {name: getattr(options, name) for name in names.split()}
    figures = compare(options.reference, *options.runs, **keywords)
    text = as_json(figures).rstrip() if options.json else as_text(figures)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), flush=True)
    for note in figures["notes"]:
        print(f"Note: {note}", file=sys.stderr)
    if written := [*options.output, *options.export]:
        print(f"Wrote {', '.join(written)}", file=sys.stderr)
    return 0


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError("give decimal degrees, such as 28.057,-82.415") from None
