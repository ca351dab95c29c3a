"""The list of a scene's files, from which a process on another machine gets those that it lacks."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from mr_sim_core.errors import InputError
from mr_sim_core.outputs import replacing
from mr_sim_core.scene import received, sources
from mr_sim_core.scene.left_out import imports
from mr_sim_core.scene.tree import Scene

MANIFEST = "manifest"
CHUNK = 256 * 1024  # bytes
MOST_BYTES = 4 * 2**30  # of all files together

Fetch = Callable[[str, int], bytes]
"""Gives a chunk of the manifest, or of the file with a hash, from an offset on."""

_PICTURES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"}
_DATA = {*_PICTURES, ".csv", ".gpx", ".kml", ".dae", ".glb", ".gltf", ".bin"}


class Offer:
    """What shapes were read from, with pictures and tracks. An edit cannot name any other file."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        with sources.recording() as read:
            list(imports(scene))
        files = read.files | {file for file in scene.sources.files if file.suffix.lower() in _DATA}
        hashes = {file: _hash(file) for file in sorted(files) if file.is_file()}
        self._files = {digest: file for file, digest in hashes.items()}
        manifest = {
            "digest": scene.digest,
            "scene": scene.text,
            "folder": scene.document.folder,
            "files": [(file, digest, file.stat().st_size) for file, digest in hashes.items()],
            "found": [(*lookup, found) for lookup, found in scene.sources.found.items()],
            "expanded": [(*lookup, text) for lookup, text in scene.sources.expanded.items()],
        }
        self._manifest = json.dumps(manifest, default=str).encode()

    def chunk(self, name: str, offset: int) -> bytes:
        """Empty past the end, and for a file that is not on offer."""
        if name == MANIFEST:
            return self._manifest[offset : offset + CHUNK]
        with suppress(KeyError, OSError, ValueError), self._files[name].open("rb") as file:
            file.seek(offset)
            return file.read(CHUNK)
        return b""


def receive(fetch: Fetch) -> Any:
    """Gets the world's files, and makes scenes use them from now on. Returns its scene's data."""
    text = b""
    while not len(text) % CHUNK and len(text) < MOST_BYTES and (more := fetch(MANIFEST, len(text))):
        text += more
    try:
        manifest = json.loads(text)
        if sum(size for _, _, size in manifest["files"]) > MOST_BYTES:
            raise InputError(f"the world's files pass the limit of {MOST_BYTES >> 30} GiB")
        for path, digest, size in manifest["files"]:
            _copy(Path(path), digest, size, fetch)
        found = {(name, Path(folder)): Path(file) for name, folder, file in manifest["found"]}
        expanded = {(args, Path(file)): xml for args, file, xml in manifest["expanded"]}
        received.use(Path(manifest["folder"]), sources.Sources(set(), found, expanded))
        return json.loads(manifest["scene"])
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(f"the world's list of its files cannot be read: {error!r}") from None


def _copy(original: Path, digest: str, size: int, fetch: Fetch) -> None:
    copy = received.copy_of(original)
    if original.suffix == ".py" or (copy.is_file() and _hash(copy) == digest):
        return
    with replacing(copy) as stream:
        arrived = hashlib.sha256()
        for offset in range(0, size, CHUNK):
            stream.buffer.write(chunk := fetch(digest, offset))
            arrived.update(chunk)
        if arrived.hexdigest() != digest:
            raise InputError(f"the world's {original} changed while it was sent")


@sources.cached(4096)
def _hash(file: Path) -> str:
    sources.current().files.add(file)
    return hashlib.sha256(file.read_bytes()).hexdigest()
