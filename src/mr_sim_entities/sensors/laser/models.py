"""Planar laser scanners, with their nominal figures."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class ScanModel:
    angle_min: float = -math.pi
    angle_max: float = math.pi - math.radians(1)
    beams: int = 360
    range_min: float = 0.05
    range_max: float = 30.0
    rate: float = 10.0
    noise: float = 0.0  # metres; the error is uniform, up to this either way
    turn_time: float | None = None  # seconds per turn of the mirror; by default, a scan's period


def _sector(degrees: float) -> tuple[float, float]:
    return -math.radians(degrees) / 2, math.radians(degrees) / 2


MODELS = {
    "sick_lms200": ScanModel(*_sector(180), 361, 0.01, 8.0, 10.0, 0.004, 1 / 75),
    "hokuyo_utm30lx": ScanModel(*_sector(270), 1081, 0.1, 30.0, 40.0, 0.03, 1 / 40),
}
