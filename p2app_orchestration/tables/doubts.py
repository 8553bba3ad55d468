"""What an extract lacks that would bias a forecast, and which cutoffs it therefore cannot support."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.cutoff import LONGEST_TRIAL_YEARS, Cutoff
from p2app_orchestration.schema.extract import Extract
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES
from p2app_orchestration.tables.extract_checks import ENDED_STATUSES
from p2app_orchestration.tables.last_day import Stop, find_stop, last_credible_day
from p2app_orchestration.tables.layout import CORRECTIONS_FOLDER, MANIFEST_NAME, VALUE_CORRECTIONS

if TYPE_CHECKING:  # `check` does not wait for pydantic
    from p2app_orchestration.schema.settings.data import DataSettings

HOW_TO_INSIST = "To run it all the same, add --allow-incomplete, or set allow_incomplete = true under [data]."

# A smaller extract is a sample or a test, with gaps by design: it gets doubts, but no refusal.
_FEWEST_TRIALS_TO_REFUSE = 300
# A lack is no accident when this many were to be expected.
_FEWEST_EXPECTED = 15
# A registry that lists trials only with their results thins out for half a year before its snapshot.
_TRIAL_GAP_DAYS_TO_DOUBT, _TRIAL_GAP_DAYS_TO_REFUSE = 90, 270
_APPROVAL_GAP_DAYS = 365
# Of the pairs of drugs that began long ago, about half have failed in real data.
_LEAST_FAILED_SHARE = 0.25
# Even in oncology, five pairs are approved for every hundred that fail.
_LEAST_APPROVED_SHARE = 0.02
_EVERY_CUTOFF = date(1900, 1, 1)


class Doubt(NamedTuple):
    text: str
    # Cutoffs after this day are refused; none if it is missing.
    refused_after: date | None = None
    # If the data stop: the last day that they cover.
    complete_until: date | None = None


def find_doubts(extract: Extract) -> pd.DataFrame:
    """A row per doubt, with the columns of `Doubt`. The texts hold no path, so equal extracts give equal reports."""
    found = [Doubt(text) for text in extract.doubts]
    if not extract.presplit_cutoff:
        found = [*_stops(extract), *_missing_pairs(extract), *_missing_trials(extract), *found]
        found += _missing_results(extract.trials)
    if len(extract.trials) < _FEWEST_TRIALS_TO_REFUSE:
        found = [doubt._replace(refused_after=None) for doubt in found]
    dtypes = {"text": "str", "refused_after": "datetime64[us]", "complete_until": "datetime64[us]"}
    return pd.DataFrame(found, columns=list(dtypes)).astype(dtypes)


def refusal(cutoff: Cutoff, doubts: pd.DataFrame, settings: "DataSettings") -> str | None:
    """Why this cutoff is refused, if it is."""
    if cutoff.year < settings.tuned_cutoff:
        return (
            f"Cutoff {cutoff.year} cannot be run: the settings were fitted at cutoff {settings.tuned_cutoff}, so they "
            f"have seen its future. Run it without them, or make them at cutoff {cutoff.year}."
        )
    causes = grounds_against(cutoff.date, doubts)
    if not causes or settings.allow_incomplete:
        return None
    return " ".join([f"Cutoff {cutoff.year} cannot be run.", *causes, HOW_TO_INSIST])


def grounds_against(day: date, doubts: pd.DataFrame) -> list[str]:
    return doubts.text[doubts.refused_after < pd.Timestamp(day)].tolist()


def _stops(extract: Extract) -> Iterator[Doubt]:
    trials, pairs, snapshot = extract.trials, extract.pairs, extract.snapshot
    # A planned trial's start, and the end of one under way, are only hopes.
    dates = [trials.start_date[trials.status != "unknown"], trials.end_date[trials.status.isin(ENDED_STATUSES)]]
    stop = _beyond_chance(find_stop(pd.concat(dates), snapshot, share=0.02), _TRIAL_GAP_DAYS_TO_DOUBT)
    if stop:
        limit = _limit(stop) if stop.days_left > _TRIAL_GAP_DAYS_TO_REFUSE else None
        yield Doubt(
            f"Hardly a trial starts or ends after {stop.day}, but the snapshot is {snapshot}: programmes seem to have "
            "fallen silent, and forecasts come out too low. If the data were taken earlier, write "
            f"snapshot = {_last_record(extract, stop)} in {MANIFEST_NAME}, or import them with that --snapshot."
            f"{_earlier_cutoffs(limit)}",
            limit,
            limit and stop.day,
        )
    elif (trials.status == "ongoing").any() and (late := _beyond_chance(find_stop(dates[0], snapshot, 0.02), 365)):
        yield Doubt(
            f"Hardly a trial starts after {late.day}, though trials go on ending until {snapshot}. If the export was "
            "filtered by start date, programmes that moved on seem to have stalled. Export the later trials too."
            f"{_earlier_cutoffs(_limit(late))}",
            _limit(late),
        )
    end = stop.day if stop else snapshot
    failures = pairs.outcome_date[pairs.status == "failed"]
    # Failures are recorded late, so only a long gap tells.
    if failures.notna().mean() > 0.9 and (late := _beyond_chance(find_stop(failures, end, 0.05), 3 * 365)):
        yield Doubt(
            f"Hardly a pair has failed after {late.day}, but the trials go on to {end}. If later failures are missing, "
            "programmes that were given up count as open."
        )
    approvals = pairs.outcome_date[pairs.status == "approved"]
    stop = _beyond_chance(find_stop(approvals, end, share=0.1), _APPROVAL_GAP_DAYS)
    listed = extract.approvals_until
    if listed and (end - listed).days > _APPROVAL_GAP_DAYS:
        yield _approvals_stop("The lists of approvals end", listed, listed + timedelta(days=45), end)
    elif stop:
        yield _approvals_stop("The approvals stop", stop.day, _limit(stop), end)
    elif (stop := find_stop(approvals, end, share=0.4)) and _beyond_chance(stop, 2 * _APPROVAL_GAP_DAYS, times=3):
        yield Doubt(
            f"Only {stop.later_count:,} approvals are dated after {stop.day}, where the years before would suggest "
            f"{stop.expected_count:,.0f}. If recent approvals are missing, forecasts are too low."
        )


def _approvals_stop(subject: str, day: date, limit: date, end: date) -> Doubt:
    text = (
        f"{subject} on {day}, but the trials go on to {end}: drugs that were approved since seem not to be, and "
        f"forecasts come out too low. Add the later approvals, or import the data with --snapshot {day}."
    )
    return Doubt(text + _earlier_cutoffs(limit), limit, day)


def _beyond_chance(stop: Stop | None, days: int, times: int = 1) -> Stop | None:
    return stop if stop and stop.days_left > days and stop.expected_count >= times * _FEWEST_EXPECTED else None


def _limit(stop: Stop) -> date:
    """The last event comes a little before the data's true end: by up to five of the usual gaps between events."""
    return stop.day + timedelta(days=max(45, 5 * stop.days_left / stop.expected_count))


