"""Fills in a report's template."""

import warnings
from typing import Any

import jinja2
import matplotlib.style

from mr_sim.analysis import tables
from mr_sim.analysis.comparison import Comparison
from mr_sim.analysis.report import chart, curves, plans
from mr_sim.analysis.report.footprints import bodies


def page(comparison: Comparison, remark: str = "") -> str:
    """``remark`` goes under the heading."""
    scene = bodies(comparison.scene) if comparison.scene else []
    return render("page.html", comparison=comparison, scene=scene, remark=remark)


def render(template: str, **values: Any) -> str:
    """Charts that are drawn meanwhile, as the template asks for them, get the reports' style."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(tables=tables, chart=chart, curves=curves, plans=plans)
    with matplotlib.style.context(["default", chart.STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser draws the text.
        return templates.get_template(template).render(values)
