"""Summaries of a list of errors."""

from collections.abc import Sequence

import numpy as np

from mr_sim_core.geometry.pose import Floats


def summary(errors: Floats) -> dict[str, float]:
    """``std`` is that of the population."""
    return {
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "mean": float(errors.mean()),
        "median": float(np.median(errors)),
        "std": float(errors.std()),
        "min": float(errors.min()),
        "max": float(errors.max()),
        "count": len(errors),
    }


def average(items: Sequence[dict | None]) -> dict | None:
    """Key by key, the mean of those that are not None. Extremes stay extremes; counts add up."""
    present = [item for item in items if item is not None]
    if not present:
        return None
    joined: dict = {}
    for key in present[0]:
        values = [item[key] for item in present]
        if any(value is None or isinstance(value, dict) for value in values):
            joined[key] = average(values)
        else:
            join = {"min": min, "max": max, "count": sum}.get(key)
            joined[key] = join(values) if join else sum(values) / len(values)  # type: ignore[operator]
    return joined