def _last_record(extract: Extract, stop: Stop) -> date:
    """A snapshot must not be before an outcome or a trial's end."""
    trials = extract.trials
    dates = pd.concat([extract.pairs.outcome_date, trials.end_date[trials.status.isin(ENDED_STATUSES)]])
    return max(stop.day, last_credible_day(dates[dates < pd.Timestamp(stop.day + timedelta(days=365))]) or stop.day)


def _earlier_cutoffs(limit: date | None) -> str:
    return f" Cutoffs up to {(limit + timedelta(days=1)).year - 1} can be run as it is." if limit else ""


def _missing_pairs(extract: Extract) -> Iterator[Doubt]:
    pairs = extract.pairs
    # Drugs that began long ago have had time to fail.
    trials = extract.trials
    long_ago = pd.Timestamp(extract.snapshot) - pd.DateOffset(years=LONGEST_TRIAL_YEARS)
    old_trials = trials.loc[trials.start_date.fillna(trials.end_date) < long_ago, ["trial_id"]]
    old = pairs.merge(extract.trial_pairs.merge(old_trials)[["drug_id"]].drop_duplicates())
    by_drug = (old.status == "failed").groupby(old.drug_id).agg(["all", "size"])
    # If failures fell on pairs at random, this many drugs would have failed everywhere. In real data, more have.
    by_chance = (max(_LEAST_FAILED_SHARE, (old.status == "failed").mean()) ** by_drug["size"]).sum()
    ceased = by_drug["all"].sum()
    if by_chance >= _FEWEST_EXPECTED and ceased < 0.5 * by_chance:
        yield Doubt(
            f"Only {ceased:,} of the {len(by_drug):,} drugs that were in trials before {long_ago.year} have failed in "
            "every indication. The export seems to lack ceased drugs, and without them forecasts come out too high. "
            "Export discontinued drugs too.",
            _EVERY_CUTOFF if ceased < 0.15 * by_chance else None,
        )
    approvals = pairs.outcome_date[pairs.status == "approved"]
    if len(approvals) + _FEWEST_EXPECTED <= _LEAST_APPROVED_SHARE * (pairs.status == "failed").sum():
        yield Doubt(
            f"Only {len(approvals):,} of the {len(pairs):,} pairs are approved. If launched drugs or a list of "
            "approvals were left out, forecasts come out too low."
        )
    if len(trials) >= _FEWEST_TRIALS_TO_REFUSE and not (pairs.status == "active").any():
        yield Doubt("No pair is active, so the models see only programmes that ended, and they end too soon.")
    undated = int(approvals.isna().sum())
    if undated > max(2, 0.1 * len(approvals)):
        yield Doubt(
            f"{undated:,} of the {len(approvals):,} approvals have no date. The forecast has to estimate when they "
            "came, and the challenge's models leave them out. Give them an outcome_date.",
            _EVERY_CUTOFF if undated > 0.8 * len(approvals) else None,
        )


