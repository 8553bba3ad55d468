"""The house style for figures, and their conversion to SVG. Nothing here uses pyplot.

with canvas(height=3) as (figure, axes):
    axes.plot(years, rates, color=BLUE)
to_svg(figure)
"""

import html
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogFormatter, NullFormatter

from p2app_orchestration.pages.figures.colours import GREY, INK, LIGHT_GREY, PALETTE

# In inches: a page's column of text.
FULL_WIDTH = 9.0

_STYLE = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # a name may hold dollar signs
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # placing titles automatically measures every tick again
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": LIGHT_GREY,
    "grid.linewidth": 0.6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "p2app",
}


@contextmanager
def _house_style() -> Iterator[None]:
    with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        yield


@contextmanager
def canvas(
    width: float = FULL_WIDTH,
    height: float = 3.2,
    rows: int = 1,
    columns: int = 1,
    *,
    is_plain: bool = False,
    **subplot_options: Any,
) -> Iterator[tuple[Figure, Any]]:
    """A figure and its axes (an array, if several). Draw inside the block: the layout is fixed at its end.

    A plain figure has one pair of axes with short ticks, so its margins need no measuring, which costs a whole drawing.
    """
    with _house_style():
        figure = Figure(figsize=(width, height), layout=None if is_plain else "constrained")
        FigureCanvasAgg(figure)
        yield figure, figure.subplots(rows, columns, **subplot_options)
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            # Logarithmic axes label their ticks in mathtext, which is off.
            if isinstance(axis.get_major_formatter(), LogFormatter):
                axis.set_major_formatter("{x:g}")
            if isinstance(axis.get_minor_formatter(), LogFormatter):
                axis.set_minor_formatter(NullFormatter())
        if is_plain:
            figure.subplots_adjust(left=0.8 / width, bottom=0.5 / height, right=1 - 0.25 / width, top=1 - 0.3 / height)
        else:
            ConstrainedLayoutEngine().execute(figure)
            figure.set_layout_engine(None)


def shorten(label: object, length: int = 40) -> str:
    """A label on one line, cut to fit beside an axis."""
    text = " ".join(str(label).split())
    return text if len(text) <= length else text[: length - 1] + "…"


def titled(title: str, is_simulated: bool) -> str:
    """A figure may be shown without its page, so it says for itself that it is simulated."""
    return f"{title} (simulated)" if is_simulated else title


def to_svg(figure: Figure, description: str = "") -> Markup:
    """Markup to place in a page, the same on every call. `description` is for screen readers."""
    buffer = io.StringIO()
    with _house_style():
        figure.savefig(buffer, format="svg", dpi=150, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    drawing = buffer.getvalue().partition("<svg ")[2].partition(">")[2]
    # Groups are numbered from 1 in every figure, and a page holds several.
    drawing = re.sub(r'<g id="[^"]*"', "<g", drawing)
    drawing = re.sub(r"(<\w+ )xlink:href", r"\1href", drawing)
    width, height = figure.get_size_inches() * 72
    return Markup(
        f'<svg role="img" aria-label="{html.escape(description)}" viewBox="0 0 {width:g} {height:g}" '
        f'width="{width * 1.45:.0f}" style="--least-width: {width:.0f}px">{drawing}'
    )


def to_png(figure: Figure) -> bytes:
    """For Dagster's UI, which shows no SVG."""
    buffer = io.BytesIO()
    with _house_style():
        figure.savefig(buffer, format="png", dpi=100, metadata={"Software": None})
    return buffer.getvalue()
