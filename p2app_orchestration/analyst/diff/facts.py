"""What is recorded differently about the pairs that both forecasts have."""

import pandas as pd

from p2app_orchestration.analyst.diff.phrases import listed
from p2app_orchestration.analyst.diff.sides import PAIR, Side

ENDED, NEW, REMOVED, EDITED = "Trial ended", "New trial", "Trial removed", "Trial edited"
RELATED, RECORD = "The drug's other pairs", "Pair's record changed"
# A pair's cause is the first of these that it has.
CAUSES = (ENDED, NEW, REMOVED, EDITED, RELATED, RECORD)
_RESULTS = ["end_date", "status", "outcomes", "actual_accrual"]
# What the forecast knows of a pair, apart from its trials and from others' track records.
_FACTS = {
    "drug_approved_pairs": (RELATED, "the drug's approvals"),
    "drug_failed_pairs": (RELATED, "the drug's failures"),
    "is_orphan": (RECORD, "orphan designation"),
    "mechanisms": (RECORD, "mechanisms"),
    "origins": (RECORD, "origins"),
    "therapeutic_classes": (RECORD, "therapeutic classes"),
    "routes": (RECORD, "routes"),
    "disease_group": (RECORD, "disease group"),
}
_SUFFIXES = ("_before", "")


def changed_facts(before: Side, after: Side, pairs: pd.Index) -> pd.DataFrame:
    """`cause` and `detail` for those of the pairs that have any news of their own."""
    news = pd.concat([*_trial_news(before, after, pairs), *_pair_news(before, after)], ignore_index=True)
    news = news.sort_values("cause", key=lambda causes: causes.map(CAUSES.index), kind="stable")
    return news.drop_duplicates(PAIR).set_index(PAIR)[["cause"]].assign(detail=listed(news, "text"))


def _trial_news(before: Side, after: Side, pairs: pd.Index) -> list[pd.DataFrame]:
    old, new = (_trials_of(side, pairs) for side in (before, after))
    both = old.merge(new, on=[*PAIR, "trial_id"], how="outer", suffixes=_SUFFIXES, indicator="found")
    shared = [name for name in new if f"{name}_before" in both]
    edits = pd.DataFrame({name: _differs(both, name) for name in shared})
    was_known, is_known = both.found != "right_only", both.found != "left_only"
    has_ended = both.status_before.isna() & both.status.notna() & (was_known | (both.end_date > before.date))
    trial = "phase " + both.phase.fillna(both.phase_before).astype(int).astype("str") + " trial " + both.trial_id
    result = both.outcomes.astype("str").fillna(both.status.astype("str"))
    is_edited = was_known & is_known & ~has_ended & edits.any(axis=1)
    first_edit = edits.idxmax(axis=1).astype("str").str.replace("_", " ")
    news = {
        ENDED: (has_ended, trial + " ended (" + result + ")"),
        NEW: (~was_known & ~has_ended, trial + " is new"),
        REMOVED: (~is_known, trial + " is gone"),
        EDITED: (is_edited, trial + " differs in " + first_edit),
    }
    # A later phase matters more.
    order = both.phase.fillna(both.phase_before).sort_values(ascending=False, kind="stable").index
    return [both[PAIR].assign(cause=cause, text=text).loc[order][rows[order]] for cause, (rows, text) in news.items()]


def _trials_of(side: Side, pairs: pd.Index) -> pd.DataFrame:
    links = side.table("known_extract/trial_pairs").merge(pairs.to_frame(index=False), on=PAIR)
    results = side.table("known_extract/trial_results")[["trial_id", *_RESULTS]]
    trials = side.table("known_extract/trials").rename(columns={"known_date": "start_date"})
    return links.merge(results, on="trial_id", how="left").merge(trials, on="trial_id", validate="many_to_one")


def _pair_news(before: Side, after: Side) -> list[pd.DataFrame]:
    old, new = (side.table("forecast/open_pairs")[[*PAIR, *_FACTS]] for side in (before, after))
    both = old.merge(new, on=PAIR, suffixes=_SUFFIXES, validate="one_to_one")
    news = []
    for name, (cause, label) in _FACTS.items():
        rows = both[_differs(both, name)]
        text = f"{label}: " + _in_words(rows[f"{name}_before"]) + " to " + _in_words(rows[name])
        news.append(rows[PAIR].assign(cause=cause, text=text))
    return news


def _differs(both: pd.DataFrame, name: str) -> pd.Series:
    old, new = both[f"{name}_before"], both[name]
    return (old.astype(object) != new.astype(object)) & (old.notna() | new.notna())


def _in_words(values: pd.Series) -> pd.Series:
    if pd.api.types.is_bool_dtype(values):
        values = values.map({True: "yes", False: "no"})
    return values.convert_dtypes().astype("str").fillna("none")
