"""A real photograph of a garage gets a child, who walks behind a real motorcycle."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from mr_sim._offline import augment
from mr_sim.examples._demo import Verdict
from mr_sim.export.film import write_film
from mr_sim_bridge.bags import BagWriter, Channel
from mr_sim_bridge.codec import encode
from mr_sim_core.errors import InputError
from mr_sim_core.messages import SECOND, header
from mr_sim_core.names import Names
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import load_scene
from mr_sim_core.vision.images import image_of, to_rgb

FILES = ("photograph.png", "photograph.gif")
HOW = "on a real photograph, without ROS"
_FRAMES, _PERIOD = 48, 80_000_000
_FOCAL_TIMES_BASELINE, _OFFSET = 994.978 * 0.193001, 31.086  # of the stereo pair's disparities


def run(folder: Path, seed: int | None, console: str | None = None) -> Verdict:
    try:
        from skimage.data import stereo_motorcycle
    except ImportError:
        raise InputError("This demo's photograph comes with scikit-image. Install that.") from None
    photograph, _, disparities = stereo_motorcycle()
    depths = (_FOCAL_TIMES_BASELINE / (disparities + _OFFSET)).astype(np.float32)
    scene = load_scene(shipped("config", "scenes", "photograph.yaml")).with_seed(seed)
    images = {"/camera/depth": (depths, "32FC1"), "/camera/image_raw": (photograph, "rgb8")}
    with TemporaryDirectory() as scratch:
        _record(Path(scratch, "bag"), images)
        records = list(augment(scene, Path(scratch, "bag")))
        if console is not None:
            from mr_sim.console.opening import show_recorded

            print("The console shows the run as a recording. Ctrl-C ends it.", flush=True)
            show_recorded(Path(scratch, "bag"), Path(scene.document.name), Names(), console)
    frames = [(r.time, to_rgb(r.message)) for r in records if r.topic == "/mr/camera/image_raw"]
    truths = (json.loads(r.message.data)["objects"] for r in records if r.topic.endswith("/truth"))
    hidden = [1 - seen["visible"] for objects in truths for seen in objects]
    write_film(iter(frames), folder / FILES[1])
    Image.fromarray(np.hstack([photograph, frames[_FRAMES // 12][1]])).save(folder / FILES[0])
    least, most = min(hidden, default=0), max(hidden, default=0)
    lines = [
        f"The child is in {len(hidden)} of {len(frames)} pictures.",
        f"The real motorcycle hid from {least:.0%} to {most:.0%} of her.",
    ]
    return Verdict(len(hidden) == _FRAMES and least < 0.3 < most, lines)


def _record(bag: Path, images: dict[str, tuple[np.ndarray, str]]) -> None:
    """As a camera that stood still would have."""
    with BagWriter(bag) as writer:
        handles = [writer.add(Channel(topic, "sensor_msgs/msg/Image")) for topic in images]
        for time in range(SECOND, SECOND + _FRAMES * _PERIOD, _PERIOD):
            for handle, image in zip(handles, images.values(), strict=True):
                writer.write(handle, time, encode(image_of(header(time, "camera"), *image)))
