"""Compares every set of runs with the first."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mr_sim import __version__
from mr_sim.analysis import placing
from mr_sim.analysis.differences import differences
from mr_sim.analysis.measures import motion, pairing, people, shape
from mr_sim.analysis.measures.pose_error import pose_errors
from mr_sim.analysis.measures.statistics import average, summary
from mr_sim.analysis.placing import GeoOrigin
from mr_sim.analysis.runs import Run, RunSet
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.tables.trajectory import travelled

if TYPE_CHECKING:
    from mr_sim_core.scene.tree import Scene

VERSION = 1  # of the JSON
MEASURES = ("rmsd", "closest", "frechet", "ape", "rpe")


@dataclass(frozen=True)
class Settings:
    align: bool = False
    scale: bool = False
    planar: bool = False
    pair: pairing.Pairing | None = None
    max_dt: float = 0.01
    origin: GeoOrigin | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.max_dt < math.inf:
            raise InputError(f"--max-dt must be 0 or more seconds, not {self.max_dt:g}.")
        if self.pair not in (None, "time", "path"):
            raise InputError(f"--pair must be time or path, not {self.pair!r}.")
        latitude, longitude, altitude = self.origin or (0, 0, 0)
        if not (abs(latitude) <= 90 and abs(longitude) <= 180 and abs(altitude) <= 1e6):
            raise InputError(
                "--origin must be a latitude up to 90, a longitude up to 180 and metres of "
                f"altitude, not {latitude:g},{longitude:g},{altitude:g}."
            )


class Comparison:
    """It moves the runs into one frame. ``figures`` is what the JSON holds."""

    def __init__(
        self, sets: Sequence[RunSet], settings: Settings, scene: Scene | None = None
    ) -> None:
        self.sets = list(sets)
        self.runs = [run for each in sets for run in each.runs]
        self.scene = scene or next((run.scene for run in self.runs if run.scene), None)
        self.notes = list(dict.fromkeys(note for run in self.runs for note in run.notes))
        self.settings = self._settle(settings)
        moves = self._place(scene)
        planar = self.settings.planar
        self._paths = {run: run.path.flattened() if planar else run.path for run in self.runs}
        self._shapes = {
            run: shape.PathShape(path.xyz, path.holes) for run, path in self._paths.items()
        }
        self.along, points = pairing.pair_up([*self._paths.values()], self.settings.pair or "path")
        self._points = dict(zip(self.runs, points, strict=True))
        outside = pairing.known_at(
            [*self._paths.values()], self.settings.pair or "path", self.along
        )
        self._outside = dict(zip(self.runs, outside, strict=True))
        self.known = self._known(*self.runs)
        self.differences = differences(self.sets)
        self._explain_holes()
        self._explain_spans()
        self.figures = self._measure(moves)

    def points(self, runs: RunSet) -> Floats:
        """Where each run of a set is at each of ``along``."""
        return np.array([self._points[run] for run in runs.runs])

    def drawn(self, runs: RunSet) -> Floats:
        """As ``points``, but NaN where any run has a hole."""
        return np.where(self.known[:, None], self.points(runs), np.nan)

    def _known(self, *runs: Run) -> Any:
        """Which of ``along`` are in no hole of some runs. If none is, they cannot be compared."""
        known = np.logical_and.reduce([self._outside[run] for run in runs])
        return known if known.any() else ~known

    def _explain_holes(self) -> None:
        for run in self.runs:
            if run.path.times is not None and len(holes := run.path.holes):
                times = run.path.times - run.path.times[0]
                spans = [f"{times[row]:.1f} to {times[row + 1]:.1f} s" for row in holes[:5]]
                more = f", and in {len(holes) - 5} more holes" * (len(holes) > 5)
                self.notes.append(
                    f"{run.name} has no poses from {', '.join(spans)}{more}. The figures leave "
                    "that out, so the true distances may be greater."
                )
        if not np.logical_and.reduce([*self._outside.values()]).any():
            self.notes.append(
                "The holes leave no point that all runs share, so means include them."
            )

    def _settle(self, given: Settings) -> Settings:
        """The settings, with what was left open decided by the runs."""
        paths = [run.path for run in self.runs]
        timeless = next((run for run in self.runs if run.path.times is None), None)
        if given.pair == "time" and timeless:
            raise InputError(f"{timeless.source} has no times, so --pair time cannot be used.")
        coarse = next((run for run in self.runs if run.path.coarse), None)
        if given.pair == "time" and coarse:
            self.notes.append(f"{coarse.name} has several poses to a stamp, so its RMSD is rough.")
        flat = next((run for run in self.runs if not run.path.has_height), None)
        if flat and not given.planar and any(path.has_height for path in paths):
            self.notes.append(f"{flat.name} has no heights, so all are compared in the plane.")
        align = given.align or given.scale
        origin = given.origin or placing.scene_origin(self.scene)
        if len({path.geodetic for path in paths}) > 1 and not (origin or align):
            self.notes.append(
                "GPS tracks are placed east and north of the first fix, which may not be the frame "
                "of the other runs. Give --origin, or --align."
            )
        return replace(
            given,
            align=align,
            planar=given.planar or flat is not None,
            pair=given.pair or pairing.natural_pairing(paths),
            origin=origin or placing.first_fix(self.runs),
        )

    def _place(self, scene: Scene | None) -> dict[Run, dict[str, Any]]:
        """A recorded scene is in its own run's frame, and a given one in the reference's."""
        s, first, moves = self.settings, self.runs[0], {}
        for run in self.runs:
            if s.origin:
                placing.localise(run, s.origin)
            placing.add_bystanders(run, run.scene)
            if s.align and run is not first:
                moves[run] = placing.align(run, first, s.max_dt, scale=s.scale, planar=s.planar)
            placing.add_bystanders(run, scene)
        return moves

    def _measure(self, moves: dict[Run, dict[str, Any]]) -> dict[str, Any]:
        comparisons = [self._against_first(other) for other in self.sets[1:]]
        only = {key: comparisons[0][key] for key in MEASURES} if len(comparisons) == 1 else {}
        origin = self.settings.origin
        return {
            "version": VERSION,
            "mr_sim": __version__,
            **only,
            "settings": {**asdict(self.settings), "origin": origin._asdict() if origin else None},
            "comparisons": comparisons,
            "sets": [
                {
                    "name": each.name,
                    "spread": float(
                        pairing.spread(self.points(each))[self._known(*each.runs)].mean()
                    ),
                    "runs": [self._describe(run, moves.get(run)) for run in each.runs],
                }
                for each in self.sets
            ],
            "differences": self.differences,
            "notes": self.notes,
        }

    def _describe(self, run: Run, move: dict[str, Any] | None) -> dict[str, Any]:
        return {
            **{key: getattr(run, key) for key in ("name", "source", "format", "track")},
            **motion.describe(self._paths[run]),
            "alignment": move,
            "people": people.measure(run.path, run.people),
            "interactions": [event._asdict() for event in run.events],
            "recording": run.recording or None,
        }

    def _against_first(self, other: RunSet) -> dict[str, Any]:
        first = self.sets[0]
        pairs = [self._pair(reference, run) for reference in first.runs for run in other.runs]
        self._explain_matches(other, pairs)
        return {
            "reference": first.name,
            "set": other.name,
            **{key: average([pair[key] for pair in pairs]) for key in MEASURES},
            "mean_paths": summary(
                pairing.between_means(self.points(first), self.points(other))[
                    self._known(*first.runs, *other.runs)
                ]
            ),
            "pairs": pairs,
        }

    def _pair(self, reference: Run, run: Run) -> dict[str, Any]:
        shapes = self._shapes[reference], self._shapes[run]
        known = self._known(reference, run)
        return {
            "reference": reference.name,
            "run": run.name,
            "rmsd": pairing.rmsd(self._points[reference][known], self._points[run][known]),
            "closest": shape.closest(self._beside(reference, run), shapes[1]),
            "frechet": shape.frechet(*shapes),
            **pose_errors(self._paths[reference], self._paths[run], self.settings.max_dt),
        }

    def _beside(self, reference: Run, run: Run) -> shape.PathShape:
        """The reference, without the points that are paired with a hole of the run."""
        path, other = self._paths[reference], self._paths[run]
        if not len(other.holes):
            return self._shapes[reference]
        distances = travelled(path.xyz)
        at = distances / (distances[-1] or 1)
        if self.settings.pair == "time" and path.times is not None:
            span = pairing.common_span([*self._paths.values()])
            at = path.times - (span[0] if span else path.times[0])
        kept = np.interp(at, self.along, self._outside[run]) > 0.5
        return shape.PathShape(path.xyz[kept]) if kept.any() else self._shapes[reference]

    def _explain_spans(self) -> None:
        span = pairing.common_span([*self._paths.values()])
        longest = max(0 if p.times is None else np.ptp(p.times) for p in self._paths.values())
        if span and self.settings.pair == "time" and span[1] - span[0] < 0.95 * longest:
            self.notes.append(
                f"RMSD covers the {span[1] - span[0]:.1f} s that the runs share, of up to "
                f"{longest:.1f} s. Closest points and the Fréchet distance cover the whole paths."
            )

    def _explain_matches(self, other: RunSet, pairs: list[dict[str, Any]]) -> None:
        """Says why APE and RPE are missing, or rest on few poses."""
        runs = [*self.sets[0].runs, *other.runs]
        fewest = min(len(run.path) for run in runs)
        matched = min(pair["ape"]["count"] if pair["ape"] else 0 for pair in pairs)
        within = f"within {self.settings.max_dt:g} s; --max-dt allows more"
        if matched >= fewest / 2:
            return
        if matched:
            why = f"rest on only {matched:,} of {fewest:,} poses, whose stamps match {within}"
        elif any(run.path.times is None for run in runs):
            why = "need times, or equally many poses"
        elif coarse := next((run for run in runs if run.path.coarse), None):
            why = f"need finer stamps: {coarse.name} has several poses to each"
        elif pairing.common_span([run.path for run in runs]):
            why = f"need stamps that match {within}"
        else:
            why = "need runs that share a clock. The other measures do not"
        self.notes.append(f"APE and RPE of {other.name} {why}.")
