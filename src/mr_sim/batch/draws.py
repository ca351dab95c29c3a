"""Values that are drawn from distributions, such as ``{uniform: [0, 1]}``.

A draw depends only on the seed and on the value's path. So it is the same on every machine, in
every cell of a sweep, and after other values are added to the experiment.
"""

import hashlib
import math
from statistics import NormalDist
from typing import Any

from mr_sim_core.scene.document import Document
from mr_sim_core.scene.yaml_text import Place

_FORMS = {
    "uniform": "[low, high]",
    "log_uniform": "[low, high], both above 0",
    "integer": "[low, high], both whole",
    "normal": "[mean, standard deviation]",
    "choice": "a list of values",
}


def kind_of(value: Any) -> str | None:
    """The name of the distribution that a value is, if it is one."""
    name = next(iter(value)) if isinstance(value, dict) and len(value) == 1 else None
    return name if name in _FORMS else None


def check(kind: str, given: Any, document: Document, place: Place) -> None:
    if not _is_valid(kind, given):
        raise document.error(place, f"should be {_FORMS[kind]}, not {str(given)[:60]}")


def drawn(value: Any, seed: int | None, path: str) -> Any:
    """The value with a draw for each distribution in it. Without a seed, each gives its median."""
    if kind := kind_of(value):
        return drawn(_quantile(kind, value[kind], _share(seed, path)), seed, f"{path}.{kind}")
    if isinstance(value, dict):
        return {key: drawn(item, seed, f"{path}.{key}") for key, item in value.items()}
    if isinstance(value, list):
        return [drawn(item, seed, f"{path}.{number}") for number, item in enumerate(value)]
    return value


def _is_valid(kind: str, given: Any) -> bool:
    if not isinstance(given, list) or not given:
        return False
    if kind == "choice":
        return True
    numbers = (int,) if kind == "integer" else (int, float)
    if len(given) != 2 or not all(type(n) in numbers and abs(n) < 1e100 for n in given):
        return False
    if kind == "normal":
        return given[1] >= 0
    return given[0] <= given[1] and (kind != "log_uniform" or given[0] > 0)


def _share(seed: int | None, path: str) -> float:
    """Uniform, and strictly between 0 and 1."""
    if seed is None:
        return 0.5
    digest = hashlib.sha256(f"{seed} {path}".encode()).digest()
    return (int.from_bytes(digest[:6], "big") + 0.5) / 2**48


def _quantile(kind: str, given: list[Any], share: float) -> Any:
    if kind == "choice":
        return given[int(share * len(given))]
    first, second = given
    if kind == "integer":
        return first + int(share * (second - first + 1))
    if kind == "normal":
        value = first + second * NormalDist().inv_cdf(share)
    elif kind == "log_uniform":
        value = math.exp(math.log(first) + share * math.log(second / first))
    else:
        value = first + share * (second - first)
    return float(f"{value:.12g}")  # Maths libraries differ in the last digits.
