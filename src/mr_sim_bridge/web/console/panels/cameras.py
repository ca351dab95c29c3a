"""Each camera's augmented picture."""

from typing import Any

import numpy as np
import viser
from numpy.typing import NDArray

from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.panels import markup
from mr_sim_core.errors import InputError
from mr_sim_core.messages import Message
from mr_sim_core.vision.compressed import unpack
from mr_sim_core.vision.images import holds_picture, pixels_of, to_rgb

_WIDEST = 640  # pixels


def picture_of(message: Message, depth: bool) -> NDArray[np.uint8]:
    """(H, W, 3) RGB. Depth runs from red, the nearest, to blue, and is black where unknown."""
    import cv2

    image = unpack(message)
    if depth or not holds_picture(image.encoding):
        values = pixels_of(image)[..., 0].astype(np.float32)
        known = np.isfinite(values) & (values > 0)
        far = np.percentile(values[known], 98) if known.any() else 1.0
        near = (235 - 215 * np.clip(np.where(known, values, 0) / far, 0, 1)).astype(np.uint8)
        rgb = cv2.applyColorMap(near, cv2.COLORMAP_TURBO)[..., ::-1] * known[..., None]
    else:
        rgb = to_rgb(image)
    if (scale := _WIDEST / max(rgb.shape[:2])) < 1:
        size = max(round(rgb.shape[1] * scale), 1), max(round(rgb.shape[0] * scale), 1)
        rgb = cv2.resize(np.ascontiguousarray(rgb), size, interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(rgb, np.uint8)


class Cameras:
    def __init__(self, gui: viser.GuiApi) -> None:
        self._gui, self._folder = gui, gui.add_folder(None)
        self._problems = gui.add_html("", visible=False)
        self._shown: dict[str, tuple[Message, Any]] = {}

    def show(self, moment: Moment, wanted: bool) -> None:
        cameras = {device.key: device for device in moment.devices if device.camera and wanted}
        for key in self._shown.keys() - (cameras.keys() & moment.readings.keys()):
            self._shown.pop(key)[1].remove()
        problems = []
        for key, device in cameras.items():
            reading, label = moment.readings.get(key), device.output.topic
            if reading is None:
                problems.append(f"No picture on {label}.")
            elif key not in self._shown or self._shown[key][0] is not reading.message:
                try:
                    depths = device.owner.declared.ports()["output"].depths
                    picture = picture_of(reading.message, depths)
                except InputError as error:
                    problems.append(f"{label}: {error}")
                else:
                    self._shown[key] = reading.message, self._put(key, label, picture)
        self._problems.content = markup.note(" ".join(problems))
        self._problems.visible = bool(problems)

    def _put(self, key: str, label: str, picture: NDArray[np.uint8]) -> Any:
        if key in self._shown:
            self._shown[key][1].image = picture
            return self._shown[key][1]
        with self._folder:
            return self._gui.add_image(picture, label=label, format="jpeg", jpeg_quality=80)
