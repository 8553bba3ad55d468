"""A portfolio's approvals and value."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from p2app_orchestration.pages.figures.canvas import canvas
from p2app_orchestration.pages.figures.colours import BLUE, INK, SKY

# Counts rarer than this would only stretch the axis.
LEAST_SHOWN = 0.0005


def approvals_figure(by_year: pd.DataFrame, eventual: pd.Series) -> Figure:
    """`eventual` is the probability of each number of approvals."""
    with canvas(columns=2) as (figure, (over_time, in_the_end)):
        years = by_year.by.str[:4].astype(int)
        over_time.fill_between(years, by_year.low, by_year.high, color=SKY, alpha=0.35, linewidth=0, label="90% range")
        over_time.plot(years, by_year.expected, color=BLUE, marker="o", label="Expected")
        day = pd.Timestamp(by_year.by.iloc[-1])
        over_time.set(
            title="Approvals so far", xlabel=f"By {day.day} {day:%B}", ylim=(0, max(by_year.high.max(), 1) * 1.1)
        )
        over_time.legend(loc="best")
        likely = eventual.index[eventual >= LEAST_SHOWN]
        shown = eventual.loc[likely.min() : likely.max()]
        in_the_end.bar(shown.index, shown, width=0.85 if len(shown) < 60 else 1, color=BLUE)
        in_the_end.set(title="Approvals in the end", xlabel="Number of approvals", ylabel="Chance")
        in_the_end.yaxis.set_major_formatter(PercentFormatter(1))
        for axis in (over_time.xaxis, over_time.yaxis, in_the_end.xaxis):
            axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure


def value_figure(totals: np.ndarray, expected: float) -> Figure:
    with canvas(height=2.8) as (figure, axes):
        levels, counts = np.unique(
            np.quantile(totals, np.linspace(0, 1, 501), method="inverted_cdf"), return_counts=True
        )
        axes.step(levels, counts[::-1].cumsum()[::-1] / counts.sum(), where="pre", color=BLUE)
        axes.axvline(expected, color=INK, linestyle="--", linewidth=1, label="Risk-adjusted total")
        axes.set(title="Chance of at least this value", xlabel="Total value of the approved pairs", ylim=(0, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.xaxis.set_major_formatter("{x:,.12g}")
        axes.legend()
    return figure
