"""Whether detectors that were trained on photographs find the person prefab in real places.

MR_SIM_PHOTOGRAPHS names a folder of rooms and streets. Its cameras.yaml gives for each picture's
name `fx`, the camera's `height` and downward `pitch`, the `distances` that a person may be at, and
whether it is `held_out` from tuning. The pictures that are made go into its `made` folder.
"""

import json
import math
import os
import sys
from pathlib import Path

import cv2
import numpy as np
import yaml
from PIL import Image

from harness import Result

sys.path.append(str(Path(__file__).parents[1] / "test"))

from support.pictures import array, image
from support.rig import Rig

PICTURES, SCORE, OVERLAP = 100, 0.5, 0.5


def inserted(photograph, camera, number):
    """A picture with one walking person, and that person's box as left, top, right and bottom."""
    rng, (height, width, _) = np.random.default_rng(number), photograph.shape
    ahead, heading = rng.uniform(*camera["distances"]), number * 0.382 * math.tau
    place = np.array([ahead, ahead * rng.uniform(-0.3, 0.3) * width / camera["fx"]])
    way, seconds = np.array([math.cos(heading), math.sin(heading)]), rng.uniform(0.5, 1.5)
    route = {
        "type": "route",
        "speed": 1.3,
        "points": [(place - 1.3 * seconds * way).tolist(), (place + way).tolist()],
    }
    looks = {
        "seed": number or None,
        "height": float(rng.uniform(1.55, 1.9)) if number % 10 < 9 else 1.2,
    }
    sensor = {"type": "camera", "input": "image", "output": "mr/image", "truth": "truth"}
    sensor |= {
        "match": True,
        "shadows": True,
        "lens": {"width": width, "height": height, "fx": camera["fx"]},
    }
    pose = {
        "xyz": [0, 0, camera["height"]],
        "rpy": [-math.pi / 2 - camera["pitch"], 0, -math.pi / 2],
    }
    entities = {
        "camera": {"reality": "real", "pose": pose, "behaviours": [sensor]},
        "walker": {"prefab": "person", "with": looks, "behaviours": [route]},
    }
    rig, time = Rig({"entities": entities}), round(1 + seconds, 2)
    rig.send("/image", image(photograph, "rgb8", time), at=time)
    ((x, y, w, h),) = (found["box"] for found in json.loads(rig.last("/truth").data)["objects"])
    return array(rig.last("/mr/image")), (x, y, x + w, y + h)


def overlap(a, b):
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return shared / (sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b)) - shared)


def detr():
    from transformers import pipeline

    find = pipeline("object-detection", model="facebook/detr-resnet-50")
    return lambda picture: [
        [found["box"][side] for side in ("xmin", "ymin", "xmax", "ymax")]
        for found in find(Image.fromarray(picture), threshold=SCORE)
        if found["label"] == "person"
    ]


def hog():
    """Dalal and Triggs's. It needs a whole, upright person, and its window has a margin."""
    detector = cv2.HOGDescriptor()
    detector.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    return lambda picture: [
        [x + 0.2 * w, y + 0.1 * h, x + 0.8 * w, y + 0.9 * h]
        for x, y, w, h in detector.detectMultiScale(picture, padding=(32, 32), scale=1.07)[0]
    ]


def run():
    folder = Path(os.environ["MR_SIM_PHOTOGRAPHS"])
    cameras = list(yaml.safe_load((folder / "cameras.yaml").read_text()).items())
    (folder / "made").mkdir(exist_ok=True)
    detectors, found = {"DETR": detr(), "HOG": hog()}, []
    for number in range(PICTURES):
        name, camera = cameras[number % len(cameras)]
        picture, box = inserted(np.array(Image.open(folder / name).convert("RGB")), camera, number)
        hits = {
            k: any(overlap(box, b) >= OVERLAP for b in d(picture)) for k, d in detectors.items()
        }
        whole = box[1] > 0 and box[3] < len(picture)
        found.append(hits | {"held_out": camera["held_out"], "whole": whole})
        Image.fromarray(picture).save(
            folder / "made" / f"{number}{'' if hits['DETR'] else '-missed'}.jpg"
        )
    held_out = [each for each in found if each["held_out"]]
    for detector, name, some, target in (
        ("DETR", "all pictures", found, 90),
        ("DETR", "held-out photographs", held_out, 90),
        (
            "HOG",
            "held-out ones that show the whole person",
            [e for e in held_out if e["whole"]],
            None,
        ),
    ):
        count = sum(each[detector] for each in some)
        detail = f"{count} of {len(some)}"
        yield Result(
            f"{detector} finds it, in {name}", 100 * count / len(some), "%", detail, target
        )
