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
    Stimulus,
)
from mr_sim_core.api.images import draw, image_of, repack, unpack, with_rgb
from mr_sim_core.api.messages import CameraInfo, Message, PointCloud2
from mr_sim_core.api.rendering import Geometry, surfaces_of, wrapped
from mr_sim_entities.sensors.imager import Imager, Shot
from mr_sim_entities.shared.cv_encodings import as_before, as_picture
from mr_sim_entities.shared.image_topics import IMAGES

from .lighting import Lighting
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
        if self.entity.real:
            ports["depth"] = Input(params.depth, *IMAGES, role="side")
            ports["depth_info"] = Input(params.depth_info, CameraInfo, role="side")
            ports["cloud"] = Input(params.cloud, PointCloud2, role="side")
        return ports

    def setup(self) -> None:
        import cv2

        from mr_sim_core.api.rendering import Light
        from mr_sim_core.api.rendering import load_renderer as warm_up

        cv2.setNumThreads(1)  # Its pool would take the cores that the control loop needs.
        warm_up()
        super().setup()
        scene, light = self.world.scene, self.world.scene.world.light
        if not any(light.direction):
            raise InputError("world.light.direction must not be zero")
        red, green, blue = (light.intensity * part for part in light.colour[:3])
        self._light = Light(light.direction, (light.ambient,) * 3, (red, green, blue))
        self._lighting = Lighting(self.world)
        self._geometry = _dressed(scene)
        self._real = np.array([entity.real for entity in scene.entities])
        self._occluders, self._sky = Occluders(self, self.params), None
        surfaces_of(self._geometry)

    def receive(self, port: str, message: Message) -> None:
        super().receive(port, message)
        if port in self._occluders.recent:
            self._occluders.recent[port].append(message)

    def process(self, stimulus: Stimulus) -> Shot | None:
        if (shot := super().process(stimulus)) is None:
            return None
        sight = self.world.sight(shot.stamp, proxies=self.params.proxies or not self.entity.real)
        sight = sight._replace(geometry=self._geometry)
        return shot._replace(sight=sight, occluders=self._occluders.gather(shot))

    def look(self, renderer: "Renderer", shot: Shot) -> Outcome:
        geometry, poses, visible = shot.sight
        drawn = visible & ~self._real if self.entity.real else visible
        renderer.look(geometry, poses, drawn, shot.pose, visible)
        if not renderer.empty and (sources := [get() for get in shot.occluders.values() if get]):
            renderer.look(geometry, poses, drawn, shot.pose, visible, reduce(np.minimum, sources))
        if stale := [port for port, source in shot.occluders.items() if source is None]:
            return Outcome.partial(f"no fresh {' or '.join(stale)} hides the virtual bodies")
        return FULL

    def develop(self, renderer: "Renderer", shot: Shot) -> Message:
        from mr_sim_core.api.rendering import Light

        lit = self._lighting.at(shot.stamp, shot.pose.xyz)
        overlay = renderer.overlay(Light(*lit) if lit else self._light, self.params.antialias)
        if shot.message is None:
            return draw(self._background(shot), overlay)
        if not len(overlay.pixels):
            return UNCHANGED
        image = unpack(shot.message)
        drawn = as_before(image, draw(as_picture(image), overlay))
        return repack(shot.message, drawn, self.params.quality)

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
        solids, file = entity.solids, entity.spec.texture
        if file:
            colour = entity.spec.colour or (1.0, 1.0, 1.0, 1.0)
            try:
                solids = [wrapped(replace(s, colour=colour), file) for s in solids]
            except InputError as error:
                raise InputError(f"'{entity.path}': {error}") from None
        bodies.append(solids)
    return Geometry(bodies)
