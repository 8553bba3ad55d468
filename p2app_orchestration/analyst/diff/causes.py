"""What is recorded differently about a pair: why it left, why it entered, or what news it has had."""

import pandas as pd

from p2app_orchestration.analyst.diff.sides import PAIR, Side

MAX_PHRASES = 3
FILED, ENDED, RESULT, NEW = "Filed", "Trial ended", "Result published", "New trial"
REMOVED, EDITED, RELATED, RECORD = "Trial removed", "Trial edited", "The drug's other pairs", "Pair's record changed"
# A pair's cause is the first of these that it has.
CAUSES = (FILED, ENDED, RESULT, NEW, REMOVED, EDITED, RELATED, RECORD)
# What a forecast knows of a pair, apart from its trials and from others' records. Each result has only some of these.
_FACTS = {
    "filing_date": (FILED, "filing date"),
    "drug_approval_count": (RELATED, "the drug's approvals"),
    "drug_approved_pairs": (RELATED, "the drug's approvals"),
    "drug_failed_pairs": (RELATED, "the drug's failures"),
    "orphan_date": (RECORD, "orphan designation"),
    "expanded_access_date": (RECORD, "expanded access"),
    "mechanisms": (RECORD, "mechanisms"),
    "origins": (RECORD, "origins"),
    "therapeutic_classes": (RECORD, "therapeutic classes"),
    "disease_group": (RECORD, "disease group"),
}
_SUFFIXES = ("_before", "")


def why_left(before: Side, after: Side) -> pd.DataFrame:
    """`cause` and `detail` for each pair that only the earlier forecast has."""
    pairs, outcomes = before.forecast.index.difference(after.forecast.index), after.outcomes
    trials = before.trials(pairs)
    return _first_that_applies(
        pairs,
        {
            "Approved": "on " + _day(outcomes.outcome_date[outcomes.is_approved == 1]),
            "Failed": _dated(outcomes[outcomes.is_approved == 0]),
            "Went quiet": _last_trial(pairs, after),
            "Dropped by a rule": _broken_rules(trials, after),
            "No longer forecast": _out_of_scope(pairs, after, before),
            "Trial removed or redated": _listed(_of_known_pairs(trials, after), "trial_id"),
        },
        otherwise="No longer in the extract",
    )


def why_entered(before: Side, after: Side) -> pd.DataFrame:
    """`cause` and `detail` for each pair that only the later forecast has."""
    pairs, outcomes = after.forecast.index.difference(before.forecast.index), before.outcomes
    verdicts = outcomes.is_approved.map({1: "was approved, ", 0: "had failed, "}).astype("str")
    trials = after.trials(pairs)
    # A pair enters with its first trial. In the first release it did so with the end of a phase 2 trial.
    if after.has_whole_pipeline:
        cause, first = "First trial began", trials[trials.phase <= 3].assign(day=trials.public_date)
    else:
        cause, first = "Phase 2 ended", trials[trials.phase == 2].assign(day=trials.end_date)
    first = first.sort_values(["day", "trial_id"]).drop_duplicates(PAIR).set_index(PAIR)
    first = first[first.day > before.date]
    return _first_that_applies(
        pairs,
        {
            "Open again": verdicts + _dated(outcomes),
            cause: "trial " + first.trial_id + " on " + _day(first.day),
            "Active again": _last_trial(pairs, before),
            "Newly forecast": _out_of_scope(pairs, before, after),
            "No longer dropped": _broken_rules(trials, before),
            "Trial added or redated": _listed(_of_known_pairs(trials, before), "trial_id"),
        },
        otherwise="New in the extract",
    )


def news_of(before: Side, after: Side, pairs: pd.Index) -> pd.DataFrame:
    """`cause` and `detail` for those of the pairs, which both forecasts have, that have any news of their own."""
    news = pd.concat([*_trial_news(before, after, pairs), *_pair_news(before, after)], ignore_index=True)
    news = news.sort_values("cause", key=lambda causes: causes.map(CAUSES.index), kind="stable")
    return news.drop_duplicates(PAIR).set_index(PAIR)[["cause"]].assign(detail=_listed(news, "text"))


