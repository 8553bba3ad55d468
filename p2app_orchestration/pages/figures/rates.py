"""The approval rate over expanding windows."""

from collections.abc import Mapping

import pandas as pd

from p2app_orchestration.pages.figures.chart import Axis, Chart, Series
from p2app_orchestration.pages.figures.colours import PALETTE

# The first windows hold so few pairs that their noise would set the scale.
MIN_WINDOW_PAIRS = 20


def expanding_rate_chart(
    expanding: pd.DataFrame, references: Mapping[str, float], title: str, year_label: str
) -> Chart:
    """`references` are up to two rates to draw as level lines."""
    shown = expanding[expanding.resolved_count >= min(MIN_WINDOW_PAIRS, expanding.resolved_count.max())]
    years = Axis(year_label, shown.year.min() - 0.5, shown.year.max() + 0.5, is_percent=False)
    label = f"Counted among resolved pairs: {shown.approval_rate.iloc[-1]:.1%} by {shown.year.max()}"
    series = [Series(shown.year, shown.approval_rate, PALETTE[0], label, has_dots=True)]
    series += [
        Series([years.low, years.high], [rate, rate], colour, f"{name}: {rate:.1%}", width=1.5)
        for (name, rate), colour in zip(references.items(), PALETTE[1:], strict=False)
    ]
    top = min(1, 1.2 * max(shown.approval_rate.max(), *references.values()))
    return Chart(title, years, Axis("Share approved", 0, top), series, width=800, plot_height=180)
