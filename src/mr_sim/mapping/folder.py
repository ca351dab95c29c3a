"""The folder that holds a map: its picture, its Nav2 description, and a scene."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError

FILES = ("map.pgm", "map.yaml", "scene.yaml")

_MAP = """\
image: map.pgm
mode: trinary
resolution: {resolution:.9f}
origin: [{x:.9f}, {y:.9f}, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""
_SCENE = """\
# Proxies for what a laser saw. Name this file under `include` in a scene of your own.
version: 1
world:
  frame: {frame}
entities:
  walls:
    reality: real
    shape: {{map: {{file: map.yaml, height: 2.0}}}}
"""


def check_free(folder: Path, force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the map.")
    for file in (folder / name for name in FILES):
        if file.is_dir() or (file.exists() and not force):
            raise InputError(f"{file} exists. Choose another folder, or give --force.")


def write(
    folder: Path,
    levels: NDArray[np.uint8],
    corner: tuple[float, float],
    resolution: float,
    frame: str,
) -> None:
    """``levels`` has its bottom row first. No old file is replaced until all are written."""
    contents = (
        b"P5\n%d %d\n255\n" % levels.shape[::-1] + levels[::-1].tobytes(),
        _MAP.format(resolution=resolution, x=corner[0], y=corner[1]).encode(),
        _SCENE.format(frame=json.dumps(frame)).encode(),
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", ".", folder) as staging:
            for name, content in zip(FILES, contents, strict=True):
                Path(staging, name).write_bytes(content)
            for name in FILES:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise InputError(f"{folder}: the map cannot be written: {error.strerror}.") from None
