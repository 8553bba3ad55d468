"""What a random forest relies on: features, the network of their pairs, and the approval rates that they separate."""

import math
import textwrap

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import PercentFormatter

from p2app_orchestration.pages.figures.canvas import canvas, shorten
from p2app_orchestration.pages.figures.colours import BLUE, GREY, INK, PALETTE, SKY

SOURCE_COLOURS = dict(zip(("given", "engineered", "normalized", "list value", "text"), PALETTE, strict=False))
NETWORK_EDGES = 15


def importance_figure(top: pd.DataFrame) -> Figure:
    with canvas(height=1.1 + 0.26 * len(top)) as (figure, axes):
        bars = axes.barh(
            range(len(top)), top.importance, color=top.source.map(SOURCE_COLOURS).fillna(GREY), height=0.65
        )
        axes.bar_label(bars, [f"r = {r:+.2f}" if pd.notna(r) else "" for r in top.correlation], padding=4)
        axes.set_yticks(range(len(top)), [_label(name, 60) for name in top.feature])
        axes.set(xlabel="Share of the forest's gain", ylim=(len(top) - 0.5, -0.5), xmargin=0.16)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(visible=False, axis="y")
        keys = {source: Patch(color=colour) for source, colour in SOURCE_COLOURS.items() if source in set(top.source)}
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=5)
    return figure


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
    with canvas(height=0.6 + 0.45 * per_side) as (figure, axes):
        for edge in edges.itertuples():
            start, end = nodes.loc[[edge.first, edge.second], ["x", "y"]].to_numpy()
            # Bent inward, or a line would pass behind the nodes between its ends.
            curve = Path([start, (start + end) * (0.12, 0.45), end], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
            width = 6 * edge.importance / edges.importance.max()
            axes.add_patch(PathPatch(curve, fill=False, color=SKY, linewidth=width, alpha=0.7, zorder=1))
        axes.scatter(nodes.x, nodes.y, 20 + 420 * nodes.importance / nodes.importance.max(), nodes.colour, zorder=2)
        for name, x, y in nodes[["x", "y"]].itertuples():
            label = textwrap.fill(_label(name, 64), 34)
            axes.text(x + 0.12 * np.sign(x), y, label, ha="left" if x > 0 else "right", va="center")
        axes.set(xlim=(-2.4, 2.4), ylim=(-1.05, 1.05))
        axes.set_axis_off()
    return figure


def splits_figure(splits: pd.DataFrame, overall_rate: float) -> Figure:
    features = splits.groupby("first", sort=False)
    rows = math.ceil(features.ngroups / 3)
    with canvas(height=2.2 * rows, rows=rows, columns=3, sharey=True) as (figure, panels):
        for axes, (name, sides) in zip(panels.flat, features, strict=False):
            ticks = [
                f"{label}\n{share:.0%} of pairs" for label, share in zip(sides.first_side, sides.share, strict=True)
            ]
            bars = axes.bar(ticks, sides.rate.fillna(0), color=BLUE, width=0.55)
            axes.bar_label(bars, [f"{rate:.0%}" if pd.notna(rate) else "" for rate in sides.rate], padding=2)
            axes.axhline(overall_rate, color=INK, linewidth=0.8, linestyle=":")
            axes.set_title(textwrap.fill(_label(name, 64), 34), fontsize=9)
            axes.set_ylim(0, 1.18 * splits.rate.max())
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.grid(visible=False, axis="x")
        for axes in panels.flat[features.ngroups :]:
            axes.set_axis_off()
    return figure


def pair_splits_figure(splits: pd.DataFrame) -> Figure | None:
    if splits.empty:
        return None
    pairs = splits.groupby(["first", "second"], sort=False)
    rows = math.ceil(pairs.ngroups / 2)
    with canvas(height=2.4 * rows, rows=rows, columns=2) as (figure, panels):
        for axes, ((first, second), cells) in zip(panels.flat, pairs, strict=False):
            axes.pcolormesh(cells.rate.to_numpy().reshape(2, 2), cmap="Blues", vmin=0, vmax=1.7 * splits.rate.max(),
                            edgecolors="white")  # fmt: skip
            for cell in cells.itertuples():
                text = f"{cell.rate:.0%} approved\nof {cell.rows:,} pairs" if cell.rows else "no pairs"
                axes.text(cell.second_is_above + 0.5, cell.first_is_above + 0.5, text, ha="center", va="center")
            axes.set_xticks([0.5, 1.5], cells.second_side.iloc[:2])
            axes.set_yticks([0.5, 1.5], cells.first_side.iloc[::2])
            axes.set(xlabel=_label(second, 50), ylabel=textwrap.fill(_label(first, 60), 24))
            axes.grid(visible=False)
        for axes in panels.flat[pairs.ngroups :]:
            axes.set_axis_off()
    return figure


def _label(feature: str, length: int) -> str:
    """Our own names read as words. A list value or word, which has a colon, stays as the extract spells it."""
    return shorten(feature if ":" in feature else feature.replace("_", " "), length)
