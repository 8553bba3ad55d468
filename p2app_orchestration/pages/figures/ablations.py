"""Ablations: the log-loss that each of a team's choices saves, with its interval."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from p2app_orchestration.pages.figures.canvas import canvas
from p2app_orchestration.pages.figures.colours import BLUE, GREY, INK, RED

COLOURS = {"helps": BLUE, "hurts": RED}


def ablation_figure(changes: pd.DataFrame) -> Figure:
    """One team's choices."""
    places, colours = np.arange(len(changes)), [COLOURS.get(verdict, GREY) for verdict in changes.verdict]
    with canvas(height=0.8 + 0.3 * len(changes)) as (figure, axes):
        axes.axvline(0, color=INK, linewidth=0.8)
        axes.hlines(places, changes.lower, changes.upper, colors=colours, linewidth=2)
        for _, rehearsal in changes.filter(like="change_").items():
            axes.plot(rehearsal, places, "|", color=INK, markersize=8, markeredgewidth=0.7)
        axes.scatter(changes.change, places, c=colours, zorder=3)
        axes.set_yticks(places, changes.label)
        axes.set(xlabel="Log-loss saved: above 0 the choice helps, below 0 it hurts")
        axes.set_ylim(len(changes) - 0.5, -0.5)
        axes.grid(visible=False, axis="y")
    return figure
