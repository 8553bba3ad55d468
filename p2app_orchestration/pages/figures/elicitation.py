"""Experts' opinions on the number of approvals in a group, and their mixture."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from p2app_orchestration.pages.figures.canvas import canvas, shorten
from p2app_orchestration.pages.figures.colours import LIGHT_GREY, PALETTE


def opinions_figure(opinions: Mapping[int, pd.DataFrame]) -> Figure:
    """`opinions` has, per year, each expert's (column) probability of each count (row)."""
    experts = sorted({expert for table in opinions.values() for expert in table})
    keys = {}
    with canvas(height=3.2, columns=len(opinions), squeeze=False) as (figure, panels):
        for axes, (year, table) in zip(panels[0], opinions.items(), strict=True):
            shown = table.loc[: table.index[table.sum(axis=1) > 0].max()]
            edges = np.arange(len(shown) + 1) - 0.5
            keys["Pooled"] = axes.stairs(shown.mean(axis=1), edges, fill=True, color=LIGHT_GREY)
            for expert, opinion in shown.items():
                line = axes.stairs(opinion, edges, color=PALETTE[experts.index(expert) % len(PALETTE)], linewidth=1.3)
                if len(experts) <= len(PALETTE):
                    keys[f" {shorten(expert, 20)}"] = line
            axes.set(title=f"Phase 2 ended in {year}", xlabel=f"Approvals among {len(table) - 1:,} pairs")
            axes.set_ylabel("Probability")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=5)
    return figure
