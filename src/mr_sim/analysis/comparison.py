"""Compares every set of runs with the first."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mr_sim import __version__
from mr_sim.analysis import placing
from mr_sim.analysis.measures import motion, pairing, people, shape
from mr_sim.analysis.measures.pose_error import pose_errors
from mr_sim.analysis.measures.statistics import average, summary
from mr_sim.analysis.placing import GeoOrigin
from mr_sim.analysis.runs import Run, RunSet
from mr_sim_core.errors import InputError
from mr_sim_core.tables.trajectory import Floats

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
        self._shapes = {run: shape.PathShape(path.xyz) for run, path in self._paths.items()}
        self.along, points = pairing.pair_up([*self._paths.values()], self.settings.pair or "path")
        self._points = dict(zip(self.runs, points, strict=True))
        self._explain_spans()
        self.figures = self._measure(moves)

    def points(self, runs: RunSet) -> Floats:
        """Where each run of a set is at each of ``along``."""
        return np.array([self._points[run] for run in runs.runs])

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
                    "spread": float(pairing.spread(self.points(each)).mean()),
                    "runs": [self._describe(run, moves.get(run)) for run in each.runs],
                }
                for each in self.sets
            ],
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
            "mean_paths": summary(pairing.between_means(self.points(first), self.points(other))),
            "pairs": pairs,
        }

    def _pair(self, reference: Run, run: Run) -> dict[str, Any]:
        shapes = self._shapes[reference], self._shapes[run]
        return {
            "reference": reference.name,
            "run": run.name,
            "rmsd": pairing.rmsd(self._points[reference], self._points[run]),
            "closest": shape.closest(*shapes),
            "frechet": shape.frechet(*shapes),
            **pose_errors(self._paths[reference], self._paths[run], self.settings.max_dt),
        }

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
