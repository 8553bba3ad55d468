from datetime import date

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from benchmarks.simulator import PAIR, make_up
from p2app_orchestration.cli.main import main
from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.sources.simulator.draws import Draws
from p2app_orchestration.sources.simulator.history import make_history
from p2app_orchestration.sources.simulator.industry import simulate
from p2app_orchestration.sources.simulator.regimes import REGIMES
from p2app_orchestration.tables.extract import read_extract


@pytest.fixture(scope="module")
def full():
    return simulate(seed=11)


@pytest.fixture(scope="module")
def small():
    return simulate(seed=3, scale=0.05)


@pytest.fixture(scope="module")
def registry():
    return simulate(seed=3, scale=0.15, regime=REGIMES["registry"])


def test_the_industry_has_the_size_and_make_up_of_the_challenge(full):
    figures = make_up(full.extract)
    # One pair decides the first; docs/simulator.md gives the shortfall in the second.
    del figures["most trials of a pair"], figures["test rows in 2018-19"]
    for name, (real, simulated) in figures.items():
        if name.startswith("year"):
            assert abs(simulated - real) <= 1, name
        else:
            assert simulated == pytest.approx(real, rel=0.2, abs=0.03), name


def test_the_oracle_is_a_true_probability(full):
    truth = full.truth.query("last_phase != 'Phase 1'")
    for _, band in truth.groupby(pd.cut(truth.oracle, [0, 0.03, 0.1, 0.3, 0.6, 1])):
        standard_error = np.sqrt((band.oracle * (1 - band.oracle)).sum()) / len(band)
        assert band.approved.mean() == pytest.approx(band.oracle.mean(), abs=4 * standard_error)


def test_approvals_take_years_longer_than_failures_so_open_pairs_are_the_better_ones(full):
    truth = full.truth.dropna(subset="phase2_end")
    lag_years = ((truth.outcome_date - truth.phase2_end).dt.days / 365.25).groupby(truth.approved).median()
    assert lag_years[0] < 1 and lag_years[1] > 4
    past_phase2 = truth[truth.phase2_end <= "2015-12-31"]
    is_open = past_phase2.outcome_date > "2015-12-31"
    assert past_phase2.approved[is_open].mean() > 2 * past_phase2.approved[~is_open].mean()


def test_phase_3_is_a_second_gate_that_some_approvals_skip(full):
    rows = full.extract.trial_pairs.merge(full.extract.trials.query("phase == '3'")).merge(full.truth, on=PAIR)
    rows = rows[rows.is_academic == 0]
    assert rows[rows.outcomes.str.contains("Positive")].approved.mean() > 0.7
    assert rows[rows.outcomes.str.contains("Negative")].approved.mean() < 0.3
    approved = full.extract.pairs.query("status == 'approved'")
    assert 0.05 < 1 - len(approved.merge(rows[PAIR].drop_duplicates())) / len(approved) < 0.3


def test_pairs_stop_at_every_phase_and_some_reach_phase_3_without_phase_2(full):
    truth = full.truth
    rows = full.extract.trial_pairs.merge(full.extract.trials).merge(truth, on=PAIR)
    began_in_phase1 = rows[rows.phase == "1"].drop_duplicates(PAIR)
    assert 0.35 < (began_in_phase1.last_phase == "Phase 1").mean() < 0.55
    assert set(rows[rows.last_phase == "Phase 1"].phase) == {"1"}
    assert 0.03 < truth[truth.last_phase == "Phase 3"].phase2_end.isna().mean() < 0.25
    assert truth.groupby("last_phase").approved.mean().tolist() == pytest.approx([0, 0, 0, 0.93], abs=0.02)


def test_a_filing_is_dated_whether_it_succeeds_or_not(full):
    filed = full.extract.pairs.dropna(subset="filing_date")
    assert 0.04 < (filed.query("status != 'active'").status == "failed").mean() < 0.1
    assert (filed.status == "active").any() and not (filed.outcome_date <= filed.filing_date).any()


