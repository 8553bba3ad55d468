"""The approval rate over expanding windows."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from p2app_orchestration.reporting.figures.canvas import BLUE, GREEN, ORANGE, canvas

# The first windows hold so few pairs that their noise would set the scale.
MIN_WINDOW_PAIRS = 20


def expanding_rate_figure(
    expanding: pd.DataFrame, references: Mapping[str, float], title: str, year_label: str
) -> Figure:
    """`references` are up to two rates to draw as level lines."""
    shown = expanding[expanding.resolved_count >= min(MIN_WINDOW_PAIRS, expanding.resolved_count.max())]
    with canvas(height=2.8) as (figure, axes):
        label = f"Counted among resolved pairs: {shown.approval_rate.iloc[-1]:.1%}"
        axes.plot(shown.year, shown.approval_rate, "o-", color=BLUE, markersize=4, label=label)
        for (name, rate), colour in zip(references.items(), (ORANGE, GREEN), strict=False):
            axes.axhline(rate, color=colour, linestyle="--", linewidth=1.3, label=f"{name}: {rate:.1%}")
        top = 1.3 * max(shown.approval_rate.max(), *references.values())
        axes.set(title=title, xlabel=year_label, ylim=(0, top), xlim=(shown.year.min() - 1, shown.year.max() + 1))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend(loc="upper left", ncols=3)
    return figure
