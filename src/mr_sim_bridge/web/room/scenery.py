"""A scene as the page draws it: numbered bodies of plain shapes, and meshes named by content.

It holds no name, class, reality or behaviour, so it cannot tell who drives a robot.
"""

import hashlib
import io
import logging
from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.scene.entity import Entity

log = logging.getLogger("mr_sim")
_LARGEST_TEXTURE = 2048  # pixels
_packed: WeakKeyDictionary[Mesh, tuple[dict[str, Any], dict[str, bytes]]] = WeakKeyDictionary()


def rounded(numbers: Iterable[float]) -> list[float]:
    return [round(float(number), 5) for number in numbers]


def shapes(entity: Entity, assets: dict[str, bytes]) -> list[dict[str, Any]]:
    """An entity's solids. The files that they need are added to ``assets``."""
    found = []
    for solid in (_dressed(entity, solid) for solid in entity.scanned if solid.kind != "plane"):
        shape = {"kind": solid.kind, "half": rounded(solid.half), "pose": rounded(solid.pose)}
        if solid.mesh is not None:
            if solid.mesh not in _packed:
                _packed[solid.mesh] = _pack(solid.mesh)
            about, files = _packed[solid.mesh]
            shape |= about
            assets |= files
        painted = entity.spec.texture and not entity.spec.colour
        found.append(shape | {"colour": [1, 1, 1, 1] if painted else rounded(solid.colour)})
    return found


def _dressed(entity: Entity, solid: Solid) -> Solid:
    if entity.spec.texture is None:
        return solid
    from mr_sim_core.vision.wrapping import wrapped

    try:
        return wrapped(solid, entity.spec.texture)
    except InputError as error:
        log.warning("The room draws '%s' plain: %s.", entity.path, error)
        return solid


def _pack(mesh: Mesh) -> tuple[dict[str, Any], dict[str, bytes]]:
    """One file holds faces as uint32, then vertices, uv and colours as float32."""
    floats = [part for part in (mesh.vertices, mesh.uv, mesh.colours) if part is not None]
    data = mesh.faces.astype("<u4").tobytes() + b"".join(a.astype("<f4").tobytes() for a in floats)
    name = _name(data, "bin")
    about = {"mesh": name, "faces": len(mesh.faces), "vertices": len(mesh.vertices)}
    about |= {"uv": mesh.uv is not None, "colours": mesh.colours is not None}
    files = {name: data}
    if mesh.texture is not None and mesh.uv is not None:
        from PIL import Image

        picture, stream = Image.fromarray(np.ascontiguousarray(mesh.texture[..., :3])), io.BytesIO()
        picture.thumbnail((_LARGEST_TEXTURE, _LARGEST_TEXTURE))
        picture.save(stream, "JPEG", quality=90)
        about["texture"] = name = _name(stream.getvalue(), "jpg")
        files[name] = stream.getvalue()
    return about, files


def _name(data: bytes, suffix: str) -> str:
    return f"assets/{hashlib.sha256(data).hexdigest()[:32]}.{suffix}"
