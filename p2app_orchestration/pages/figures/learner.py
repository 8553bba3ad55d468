"""The super learner: its weights, and its cross-validated predictions."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.metrics import roc_curve

from p2app_orchestration.pages.figures.canvas import canvas, shorten
from p2app_orchestration.pages.figures.colours import BLUE, GREY, RED
from p2app_orchestration.stats.ensemble.assessment import Assessment
from p2app_orchestration.stats.ensemble.operating_point import OperatingPoint


def learner_figures(assessment: Assessment) -> list[Figure]:
    """The weights, and the ROC curve (for classes) or predictions against outcomes (for numbers)."""
    members = assessment.scores.dropna(subset="weight")
    with canvas(width=4.5) as (blend, weights):
        bars = weights.barh([shorten(name) for name in members.model], members.weight, color=BLUE, height=0.6)
        weights.bar_label(bars, fmt="{:.0%}", padding=3)
        weights.set(title="Weight in the blend", xlim=(0, 1.15), xticks=[])
        weights.spines["bottom"].set_visible(False)
        weights.invert_yaxis()
        weights.grid(visible=False)
    with canvas(width=4.5) as (predictions, quality):
        if assessment.operating_point:
            _roc(quality, assessment, assessment.operating_point)
        else:
            _predicted_against_observed(quality, assessment)
    return [blend, predictions]


def _roc(axes: Axes, assessment: Assessment, point: OperatingPoint) -> None:
    false_alarms, sensitivity, _ = roc_curve(assessment.outcome, assessment.predictions)
    axes.plot(false_alarms, sensitivity, label="Super learner")
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1, label="Chance")
    axes.plot(1 - point.specificity, point.sensitivity, "o", color=RED, label=f"Threshold {point.threshold:.3g}")
    axes.set(title="Every threshold", xlabel="False alarms (1 − specificity)", ylabel="Sensitivity")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")


def _predicted_against_observed(axes: Axes, assessment: Assessment) -> None:
    ends, margin = np.array([assessment.predictions.min(), assessment.predictions.max()]), assessment.thresholds[0]
    axes.fill_between(
        ends, ends - margin, ends + margin, color=GREY, alpha=0.2, linewidth=0, label=f"{assessment.level:.0%} interval"
    )
    axes.plot(
        assessment.predictions, assessment.outcome, "o", markersize=3, markeredgewidth=0, alpha=0.6,
        rasterized=len(assessment.outcome) > 1000,
    )  # fmt: skip
    axes.set(title="Each row", xlabel="Predicted", ylabel="Observed")
    axes.legend(loc="upper left")
