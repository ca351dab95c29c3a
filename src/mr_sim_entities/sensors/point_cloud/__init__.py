"""``point_cloud``: adds virtual bodies to a real cloud, or makes the clouds of a virtual lidar."""

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from typing_extensions import Self

from mr_sim_core.api import (
    FULL,
    UNCHANGED,
    Behaviour,
    Hits,
    Input,
    InputError,
    Materials,
    Mount,
    Outcome,
    Output,
    Pose,
    Sight,
    Stimulus,
    Vector,
    choices,
    default_frame,
    mount_ports,
)
from mr_sim_core.api.clouds import cloud_of, points_of, put, rays_of
from mr_sim_core.api.matching import UNLEARNT, BeamMatch, check_match
from mr_sim_core.api.messages import Message, PointCloud2, String, header
from mr_sim_core.api.rendering import load_bundle
from mr_sim_entities.sensors.ground_truth import Truth
from mr_sim_entities.shared.image_topics import reading

from . import beams
from .gaps import Pattern
from .parameters import CloudParameters
from .patch import Returns, patched
from .rays import Rays, Read, rays_in, rays_of_model, sector
from .rings import Rings
from .sweep import Sweep, load_sweeps, sweep_of

_XYZ = [("x", "<f4"), ("y", "<f4"), ("z", "<f4")]
_POINT = np.dtype([*_XYZ, ("intensity", "<f4"), ("ring", "<u2")], align=True)


class _Placed(NamedTuple):
    cloud: Message  # None for a virtual lidar
    header: Message
    pose: Pose
    sight: Sight
    sweep: Sweep | Outcome | None
    read: Read | None