def test_hospitals_trials_of_old_drugs_seldom_lead_to_approval(full):
    academic = full.truth.query("is_academic == 1")
    assert 0 < academic.approved.mean() < 0.03
    trials = full.extract.trials[full.extract.trials.trial_id.isin(full.extract.trial_pairs.merge(academic).trial_id)]
    assert trials.lead_sponsor_type.str.startswith("Industry").mean() < 0.2


def test_the_number_of_approvals_rises(full):
    year = full.extract.pairs.query("status == 'approved'").outcome_date.dt.year
    assert year.between(2014, 2018).sum() > 1.3 * year.between(2009, 2013).sum()


def test_a_registry_knows_little_and_is_mostly_academic(registry):
    pairs, trials = registry.extract.pairs, registry.extract.trials
    assert registry.truth.is_academic.mean() > 0.5 and (pairs.status == "approved").mean() < 0.04
    completed = trials.query("status == 'completed'")
    assert 0.01 < completed.outcomes.notna().mean() < 0.05
    assert (completed.results_date - completed.end_date).median().days > 365
    assert pairs.filing_date.isna().all() and trials.sponsors.str.count(r"\|").max() > 20
    assert max(trials.results_date.max(), trials.registered_date.max()) <= pd.Timestamp(registry.extract.snapshot)
    assert len(registry.truth) == len(pairs) == registry.extract.trial_pairs.groupby(PAIR).ngroups


def test_a_registrys_failures_are_silences_and_some_are_broken_later(registry):
    extract = registry.extract
    failed = extract.pairs.query("status == 'failed'")
    assert set(failed.outcome_basis) == {"inferred"}
    rows = failed[[*PAIR, "outcome_date"]].merge(extract.trial_pairs).merge(extract.trials)
    assert "ongoing" not in set(rows.status)
    assert (rows.outcome_date - rows.end_date).min().days >= 365 * extract.quiet_years
    later = simulate(3, 0.15, date(2024, 1, 1), REGIMES["registry"]).extract.pairs
    assert 0 < (later.merge(failed[PAIR]).status != "failed").mean() < 0.1


def test_the_extract_agrees_with_the_truth_and_shows_nothing_of_the_future(full):
    snapshot = pd.Timestamp(full.extract.snapshot)
    pairs = full.extract.pairs.merge(full.truth, on=PAIR, suffixes=("", "_true"), validate="one_to_one")
    assert len(pairs) == len(full.extract.pairs) == len(full.truth)
    closed = pairs[pairs.status != "active"]
    assert ((closed.status == "approved") == closed.approved).all()
    assert (closed.outcome_date_true <= snapshot).all()
    assert (closed.outcome_date.fillna(closed.outcome_date_true) == closed.outcome_date_true).all()
    trials = full.extract.trials
    assert (
        max(trials.start_date.max(), trials.end_date.max(), pairs.orphan_date.max(), pairs.filing_date.max())
        <= snapshot
    )
    assert trials.loc[trials.status == "ongoing", ["end_date", "outcomes", "actual_accrual"]].isna().all(axis=None)


def test_each_cohort_rule_has_something_to_drop(full):
    pairs, trials, links = full.extract.pairs, full.extract.trials, full.extract.trial_pairs
    assert set(pairs[pairs.outcome_date.isna()].status) == {"approved", "failed", "active"}
    assert set(trials.phase) == {"1", "1/2", "2", "2/3", "3", "4"}
    assert set(trials.status) == {"completed", "terminated", "ongoing", "unknown"}
    assert trials.query("status == 'completed'")[["end_date", "sponsors", "disease_types"]].isna().any().all()
    rows = links.merge(trials.query("phase == '2'")).merge(pairs, on=PAIR)
    assert (rows.end_date > rows.outcome_date).any()
    assert links.groupby(PAIR).ngroups < len(pairs)


