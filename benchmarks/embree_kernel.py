"""Embree at its best: its C library, its finest tree, and coherent packets from a compiled loop."""

import ctypes
from ctypes import c_int, c_size_t, c_void_p
from functools import partial
from pathlib import Path

import embreex
import numba
import numpy as np

from harness import race
from ray_peers import REACH, triangles

_FOLDER = Path(embreex.__file__).parents[1] / "embreex.libs"
_LIBRARY = ctypes.CDLL(next(_FOLDER.glob("libembree4*")))
_INDICES, _VERTICES, _UINT3, _FLOAT3, _HIGH_QUALITY, _COHERENT = 0, 1, 0x5003, 0x9003, 2, 1 << 16


def _function(name, *arguments):
    return ctypes.CFUNCTYPE(c_void_p, *arguments)((name, _LIBRARY))


def _call(name, *pointers):
    return _function(name, *[c_void_p] * len(pointers))(*pointers)


def _scene(vertices, faces):
    device = _call("rtcNewDevice", None)
    scene, mesh = _call("rtcNewScene", device), _call("rtcNewGeometry", device, 0)
    buffer = _function("rtcSetNewGeometryBuffer", c_void_p, c_int, c_int, c_int, c_size_t, c_size_t)
    for kind, layout, rows in ((_VERTICES, _FLOAT3, vertices), (_INDICES, _UINT3, faces)):
        ctypes.memmove(buffer(mesh, kind, 0, layout, 12, len(rows)), rows.tobytes(), rows.nbytes)
    _call("rtcSetSceneBuildQuality", scene, _HIGH_QUALITY)
    _call("rtcCommitGeometry", mesh)
    _call("rtcAttachGeometry", scene, mesh)
    _call("rtcCommitScene", scene)
    return scene


def _aligned(*shape):
    spare = np.zeros(np.prod(shape) + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][: np.prod(shape)].reshape(shape)


def _loop(width):
    intersect = _function(f"rtcIntersect{width}", *[c_size_t] * 4)

    @numba.njit
    def cast(addresses, packet, origin, directions, ranges):
        """``packet`` is an RTCRayHit, a row for each of its fields."""
        for first in range(0, len(ranges), width):
            for lane in range(width):
                for axis in range(3):
                    packet[axis, lane] = origin[axis]
                    packet[4 + axis, lane] = directions[axis, first + lane]
                packet[8, lane] = REACH
            intersect(addresses[0], addresses[1], addresses[2], addresses[3])
            for lane in range(width):
                ranges[first + lane] = packet[8, lane] if packet[8, lane] < REACH else np.inf

    return cast


_LOOPS = {width: _loop(width) for width in (4, 8, 16)}


def embree(solids, poses, sensor, directions):
    """A function that casts these rays, in the fastest width of packet. They are turned already."""
    scene, count = _scene(*triangles(solids, poses)), len(directions)
    turned = (directions @ sensor.matrix[:3, :3].T).astype(np.float32)
    turned = np.pad(turned, ((0, -count % 16), (0, 0)), "edge").T.copy()
    valid, options, ranges = _aligned(16), _aligned(16), np.empty(turned.shape[1], np.float32)
    valid.view("i4")[:], options.view("i4")[:2] = -1, (_COHERENT, -1)

    def cast(loop, addresses, packet, origin, _kept=(valid, options)):
        loop(addresses, packet, origin, turned, ranges)
        return ranges[:count]

    casts = {}
    for width, loop in _LOOPS.items():
        packet = _aligned(24, width)
        packet.view("i4")[9] = -1  # the rays' masks
        addresses = np.array([valid.ctypes.data, scene, packet.ctypes.data, options.ctypes.data])
        casts[width] = partial(cast, loop, addresses, packet, np.float32(sensor.xyz))
    times = race(casts, rounds=3, seconds=0.01)
    return casts[min(times, key=times.get)]
