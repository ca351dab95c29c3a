"""The shapes that a scene can give an entity, and the solids that they resolve to."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator
from typing_extensions import Self

from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.fields import Colour, File, Fraction, Length, PoseSpec, Section, file_alone
from mr_sim_core.scene.figures.spec import Figure
from mr_sim_core.scene.formats import rounded
from mr_sim_core.scene.formats.imported import Imported, Notes, check_size
from mr_sim_core.scene.formats.urdf.shape import Urdf, UrdfShape
from mr_sim_core.scene.formats.xacro_files import ArgsField
from mr_sim_core.scene.lifelike import ActorFile, CutoutFile

_LARGEST = 50.0  # metres of a mesh, beyond which its unit is in doubt


class Sphere(Section):
    radius: Length


class Round(Section):
    radius: Length
    height: Length = Field(description="Along z. A capsule's caps come on top of it.")


def _thrice(scale: Any) -> Any:
    return scale if isinstance(scale, list | tuple) else (scale, scale, scale)


class MeshFile(Section):
    file: File = Field(description="STL, OBJ, DAE, glTF or PLY.")
    scale: Annotated[tuple[Length, Length, Length], BeforeValidator(_thrice)] = Field(
        (1, 1, 1), description="One factor, or one for each axis."
    )

    def load(self) -> Imported:
        from mr_sim_core.scene.formats.meshes import load_mesh

        left_out, warnings = Notes(), Notes()
        solids = load_mesh(self.file, self.scale, left_out=left_out)
        check_size(solids, self.file.name, _LARGEST, warnings)
        lines = tuple(line.replace(f" in {self.file.name}", "") for line in left_out.lines())
        return Imported(tuple(solids), lines, warnings.lines())


class MapFile(Section):
    file: File = Field(description="The YAML file of a Nav2 map.")
    height: Length = Field(2.0, description="Of its walls, which stand on z = 0.")
    unknown: Literal["open", "wall"] = Field("open", description="What unknown cells become.")
    threshold: Fraction | None = Field(None, description="In place of its `occupied_thresh`.")

    def load(self) -> Imported:
        from mr_sim_core.scene.formats.nav2 import load_map

        return load_map(self.file, self.height, self.unknown == "wall", self.threshold)


class SdfFile(Section):
    file: File = Field(description="An SDF world or model.")
    model: str | None = Field(None, description="One model, in its own frame. By default, all.")
    geometry: Literal["visual", "collision"] = Field("visual", description="The shapes to take.")
    args: ArgsField = Field({}, description="Arguments for xacro.")

    def load(self) -> Imported:
        from mr_sim_core.scene.formats.sdf import load_sdf

        return load_sdf(self.file, self.geometry, self.model, tuple(self.args.items()))


class HeightmapFile(Section):
    file: File = Field(description="A picture of 8 or 16 bits, or a TIFF of floats.")
    size: tuple[Length, Length, Length] = Field(
        description="Extents along x and y, and the height of white. Black is at z = 0."
    )

    def load(self) -> Imported:
        from mr_sim_core.scene.formats.heightmap import load_heightmap

        return load_heightmap(self.file, self.size)


class Shape(Section):
    """Exactly one kind of shape."""

    box: tuple[Length, Length, Length] | None = Field(None, description="Full extents.")
    sphere: Sphere | None = None
    cylinder: Round | None = None
    capsule: Round | None = None
    cone: Round | None = None
    mesh: Annotated[MeshFile, BeforeValidator(file_alone)] | None = None
    urdf: UrdfShape | None = None
    map: Annotated[MapFile, BeforeValidator(file_alone)] | None = None
    sdf: Annotated[SdfFile, BeforeValidator(file_alone)] | None = None
    heightmap: Annotated[HeightmapFile, BeforeValidator(file_alone)] | None = None
    actor: Annotated[ActorFile, BeforeValidator(file_alone)] | None = None
    cutout: CutoutFile | None = None
    figure: Figure | None = None
    pose: PoseSpec | None = Field(None, description="Its centre in the entity's frame.")
    colour: Colour | None = Field(None, description="Overrides the entity's colour.")
    gloss: Fraction | None = Field(None, description="From matt at 0 to polished at 1.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [name for name in vars(self) if name not in ("pose", "colour", "gloss")]
        if sum(getattr(self, kind) is not None for kind in kinds) != 1:
            raise ValueError(f"a shape is exactly one of {', '.join(kinds)}. List several with '-'")
        return self

    @property
    def imported(self) -> MeshFile | Urdf | MapFile | SdfFile | HeightmapFile | None:
        return self.mesh or self.urdf or self.map or self.sdf or self.heightmap

    def solids(self, colour: Colour | None) -> list[Solid]:
        """In the entity's frame. ``colour`` is the entity's, if it has one."""
        return self._placed(self._centred(), colour)

    def surfaces(self, colour: Colour | None) -> list[Solid]:
        """What rays meet, which for most shapes is their ``solids``."""
        if self.figure:
            return self._placed(self.figure.surfaces(self.colour or colour), None)
        finer = self.actor or self.cutout
        return self._placed(finer.surfaces(), colour) if finer else self.solids(colour)

    def _placed(self, solids: list[Solid], colour: Colour | None) -> list[Solid]:
        if self.gloss is not None:
            solids = [replace(solid, gloss=self.gloss) for solid in solids]
        if self.pose:
            solids = [replace(solid, pose=self.pose.resolve() @ solid.pose) for solid in solids]
        if not self.figure and (colour := self.colour or colour):
            solids = [replace(solid, colour=colour) for solid in solids]
        return solids

    def _centred(self) -> list[Solid]:
        if self.box:
            return [Solid("box", (self.box[0] / 2, self.box[1] / 2, self.box[2] / 2))]
        if self.sphere:
            return [Solid("sphere", (self.sphere.radius,) * 3)]
        if rod := self.cylinder or self.capsule:
            half = (rod.radius, rod.radius, rod.height / 2)
            return [Solid("cylinder" if self.cylinder else "capsule", half)]
        if self.figure:
            return []
        if finer := self.actor or self.cutout:
            return finer.solids()
        if self.cone:
            return [rounded.cone(self.cone.radius, self.cone.height)]
        assert self.imported
        return list(self.imported.load().solids)


Shapes = Annotated[
    list[Shape], BeforeValidator(lambda given: given if isinstance(given, list) else [given])
]
