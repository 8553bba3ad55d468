"""The approval rate over expanding windows."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from p2app_orchestration.pages.figures.canvas import canvas

# The first windows hold so few pairs that their noise would set the scale.
MIN_WINDOW_PAIRS = 20


def expanding_rate_figure(expanding: pd.DataFrame, title: str, year_label: str) -> Figure:
    shown = expanding[expanding.resolved_count >= min(MIN_WINDOW_PAIRS, expanding.resolved_count.max())]
    with canvas(width=4.5, height=2.8, is_plain=True) as (figure, axes):
        axes.plot(shown.year, shown.approval_rate, "o-", markersize=3)
        axes.set(title=title, xlabel=year_label, ylabel="Share approved")
        axes.set_ylim(bottom=0)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure
