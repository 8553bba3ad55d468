"""The forest's map of the pairs: the resolved ones by outcome, and beside them the open ones."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from p2app_orchestration.pages.figures.canvas import canvas
from p2app_orchestration.pages.figures.colours import BLUE, INK, LIGHT_GREY, ORANGE


def pair_map_figure(places: pd.DataFrame) -> Figure:
    """Two panels, since open pairs are as many as the resolved ones and would hide them."""
    groups = {status: places[places.status == status] for status in ("failed", "approved", "open")}
    panels = {"Resolved pairs": {"failed": BLUE, "approved": ORANGE}}
    if len(groups["open"]):
        panels["Open pairs, on the same map"] = {"failed": LIGHT_GREY, "approved": LIGHT_GREY, "open": INK}
    style = {"s": np.clip(12000 / len(places), 4, 24), "alpha": 0.75, "linewidths": 0, "rasterized": True}
    with canvas(4.5 * len(panels), 4.3, columns=len(panels), squeeze=False, sharex=True, sharey=True) as (figure, grid):
        for axes, (title, colours) in zip(grid[0], panels.items(), strict=True):
            for status, colour in colours.items():
                label = None if colour == LIGHT_GREY else f"{status.capitalize()} ({len(groups[status]):,})"
                axes.scatter(groups[status].x, groups[status].y, color=colour, label=label, **style)
            axes.set(title=title, xticks=[], yticks=[])
        figure.legend(loc="outside lower center", ncols=3, markerscale=6 / style["s"] ** 0.5)
    return figure
