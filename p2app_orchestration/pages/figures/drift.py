"""Two things that the second team saw in its data: numbers drift over the years, and sponsors form two clusters."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from p2app_orchestration.pages.figures.canvas import canvas
from p2app_orchestration.pages.figures.colours import BLUE, GREEN, ORANGE

VERSIONS = {"z": "As a z-score in its year", "rank": "As a rank in its year"}


def drift_figure(drift: pd.DataFrame) -> Figure | None:
    """A row of panels per feature: yearly quartiles as given, and after each normalization."""
    if not (count := drift.feature.nunique()):
        return None
    with canvas(height=2.1 * count, rows=count, columns=3, squeeze=False) as (figure, panels):
        groups = drift.groupby(["feature", "version"], sort=False)
        for axes, ((feature, version), years) in zip(panels.flat, groups, strict=True):
            colour = ORANGE if version == "raw" else GREEN
            axes.fill_between(years.year, years.lower_quartile, years.upper_quartile, color=colour, alpha=0.2, lw=0)
            axes.plot(years.year, years["median"], color=colour)
            axes.set_title(VERSIONS.get(version, feature.replace("_", " ").capitalize()))
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    return figure


def sponsor_figure(trials: pd.DataFrame) -> Figure:
    """Each trial at its sponsors' record, coloured by `is_low_yield`."""
    trials = trials[trials.sponsor_phase2_trials > 0]
    with canvas(width=6, height=3.3) as (figure, axes):
        for is_low, label, colour in ((False, "Upper cluster", BLUE), (True, "Lower cluster", ORANGE)):
            part = trials[trials.is_low_yield == is_low]
            axes.plot(
                part.sponsor_phase2_trials, part.sponsor_phase2_positive, "o", color=colour, label=label,
                markersize=3.5, markeredgewidth=0, alpha=0.6, rasterized=True,
            )  # fmt: skip
        axes.set(xlabel="The sponsors' earlier phase 2 trials", ylabel="Of those, positive")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(loc="upper left", markerscale=2)
    return figure
