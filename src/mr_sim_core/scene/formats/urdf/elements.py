"""The numbers and poses in a URDF's attributes."""

import math
from xml.etree.ElementTree import Element

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import IDENTITY, Pose


def origin_of(element: Element) -> Pose:
    origin = element.find("origin")
    if origin is None:
        return IDENTITY
    return Pose.from_rpy(numbers(origin, "xyz", 0, 0, 0), numbers(origin, "rpy", 0, 0, 0))


def numbers(element: Element | None, key: str, *default: float) -> list[float]:
    if element is None or (text := element.get(key)) is None:
        return [float(value) for value in default]
    try:
        values = [float(word) for word in text.split()]
    except ValueError:
        values = []
    if len(values) != len(default) or not all(map(math.isfinite, values)):
        wanted = "a finite number" if len(default) == 1 else f"{len(default)} finite numbers"
        raise InputError(f'<{element.tag} {key}="{text[:60]}"> should be {wanted}')
    return values
