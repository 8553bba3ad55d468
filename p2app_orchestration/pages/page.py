"""Renders the self-contained pages from `templates/`. All text is escaped unless it is `Markup`."""

import math
from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

MISSING = "–"


def formatted(value: Any, spec: str = "") -> Any:
    """A value as a page shows it: by a format such as `.1%`, else to three significant digits or whole.

    >>> [formatted(0.12345), formatted(12345.6), formatted(0.25, ".0%"), formatted(None), formatted(True)]
    ['0.123', '12,346', '25%', '–', 'yes']
    """
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return MISSING
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if spec:
        return format(value, spec)
    if pd.api.types.is_float(value):
        return format(value, ",.0f" if math.isfinite(value) and 1000 <= abs(value) < 1e15 else ".3g")
    return str(value)


def _p_value(value: float) -> str:
    return "< 0.0001" if value < 0.0001 else formatted(value, ".2g")


def _svg(figure: Any, description: str = "") -> str:
    if isinstance(figure, str):
        return figure
    from p2app_orchestration.pages.figures.canvas import to_svg  # a page without figures needs no matplotlib

    return to_svg(figure, description)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("p2app_orchestration.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": formatted,
        "percent": lambda value, digits=0: formatted(value, f".{digits}%"),
        "thousands": lambda value: formatted(value, ",.0f"),
        "p_value": _p_value,
        "svg": _svg,
    }
    environment.tests["numeric"] = lambda column: column.dtype.kind in "iuf"
    return environment


def render(template: str, **context: Any) -> str:
    """The page that a template gives. A name missing from the context is an error."""
    return _environment().get_template(template).render(**context)
