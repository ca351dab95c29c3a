"""A small mesh as a short text, which is quick to compare, to send and to save."""

import base64
import binascii
import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Mesh, Solid

MOST_VERTICES = 2**16
_MOST_BYTES = 4 * 2**20
_HEAD = struct.Struct("<4dI")  # the lowest corner, the metres of one step, and the vertices
_STEPS = 2**14  # along the longest side


def pack_mesh(vertices: NDArray[np.floating], faces: NDArray[np.integer]) -> str:
    """Each vertex is rounded to a 16,384th of the mesh's longest side."""
    if not (0 < len(vertices) <= MOST_VERTICES and len(faces)):
        raise ValueError(f"a piece has at least one face, and at most {MOST_VERTICES:,} vertices")
    low = vertices.min(axis=0)
    step = max(float((vertices.max(axis=0) - low).max()), 1e-6) / _STEPS
    numbers = np.concatenate([np.rint((vertices - low) / step).T.ravel(), faces.T.ravel()])
    changes = np.diff(numbers.astype(np.int64), prepend=0).astype("<u2")
    body = zlib.compress(changes.view(np.uint8).reshape(-1, 2).T.tobytes(), 1)
    return base64.b64encode(_HEAD.pack(*low.tolist(), step, len(vertices)) + body).decode()


def unpack_mesh(text: str) -> Solid:
    """Raises ValueError if the text is no packed mesh."""
    try:
        data = base64.b64decode(text, validate=True)
        x, y, z, step, count = _HEAD.unpack_from(data)
        body = zlib.decompressobj().decompress(data[_HEAD.size :], _MOST_BYTES)
        changes = np.frombuffer(body, np.uint8).reshape(2, -1).T.copy().view("<u2").ravel()
        numbers = np.cumsum(changes, dtype=np.uint16)
        vertices = np.ascontiguousarray(numbers[: 3 * count].reshape(3, count).T * step)
        faces = np.ascontiguousarray(numbers[3 * count :].reshape(3, -1).T, np.int32)
    except (binascii.Error, struct.error, zlib.error, ValueError) as error:
        raise ValueError(f"a packed mesh is damaged ({error})") from None
    if not (len(faces) and faces.max() < count and abs(x) + abs(y) + abs(z) + abs(step) < 1e9):
        raise ValueError("a packed mesh is damaged (its faces or its place make no sense)")
    return Solid("mesh", pose=Pose(x, y, z), mesh=Mesh(vertices, faces))