def _trial_news(before: Side, after: Side, pairs: pd.Index) -> list[pd.DataFrame]:
    as_first_release = not (before.has_whole_pipeline and after.has_whole_pipeline)
    old, new = (side.trials(pairs, as_first_release=as_first_release) for side in (before, after))
    both = old.merge(new, on=[*PAIR, "trial_id"], how="outer", suffixes=_SUFFIXES, indicator="found")
    edits = pd.DataFrame({name: _differs(both, name) for name in new if f"{name}_before" in both})
    was_known, is_known = both.found != "right_only", both.found != "left_only"
    has_ended = both.end_date_before.isna() & both.end_date.notna() & (was_known | (both.end_date > before.date))
    has_result = was_known & ~has_ended & both.result_before.isna() & both.result.notna()
    phase, result = both.phase.fillna(both.phase_before), both.result.astype("str")
    trial = "phase " + phase.astype(int).astype("str") + " trial " + both.trial_id
    is_edited = was_known & is_known & ~has_ended & ~has_result & edits.any(axis=1)
    first_edit = edits.idxmax(axis=1).astype("str").str.replace("_", " ")
    news = {
        ENDED: (has_ended, trial + " ended (" + result.fillna(both.status.astype("str")) + ")"),
        RESULT: (has_result, trial + " was " + result),
        NEW: (~was_known & ~has_ended, trial + " is new"),
        REMOVED: (~is_known, trial + " is gone"),
        EDITED: (is_edited, trial + " differs in " + first_edit),
    }
    # A later phase matters more, but not one after approval.
    order = phase.replace(4, 0).sort_values(ascending=False, kind="stable").index
    return [both[PAIR].assign(cause=cause, text=text).loc[order][rows[order]] for cause, (rows, text) in news.items()]


def _pair_news(before: Side, after: Side) -> list[pd.DataFrame]:
    old, new = (side.facts.filter([*PAIR, *_FACTS]) for side in (before, after))
    both = old.merge(new, on=PAIR, suffixes=_SUFFIXES, validate="one_to_one")
    news = []
    for name, (cause, label) in _FACTS.items():
        if f"{name}_before" in both:
            rows = both[_differs(both, name)]
            text = f"{label}: " + _in_words(rows[f"{name}_before"]) + " to " + _in_words(rows[name])
            news.append(rows[PAIR].assign(cause=cause, text=text))
    return news


def _last_trial(pairs: pd.Index, side: Side) -> pd.Series:
    """For the unresolved pairs that have trials and yet no forecast: their silence counted as failure."""
    trials = side.trials(pairs if side.has_whole_pipeline else pairs[:0]).query("phase <= 3")
    last = trials.assign(day=trials.end_date.fillna(trials.public_date)).groupby(PAIR).day.max()
    return "no trial had begun or ended since " + _day(last)


def _out_of_scope(pairs: pd.Index, side: Side, other: Side) -> pd.Series:
    """The pairs that `side` knew, but left out because it is of the first release."""
    is_narrower = other.has_whole_pipeline and not side.has_whole_pipeline
    known = side.trials(pairs if is_narrower else pairs[:0]).set_index(PAIR).index.unique()
    return pd.Series("the earlier p2app forecast only the pairs past phase 2", known, dtype="str")


def _broken_rules(trials: pd.DataFrame, side: Side) -> pd.Series:
    dropped = trials.merge(side.dropped, on=[*PAIR, "trial_id"])
    return _listed(dropped.assign(text=dropped.trial_id + ": " + dropped.description), "text")


def _of_known_pairs(trials: pd.DataFrame, side: Side) -> pd.DataFrame:
    return trials.merge(side.known_pairs, on=PAIR)


def _first_that_applies(pairs: pd.Index, details: dict[str, pd.Series], otherwise: str) -> pd.DataFrame:
    found = pd.concat([detail.to_frame("detail").assign(cause=cause) for cause, detail in details.items()])
    return found[~found.index.duplicated()].reindex(pairs).fillna({"cause": otherwise, "detail": ""})


def _differs(both: pd.DataFrame, name: str) -> pd.Series:
    old, new = both[f"{name}_before"], both[name]
    if old.dtype != new.dtype:
        old, new = old.astype(object), new.astype(object)
    return (old != new) & (old.notna() | new.notna())


def _listed(rows: pd.DataFrame, column: str) -> pd.Series:
    """Per pair, the column's first few distinct texts, and how many more there are."""
    distinct = rows[[*PAIR, column]].drop_duplicates()
    pairs = distinct.groupby(PAIR)
    position, more = pairs.cumcount(), pairs[column].transform("size") - MAX_PHRASES
    texts = distinct[column].astype("str").where(position < MAX_PHRASES, "and " + more.astype("str") + " more")
    separated = distinct.assign(text=texts.where(position == 0, "; " + texts))
    return separated[position <= MAX_PHRASES].groupby(PAIR).text.sum()


def _dated(outcomes: pd.DataFrame) -> pd.Series:
    words = outcomes.is_date_assumed.map({True: "with no date, taken as ", False: "dated "}).astype("str")
    return words + _day(outcomes.outcome_date)


def _day(dates: pd.Series) -> pd.Series:
    return dates.dt.strftime("%Y-%m-%d").astype("str")


def _in_words(values: pd.Series) -> pd.Series:
    return (_day(values) if values.dtype.kind == "M" else values.convert_dtypes().astype("str")).fillna("none")
