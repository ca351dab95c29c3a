"""``gps``: a virtual satellite receiver, or errors and zones on a real one's fixes."""

import math
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from mr_sim_core.api import UNCHANGED, InputError, Outcome, Scene, Stimulus, Vector
from mr_sim_core.api.fields import Rate, Triple
from mr_sim_core.api.geodesy import NEEDS_ORIGIN, TangentPlane, has_fix, shifted
from mr_sim_core.api.messages import Message, NavSatFix, header, ros
from mr_sim_entities.ambient.gps_zone import GpsZone
from mr_sim_entities.ambient.sources import at_stamp, enabled, reaching
from mr_sim_entities.sensors.instrument import (
    Errors,
    Instrument,
    InstrumentParameters,
    diagonal,
    widened,
)

_Status = ros.sensor_msgs__msg__NavSatStatus


class _Reading(NamedTuple):
    fix: Message
    stamp: int
    zones: list[GpsZone]


class Gps(Instrument):
    """A receiver of NavSatFix. It is degraded or denied inside each `gps_zone`."""

    class Params(InstrumentParameters):
        rate: Rate = Field(5, description="Fixes per second, of a virtual receiver.")
        noise: float = Field(
            0.0, ge=0, le=1e5, description="Standard deviation to the east and north, in metres."
        )
        bias: Triple = Field((0, 0, 0), description="Metres east, north and up.")
        drift: float = Field(0.0, ge=0, le=1e5, description="As `noise`, but it changes slowly.")
        drift_time: float = Field(60.0, gt=0, description="The drift's time constant, in seconds.")
        vertical: float = Field(
            2.0, ge=0, le=100, description="Random errors in height are this many times as large."
        )

    params: Params
    types = (NavSatFix,)

    def validate(self, scene: Scene) -> None:
        by_own_fixes = self._unplaced() and enabled(scene, GpsZone)
        if not scene.world.geo and (by_own_fixes or not self.entity.real):
            raise InputError(f"this gps {NEEDS_ORIGIN}")

    def setup(self) -> None:
        super().setup()
        params, scene = self.params, self.world.scene
        geo = scene.world.geo
        self._plane = TangentPlane(geo.latitude, geo.longitude, geo.altitude) if geo else None
        self._zones = enabled(scene, GpsZone)
        self._errors = Errors(params.bias, params.noise, params.drift, params.drift_time)

    def process(self, stimulus: Stimulus) -> _Reading:
        fix, stamp = stimulus.message, stimulus.stamp
        if fix is None:
            point = self.point(stimulus)
            fix = self._perfect(point, stamp)
        elif not (self._zones and has_fix(fix)):
            return _Reading(fix, stamp, [])
        elif self._plane and self._unplaced():
            self.world.require()
            point = (*self._plane.of_fix(fix)[:2], 0.0)
        else:
            point = self.point(stimulus)
        zones = reaching(self._zones, point, at_stamp(self.world, stamp))
        return _Reading(fix, stamp, [zone for zone, _ in zones])

    def model(self, reading: _Reading) -> _Reading:
        fix, stamp, zones = reading
        effects = [zone.params for zone in zones]
        if self.entity.real and not ((effects or self._errors.present) and has_fix(fix)):
            return _Reading(UNCHANGED, stamp, zones)
        if any(effect.effect == "deny" for effect in effects):
            fix.status.status = _Status.STATUS_NO_FIX
            fix.latitude = fix.longitude = fix.altitude = math.nan
            fix.position_covariance = np.zeros(9)
            fix.position_covariance_type = NavSatFix.COVARIANCE_TYPE_UNKNOWN
        elif effects or self._errors.present:
            self._degrade(fix, stamp, effects)
        return reading

    def respond(self, reading: _Reading) -> Outcome | None:
        fix, stamp, zones = reading
        self.send(fix, stamp)
        if not zones:
            return None
        denied = "denied" if math.isnan(fix.latitude) else "degraded"
        return Outcome.full(f"the fix is {denied}", *(zone.entity.path for zone in zones))

    def _unplaced(self) -> bool:
        """Whether nothing but its own fixes says where a real receiver is."""
        entity = self.entity
        return entity.robot is None and not any(above.spec.pose for above in entity.lineage)

    def _perfect(self, point: Vector, stamp: int) -> NavSatFix:
        assert self._plane
        status: Any = _Status(_Status.STATUS_FIX, _Status.SERVICE_GPS)
        known = np.zeros(9), NavSatFix.COVARIANCE_TYPE_DIAGONAL_KNOWN
        return NavSatFix(header(stamp, self.frame), status, *self._plane.geodetic(point), *known)

    def _degrade(self, fix: NavSatFix, stamp: int, effects: list[GpsZone.Params]) -> None:
        noise = math.hypot(self._errors.noise, *(effect.noise for effect in effects))
        errors, vertical = self._errors._replace(noise=noise), self.params.vertical
        error = errors.random(self.rng, self.state, "drift", stamp) * (1, 1, vertical)
        error += np.sum([errors.bias, *(effect.bias for effect in effects)], axis=0)
        fix.latitude, fix.longitude, fix.altitude = shifted(fix, *error.tolist())
        added = diagonal(1, 1, vertical**2) * errors.variance
        real = self.entity.real
        fix.position_covariance = widened(fix.position_covariance, added) if real else added
