"""Each analysis's findings as its section of the page."""

from functools import singledispatch
from typing import Any

import pandas as pd

from p2app_orchestration.challenge.analyses import ablations, insights, screening
from p2app_orchestration.challenge.analyses.elicitation import Elicitation, Question
from p2app_orchestration.challenge.analyses.findings import Findings, RuledOut
from p2app_orchestration.challenge.analyses.pair_map import PairMap
from p2app_orchestration.challenge.analyses.subgroups import FeatureComparisons
from p2app_orchestration.challenge.rehearsal.task import why_no_rehearsal
from p2app_orchestration.pages.analyses.names import LIMITS, MODELS, TERM_KINDS, feature_in_words
from p2app_orchestration.pages.figures.ablations import ablation_figure
from p2app_orchestration.pages.figures.elicitation import opinions_figure
from p2app_orchestration.pages.figures.insights import drift_figure, network_figure, pair_split_figure, sponsor_figure
from p2app_orchestration.pages.figures.maps import pair_map_figures
from p2app_orchestration.pages.figures.screening import learn_and_confirm_figures
from p2app_orchestration.pages.figures.subgroups import credible_figures, leaves_figure
from p2app_orchestration.pages.page import render


@singledispatch
def section(found: Findings | RuledOut) -> str:
    """The HTML below an analysis's heading."""
    raise TypeError(f"There is no section for {type(found).__name__}.")


def _render(template: str, found: Findings | RuledOut, **context: Any) -> str:
    return render(f"analyses/{template}.html", found=found, **context)


@section.register
def _ruled_out(found: RuledOut) -> str:
    return _render("ruled_out", found)


@section.register
def _insights(found: insights.Insights) -> str:
    importance, pairs, splits, cells, drift = (
        _in_words(found.tables[name]) for name in ("importance", "pairs", "splits", "pair_splits", "drift")
    )
    least = insights.MIN_CELL_PAIRS
    squares = [square for _, square in cells.groupby(["first", "second"], sort=False)] if len(cells) else []
    return _render(
        "insights",
        found,
        top=importance.head(insights.TOP_FEATURES),
        splits=splits,
        pairs=pairs,
        min_pairs=least,
        min_known_share=insights.MIN_KNOWN_RESULT_SHARE,
        network_figure=network_figure(importance, pairs, insights.TOP_FEATURES),
        cell_figures=[pair_split_figure(square, cells.rate[cells.rows >= least].max(), least) for square in squares],
        drift_figures=[drift_figure(years) for _, years in drift.groupby("feature", sort=False)],
        sponsor_figure=None if found.sponsor_points is None else sponsor_figure(found.sponsor_points),
    )


def _in_words(table: pd.DataFrame) -> pd.DataFrame:
    columns = table.columns.intersection(["feature", "first", "second"])
    return table.assign(**{column: table[column].map(feature_in_words) for column in columns})


@section.register
def _screening(found: screening.ScreenedTerms) -> str:
    return _render(
        "screening",
        found,
        kinds=found.kinds.replace({"kind": TERM_KINDS}),
        figures=learn_and_confirm_figures(found.screening),
        weights=found.tables["weights"].replace({"model": MODELS}) if found.rehearsal else None,
        min_pairs=screening.MIN_TERM_PAIRS,
        min_weight=screening.MIN_WEIGHT,
        no_rehearsal=why_no_rehearsal(found.cutoff),
    )


@section.register
def _subgroups(found: FeatureComparisons) -> str:
    figures = {
        feature.name: (leaves_figure(feature.found, "pairs"), credible_figures(feature.found))
        for feature in found.comparisons
        if not isinstance(feature.found, RuledOut)
    }
    return _render("subgroups", found, figures=figures)


@section.register
def _pair_map(found: PairMap) -> str:
    return _render("pair_map", found, figures=pair_map_figures(found.tables["places"]))


@section.register
def _ablations(found: ablations.Ablations) -> str:
    changes = found.tables["changes"]
    # A choice that is set against two alternatives needs both in its name.
    is_repeated = changes.choice.duplicated(keep=False)
    changes = changes.assign(label=changes.choice.mask(is_repeated, changes.choice + ", not " + changes.alternative))
    teams = [(MODELS[recipe], rows, ablation_figure(rows)) for recipe, rows in changes.groupby("recipe", sort=False)]
    return _render("ablations", found, changes=changes, teams=teams, min_drugs=ablations.MIN_APPROVED_DRUGS)


@section.register
def _question(found: Question) -> str:
    return _render("elicitation", found, figure=None)


@section.register
def _elicitation(found: Elicitation) -> str:
    limits = found.tables["limits"]
    limits = limits.assign(limit=limits.setting.map(LIMITS))
    return _render("elicitation", found, figure=opinions_figure(found.distributions), limits=limits)
