"""Predictions against outcomes: calibration and the ROC curve.

Each function takes a table per model, with a row per pair: `probability`, `outcome`, and `row_count` as its weight.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from p2app_orchestration.pages.figures.canvas import canvas
from p2app_orchestration.pages.figures.colours import GREY
from p2app_orchestration.stats.competing_risks import wilson_interval

BAND_EDGES = np.array([0, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1])
# A point for fewer pairs would be all noise.
LEAST_DRAWN_PAIRS = 5
_TICKS = (0, 0.01, 0.05, 0.1, 0.25, 0.5, 1)
_WIDTH, _HEIGHT = 4.5, 3.6


def calibration_bands(rows: pd.DataFrame) -> pd.DataFrame:
    """Per band of predictions: its pairs, the approvals expected and seen, and the share seen with its 95% interval."""
    weight = rows.row_count.astype(float)
    terms = {"count": weight, "square": weight**2, "expected": weight * rows.probability, "came": weight * rows.outcome}
    sums = pd.DataFrame(terms).groupby(np.digitize(rows.probability, BAND_EDGES[1:-1])).sum()
    # A pair's rows share one outcome, so a weighted band holds fewer independent pairs than rows.
    pair_count, observed = sums["count"] ** 2 / sums.square, sums.came / sums["count"]
    lower, upper = wilson_interval(observed.to_numpy(), pair_count.to_numpy())
    return sums.drop(columns="square").assign(
        band=[f"{100 * BAND_EDGES[at]:g}% to {100 * BAND_EDGES[at + 1]:g}%" for at in sums.index],
        predicted=sums.expected / sums["count"],
        observed=observed,
        lower=lower,
        upper=upper,
    )


def backtest_figures(predictions: Mapping[str, pd.DataFrame], subject: str) -> dict[str, Figure]:
    """The first model leads. Where all pairs had the same outcome there is no ROC curve."""
    figures = {"calibration": _calibration(predictions, f"Calibration: {subject}")}
    if all(rows.outcome.nunique() == 2 for rows in predictions.values()):
        figures["roc"] = _roc(predictions, f"ROC: {subject}")
    return figures


def _calibration(predictions: Mapping[str, pd.DataFrame], title: str) -> Figure:
    with canvas(_WIDTH, _HEIGHT, is_plain=True) as (figure, axes):
        for position, (label, rows) in enumerate(predictions.items()):
            bands = calibration_bands(rows).loc[lambda bands: bands["count"] >= LEAST_DRAWN_PAIRS]
            (line,) = axes.plot(bands.predicted, bands.observed, "o-", label=label, zorder=9 - position, clip_on=False)
            if position == 0:
                axes.vlines(bands.predicted, bands.lower, bands.upper, color=line.get_color(), linewidth=1)
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, label="Exactly right")
        # Most chances are small, and square roots spread them out.
        for set_scale, axis in ((axes.set_xscale, axes.xaxis), (axes.set_yscale, axes.yaxis)):
            set_scale("function", functions=(lambda share: np.sqrt(np.maximum(share, 0)), np.square))
            axis.set_ticks(_TICKS, [f"{tick:.0%}" for tick in _TICKS])
        axes.set(title=title, xlabel="Predicted chance", ylabel="Share approved", xlim=(0, 1), ylim=(0, 1))
        axes.legend(loc="upper left")
    return figure


def _roc(predictions: Mapping[str, pd.DataFrame], title: str) -> Figure:
    with canvas(_WIDTH, _HEIGHT, is_plain=True) as (figure, axes):
        for position, (label, rows) in enumerate(predictions.items()):
            weights = pd.DataFrame({"other": 1 - rows.outcome, "approved": rows.outcome}).mul(rows.row_count, axis=0)
            picked = weights.groupby(-rows.probability).sum().cumsum()
            others, approved = (np.append(0, picked[name] / picked[name].iloc[-1]) for name in picked)
            area = np.trapezoid(approved, others)
            axes.plot(others, approved, label=f"{label}, AUC {area:.2f}", zorder=9 - position, clip_on=False)
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, label="Guessing")
        axes.set(title=title, xlabel="Other pairs picked", ylabel="Approved pairs picked", xlim=(0, 1), ylim=(0, 1))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="lower right")
    return figure
