"""What rays meet of an entity whose surface is finer than the solids that it touches with."""

from functools import cached_property

from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.schema import EntitySpec


class Appearance:
    """Its meshes are made when a sensor first asks, so a scene without one pays nothing."""

    def __init__(self, spec: EntitySpec) -> None:
        self._spec = spec
        figures = [shape for shape in spec.shape if shape.figure and not spec.texture]
        self.figure = figures[0] if figures else None

    @classmethod
    def of(cls, spec: EntitySpec) -> "Appearance | None":
        finer = any(shape.figure or shape.actor or shape.cutout for shape in spec.shape)
        return cls(spec) if finer and not spec.zone else None

    @cached_property
    def scanned(self) -> list[Solid]:
        shapes = (shape for shape in self._spec.shape if not shape.figure)
        return [solid for shape in shapes for solid in shape.surfaces(self._spec.colour)]

    @cached_property
    def pictured(self) -> list[Solid]:
        return self.figure.surfaces(self._spec.colour) if self.figure else self.scanned

    @property
    def stride(self) -> float:
        """Metres in one cycle of an actor's walk, or 0 if it has none."""
        walks = (solid.mesh.walk for solid in self.scanned if solid.mesh)
        return next((walk.stride for walk in walks if walk), 0.0)
