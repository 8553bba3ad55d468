"""Predictions against outcomes: calibration and the ROC curve."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from p2app_orchestration.pages.figures.chart import Axis, Chart, Series
from p2app_orchestration.pages.figures.colours import GREY, PALETTE

MAX_BINS = 8
# A group that expects fewer approvals shows mostly noise.
MIN_BIN_APPROVALS = 5
Z_95 = 1.96


def backtest_charts(predictions: Mapping[str, pd.DataFrame], subject: str) -> list[Chart]:
    """Up to three tables with a row per pair: `probability`, `outcome`, and `row_count` as its weight.

    The first leads. Where all pairs had the same outcome there is no ROC curve.
    """
    charts = [_calibration(predictions, f"Calibration: {subject}")]
    if all(rows.outcome.nunique() == 2 for rows in predictions.values()):
        charts.append(_roc(predictions, f"ROC: {subject}"))
    return charts


def calibration_bins(rows: pd.DataFrame) -> pd.DataFrame:
    """Groups by prediction: the mean predicted, and the share approved with Wilson's interval.

    Each expects about as many approvals. Groups of equal size would crowd near zero, where most pairs are.
    """
    expected = rows.probability.groupby(rows.probability).sum()
    bin_count = int(np.clip(expected.sum() // MIN_BIN_APPROVALS, 1, MAX_BINS))
    bins = rows.probability.map(np.floor(bin_count * (expected.cumsum() - expected / 2) / expected.sum()))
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


def _calibration(predictions: Mapping[str, pd.DataFrame], title: str) -> Chart:
    series: list[Series] = []
    top = 0.05
    for (label, rows), colour in zip(predictions.items(), PALETTE, strict=False):
        bins = calibration_bins(rows)
        intervals = None if series else (bins.lower, bins.upper)
        series.append(Series(bins.predicted, bins.observed, colour, label, has_dots=True, intervals=intervals))
        top = max(top, bins.predicted.max(), (bins.upper if intervals else bins.observed).max())
    top = min(1, 1.05 * top)
    series.append(Series([0, top], [0, top], GREY, "Exactly right", width=1))
    return Chart(title, Axis("Predicted chance", 0, top), Axis("Share approved", 0, top), series)


def _roc(predictions: Mapping[str, pd.DataFrame], title: str) -> Chart:
    from sklearn.metrics import roc_curve

    series = []
    for (label, rows), colour in zip(predictions.items(), PALETTE, strict=False):
        false_rate, true_rate, _ = roc_curve(rows.outcome, rows.probability, sample_weight=rows.row_count)
        series.append(Series(false_rate, true_rate, colour, f"{label}, AUC {np.trapezoid(true_rate, false_rate):.2f}"))
    series.append(Series([0, 1], [0, 1], GREY, "Guessing", width=1))
    return Chart(title, Axis("Other pairs picked", 0, 1), Axis("Approved pairs picked", 0, 1), series)
