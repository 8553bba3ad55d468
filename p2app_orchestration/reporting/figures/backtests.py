"""Predictions against outcomes: calibration and the ROC curve."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.metrics import roc_curve

from p2app_orchestration.reporting.figures.canvas import GREY, canvas

MAX_BINS = 10
MIN_BIN_PAIRS = 25
Z_95 = 1.96


def backtest_figure(predictions: Mapping[str, pd.DataFrame], title: str) -> Figure:
    """Each table has a row per pair: `probability`, `outcome`, and `row_count` as its weight. The first leads."""
    with canvas(height=3.5, columns=2) as (figure, (calibration, roc)):
        figure.suptitle(title, x=0.005, horizontalalignment="left", fontsize=10, fontweight="bold")
        _calibration(calibration, predictions)
        _roc(roc, predictions)
        for axis in (calibration.xaxis, calibration.yaxis, roc.xaxis, roc.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def calibration_bins(rows: pd.DataFrame) -> pd.DataFrame:
    """Groups of about equal size, by prediction: the mean predicted, and the share approved with Wilson's interval."""
    bin_count = int(np.clip(len(rows) // MIN_BIN_PAIRS, 1, MAX_BINS))
    bins = np.ceil(rows.probability.rank(pct=True) * bin_count)
    weight = rows.row_count.astype(float)
    terms = {"weight": weight, "square": weight**2, "p": weight * rows.probability, "y": weight * rows.outcome}
    sums = pd.DataFrame(terms).groupby(bins).sum()
    # A pair's rows share one outcome, so a weighted group holds fewer independent pairs than rows.
    size, observed = sums.weight**2 / sums.square, sums.y / sums.weight
    centre = (size * observed + Z_95**2 / 2) / (size + Z_95**2)
    margin = Z_95 * np.sqrt(size * observed * (1 - observed) + Z_95**2 / 4) / (size + Z_95**2)
    return pd.DataFrame(
        {"predicted": sums.p / sums.weight, "observed": observed, "lower": centre - margin, "upper": centre + margin}
    )


def _calibration(axes: Axes, predictions: Mapping[str, pd.DataFrame]) -> None:
    top = 0.05
    for position, rows in enumerate(predictions.values()):
        bins = calibration_bins(rows)
        (line,) = axes.plot(bins.predicted, bins.observed, "o-", linewidth=1.2, zorder=10 - position, clip_on=False)
        if position == 0:
            axes.vlines(bins.predicted, bins.lower, bins.upper, color=line.get_color(), linewidth=1, alpha=0.6)
        top = max(top, bins.predicted.max(), (bins.upper if position == 0 else bins.observed).max())
    top = min(1, 1.05 * top)
    axes.plot([0, top], [0, top], ":", color=GREY, linewidth=1)
    axes.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted chance", ylabel="Share approved")
    axes.set_title("Calibration: best on the dotted line", fontweight="normal")


def _roc(axes: Axes, predictions: Mapping[str, pd.DataFrame]) -> None:
    axes.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1)
    axes.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel="Other pairs picked", ylabel="Approved pairs picked")
    axes.set_title("ROC: best toward the top left", fontweight="normal")
    if any(rows.outcome.nunique() < 2 for rows in predictions.values()):
        axes.text(0.5, 0.75, "No curve: all pairs had the same outcome", horizontalalignment="center")
        return
    for position, (label, rows) in enumerate(predictions.items()):
        false_rate, true_rate, _ = roc_curve(rows.outcome, rows.probability, sample_weight=rows.row_count)
        area = np.trapezoid(true_rate, false_rate)
        axes.plot(false_rate, true_rate, label=f"{label}, AUC {area:.2f}", zorder=10 - position)
    axes.legend(loc="lower right")
