"""The folder that holds a map: its picture and Nav2 description, or its mesh, and a scene."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.solids import Mesh
from mr_sim_core.outputs import replacing

FILES = ("map.pgm", "map.yaml", "scene.yaml")

MESH_FILES = ("mesh.ply", "scene.yaml")
_MESH_SCENE = """\
# A proxy for what a depth camera or a lidar saw. Name this file under `include` in your scene.
version: 1
world:
  frame: {frame}
  ground: {ground}
entities:
  room:
    reality: real
    pose: {{xyz: {origin}}}
    shape: {{mesh: mesh.ply}}
"""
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
    _write_all(folder, FILES, contents)


def write_mesh(
    folder: Path, mesh: Mesh, colours: NDArray[np.uint8] | None, frame: str, ground: bool
) -> None:
    import trimesh

    origin = np.round(mesh.vertices.mean(axis=0), -3) + 0.0  # The file has floats of 32 bits.
    made = trimesh.Trimesh(mesh.vertices - origin, mesh.faces, vertex_colors=colours, process=False)
    keys = {"frame": frame, "ground": ground, "origin": origin.tolist()}
    scene = _MESH_SCENE.format(**{key: json.dumps(value) for key, value in keys.items()})
    _write_all(folder, MESH_FILES, (trimesh.exchange.ply.export_ply(made), scene.encode()))


def _write_all(folder: Path, names: tuple[str, ...], contents: tuple[bytes, ...]) -> None:
    with ExitStack() as stack:
        for name, content in zip(names, contents, strict=True):
            stream = stack.enter_context(replacing(folder / name)).buffer
            stream.write(content)
            stream.flush()
