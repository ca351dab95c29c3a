"""The folder that holds a map: its picture, its Nav2 description, and a scene."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.outputs import replacing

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
    with ExitStack() as stack:
        for name, content in zip(FILES, contents, strict=True):
            stream = stack.enter_context(replacing(folder / name)).buffer
            stream.write(content)
            stream.flush()