def test_some_trials_are_shared_and_some_failures_stay_active_for_ever(full):
    spread = full.extract.trial_pairs.groupby("trial_id")[PAIR].nunique()
    assert ((spread > 1).sum() > 100).all()
    stale = full.extract.pairs.query("status == 'active'")[PAIR].merge(full.truth).query("outcome_date < '2019'")
    assert len(stale) > 100 and not stale.approved.any()


def test_names_and_countries_are_hindsight(full):
    drugs = full.extract.drugs
    is_launched = drugs.drug_id.isin(full.extract.pairs.query("status == 'approved'").drug_id)
    has_code = drugs.name.str.contains(r"\d")
    assert not has_code[is_launched].any() and has_code[~is_launched].mean() > 0.3
    country_count = drugs.countries.str.count(r"\|") + 1
    assert country_count[is_launched].mean() > 3 * country_count[~is_launched].mean()


def test_every_optional_column_is_filled(small, registry):
    extracts = small.extract, registry.extract
    assert all(extract.is_simulated and not extract.warnings for extract in extracts)
    for table in EXTRACT_TABLES:
        for column in table.columns:
            is_filled = any(getattr(extract, table.name)[column.name].notna().any() for extract in extracts)
            # A made-up registry number would link to somebody's real trial.
            assert is_filled != (column.presplit_only or column.name == "registry_id"), column.name


def test_a_later_snapshot_shows_more_of_the_same_history(small):
    later = simulate(seed=3, scale=0.05, snapshot=date(2024, 2, 29))
    assert len(later.truth) > len(small.truth)
    pd.testing.assert_frame_equal(later.truth.merge(small.truth[PAIR]), small.truth)
    ended = small.extract.trials.query("status != 'ongoing'")
    seen_later = later.extract.trials.loc[ended.index]
    is_news = seen_later.results_date > pd.Timestamp(small.extract.snapshot)
    assert is_news.any()
    pd.testing.assert_frame_equal(seen_later[~is_news], ended[~is_news])


def test_each_regime_changes_what_it_names():
    def figures(name):
        pairs = make_history(Draws(5), 0.15, REGIMES[name]).pairs.dropna(subset="phase2_end")
        lag = (pairs.outcome - pairs.phase2_end).groupby(pairs.approved).median()
        rate = pairs.oracle.groupby(pairs.start > 2012).mean()
        return pd.Series([lag[True], lag[False], pairs.promise.std(), rate[True] / rate[False]])

    change = {name: figures(name) / figures("usual") for name in REGIMES if name not in ("usual", "registry")}
    assert change["slow_reviews"][0] > 1.3
    assert change["late_failures"][1] > 3
    assert change["weak_effects"][2] < 0.85
    assert change["drifting_rates"][3] < 0.7


def test_the_command_writes_the_seeds_own_extract_with_its_truth(tmp_path, small):
    result = CliRunner().invoke(main, ["simulate", str(tmp_path / "out"), "--seed", "3", "--scale", "0.05"])
    assert result.exit_code == 0, result.output
    written = read_extract(tmp_path / "out")
    for table in EXTRACT_TABLES:
        pd.testing.assert_frame_equal(getattr(written, table.name), getattr(small.extract, table.name))
    assert pd.read_csv(tmp_path / "out" / "truth.csv").approved.tolist() == small.truth.approved.tolist()
    assert not simulate(seed=4, scale=0.05).truth.equals(small.truth)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("scale", value) for value in ("0", "nan", "1000", "big")),
        *(("snapshot", value) for value in ("1980-01-01", "2100-01-01", "03/04/2019")),
        ("seed", "-1"),
        ("regime", "kind"),
    ],
)
def test_a_bad_argument_is_refused_by_name(tmp_path, option, value):
    result = CliRunner().invoke(main, ["simulate", str(tmp_path / "out"), f"--{option}", value])
    assert result.exit_code != 0
    assert option in result.output.splitlines()[-1] and value in result.output
    assert not (tmp_path / "out").exists()
