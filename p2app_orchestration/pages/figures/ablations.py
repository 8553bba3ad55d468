"""Ablations: the change in log-loss under each alternative, with its interval."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from p2app_orchestration.pages.figures.canvas import canvas
from p2app_orchestration.pages.figures.colours import BLUE, GREY, INK, RED

TITLES = {"top_team": "Top team", "second_team": "Second team"}
COLOURS = {"helps": BLUE, "hurts": RED}


def ablation_figure(changes: pd.DataFrame, rehearsal_columns: Sequence[str]) -> Figure:
    recipes = dict(list(changes.groupby("recipe", sort=False)))
    heights = [len(rows) for rows in recipes.values()]
    with canvas(height=1.6 + 0.27 * sum(heights), rows=len(recipes), height_ratios=heights) as (figure, panels):
        for axes, (recipe, rows) in zip(panels, recipes.items(), strict=True):
            places, colours = np.arange(len(rows)), [COLOURS.get(verdict, GREY) for verdict in rows.verdict]
            axes.axvline(0, color=INK, linewidth=0.8)
            axes.hlines(places, rows.lower, rows.upper, colors=colours, linewidth=2)
            for column in rehearsal_columns:
                axes.plot(rows[column], places, "|", color=INK, markersize=8, markeredgewidth=0.7)
            axes.scatter(rows.change, places, c=colours, zorder=3)
            axes.set_yticks(places, rows.alternative)
            axes.set(title=TITLES[recipe], ylim=(len(rows) - 0.5, -0.5))
            axes.grid(visible=False, axis="y")
        panels[-1].set_xlabel("Change in log-loss: below 0 the alternative is better, above 0 the team's choice")
    return figure
