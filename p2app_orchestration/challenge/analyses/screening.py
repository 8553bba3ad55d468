"""Which mechanisms, targets, keywords and words go with approval, and whether a model of them adds to the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from p2app_orchestration.challenge.analyses.findings import Findings, RuledOut, resolved_pairs
from p2app_orchestration.challenge.blend import blend, fit_weights, side_by_side
from p2app_orchestration.challenge.rehearsal.fresh_fits import RehearsedRecipes, log_loss_per_trial
from p2app_orchestration.challenge.rehearsal.task import Rehearsal
from p2app_orchestration.features.pair_terms import TERM_LISTS, first_trials, term_indicators
from p2app_orchestration.features.word_counts import TEXT_COLUMNS
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.stats.screening.screened_models import ScreenedClassifier
from p2app_orchestration.stats.screening.selection import Screening, learn_and_confirm
from p2app_orchestration.storage.sql import Tables

# A term on fewer pairs could not be significant, and would only dilute the others.
MIN_TERM_PAIRS = 5
# Pairs of the rarer outcome that each period needs.
MIN_PERIOD_OUTCOMES = 3
# The least weight that counts as earned.
MIN_WEIGHT = 0.05
SCREENED = "screened_terms"


@dataclass(frozen=True)
class ScreenedTerms(Findings):
    screening: Screening
    # A row for every kind of term, tested or not.
    kinds: pd.DataFrame
    last_discovery_year: int
    rehearsal: Rehearsal | None
    cutoff: Cutoff


def find_terms(
    known: Tables, rehearsal: Rehearsal | None, cutoff: Cutoff, settings: Settings
) -> ScreenedTerms | RuledOut:
    pairs = resolved_pairs(known)
    if (year := last_discovery_year(pairs)) is None:
        return RuledOut(
            f"Screening needs {MIN_PERIOD_OUTCOMES} approved and {MIN_PERIOD_OUTCOMES} failed pairs in the earlier "
            "years, and as many of other drugs in the later ones. No year divides these pairs so."
        )
    if (found := screen_terms(pairs, year)) is None:
        return RuledOut(f"No mechanism, target, keyword or word occurs on {MIN_TERM_PAIRS} resolved pairs or more.")
    weights = None if rehearsal is None else weigh_screened_model(rehearsal, settings)
    tables = {"terms": found.table} | ({} if weights is None else {"weights": weights})
    return ScreenedTerms(tables, found, count_kinds(found, pairs), year, rehearsal, cutoff)


def count_kinds(found: Screening, pairs: pd.DataFrame) -> pd.DataFrame:
    """Per `kind` of term: the pairs that record any, and the terms `tested`, `learned` and `confirmed`."""
    kinds = TERM_LISTS | TEXT_COLUMNS
    terms = found.table.groupby(found.table.name.str.partition(":")[0])
    counts = terms.agg(tested=("name", "size"), learned=("is_learned", "sum"), confirmed=("is_confirmed", "sum"))
    counts = counts.reindex(list(kinds.values()), fill_value=0).rename_axis("kind").reset_index()
    return counts.assign(pair_count=pairs[list(kinds)].count().to_numpy())


def last_discovery_year(pairs: pd.DataFrame) -> int | None:
    """The year that leaves most of the rarer outcome on its poorer side. Later pairs count only for new drugs."""
    first_year = pairs.groupby("drug_id").year.transform("min")

    def evidence(year: int) -> int:
        periods = (pairs.is_approved[pairs.year <= year], pairs.is_approved[first_year > year])
        return min(np.bincount(outcomes, minlength=2).min() for outcomes in periods)

    best = max(sorted(pairs.year.unique()), key=evidence)
    return int(best) if evidence(best) >= MIN_PERIOD_OUTCOMES else None


def screen_terms(pairs: pd.DataFrame, last_year: int) -> Screening | None:
    """Learns on the pairs up to `last_year` and confirms on the later ones; None if there is no term to test."""
    matrix, names = term_indicators(pairs)
    counts = matrix.getnnz(axis=0)
    is_tested = (counts >= MIN_TERM_PAIRS) & (counts < len(pairs))
    if not is_tested.any():
        return None
    matrix, titles = _join_inseparable_words(matrix[:, is_tested], names[is_tested])
    return learn_and_confirm(matrix, pairs.is_approved, titles, pairs.year <= last_year, pairs.drug_id)


def _join_inseparable_words(matrix: sparse.csr_matrix, names: np.ndarray) -> tuple[sparse.csr_matrix, list[str]]:
    """Words that are on exactly the same pairs are one test. Those that repeat another kind of term are dropped."""
    columns = matrix.tocsc()
    terms = pd.Series(names).str.partition(": ").set_axis(["kind", "colon", "value"], axis=1)
    terms["pairs"] = [rows.tobytes() for rows in np.split(columns.indices, columns.indptr[1:-1])]
    is_word = terms.kind.isin(TEXT_COLUMNS.values())
    terms.loc[is_word, "value"] = terms[is_word].groupby(["kind", "pairs"]).value.transform(", ".join)
    kept = terms[~(is_word & terms.pairs.duplicated())]
    return matrix[:, kept.index], (kept.kind + ": " + kept.value).tolist()


def weigh_screened_model(rehearsal: Rehearsal, settings: Settings) -> pd.DataFrame:
    """The super learner's weights with the screened model among its members, and each one's log-loss."""
    recipes, answers = RehearsedRecipes(rehearsal, settings.seed), rehearsal.answers
    members = {SCREENED: _predict_from_terms(rehearsal.recipe_table, settings.seed)} | recipes.members(settings)
    rehearsed = answers.join(side_by_side(members), on="pair_id", validate="one_to_one")
    weights, without = (fit_weights(rehearsed, names) for names in (list(members), list(members)[1:]))
    for name, fitted in (("blend with it", weights), ("blend without it", without)):
        members[name] = answers[["pair_id"]].assign(probability=blend(rehearsed, fitted))
    losses = pd.DataFrame(
        {"model": list(members), "log_loss": [log_loss_per_trial(answers, m) for m in members.values()]}
    )
    return losses.merge(weights[["model", "weight"]], on="model", how="left")


def _predict_from_terms(trials: pd.DataFrame, seed: int) -> pd.DataFrame:
    pairs = first_trials(trials)
    matrix, is_holdout = term_indicators(pairs)[0], pairs.is_holdout.to_numpy()
    matrix, training = matrix[:, matrix[~is_holdout].getnnz(axis=0) >= MIN_TERM_PAIRS], pairs[~is_holdout]
    probability = training.is_approved.mean()
    if matrix.shape[1]:
        model = ScreenedClassifier(random_state=seed)
        model.fit(matrix[~is_holdout], training.is_approved.astype(int), training.drug_id)
        probability = model.predict_proba(matrix[is_holdout])[:, 1]
    return pairs.loc[is_holdout, ["pair_id"]].assign(probability=probability)
