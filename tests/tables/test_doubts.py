"""Extracts that are valid cell by cell, and would still give a wrong forecast."""

import shutil
from dataclasses import replace
from datetime import date

import pandas as pd
import pytest

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.settings.changes import fitted_at, settings_file
from p2app_orchestration.schema.settings.data import DataSettings
from p2app_orchestration.schema.settings.run import Settings, read_settings
from p2app_orchestration.tables.doubts import find_doubts, refusal
from p2app_orchestration.tables.extract import read_extract, write_extract
from p2app_orchestration.tables.last_day import last_credible_day
from tests.command_line import p2app
from tests.tables.small_extract import write_small_extract


@pytest.fixture(scope="module")
def clean(small_extract):
    return read_extract(small_extract)


def refused_years(extract, **settings):
    doubts, years = find_doubts(extract), range(2012, extract.snapshot.year + 1)
    return [year for year in years if refusal(Cutoff(year, extract.snapshot), doubts, DataSettings(**settings))]


def test_clean_and_tiny_extracts_raise_no_doubt(clean, tmp_path):
    assert find_doubts(clean).empty
    assert find_doubts(read_extract(write_small_extract(tmp_path))).empty


def test_dates_that_are_years_do_not_look_like_a_stop(clean):
    floored = {name: clean.trials[name].dt.to_period("Y").dt.start_time for name in ("start_date", "end_date")}
    assert find_doubts(replace(clean, snapshot=date(2019, 12, 20), trials=clean.trials.assign(**floored))).empty


def test_a_snapshot_long_after_the_trials_refuses_the_cutoffs_between_whatever_one_cell_says(clean):
    trials = clean.trials.copy()
    trials.loc[trials.status.eq("completed").idxmax(), "end_date"] = pd.Timestamp("2022-05-01")
    stale = replace(clean, snapshot=date(2022, 6, 1), trials=trials)
    assert refused_years(stale) == [2019, 2020, 2021, 2022]
    assert refused_years(stale, allow_incomplete=True) == []


def test_check_names_a_snapshot_that_works(small_extract, tmp_path):
    folder = shutil.copytree(small_extract, tmp_path / "extract")
    (folder / "extract.toml").write_text(f"snapshot = {date.today()}")
    message = p2app("check", folder, succeeds=False)
    assert "write snapshot = 2019-0" in message
    (folder / "extract.toml").write_text(message.split("write ")[1][:21])
    p2app("check", folder)


@pytest.mark.parametrize("source", ["Citeline", "simulated"])
def test_a_snapshot_in_the_future_is_refused(tmp_path, source):
    write_small_extract(tmp_path, extract=f'snapshot = {date.today().year + 2}-01-01\nsource = "{source}"')
    with pytest.raises(InputError, match="is in the future"):
        read_extract(tmp_path)


def test_approvals_that_stop_refuse_the_later_cutoffs(clean):
    is_lost = clean.pairs.status.eq("approved") & (clean.pairs.outcome_date.dt.year > 2014)
    pairs = clean.pairs.assign(
        status=clean.pairs.status.mask(is_lost, "active"), outcome_date=clean.pairs.outcome_date.mask(is_lost)
    )
    assert refused_years(replace(clean, pairs=pairs)) == [2015, 2016, 2017, 2018, 2019]


def test_an_export_filtered_by_start_date_refuses_the_later_cutoffs(clean):
    assert refused_years(replace(clean, trials=clean.trials[~(clean.trials.start_date >= "2017")])) == [
        2017,
        2018,
        2019,
    ]


def test_failures_that_stop_and_trials_without_starts_are_doubted(clean):
    pairs = clean.pairs[(clean.pairs.status != "failed") | (clean.pairs.outcome_date < "2015")]
    failures, starts = find_doubts(replace(clean, pairs=pairs, trials=clean.trials.assign(start_date=pd.NaT))).text
    assert "has failed after 2014-12" in failures and "100% of the trials have no start_date" in starts


def test_what_an_importer_saw_is_kept_with_the_extract(clean, tmp_path):
    write_extract(replace(clean, approvals_until=date(2017, 12, 20), doubts=("No list from Japan.",)), tmp_path)
    extract = read_extract(tmp_path)
    assert refused_years(extract) == [2018, 2019]
    assert "No list from Japan." in find_doubts(extract).text.tolist()


def test_an_export_without_ceased_drugs_is_refused_at_every_cutoff(clean):
    is_ceased = clean.pairs.status.eq("failed").groupby(clean.pairs.drug_id).transform("all")
    assert refused_years(replace(clean, pairs=clean.pairs[~is_ceased])) == list(range(2012, 2020))


def test_what_biases_less_is_a_doubt_and_no_refusal(clean):
    is_undated = clean.pairs.status.eq("approved") & (clean.pairs.index % 2 == 0)
    extract = replace(
        clean,
        pairs=clean.pairs.assign(outcome_date=clean.pairs.outcome_date.mask(is_undated)),
        trials=clean.trials[clean.trials.phase != "3"].assign(outcomes=None),
    )
    undated, phases, results = find_doubts(extract).text
    assert "approvals have no date" in undated and "no trials of phase 3" in phases and "has a result" in results
    assert refused_years(extract) == []


def test_an_export_of_resolved_pairs_alone_is_doubted(clean):
    resolved = replace(clean, pairs=clean.pairs[clean.pairs.status != "active"])
    assert find_doubts(resolved).text.str.startswith("No pair is active").any()


@pytest.mark.parametrize("strays", [[], ["2019-09-30"], ["2026-03-01"], ["2021-01-01", "2026-03-01", "2150-01-01"]])
def test_a_few_mistyped_dates_do_not_move_the_last_day(strays):
    days = pd.Series([*pd.date_range(end="2019-07-01", periods=60, freq="3D"), *map(pd.Timestamp, strays)])
    assert last_credible_day(days) == date(2019, 7, 1)


@pytest.mark.parametrize(
    "content",
    [
        settings_file(fitted_at(Settings(), 2017), []),
        b"# Tuned xgboost_1 at cutoff 2017 (one-at-a-time), on the recipe's folds.\nseed = 0",
        b"# a, b: from experts' chips on the holdout of cutoff 2017, as of 2019-07-01.\nseed = 0",
    ],
)
def test_settings_are_refused_before_the_cutoff_that_they_saw(clean, tmp_path, content):
    (tmp_path / "tuned.toml").write_bytes(content)
    settings = read_settings(tmp_path / "tuned.toml").data.model_dump() | {"allow_incomplete": True}
    assert refused_years(clean, **settings) == [2012, 2013, 2014, 2015, 2016]
