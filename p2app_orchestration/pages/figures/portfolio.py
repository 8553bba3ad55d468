"""A portfolio's approvals and value."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from p2app_orchestration.pages.figures.canvas import canvas
from p2app_orchestration.pages.figures.colours import BLUE, INK, ORANGE, SKY

WIDTH = 4.5
# Counts rarer than this would only stretch the axis.
LEAST_SHOWN = 0.0005


def approvals_over_time(by_year: pd.DataFrame) -> Figure:
    with canvas(WIDTH) as (figure, axes):
        years, day = by_year.by.str[:4].astype(int), pd.Timestamp(by_year.by.iloc[-1])
        axes.fill_between(years, by_year.low, by_year.high, color=SKY, alpha=0.35, linewidth=0, label="90% range")
        axes.plot(years, by_year.expected, color=BLUE, marker="o", label="Expected")
        axes.set(title="Approvals so far", xlabel=f"By {day.day} {day:%B}", ylim=(0, max(by_year.high.max(), 1) * 1.1))
        axes.legend(loc="upper left")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    return figure


def approvals_in_the_end(chances: pd.Series) -> Figure:
    """`chances` has the probability of each number of approvals."""
    with canvas(WIDTH) as (figure, axes):
        likely = chances.index[chances >= LEAST_SHOWN]
        shown = chances.loc[likely.min() : likely.max()]
        if len(shown) < 60:
            axes.bar(shown.index, shown, width=0.85, color=BLUE)
        else:
            axes.hist(shown.index, bins=40, weights=shown, color=BLUE)
        axes.set(title="Approvals in the end", xlabel="Number of approvals", ylabel="Chance")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure


def chance_of_value(totals: np.ndarray, expected: float) -> Figure:
    with canvas(WIDTH) as (figure, axes):
        quantiles = np.quantile(totals, np.linspace(0, 0.998, 500), method="inverted_cdf")
        levels, counts = np.unique(quantiles, return_counts=True)
        axes.step(levels, counts[::-1].cumsum()[::-1] / counts.sum(), where="pre", color=BLUE)
        axes.axvline(expected, color=INK, linestyle="--", linewidth=1, label="Risk-adjusted NPV")
        axes.set(title="Chance of at least this value", xlabel="Net present value", ylim=(0, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.xaxis.set(major_formatter="{x:,.12g}", major_locator=MaxNLocator(4))
        axes.legend()
    return figure


def drivers(moves: pd.DataFrame) -> Figure:
    with canvas(WIDTH) as (figure, axes):
        for column, colour in (("worse", ORANGE), ("better", BLUE)):
            axes.barh(moves.assumption, moves[column], height=0.6, color=colour)
        axes.invert_yaxis()
        axes.set(title="What moves it", xlabel="Change in risk-adjusted NPV")
        axes.xaxis.set(major_formatter="{x:+,.12g}", major_locator=MaxNLocator(3))
    return figure