def _missing_trials(extract: Extract) -> Iterator[Doubt]:
    trials = extract.trials
    if len(trials) < _FEWEST_TRIALS_TO_REFUSE:
        return
    kinds = {
        "under way": trials.status.isin(["ongoing", "unknown"]),
        "that were terminated": trials.status == "terminated",
        "of phase 1": trials.phase == "1",
        "of phase 3": trials.phase == "3",
    }
    if absent := [kind for kind, is_of_kind in kinds.items() if not is_of_kind.any()]:
        yield Doubt(
            f"The extract has no trials {', and none '.join(absent)}. If the export was filtered, the forecast "
            "misjudges where programmes stand. Export trials of every phase and status."
        )
    if (undated := trials.start_date.isna().mean()) > 0.5:
        yield Doubt(
            f"{undated:.0%} of the trials have no start_date. Such a trial is known only once it has ended, so the "
            "forecast misses trials under way."
        )
    ends = trials.end_date[trials.status.isin(ENDED_STATUSES)]
    if ends.isna().mean() > 0.25:
        yield Doubt(f"{ends.isna().mean():.0%} of the ended trials have no end date, so their results are not used.")


def _missing_results(trials: pd.DataFrame) -> Iterator[Doubt]:
    cells = trials.outcomes.value_counts()
    unknown = sum(
        count for cell, count in cells.items() if set(str(cell).split(LIST_SEPARATOR)) - OUTCOME_SCORES.keys()
    )
    if cells.empty and len(trials) >= _FEWEST_TRIALS_TO_REFUSE:
        yield Doubt("No trial has a result in the column outcomes, so a failed trial counts like a successful one.")
    elif unknown > 0.02 * cells.sum():
        yield Doubt(
            f"{unknown:,} of the {cells.sum():,} trials with a result have one that is not understood, and counts as "
            f"not recorded. `p2app check` lists them; explain them in {CORRECTIONS_FOLDER}/{VALUE_CORRECTIONS}.csv."
        )
