"""The colours and textures of a COLLADA file. One that cannot be read is named, and left out."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.solids import Colour
from mr_sim_core.scene import sources
from mr_sim_core.scene.formats.imported import Notes
from mr_sim_core.scene.formats.meshes.collada_xml import Ids, numbers
from mr_sim_core.scene.formats.meshes.parts import NO_TEXTURE, find_companion, texels_of

Look = tuple[Colour | None, NDArray[np.uint8] | None]
_BROKEN = "materials that are missing or malformed, for which a plain colour stands"


class Materials:
    def __init__(self, ids: Ids, file: Path, left_out: Notes) -> None:
        self._ids, self._file, self._left_out = ids, file, left_out
        self._looks: dict[str, Look] = {}

    def of(self, instance: Element, symbol: str) -> Look:
        """The colour or the texture that an instance of a geometry binds to a symbol."""
        bound = {m.get("symbol"): m.get("target", "") for m in instance.iter("instance_material")}
        name = (
            bound.get(symbol, symbol) if symbol or len(bound) != 1 else next(iter(bound.values()))
        )
        if name not in self._looks:
            self._looks[name] = self._look(name.removeprefix("#")) if name else (None, None)
        return self._looks[name]

    def _look(self, name: str) -> Look:
        material = self._ids.get(name, "material")
        used = None if material is None else material.find("instance_effect")
        if (effect := self._ids.find(used, "effect")) is None:
            self._left_out(_BROKEN, name)
            return None, None
        if (sampler := effect.find(".//diffuse/texture")) is not None:
            return None, self._texture(effect, sampler.get("texture", ""))
        for path in (".//diffuse/color", ".//constant/emission/color"):
            if (colour := effect.find(path)) is not None:
                return self._colour(colour, name), None
        return None, None

    def _colour(self, element: Element, name: str) -> Colour | None:
        try:
            values: list[float] = np.nan_to_num(numbers(element)).clip(0, 1).tolist()
            red, green, blue, alpha = [*values, 1.0][:4]
        except ValueError:
            self._left_out(_BROKEN, name)
            return None
        return red, green, blue, alpha or 1.0

    def _texture(self, effect: Element, name: str) -> NDArray[np.uint8] | None:
        """A sampler names a surface, which names an image. Some exporters skip either step."""
        parameters = {given.get("sid"): given for given in effect.iter("newparam")}
        for path in ("sampler2D/source", "sampler2D/instance_image", "surface/init_from"):
            if name in parameters and (step := parameters[name].find(path)) is not None:
                name = step.get("url") or (step.text or "").strip()
        image = self._ids.get(name, "image")
        source = None if image is None else image.find("init_from")
        written = "" if source is None else "".join(source.itertext()).strip()
        file = find_companion(written, self._file) if written else None
        texels = _read_texture(file) if file else None
        if texels is None:
            self._left_out(NO_TEXTURE, written or name)
        return texels


@sources.cached(32)
def _read_texture(file: Path) -> NDArray[np.uint8] | None:
    from PIL import Image

    sources.current().files.add(file)
    try:
        with Image.open(file) as image:
            return texels_of(image)
    except (OSError, ValueError, SyntaxError):
        return None
