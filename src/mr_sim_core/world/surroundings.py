"""The shape of the entity ``surroundings``, which changes in pieces without an edit."""

import logging
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from typing import Any
from weakref import WeakKeyDictionary

from mr_sim_core.geometry.packed_mesh import unpack_mesh
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.rays import Geometry

Pieces = Mapping[str, str]
"""Packed meshes in the world's coordinates, by name."""
Solids = tuple[Solid, ...]
Later = Callable[[Callable[[], Any]], "Future[Any]"]


class Surroundings:
    """It outlasts edits and resets, as the real world does.

    Live, a change is unpacked, and its ray tables are built, on another thread. Until then the old
    shapes serve. Offline that is done when they are next asked for.
    """

    def __init__(self, background: Later | None = None) -> None:
        self.pieces: dict[str, Pieces] = {}  # by the behaviour's key. Replaced, never changed.
        self.stop_real_bodies = False  # as they do the twin of a take-over
        self._background, self._queued = background, False
        self._known = self.pieces  # what the solids were made from
        self._unpacked: dict[str, Solid] = {}  # by text
        self._solids: Solids = ()
        self._ready: Collection[str] = ()
        self._tables: WeakKeyDictionary[Geometry, tuple[int, bool, Solids, Geometry | None]] = (
            WeakKeyDictionary()
        )

    def update(self, key: str, changed: Pieces, names: Collection[str]) -> None:
        """Of one behaviour's pieces, some are new, and only those with these names are left."""
        merged = {**self.pieces.get(key, {}), **changed}
        pieces = {name: merged[name] for name in names if name in merged}
        if pieces != self.pieces.get(key):
            self.replace(self.pieces | {key: pieces})

    def replace(self, pieces: Mapping[str, Pieces]) -> None:
        self.pieces = dict(pieces)
        if self._background and not self._queued:
            self._queued = True
            self._background(self._catch_up)

    @property
    def solids(self) -> Solids:
        """The same tuple until something changes. An unchanged piece stays the same solid."""
        if self._known is not self.pieces and not self._background:
            self._unpack()
        return self._solids

    def has_shapes_of(self, keys: Collection[str]) -> bool:
        """Whether ``solids`` has been brought up to date with each of these behaviours once."""
        return all(key in self._ready for key in keys)

    def added_to(self, shapes: Geometry, row: int, drawn: bool) -> Geometry:
        """A scene's shapes, with these in a body. Make the first call off the control loop.

        ``drawn`` says that a camera will draw them.
        """
        solids, known = self.solids, self._tables.get(shapes)
        if known is None or drawn > known[1] or not (known[2] is solids or self._background):
            known = self._tables[shapes] = row, drawn, solids, _joined(shapes, row, solids, drawn)
            if self.solids is not solids:
                self.replace(self.pieces)
        return known[3] or shapes

    def _unpack(self) -> None:
        self._known, old = self.pieces, self._unpacked
        texts = (text for pieces in self._known.values() for text in pieces.values())
        self._unpacked = {text: old.get(text) or unpack_mesh(text) for text in texts}
        self._solids, self._ready = tuple(self._unpacked.values()), self._known.keys()

    def _catch_up(self) -> None:
        self._queued = False
        try:
            self._unpack()
            solids = self._solids
            for reference in self._tables.keyrefs():
                if (shapes := reference()) is not None:
                    row, drawn = self._tables[shapes][:2]
                    self._tables[shapes] = row, drawn, solids, _joined(shapes, row, solids, drawn)
        except Exception:
            logging.getLogger("mr_sim").exception("The surroundings could not be updated.")


def _joined(shapes: Geometry, row: int, solids: Solids, drawn: bool) -> Geometry | None:
    if not solids:
        return None
    bodies = list(shapes.bodies)
    bodies[row] += solids
    geometry = Geometry(bodies)
    if drawn:
        from mr_sim_core.vision.surfaces import surfaces_of

        surfaces_of(geometry)
    return geometry
