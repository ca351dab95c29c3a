"""Writes a camera's pictures, boxes and masks in the COCO format."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mr_sim.export.topics import truth_of
from mr_sim_bridge.bags import BagReader, Channel
from mr_sim_bridge.codec import decode
from mr_sim_core.errors import InputError
from mr_sim_core.messages import SECOND, stamp_of
from mr_sim_core.outputs import replacing
from mr_sim_core.vision.compressed import unpack
from mr_sim_core.vision.images import pixels_of, to_rgb

NAMES = ANNOTATIONS, IMAGES = "annotations.json", "images"
_MOST_WAITING = 50  # stamps whose three messages have not all come


def write_coco(
    bag: BagReader, picture: Channel, truth: Channel, ids: Channel, folder: Path, force: bool
) -> str:
    """An object without a class is in the category of its entity's name."""
    if not force and any((folder / name).exists() for name in NAMES):
        raise InputError(f"{folder} holds an export already. Choose another name, or give --force.")
    for earlier in (folder / IMAGES).glob(f"{'[0-9]' * 6}.png"):
        earlier.unlink()
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    categories: dict[str, int] = {}
    for stamp, (message, found, labels) in _together(bag, [picture, truth, ids]):
        rgb, mask = to_rgb(unpack(message)), pixels_of(labels)[..., 0]
        if rgb.shape[:2] != mask.shape:
            raise InputError(f"{picture.topic} and {ids.topic} differ in size. Name one camera's.")
        name, (height, width) = f"{len(images):06d}.png", mask.shape
        with replacing(folder / IMAGES / name) as file:
            Image.fromarray(rgb).save(file.buffer, "PNG", compress_level=1)
        size = {"width": width, "height": height}
        images.append({"id": len(images) + 1, "file_name": name, "stamp": stamp} | size)
        for seen in found["objects"]:
            if "box" not in seen:
                raise InputError(f"{truth.topic} is a lidar's ground truth. Name a camera's.")
            category = categories.setdefault(seen["class"] or seen["entity"], len(categories) + 1)
            annotations.append(
                {"id": len(annotations) + 1, "image_id": len(images), "category_id": category}
                | {"bbox": seen["box"], "area": seen["hits"], "iscrowd": 0}
                | {"segmentation": {"size": [height, width], "counts": _runs(mask == seen["id"])}}
                | {"entity": seen["entity"], "track_id": seen["id"], "visible": seen["visible"]}
            )
    if not images:
        raise InputError(f"No stamp of {picture.topic} is on {truth.topic} and {ids.topic} too.")
    listed = [{"id": number, "name": name} for name, number in categories.items()]
    about = {"info": {"description": f"{picture.topic}, labelled by mr_sim's ground truth"}}
    with replacing(folder / ANNOTATIONS) as file:
        json.dump(
            about | {"images": images, "annotations": annotations, "categories": listed}, file
        )
    lacking = (picture.count or 0) - len(images)
    skipped = f" {lacking} pictures had no ground truth, and are left out." * (lacking > 0)
    return f"Wrote {len(images)} pictures with {len(annotations)} objects to {folder}.{skipped}"


def _together(bag: BagReader, channels: list[Channel]) -> Iterator[tuple[int, list[Any]]]:
    """The messages of the channels that share a stamp. The second holds ground truth."""
    waiting: dict[int, dict[Channel, Any]] = {}
    for channel, _, data in bag.messages(channels):
        message = decode(bytes(data), channel.msgtype)
        if channel is not channels[1]:
            stamp = stamp_of(message)
        elif message := truth_of(message):
            stamp = message["stamp"]["sec"] * SECOND + message["stamp"]["nanosec"]
        else:
            continue
        parts = waiting.setdefault(stamp, {})
        parts[channel] = message
        if len(parts) == len(channels):
            yield stamp, [parts[channel] for channel in channels]
            del waiting[stamp]
        elif len(waiting) > _MOST_WAITING:
            del waiting[next(iter(waiting))]


def _runs(mask: NDArray[np.bool_]) -> list[int]:
    """The lengths of the runs down the columns, starting with one of background."""
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    return np.diff(changes, prepend=0, append=mask.size).tolist()
