"""The unsupervised forest's maps, of a table's rows and of pairs, coloured by outcome."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from p2app_orchestration.pages.figures.canvas import canvas, shorten
from p2app_orchestration.pages.figures.colours import BLUE, GREY, INK, LIGHT_GREY, ORANGE


def map_figure(
    places: np.ndarray,
    outcome: ArrayLike,
    outcome_name: str,
    labels: tuple[str, str] | None = None,
    unknown_label: str = "not known",
) -> Figure:
    """`outcome` is 0 and 1, which `labels` name, or else a number. Rows where it is missing are drawn as rings."""
    values = np.asarray(outcome, dtype=float)
    is_unknown = np.isnan(values)
    # A fixed shuffle, so that a table sorted by outcome does not paint one class over the other.
    known = np.random.default_rng(0).permutation(np.flatnonzero(~is_unknown))
    style = {"s": np.clip(9000 / len(values), 4, 28), "alpha": 0.75, "rasterized": len(values) > 1000}
    with canvas(width=7.5, height=4.4) as (figure, axes):
        axes.scatter(*places[is_unknown].T, facecolors="none", edgecolors=GREY, linewidths=0.6, **style)
        keys = []
        if labels:
            axes.scatter(*places[known].T, c=np.where(values[known] == 1, ORANGE, BLUE), linewidths=0, **style)
            keys = [(labels[1], values == 1, ORANGE, ORANGE), (labels[0], values == 0, BLUE, BLUE)]
        else:
            low, high = np.quantile(values[known], [0.02, 0.98])
            dots = axes.scatter(*places[known].T, c=values[known], vmin=low, vmax=high, linewidths=0, **style)
            figure.colorbar(dots, label=shorten(outcome_name), shrink=0.8)
        keys += [(unknown_label, is_unknown, GREY, "none")] if is_unknown.any() else []
        if keys:
            figure.legend(
                [Line2D([], [], marker="o", linestyle="", color=edge, markerfacecolor=fill) for *_, edge, fill in keys],
                [f"{shorten(label, 24)} ({rows.sum():,})" for label, rows, *_ in keys],
                title=shorten(outcome_name, 28),
                loc="outside right upper",
            )
        axes.set(xticks=[], yticks=[], xlabel="First axis", ylabel="Second axis")
    return figure


def pair_map_figures(places: pd.DataFrame) -> list[Figure]:
    """The resolved pairs and, if there are any, the open ones, which on one map would hide them."""
    panels = {"Resolved pairs": {"failed": BLUE, "approved": ORANGE}}
    if (places.status == "open").any():
        panels["Open pairs past phase 2"] = {"failed": LIGHT_GREY, "approved": LIGHT_GREY, "open": INK}
    style = {"s": np.clip(12000 / len(places), 4, 24), "alpha": 0.75, "linewidths": 0, "rasterized": True}
    figures = []
    for title, colours in panels.items():
        with canvas(4.5, 4.3) as (figure, axes):
            axes.update_datalim(places[["x", "y"]].to_numpy())
            for status, colour in colours.items():
                group = places[places.status == status]
                label = None if colour == LIGHT_GREY else f"{status.capitalize()} ({len(group):,})"
                axes.scatter(group.x, group.y, color=colour, label=label, **style)
            axes.set(title=title, xticks=[], yticks=[])
            figure.legend(loc="outside lower center", ncols=2, markerscale=6 / style["s"] ** 0.5)
        figures.append(figure)
    return figures
