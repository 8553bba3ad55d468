"""Dates each pair's outcome by the events that speak of its disease."""

from collections import defaultdict
from datetime import date

import pandas as pd

from p2app_orchestration.importers.citeline.diseases import Mentions
from p2app_orchestration.importers.citeline.events import APPROVAL, FAILURE, FILING, ORPHAN, OTHER
from p2app_orchestration.importers.citeline.statuses import PAIR

_LEAST_UNAPPROVED_FILINGS = 0.02


def date_outcomes(pairs: pd.DataFrame, events: pd.DataFrame, mentions: Mentions) -> pd.DataFrame:
    """The pairs with their dates, the event behind the outcome's, and a `note` where a user should look."""
    told = _events_by_pair(pairs, events, mentions).sort_values(["date", "event"])

    def event_of(kind: str, keep: str) -> pd.DataFrame:
        chosen = told[told["kind"] == kind].drop_duplicates(PAIR, keep=keep)
        return pairs[PAIR].merge(chosen, how="left", on=PAIR, validate="1:1").set_axis(pairs.index)

    # The first approval in any market; the failure of the last programme to stop.
    approval, failure, orphan = event_of(APPROVAL, "first"), event_of(FAILURE, "last"), event_of(ORPHAN, "first")
    by_event = pd.Series(index=pairs.index, dtype="str").mask(failure["date"].notna(), "failed")
    by_event = by_event.mask(approval["date"].notna(), "approved")
    status = pairs["status"].fillna(by_event)
    is_approved, is_failed = status == "approved", status == "failed"
    notes = pd.Series(index=pairs.index, dtype="str").case_when(
        [
            (status.isna(), "no status for this disease: taken as active"),
            (is_approved & approval["date"].isna(), "approved without a date: left out of the cohort"),
            (~is_approved & approval["date"].notna(), "an event speaks of approval, but the status does not"),
        ]
    )
    return pairs.assign(
        status=status.fillna("active"),
        basis=pairs["basis"].where(pairs["status"].notna(), by_event.mask(by_event.notna(), "event")),
        outcome_date=approval["date"].where(is_approved, failure["date"].where(is_failed)),
        orphan_date=orphan["date"],
        filing_date=event_of(FILING, "first")["date"],
        event=approval["event"].where(is_approved, failure["event"].where(is_failed)),
        note=notes,
    )


def correct_outcomes(pairs: pd.DataFrame, corrections: pd.DataFrame) -> pd.DataFrame:
    """The user's values replace the imported ones, cell by cell, and may add pairs."""
    merged = pairs.merge(corrections, how="outer", on=PAIR, suffixes=("", "_given"), indicator=True, validate="1:1")
    is_given = merged["_merge"] != "left_only"
    # A date found for a failure is not that of an approval.
    is_overruled = merged["status_given"].notna() & (merged["status_given"] != merged["status"])
    status = merged["status_given"].fillna(merged["status"]).fillna("active")
    outcome_date = merged["outcome_date_given"].fillna(merged["outcome_date"].mask(is_overruled))
    notes = (
        merged["note"]
        .mask(is_given)
        .case_when(
            [
                ((status == "approved") & outcome_date.isna(), "approved without a date: left out of the cohort"),
                ((status == "active") & outcome_date.notna(), "the corrected date is not used: the pair is active"),
            ]
        )
    )
    return merged.assign(
        status=status,
        outcome_date=outcome_date.mask(status == "active"),
        orphan_date=merged["orphan_date_given"].fillna(merged["orphan_date"]),
        basis=merged["basis"].mask(is_given, "correction"),
        event=merged["event"].mask(is_overruled | merged["outcome_date_given"].notna()),
        note=notes,
    )[list(pairs)]


def outcomes_as_of(pairs: pd.DataFrame, snapshot: date) -> pd.DataFrame:
    day = pd.Timestamp(snapshot)
    is_late = pairs["outcome_date"] > day
    return pairs.assign(
        status=pairs["status"].mask(is_late, "active"),
        outcome_date=pairs["outcome_date"].mask(is_late),
        orphan_date=pairs["orphan_date"].mask(pairs["orphan_date"] > day),
        # A filing after the approval is for another market.
        filing_date=pairs["filing_date"].where(
            pairs["filing_date"] <= pairs["outcome_date"].clip(upper=day).fillna(day)
        ),
        note=pairs["note"].mask(is_late, "resolved after the snapshot: taken as active"),
    )


def filings_tell_the_future(pairs: pd.DataFrame) -> bool:
    """Whether filings are recorded for hardly any pair that is not approved. About a tenth of real ones fail."""
    statuses = pairs["status"][pairs["filing_date"].notna()]
    return bool((statuses != "approved").mean() < _LEAST_UNAPPROVED_FILINGS)


def _events_by_pair(pairs: pd.DataFrame, events: pd.DataFrame, mentions: Mentions) -> pd.DataFrame:
    statuses: dict[str, dict[str, str]] = defaultdict(dict)
    for drug_id, indication, status in pairs[[*PAIR, "status"]].to_numpy().tolist():
        statuses[drug_id][indication] = status
    rows = []
    telling = events.loc[events["kind"] != OTHER, ["drug_id", "kind", "date", "type", "details"]].drop_duplicates()
    for drug_id, kind, day, event_type, details in telling.itertuples(index=False):
        for indication in mentions.found_in(details) or _implied_disease(statuses[drug_id], kind):
            rows.append((drug_id, indication, kind, day, f"{event_type}: {details}".strip(": ")))
    frame = pd.DataFrame(rows, columns=[*PAIR, "kind", "date", "event"])
    return frame.astype(dict.fromkeys(frame, "str") | {"date": "datetime64[us]"})


def _implied_disease(statuses: dict[str, str], kind: str) -> list[str]:
    """The one disease, if there is one, of which an event that names none must speak."""
    possible = list(statuses)
    if kind == APPROVAL:
        possible = [name for name in possible if statuses[name] not in ("active", "failed")] or possible
    return possible if len(possible) == 1 else []
