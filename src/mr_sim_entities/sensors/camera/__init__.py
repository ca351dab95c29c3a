"""``camera``: draws virtual bodies into a real picture, or makes a virtual camera's."""

from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from mr_sim_core.api import (
    FULL,
    UNCHANGED,
    Input,
    InputError,
    Outcome,
    Output,
    Scene,
    Sight,
    Stimulus,
)
from mr_sim_core.api.images import draw, image_of, repack, to_rgb, unpack, with_rgb
from mr_sim_core.api.messages import CameraInfo, Message, PointCloud2
from mr_sim_core.api.rendering import Geometry, surfaces_of, wrapped
from mr_sim_entities.sensors.imager import Imager, Shot
from mr_sim_entities.shared.cv_encodings import as_before, as_picture
from mr_sim_entities.shared.image_topics import IMAGES

from .lighting import Lighting
from .match import PictureMatch
from .occluders import Occluders
from .parameters import CameraParameters

if TYPE_CHECKING:
    from mr_sim_core.api.rendering import Renderer


class Camera(Imager):
    """A colour camera. Real things hide virtual ones by their proxies, `depth` and `cloud`."""

    Params = CameraParameters
    params: CameraParameters

    def ports(self) -> dict[str, Input | Output]:
        params, ports = self.params, super().ports()
        if (params.depth_info or params.depth_pose) and not params.depth:
            raise InputError("'depth_info' and 'depth_pose' need a 'depth'")
        if params.cloud_pose and not params.cloud:
            raise InputError("'cloud_pose' needs a 'cloud'")
        if params.match and not self.entity.real:
            raise InputError("'match' learns from real pictures, and a virtual camera has none")
        if self.entity.real:
            ports["depth"] = Input(params.depth, *IMAGES, role="side")
            ports["depth_info"] = Input(params.depth_info, CameraInfo, role="side")
            ports["cloud"] = Input(params.cloud, PointCloud2, role="side")
        return ports

    def setup(self) -> None:
        import cv2

        from mr_sim_core.api.rendering import Light, load_renderer

        cv2.setNumThreads(1)  # Its pool would take the cores that the control loop needs.
        load_renderer(shadows=self.params.shadows)
        if self.params.match:
            PictureMatch.load()
        super().setup()
        scene, light = self.world.scene, self.world.scene.world.light
        if not any(light.direction):
            raise InputError("world.light.direction must not be zero")
        red, green, blue = (light.intensity * part for part in light.colour[:3])
        self._light = Light(light.direction, (light.ambient,) * 3, (red, green, blue))
        self._lighting = Lighting(self.world)
        self._textured = _dressed(scene) if any(e.spec.texture for e in scene.entities) else None
        self._real = np.array([entity.real for entity in scene.entities])
        self._occluders, self._sky = Occluders(self, self.params), None
        self._proxies = self.params.proxies or not self.entity.real
        surfaces_of(self.world.geometry(figures=True, proxies=self._proxies, shapes=self._textured))

    def receive(self, port: str, message: Message) -> None:
        super().receive(port, message)
        if port in self._occluders.recent:
            self._occluders.recent[port].append(message)

    def process(self, stimulus: Stimulus) -> Shot | None:
        if (shot := super().process(stimulus)) is None:
            return None
        return shot._replace(occluders=self._occluders.gather(shot))

    def sight(self, stamp: int) -> Sight:
        return self.world.sight(stamp, proxies=self._proxies, figures=True, shapes=self._textured)

    def look(self, renderer: "Renderer", shot: Shot) -> Outcome:
        geometry, poses, visible = shot.sight
        drawn = visible & ~self._real if self.entity.real else visible
        view, whole = (
            (geometry, poses, drawn, shot.pose, visible),
            self.params.shadows and drawn.any(),
        )
        if not whole:
            renderer.look(*view)
        sources = (
            [get() for get in shot.occluders.values() if get] if whole or not renderer.empty else []
        )
        if whole or sources:
            renderer.look(*view, reduce(np.minimum, sources) if sources else None, bool(whole))
        if stale := [port for port, source in shot.occluders.items() if source is None]:
            return Outcome.partial(f"no fresh {' or '.join(stale)} hides the virtual bodies")
        return FULL

    def develop(self, renderer: "Renderer", shot: Shot) -> Message:
        from mr_sim_core.api.rendering import Light

        lit = self._lighting.at(shot.stamp, shot.pose.xyz)
        light, params = Light(*lit) if lit else self._light, self.params
        shadows = [renderer.shadows(light)] if renderer.whole else []
        overlay = renderer.overlay(light, params.antialias)
        if shot.message is None:
            return draw(self._background(shot), overlay)
        if not any(len(layer.pixels) for layer in (*shadows, overlay)):
            return UNCHANGED
        image = unpack(shot.message)
        picture = as_picture(image)
        if params.match:
            match = PictureMatch(self.state, self.rng)
            match.learn(to_rgb(picture), shot.stamp)
            overlay = match.apply(overlay, image.width, image.height)
        drawn = as_before(image, reduce(draw, (*shadows, overlay), picture))
        return repack(shot.message, drawn, params.quality)

    def _background(self, shot: Shot) -> Message:
        if self._sky is None:
            colour = np.rint(np.multiply(self.params.background[:3], 255))
            rgb = np.full((shot.lens.height, shot.lens.width, 3), colour, np.uint8)
            self._sky = with_rgb(image_of(None, rgb, "rgb8"), rgb, self.params.encoding)
        return replace(self._sky, header=shot.header)


def _dressed(scene: Scene) -> Geometry:
    """The scene's bodies with their textures on. Only a colour that the scene gives tints one."""
    bodies = []
    for entity in scene.entities:
        solids, file = entity.pictured, entity.spec.texture
        if file:
            colour = entity.spec.colour or (1.0, 1.0, 1.0, 1.0)
            try:
                solids = [wrapped(replace(s, colour=colour), file) for s in solids]
            except InputError as error:
                raise InputError(f"'{entity.path}': {error}") from None
        bodies.append(solids)
    return Geometry(bodies)
