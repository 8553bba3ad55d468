"""Subgroups: the honest tree's leaves, and the credible pairs."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, PercentFormatter

from p2app_orchestration.pages.figures.canvas import canvas, shorten
from p2app_orchestration.pages.figures.colours import BLUE, GREY, INK, RED
from p2app_orchestration.stats.subgroups.analysis import Subgroups

_MOST_POINTS = 1000
_POINTS = FuncFormatter(lambda difference, _: f"{100 * difference:.3g}")


def _effect_label(found: Subgroups) -> str:
    return f"Difference in {shorten(found.comparison.outcomes.columns[0], 30)}" + (", points" * found.is_binary)


def leaves_figure(found: Subgroups, noun: str = "rows") -> Figure:
    """The effect over all rows and in each leaf, with intervals. Claimed leaves are blue."""
    leaves = found.leaves if len(found.leaves) > 1 else found.leaves[:0]
    overall = found.average.iloc[0]
    rows = [(f"All {noun}", overall, INK)]
    rows += [
        (f"{leaf.rule} ({leaf.share:.0%})", leaf, BLUE if leaf.is_claimed else GREY) for leaf in leaves.itertuples()
    ]
    with canvas(height=0.8 + 0.45 * len(rows)) as (figure, axes):
        for position, (_, row, colour) in enumerate(rows):
            axes.plot([row.low, row.high], [position, position], color=colour)
            axes.plot(row.effect, position, "o", color=colour)
            if np.isnan(row.effect):
                axes.text(overall.effect, position, " too few to measure", color=GREY, va="center")
        axes.axvline(0, color=INK, linewidth=0.8)
        axes.axvline(overall.effect, color=INK, linewidth=0.8, linestyle=":")
        axes.set_yticks(range(len(rows)), [textwrap.fill(shorten(label, 100), 55) for label, *_ in rows])
        axes.set(xlabel=_effect_label(found), ylim=(len(rows) - 0.5, -0.5))
        axes.grid(visible=False, axis="y")
        if found.is_binary:
            axes.xaxis.set_major_formatter(_POINTS)
    return figure


def credible_figures(found: Subgroups) -> list[Figure]:
    """The first endpoint's band over the rows, and its pair over the two covariates that matter most."""
    endpoint = found.band.effect.columns[0]
    pair, effect = found.band.superior(endpoint), found.band.effect[endpoint].dropna().sort_values()
    colours = np.where(pair.exclusive, BLUE, np.where(pair.inclusive, GREY, RED))
    shown = effect.index[np.linspace(0, len(effect) - 1, min(len(effect), _MOST_POINTS)).astype(int)]
    names = found.interaction.table.name.head(2).tolist()
    with canvas(4.5, 3.6) as (figure, band):
        ranks = np.linspace(0, 1, len(shown))
        low, high = found.band.low[endpoint][shown], found.band.high[endpoint][shown]
        band.vlines(
            ranks, low, high, colors=colours[shown], alpha=0.35, linewidth=0.3 + 300 / len(shown), rasterized=True
        )
        band.plot(ranks, effect[shown], color=INK)
        band.axhline(0, color=INK, linewidth=0.8)
        band.set(
            title="Estimates and their band",
            xlabel="From the lowest estimate to the highest",
            ylabel=_effect_label(found),
        )
        if len(shown):  # a few outlying rows have very wide bands
            bottom, top = min(low.quantile(0.03), 0), max(high.quantile(0.97), 0)
            band.set_ylim(bottom - 0.1 * (top - bottom), top + 0.1 * (top - bottom))
        band.xaxis.set_major_formatter(PercentFormatter(1))
        if found.is_binary:
            band.yaxis.set_major_formatter(_POINTS)
        keys = {BLUE: "Surely higher", GREY: "Undecided", RED: "Surely not higher"}
        figure.legend([Patch(color=colour) for colour in keys], keys.values(), loc="outside lower center", ncols=3)
    if not names:
        return [figure]
    with canvas(4.5, 3.6) as (by_covariate, axes):
        _draw_covariates(axes, found.comparison.covariates.loc[shown, names], colours[shown])
    return [figure, by_covariate]


def _draw_covariates(axes: Axes, covariates: pd.DataFrame, colours: np.ndarray) -> None:
    random = np.random.default_rng(0)
    places = [random.random(len(covariates)), random.random(len(covariates))]
    axes.set_title("Who they are")
    if covariates.shape[1] == 1:
        axes.set_yticks([])
    for position, ((name, values), axis) in enumerate(zip(covariates.items(), (axes.xaxis, axes.yaxis), strict=False)):
        axis.set_label_text(shorten(name))
        distinct = np.unique(values)
        # Rows with the same value would hide each other.
        spread = 0.5 * np.diff(distinct).min(initial=np.ptp(distinct)) if len(distinct) <= 10 else 0
        places[position] = values.to_numpy() + spread * (places[position] - 0.5)
        if distinct.tolist() == [0, 1]:
            axis.set_ticks([0, 1], ["no", "yes"])
    axes.scatter(places[0], places[1], c=colours, s=12, linewidths=0, alpha=0.8)
