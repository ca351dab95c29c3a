"""How a robot and people met. Distances are between their origins, in the ground plane."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mr_sim.analysis.measures.motion import WINDOW, describe, thinned
from mr_sim.analysis.measures.pairing import common_span
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.tables.trajectory import Trajectory, interpolate, norms

ZONES = {"intimate": 0.45, "personal": 1.2, "social": 3.6, "public": np.inf}  # Hall's; outer edges
CONTACT = 0.5  # metres between a robot's origin and a person's, at which they collide


class Encounter(NamedTuple):
    """A person's offset from the robot, in stretches along each of which it changes steadily."""

    starts: Floats  # (N,), seconds
    spans: Floats  # (N,), seconds
    offsets: Floats  # (N, 2) at each start
    velocities: Floats  # (N, 2)


def encounter(robot: Trajectory, person: Trajectory, period: float = 0.0) -> Encounter | None:
    """None if the two were never there together. ``period`` is the least length of a stretch."""
    span = common_span([robot, person])
    if span is None or robot.times is None or person.times is None:
        return None
    times = np.union1d(robot.times, person.times)
    times = times[(times >= span[0]) & (times <= span[1])]
    times = times[thinned(times, period)]
    offsets = interpolate(times, person.times, person.xyz[:, :2])
    offsets -= interpolate(times, robot.times, robot.xyz[:, :2])
    spans = np.diff(times)
    middles = times[:-1] + spans / 2
    there = robot.known(middles) & person.known(middles)
    whole = (times[:-1], spans, offsets[:-1], np.diff(offsets, axis=0) / spans[:, None])
    return Encounter(*(values[there] for values in whole)) if there.any() else None


def measure(robot: Trajectory, people: Mapping[str, Trajectory]) -> dict[str, Any] | None:
    """The figures for whoever is nearest at each moment, and under ``each`` for every person."""
    if not people:
        return None
    each, met = {}, []
    for name, person in people.items():
        close, coarse = encounter(robot, person), encounter(robot, person, WINDOW)
        met += [close] if close else []
        each[name] = {
            "least_distance": least_distance(close) if close else None,
            "time_to_collision": time_to_collision(coarse or close) if close else None,  # type: ignore[arg-type]
            "zones": zone_times([close] if close else []),
            **describe(person.flattened()),
        }
    least = {
        key: min((one[key] for one in each.values() if one[key] is not None), default=None)
        for key in ("least_distance", "time_to_collision")
    }
    return {**least, "zones": zone_times(met), "each": each}


def least_distance(met: Encounter) -> float:
    speeds, closing = _terms(met)
    when = np.clip(
        np.divide(closing, speeds, np.zeros_like(speeds), where=speeds > 0), 0, met.spans
    )
    return float(norms(met.offsets + met.velocities * when[:, None]).min())


def zone_times(encounters: Sequence[Encounter]) -> dict[str, float]:
    """The seconds for which the nearest person was in each zone."""
    within = [_covered([_within(met, edge) for met in encounters]) for edge in ZONES.values()]
    return dict(zip(ZONES, np.diff([0.0, *within]).clip(0).tolist(), strict=True))


def time_to_collision(met: Encounter) -> float | None:
    """The least time to contact, had both kept their velocity. None if never on that course."""
    enters, leaves = _crossings(met, CONTACT)
    ahead = (leaves > 0) & (enters < leaves)
    return float(np.maximum(enters - met.spans, 0)[ahead].min()) if ahead.any() else None


def _terms(met: Encounter) -> tuple[Floats, Floats]:
    return (met.velocities**2).sum(axis=1), -(met.offsets * met.velocities).sum(axis=1)


def _crossings(met: Encounter, radius: float) -> tuple[Floats, Floats]:
    """Seconds from each start to when its line enters and leaves a circle. Equal if it misses."""
    speeds, closing = _terms(met)
    room = radius**2 - (met.offsets**2).sum(axis=1)
    moving = speeds > 1e-18
    speeds = np.where(moving, speeds, 1.0)
    half = np.sqrt(np.maximum(closing**2 + speeds * room, 0)) / speeds
    half = np.where(moving, half, np.where(room > 0, np.inf, 0.0))
    return closing / speeds - half, closing / speeds + half


def _within(met: Encounter, radius: float) -> Floats:
    """Two rows: when each spell inside the radius begins, and when it ends."""
    return met.starts + np.clip(_crossings(met, radius), 0, met.spans)


def _covered(spells: Sequence[Floats]) -> float:
    """The time that lies in at least one spell."""
    begins, ends = np.hstack([np.zeros((2, 0)), *spells])
    order = np.argsort(begins)
    reached = np.maximum.accumulate(ends[order])
    fresh = np.maximum(begins[order], np.concatenate([[-np.inf], reached[:-1]]))
    return float((reached - fresh).sum())