class PointCloud(Behaviour):
    """A 3D lidar or a depth camera's cloud. Its frame's origin is where its rays start."""

    own_process = True
    _beams: tuple[Pattern, Rays | None] | None = None
    _match: BeamMatch | None = None

    Params = CloudParameters
    params: CloudParameters

    def ports(self) -> dict[str, Input | Output]:
        params, real = self.params, self.entity.real
        if real and not params.input:
            raise InputError("a real lidar needs an 'input', or make it 'reality: virtual'")
        if params.model and params.model not in beams.MODELS:
            raise InputError(
                f"unknown model '{params.model}'. {choices(params.model, beams.MODELS)}"
            )
        if (device := self._model()).range_min >= device.range_max:
            raise InputError("range_min must be less than range_max")
        return {
            "input": Input(params.input if real else None, PointCloud2),
            "sample": Input(
                check_match(params, self.entity, "noise", "intensity"), PointCloud2, role="side"
            ),
            "output": Output(params.output, PointCloud2, like="input"),
            "ids": Output(params.ids, PointCloud2),
            "truth": Output(params.truth, String),
            **mount_ports(self.entity),
        }

    def rate(self) -> float | None:
        return None if self.entity.real else self.params.rate

    def outline(self) -> list[tuple[Vector, Vector]]:
        if not (elevations := self._model().elevations):
            return []
        first, span = sector(self.params.azimuths)
        rims = beams.directions(
            [[min(elevations)], [max(elevations)]], first + np.linspace(0, span, 25)
        )
        low, high = (
            [tuple(end) for end in rim] for rim in (0.4 * rims).transpose(1, 2, 0).tolist()
        )
        spokes = [((0.0, 0.0, 0.0), end) for end in low[::6] + high[::6]]
        return [*pairwise(low), *pairwise(high), *spokes]

    def setup(self) -> None:
        scene, self._device = self.world.scene, self._model()
        self._mount = Mount(self, self.params.frame or default_frame(self.entity))
        self._truth = Truth(scene)
        self._materials = Materials(scene)
        rgba = np.array([e.solids[0].colour if e.solids else (0, 0, 0, 0) for e in scene.entities])
        self._colours = (np.rint(rgba * 255) @ (1 << 16, 1 << 8, 1, 1 << 24)).astype(np.uint32)
        self.world.geometry(figures=True)
        load_bundle()
        load_sweeps()
        self._pattern, self._own = self._beams = self._beams or self._make_beams()
        self._match = (self._match or BeamMatch()) if self.params.match else None

    def receive(self, port: str, message: Message) -> None:
        if port == "sample":
            with reading("cloud"):
                self._learn(message, rays_in(message, self._pattern, self.params.azimuths))

    def _make_beams(self) -> tuple[Pattern, Rays | None]:
        device, params = self._device, self.params
        own = None if self.entity.real else rays_of_model(device, params.azimuths)
        return Pattern(device if device.elevations else None, params.columns), own

    def carry_over(self, old: Self) -> None:
        """What it has learnt or worked out about its beams outlasts an edit of something else."""
        same = (old.params, old.entity.real) == (self.params, self.entity.real)
        self._beams = old._beams if same else None
        self._match = old._match

    def process(self, stimulus: Stimulus) -> _Placed | None:
        cloud, stamp = stimulus.message, stimulus.stamp
        if not self.entity.real:
            self._mount.broadcast(stamp)
        if not any(map(self.wanted, ("output", "ids", "truth"))):
            return None
        head = header(stamp, self._mount.frame) if cloud is None else cloud.header
        pose_at = partial(self.world.sensor_pose, frame=head.frame_id)
        sight_at, sweep, read = partial(self.world.sight, figures=True), None, None
        pose = pose_at(stamp)
        if cloud is not None:
            with reading("cloud"):
                read = rays_of(points := points_of(cloud))
                if self.params.rolling:
                    sweep = sweep_of(cloud, points, read[1], stamp, pose_at, sight_at)
        return _Placed(cloud, head, pose, sight_at(stamp), sweep, read)

    def model(self, placed: _Placed | None) -> tuple[dict[str, Message], Outcome]:
        if placed is None:
            return {}, FULL
        params, device = self.params, self._device
        with reading("cloud"):
            pattern = self._pattern if params.open_sky else None
            rays = self._own or rays_in(placed.cloud, pattern, params.azimuths, placed.read)
        ranges, bodies = self._cast(placed, rays)
        lit, outcome = None, rays.outcome
        if isinstance(placed.sweep, Outcome) and outcome is FULL:
            outcome = placed.sweep
        if self._match:
            rings = self._learn(placed.cloud, rays) if placed.cloud else Rings.of(rays, None)
            if self._match.ready:
                gains = 2 * self._materials.reflectivity[bodies]
                lit = rings.apply(self._match, ranges, gains, self._seed())
            else:
                outcome = UNLEARNT
        elif params.noise:
            ranges[bodies >= 0] += self.rng.normal(0, params.noise, np.count_nonzero(bodies >= 0))
        where = np.flatnonzero(bodies >= 0)
        blocked = ~(ranges[where] > device.range_min)
        if blocked.any():
            ranges[where[blocked]], bodies[where[blocked]] = np.nan, -1
            where = where[~(blocked & np.isnan(rays.real[where]))]
        if placed.cloud is None:
            cloud, bodies = self._made(placed.header, rays, ranges, bodies, lit)
        else:
            cloud, bodies = self._patched(placed.cloud, rays, where, ranges, bodies, lit)
        messages = {"output": UNCHANGED if cloud is placed.cloud else cloud}
        return messages | self._ground_truth(placed, rays, cloud, bodies), outcome

    def respond(self, response: tuple[dict[str, Message], Outcome]) -> Outcome:
        for port, message in response[0].items():
            self.publish(port, message)
        return response[1]

    def _cast(self, placed: _Placed, rays: Rays) -> Hits:
        limits, pose = np.fmin(rays.real, self._device.range_max), placed.pose
        if isinstance(placed.sweep, Sweep) and not placed.sweep.still:
            return placed.sweep.cast(rays, limits, partial(self._materials.thin, rng=self.rng))
        hits = rays.bundle.cast(*placed.sight, pose, limits)

        def in_world(some: Any) -> tuple[Any, Any]:
            turned = rays.directions[:, some].T @ pose.matrix[:3, :3].T
            return np.tile(pose.xyz, (len(some), 1)), turned

        self._materials.thin(placed.sight, hits, in_world, limits, self.rng)
        return hits

    def _learn(self, cloud: Message, rays: Rays) -> Rings:
        assert self._match
        rings = Rings.of(rays, points := points_of(cloud))
        rings.learn(self._match, rays, points, self._seed())
        return rings

    def _seed(self) -> int:
        return int(self.rng.integers(1 << 62))

    def _model(self) -> beams.BeamModel:
        """Without elevations, a real lidar's pattern is learnt and a virtual one is a VLP-16."""
        params = self.params
        name = params.model or ("" if self.entity.real or params.elevations else "velodyne_vlp16")
        base = beams.MODELS.get(name, beams.BeamModel((), 1024))
        given = {key: getattr(params, key) for key in base._fields}
        return base._replace(**{key: value for key, value in given.items() if value is not None})

    def _made(
        self, head: Message, rays: Rays, ranges: Any, bodies: Any, lit: Any
    ) -> tuple[Message, Any]:
        """A virtual lidar's cloud, and the body of each of its points."""
        points, hit = np.zeros(len(ranges), _POINT), bodies >= 0
        points["x"], points["y"], points["z"] = rays.directions * np.where(hit, ranges, np.nan)
        full = 100.0 if self.params.intensity is None else self.params.intensity
        points["intensity"] = hit * (
            self._materials.reflectivity[bodies] * full if lit is None else lit
        )
        points["ring"] = rays.rings
        if self.params.organised:
            return cloud_of(head, points.reshape(len(self._device.elevations), -1), False), bodies
        kept = points.view(f"V{points.itemsize}")[hit].view(_POINT)  # With its padding, of zeros.
        return cloud_of(head, kept[None], True), bodies[hit]

    def _patched(
        self, cloud: Message, rays: Rays, where: Any, ranges: Any, bodies: Any, lit: Any
    ) -> tuple[Message, Any]:
        """The real cloud with the virtual returns, and the body of each of its points."""
        count = cloud.width * cloud.height
        added, hit = where[where >= count], bodies[where]
        if len(where):
            looks = self._materials.reflectivity[hit] * (hit >= 0), self._colours[hit]
            slots = np.r_[where[where < count], count + np.arange(len(added))]
            returns = Returns(
                slots,
                rays.directions.take(where, 1),
                ranges[where],
                *looks,
                rays.rings[added - count],
            )
            cloud = patched(cloud, ~np.isnan(rays.real[:count]), returns, self.params.intensity)
            if lit is not None:
                put(points_of(cloud), "intensity", slots, lit[where])
        return cloud, np.r_[bodies[:count], bodies[added]]

    def _ground_truth(
        self, placed: _Placed, rays: Rays, cloud: Message, bodies: Any
    ) -> dict[str, Message]:
        messages: dict[str, Message] = {}
        geometry, poses, _ = placed.sight
        if self.wanted("ids"):
            points = points_of(cloud)
            labelled = np.empty(points.shape, [*_XYZ, ("id", "<u4")])
            for axis in "xyz":
                labelled[axis] = points[axis]
            labelled["id"] = self._truth.ids[bodies].reshape(points.shape)
            messages["ids"] = cloud_of(placed.header, labelled, cloud.is_dense)

        def unhidden(alone: Any) -> Any:
            limits = np.full(len(rays.real), self._device.range_max)
            return np.count_nonzero(
                rays.bundle.cast(geometry, poses, alone, placed.pose, limits)[1] >= 0
            )

        if self.wanted("truth"):
            seen = poses, bodies[bodies >= 0], unhidden
            messages["truth"] = self._truth.report(placed.header, placed.pose, *seen)
        return messages
