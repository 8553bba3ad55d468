"""The second team's insights: features that work together, drift over the years, and the sponsor clusters."""

import math
import textwrap

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from p2app_orchestration.pages.figures.canvas import canvas, shorten
from p2app_orchestration.pages.figures.colours import BLUE, GREEN, GREY, INK, LIGHT_GREY, ORANGE, SKY

NETWORK_EDGES = 15
VERSIONS = {"raw": "As given", "z": "As a z-score in its year", "rank": "As a rank in its year"}


def network_figure(importance: pd.DataFrame, pairs: pd.DataFrame, top_count: int) -> Figure | None:
    """The top features and those of the top pairs, on two arcs and evenly spaced, so that no label covers another."""
    if pairs.empty:
        return None
    edges = pairs.head(NETWORK_EDGES)
    is_top = np.arange(len(importance)) < top_count
    is_shown = is_top | importance.feature.isin([*edges["first"], *edges["second"]])
    nodes = importance.assign(colour=np.where(is_top, BLUE, GREY))[is_shown].set_index("feature")
    per_side, order = math.ceil(len(nodes) / 2), np.arange(len(nodes))
    heights = 1 - 2 * (order // 2 + 0.5) / per_side
    nodes = nodes.assign(x=np.where(order % 2, 1, -1) * np.sqrt(1 - 0.9 * heights**2), y=heights)
    with canvas(height=0.6 + 0.55 * per_side) as (figure, axes):
        for edge in edges.itertuples():
            start, end = nodes.loc[[edge.first, edge.second], ["x", "y"]].to_numpy()
            # Bent inward, or a line would pass behind the nodes between its ends.
            curve = Path([start, (start + end) * (0.12, 0.45), end], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
            width = 6 * edge.importance / edges.importance.max()
            axes.add_patch(PathPatch(curve, fill=False, color=SKY, linewidth=width, alpha=0.7, zorder=1))
        axes.scatter(nodes.x, nodes.y, 20 + 420 * nodes.importance / nodes.importance.max(), nodes.colour, zorder=2)
        for name, x, y in nodes[["x", "y"]].itertuples():
            label = textwrap.fill(shorten(name, 90), 38)
            axes.text(x + 0.12 * np.sign(x), y, label, ha="left" if x > 0 else "right", va="center")
        axes.set(xlim=(-2.4, 2.4), ylim=(-1.05, 1.05))
        axes.set_axis_off()
    return figure


def pair_split_figure(cells: pd.DataFrame, highest_rate: float, min_pairs: int) -> Figure:
    """The approval rates in the four cells of two features. A cell of under `min_pairs` gets no rate and no colour."""
    with canvas(width=4.5, height=2.9) as (figure, axes):
        for cell in cells.itertuples():
            across, up = int(cell.second_is_above), int(cell.first_is_above)
            if cell.rows >= min_pairs:
                text = f"{cell.rate:.0%} approved\nof {cell.rows:,} pairs"
                fill = to_rgba(SKY, cell.rate / max(highest_rate, 0.01))
            else:
                text, fill = f"too few pairs ({cell.rows})", to_rgba("white")
            axes.add_patch(Rectangle((across, up), 1, 1, facecolor=fill, edgecolor=LIGHT_GREY))
            axes.text(across + 0.5, up + 0.5, text, ha="center", va="center", color=INK)
        axes.set_xticks([0.5, 1.5], cells.second_side.iloc[:2])
        axes.set_yticks([0.5, 1.5], cells.first_side.iloc[::2])
        first, second = (shorten(cells[place].iloc[0], 90) for place in ("first", "second"))
        axes.set(xlabel=textwrap.fill(second, 48), ylabel=textwrap.fill(first, 32), xlim=(0, 2), ylim=(0, 2))
        axes.grid(visible=False)
    return figure


def drift_figure(drift: pd.DataFrame) -> Figure:
    """One number's yearly quartiles as given, and after each normalization."""
    with canvas(height=2.3, columns=len(VERSIONS)) as (figure, panels):
        for axes, (version, years) in zip(panels, drift.groupby("version", sort=False), strict=True):
            colour = ORANGE if version == "raw" else GREEN
            axes.fill_between(years.year, years.lower_quartile, years.upper_quartile, color=colour, alpha=0.2, lw=0)
            axes.plot(years.year, years["median"], color=colour)
            axes.set_title(VERSIONS[version], fontweight="normal")
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        figure.suptitle(drift.feature.iloc[0], x=0, ha="left", fontweight="bold", fontsize=10)
    return figure


def sponsor_figure(trials: pd.DataFrame) -> Figure:
    """Each trial at its sponsors' record, coloured by `cluster`."""
    with canvas(width=6, height=3.3) as (figure, axes):
        for cluster, colour in (("upper", BLUE), ("lower", ORANGE)):
            part = trials[trials.cluster == cluster]
            axes.plot(
                part.sponsor_phase2_trials, part.sponsor_phase2_positive, "o", color=colour,
                label=f"{cluster.capitalize()} cluster", markersize=3.5, markeredgewidth=0, alpha=0.6, rasterized=True,
            )  # fmt: skip
        axes.set(xlabel="The sponsors' earlier phase 2 trials", ylabel="Of those, known to be positive")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(loc="upper left", markerscale=2)
    return figure
