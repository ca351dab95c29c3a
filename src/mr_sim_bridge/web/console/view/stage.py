"""The floor, the light and the first viewpoint, fitted to the size of a scene."""

import math

import numpy as np
import viser

from mr_sim_bridge.web.console.view.shapes import Points

_BACKGROUND = (20, 23, 29)
_VIEW = np.array([-0.66, -0.40, 0.64])  # from the scene's middle towards the camera


def light(api: viser.SceneApi) -> None:
    api.configure_environment_map(None)
    api.configure_default_lights(enabled=False, cast_shadow=False)
    api.add_light_ambient("/light/all", intensity=1.3)
    api.add_light_directional("/light/key", intensity=2.2, position=(-2, -1, 4))
    api.add_light_directional("/light/fill", intensity=0.7, position=(3, -2, 1))
    api.set_background_image(np.full((2, 2, 3), _BACKGROUND, np.uint8), format="png")


def fit(client: viser.ClientHandle, points: Points) -> float:
    """Aims a viewer's camera at some points. Returns their spread in metres."""
    low, high = points.min(axis=0), points.max(axis=0)
    middle, spread = (low + high) / 2, max(float(np.linalg.norm(high - low)), 0.8)
    cell = 10.0 ** math.floor(math.log10(spread / 3))
    client.scene.add_grid(
        "/floor",
        cell_size=cell,
        cell_color=(58, 64, 76),
        section_size=5 * cell,
        section_color=(84, 93, 110),
        infinite_grid=True,
        fade_distance=5 * spread,
        shadow_opacity=0,
    )
    client.scene.add_frame(
        "/origin", axes_length=spread / 30, axes_radius=spread / 1200, origin_radius=0
    )
    camera = client.camera
    camera.fov, camera.far = math.radians(45), max(1000.0, 20 * spread)
    camera.position = middle + 1.5 * spread * _VIEW / min(camera.aspect * 1.3, 1)
    camera.look_at = middle
    return spread
