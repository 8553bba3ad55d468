"""What holds of every forecast, on a simulated industry and on one that looks like a public registry."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.schema.published_rates import PASS_RATES
from p2app_orchestration.sources.simulator.industry import simulate
from p2app_orchestration.sources.simulator.regimes import REGIMES
from p2app_orchestration.stats.log_odds import logit
from tests.forecast.made import Made
from tests.paper import NEGATIVE, POSITIVE, extract_of, pair, trial

CHANCES = ["prob_approval_3y", "prob_approval_5y", "prob_approval"]


@pytest.fixture(scope="module")
def usual():
    simulation = simulate(11, 0.25)
    return simulation, Made.of(simulation.extract)


@pytest.fixture(scope="module", params=["usual", "registry"])
def made(request, usual):
    return usual[1] if request.param == "usual" else Made.of(simulate(12, 0.08, regime=REGIMES["registry"]).extract)


def with_readouts(made, is_chosen, **news):
    trials, day = made.known["trial_facts"], made.today.as_of_date.max()
    news = {"end_date": trials.end_date.fillna(day), "results_date": day, "is_stopped": False} | news
    return made.table(trial_facts=trials.assign(**{name: trials[name].mask(is_chosen, news[name]) for name in news}))


@pytest.mark.parametrize("seed", [0, 1])
def test_good_news_never_lowers_a_chance_and_bad_news_never_raises_one(made, seed):
    trials = made.known["trial_facts"]
    is_chosen = trials.end_date.isna() & (np.random.default_rng(seed).random(len(trials)) < 0.6)
    running = made.table()[CHANCES]
    positive, unreported, negative, stopped = (
        with_readouts(made, is_chosen, **news)[CHANCES]
        for news in (
            {"result": "positive", "patients": 5},
            {"patients": 5},
            {"result": "negative"},
            {"is_stopped": True},
        )
    )
    for higher, lower in (
        (positive, running),
        (running, negative),
        (positive, unreported),
        (unreported, negative),
        (running, stopped),
    ):
        assert (higher >= lower).all(axis=None)
        assert (higher > lower).any(axis=None)


def test_a_drug_that_is_in_every_trial_is_no_surer_than_one_in_many(usual):
    made, counts = usual[1], ["middle_breadth", "early_breadth", "drug_recent_owner_trials"]
    usual_chances, in_many, in_every = (
        made.model.forecast(made.today.assign(**changes)).numbers.prob_approval
        for changes in ({}, dict.fromkeys(counts, np.log(30)), dict.fromkeys(counts, np.log(3000)))
    )
    assert in_many.sum() > usual_chances.sum()
    assert in_every.equals(in_many)


def test_the_path_multiplies_to_the_chance_of_approval_and_its_years_are_in_order(made):
    table = made.table()
    assert table.filter(like="prob_pass_").prod(axis=1).to_numpy() == pytest.approx(table.prob_approval, abs=3e-6)
    assert (table.filter(like="prob_pass_") <= 1).all(axis=None)
    assert (table.prob_reach_phase3[table.phase == "Phase 3"] == 1).all()
    years = table[[f"likely_{step}_year" for step in ("phase2", "phase3", "filing", "approval")]].astype(float)
    assert not (years.diff(axis=1) < 0).any(axis=None)
    assert years.min(axis=None) >= 2019


def test_the_steps_lead_from_the_benchmark_to_the_forecast_and_no_result_is_no_step(made):
    forecast = made.model.forecast(made.today)
    gap = logit(forecast.numbers.prob_approval.to_numpy()) - logit(forecast.numbers.benchmark_rate.to_numpy())
    assert forecast.contributions.sum(axis=1).to_numpy() == pytest.approx(gap)
    assert (forecast.contributions["Phase 3 results"][made.today.late_ended_count == 0] == 0).all()
    assert (forecast.contributions["Earlier results"][made.today.positive_count == 0] <= 0).all()


def test_a_set_is_never_empty_and_holds_what_the_call_expects(made):
    assert set(map(tuple, made.table()[["decision", "conformal_set"]].to_numpy())) <= {
        ("go", "approved"),
        ("go", "approved|failed"),
        ("no-go", "approved|failed"),
        ("no-go", "failed"),
    }


def test_a_failed_phase_3_is_no_go(made):
    table = with_readouts(made, made.known["trial_facts"].phase == 3, result="negative")
    assert set(table.decision[table.phase == "Phase 3"]) == {"no-go"}


def test_a_quarter_without_news_moves_pairs_only_a_little(made):
    moves = (made.table(days_later=91).prob_approval - made.table().prob_approval).abs()
    assert moves.quantile(0.99) < 0.06


def test_a_pair_is_ranked_among_those_of_its_phase_and_disease_group(made):
    peers = made.table().groupby(["phase", "disease_group"])
    assert (peers.obj.peer_rank == peers.prob_approval.rank(method="min", ascending=False)).all()
    assert (peers.obj.peer_count == peers.prob_approval.transform("size")).all()


def test_the_forecast_is_near_the_simulated_truth_and_its_sets_cover_each_outcome(usual):
    rows = usual[1].table().merge(usual[0].truth)
    assert rows.prob_approval.sum() == pytest.approx(rows.approved.sum(), rel=0.2)
    assert rows.conformal_set[rows.approved == 1].str.contains("approved").mean() > 0.85
    assert rows.conformal_set[rows.approved == 0].str.contains("failed").mean() > 0.85


def test_taking_away_every_failures_date_leaves_the_live_total(usual):
    pairs = usual[0].extract.pairs
    undated = replace(
        usual[0].extract, pairs=pairs.assign(outcome_date=pairs.outcome_date.mask(pairs.status == "failed"))
    )
    assert Made.of(undated).table().prob_approval.sum() == pytest.approx(usual[1].table().prob_approval.sum(), rel=0.05)


def test_an_extract_that_knows_nothing_gives_the_published_rates():
    company = {
        "sponsor_types": "Industry, all other pharma",
        "therapeutic_areas": "Oncology",
        "start_date": "2019-01-01",
    }
    extract = extract_of(
        *(pair(phase, trials=[trial(None, status="ongoing", phase=phase, **company)]) for phase in "123"),
        pair("positive", trials=[trial("2019-07-01", phase="3", outcomes=POSITIVE, **company)]),
    )
    made = Made.of(extract)
    table = made.table().set_index("drug_id")
    published = pd.Series(np.cumprod(PASS_RATES["Oncology"][::-1])[:0:-1], list("123"))
    assert table.prob_approval[list("123")].to_numpy() == pytest.approx(published, rel=0.15)
    assert table.prob_approval["positive"] == pytest.approx(0.9 * 0.92, abs=0.01)
    assert table.basis.str.contains("published").all()
    assert not made.model.covers(pd.Series(["Oncology"])).any()


def test_where_results_are_unknown_a_companys_positive_phase_2_gets_the_published_chance():
    company = {"sponsor_types": "Industry, all other pharma", "therapeutic_areas": "Oncology"}
    proof = trial("2019-06-01", start_date="2017-01-01", outcomes=POSITIVE, **company)
    phase3 = trial(None, status="ongoing", phase="3", start_date="2019-06-15", **company)
    stories = {
        "fresh": [proof],
        "gone on": [proof, phase3],
        "shelved": [proof | {"start_date": "2010-01-01", "end_date": "2012-01-01"}],
        "refuted": [proof, phase3 | {"status": "completed", "end_date": "2019-06-30", "outcomes": NEGATIVE}],
    }
    hopeless = [
        pair(f"other {n}", trials=[trial(f"{2000 + n % 10}-01-01", phase="23"[n % 2], **company)]) for n in range(200)
    ]
    extract = extract_of(*hopeless, *(pair(name, trials=trials) for name, trials in stories.items()))
    made = Made.of(extract)
    chance = made.table().set_index("drug_id").prob_approval
    from_phase3 = np.prod(PASS_RATES["Oncology"][2:])
    assert chance["gone on"] == pytest.approx(from_phase3, abs=0.001)
    assert chance["fresh"] == pytest.approx(0.7 * from_phase3, abs=0.001)
    unlearned = made.model.published().forecast(made.today).numbers.set_index(made.today.drug_id).prob_approval
    assert unlearned["gone on"] == pytest.approx(from_phase3, abs=0.01)
    assert max(chance["shelved"], chance["refuted"]) < chance["fresh"] / 3
