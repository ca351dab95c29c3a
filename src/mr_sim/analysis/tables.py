"""A comparison's figures as tables, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from mr_sim.analysis.measures.people import ZONES
from mr_sim.analysis.runs import Event

Figures = Mapping[str, Any]
NOTHING = "-"
_ROWS = (
    ("RMSD in x (m)", "rmsd.x"),
    ("RMSD in y (m)", "rmsd.y"),
    ("RMSD in z (m)", "rmsd.z"),
    ("RMSD in distance (m)", "rmsd.distance"),
    ("Between mean paths, mean (m)", "mean_paths.mean"),
    ("Between mean paths, std (m)", "mean_paths.std"),
    ("Closest point, mean (m)", "closest.mean"),
    ("Closest point, std (m)", "closest.std"),
    ("Closest point, max (m)", "closest.max"),
    ("Closest point, pruned mean (m)", "closest.pruned.mean"),
    ("Fréchet distance (m)", "frechet.distance"),
    ("APE, RMSE (m)", "ape.rmse"),
    ("APE, max (m)", "ape.max"),
    ("APE in angle, RMSE (rad)", "ape.angle.rmse"),
    ("RPE, RMSE (m)", "rpe.rmse"),
    ("RPE in angle, RMSE (rad)", "rpe.angle.rmse"),
)
_PAIR = {
    "RMSD x (m)": "rmsd.x",
    "RMSD y (m)": "rmsd.y",
    "RMSD z (m)": "rmsd.z",
    "Closest (m)": "closest.mean",
    "Pruned (m)": "closest.pruned.mean",
    "Fréchet (m)": "frechet.distance",
    "APE (m)": "ape.rmse",
    "RPE (m)": "rpe.rmse",
}
_RUN = {"Length (m)": "length", "Duration (s)": "duration", "Mean speed (m/s)": "mean_speed"}
_MEETING = {"Least distance (m)": "least_distance", "Time to collision (s)": "time_to_collision"}
_MEETING |= {f"{zone.capitalize()} (s)": f"zones.{zone}" for zone in ZONES}
_MOTION = {
    "Speed (m/s)": "speed.mean",
    "Top speed (m/s)": "speed.max",
    "Acceleration (m/s²)": "acceleration.mean",
    "Irregularity (rad/m)": "irregularity",
}


class ReportTable(NamedTuple):
    """The first ``labels`` columns are text, and the rest numbers."""

    head: list[str]
    rows: list[list[str]]
    labels: int = 1


def figure(figures: Any, path: str, places: int = 6) -> str:
    for key in path.split("."):
        figures = figures[key] if figures else None
    return NOTHING if figures is None else f"{figures:.{places}f}"


def all_runs(figures: Figures) -> Iterator[tuple[Figures, Figures]]:
    return ((each, run) for each in figures["sets"] for run in each["runs"])


def has_sets(figures: Figures) -> bool:
    return any(len(each["runs"]) > 1 for each in figures["sets"])


def measures(figures: Figures) -> ReportTable:
    """A column for each set that is compared with the reference."""
    compared = figures["comparisons"]
    hidden = ("rmsd.z",) * figures["settings"]["planar"] + ("mean_paths",) * (not has_sets(figures))
    rows = [
        [name, *(figure(each, path) for each in compared)]
        for name, path in _ROWS
        if not path.startswith(hidden)
    ]
    head = [f"Against {figures['sets'][0]['name']}", *(each["set"] for each in compared)]
    return ReportTable(head, [row for row in rows if set(row[1:]) - {NOTHING}])


def pairs(figures: Figures) -> ReportTable:
    rows = [
        [pair["reference"], pair["run"], *(figure(pair, path, 4) for path in _PAIR.values())]
        for each in figures["comparisons"]
        for pair in each["pairs"]
    ]
    return ReportTable(["Reference", "Run", *_PAIR], rows, 2)


def runs(figures: Figures) -> ReportTable:
    named = any(each["name"] != run["name"] for each, run in all_runs(figures))
    rows = [
        [
            *[each["name"]] * named,
            run["name"],
            f"{run['format']} {run['track']}".strip(),
            f"{run['poses']:,}",
            *(figure(run, path, 2) for path in _RUN.values()),
        ]
        for each, run in all_runs(figures)
    ]
    return ReportTable([*["Set"] * named, "Run", "Read as", "Poses", *_RUN], rows, 2 + named)


def meetings(figures: Figures) -> ReportTable:
    rows = []
    for _, run in all_runs(figures):
        each = [*run["people"]["each"].items()] if run["people"] else []
        for name, met in each + [("the nearest", run["people"])] * (len(each) > 1):
            rows.append([run["name"], name, *(figure(met, path, 2) for path in _MEETING.values())])
    return ReportTable(["Run", "Person", *_MEETING], rows, 2)


def motions(figures: Figures) -> ReportTable:
    """Of the robot and the people, in the runs that have any."""
    rows = [
        [run["name"], name, *(figure(moved, path, 2) for path in _MOTION.values())]
        for _, run in all_runs(figures)
        if run["people"]
        for name, moved in [(run["track"] or run["name"], run), *run["people"]["each"].items()]
    ]
    return ReportTable(["Run", "Who", *_MOTION], rows, 2)


def events(some: Sequence[Event]) -> ReportTable:
    head = ["Entity", "Behaviour", "Outcome", "With", "Reason", "Time (s)"]
    return ReportTable(head, [[*event[1:], f"{event.time:.2f}"] for event in some], 5)


def setting(figures: Figures) -> str:
    """What was compared, and how."""
    s, poses = figures["settings"], [run["poses"] for _, run in all_runs(figures)]
    text = f"{len(poses):,} run{'s' * (len(poses) > 1)}, {sum(poses):,} poses"
    if len(poses) > 1:
        aligned = "aligned and scaled" if s["scale"] else "aligned" if s["align"] else "not aligned"
        text += f", {aligned}, paired by {'time' if s['pair'] == 'time' else 'path length'}"
    text += ", in the plane." if s["planar"] else "."
    if s["origin"]:
        text += " x is east and y north of {latitude:.6f}, {longitude:.6f}.".format(**s["origin"])
    return text


def as_text(figures: Figures) -> str:
    tables = (make(figures) for make in (runs, measures, meetings, motions))
    blocks = [_aligned(table) for table in tables if table.rows]
    if lines := ["".join(filter(str.isprintable, line)) for line in figures["differences"]]:
        blocks.insert(0, "\n  ".join(["The runs come from different scenes or settings:", *lines]))
    return "\n\n".join(blocks)


def _aligned(table: ReportTable) -> str:
    rows = [["".join(filter(str.isprintable, c)) for c in row] for row in (table.head, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if number < table.labels else cell.rjust(width)
            for number, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
