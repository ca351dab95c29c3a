"""The shapes that a scene can give an entity, and the solids that they resolve to."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from mr_sim_core.scene.fields import Colour, File, Length, PoseSpec, Section
from mr_sim_core.solids import Solid


class Sphere(Section):
    radius: Length


class Round(Section):
    radius: Length
    height: Length = Field(description="Along z. A capsule's caps come on top of it.")


def _thrice(scale: Any) -> Any:
    return scale if isinstance(scale, list | tuple) else (scale, scale, scale)


def _file_alone(given: Any) -> Any:
    return {"file": given} if isinstance(given, str | Path) else given


class MeshFile(Section):
    file: File = Field(description="STL, OBJ, DAE, glTF or PLY.")
    scale: Annotated[tuple[Length, Length, Length], BeforeValidator(_thrice)] = Field(
        (1, 1, 1), description="One factor, or one for each axis."
    )


class Shape(Section):
    """Exactly one kind of shape."""

    box: tuple[Length, Length, Length] | None = Field(None, description="Full extents.")
    sphere: Sphere | None = None
    cylinder: Round | None = None
    capsule: Round | None = None
    mesh: Annotated[MeshFile, BeforeValidator(_file_alone)] | None = None
    pose: PoseSpec | None = Field(None, description="Its centre in the entity's frame.")
    colour: Colour | None = Field(None, description="Overrides the entity's colour.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [name for name in type(self).model_fields if name not in ("pose", "colour")]
        if sum(getattr(self, kind) is not None for kind in kinds) != 1:
            raise ValueError(f"a shape is exactly one of {', '.join(kinds)}. List several with '-'")
        return self

    def solids(self, colour: Colour | None) -> list[Solid]:
        """In the entity's frame. ``colour`` is the entity's, if it has one."""
        solids = self._centred()
        if self.pose:
            solids = [replace(solid, pose=self.pose.resolve() @ solid.pose) for solid in solids]
        if colour := self.colour or colour:
            solids = [replace(solid, colour=colour) for solid in solids]
        return solids

    def _centred(self) -> list[Solid]:
        if self.box:
            return [Solid("box", (self.box[0] / 2, self.box[1] / 2, self.box[2] / 2))]
        if self.sphere:
            return [Solid("sphere", (self.sphere.radius,) * 3)]
        if rounded := self.cylinder or self.capsule:
            half = (rounded.radius, rounded.radius, rounded.height / 2)
            return [Solid("cylinder" if self.cylinder else "capsule", half)]
        from mr_sim_core.meshes import load_mesh

        assert self.mesh
        return load_mesh(self.mesh.file, self.mesh.scale)


Shapes = Annotated[
    list[Shape], BeforeValidator(lambda given: given if isinstance(given, list) else [given])
]
