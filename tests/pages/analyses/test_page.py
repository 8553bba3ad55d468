"""p2app analyses from end to end, and what the analyses may know."""

import shutil
from dataclasses import replace

import dagster as dg
import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.challenge.analyses.variants import VARIANTS
from p2app_orchestration.definitions import defs
from p2app_orchestration.defs.jobs import EVERYTHING
from p2app_orchestration.pages.analyses import ablations
from p2app_orchestration.pages.analyses.elicitation import run_elicitation
from p2app_orchestration.pages.analyses.page import SECTION_FILE
from p2app_orchestration.schema.on_demand import ANALYSES
from p2app_orchestration.schema.settings.run import Settings, read_settings
from p2app_orchestration.storage.results import is_current, publish, read_provenance
from tests.command_line import p2app
from tests.pipeline.futures import plan_of, rewrite_the_future, with_dated_failures
from tests.pipeline.stages import plan_for

CHIPS = "Our panel\n\nExpert;Low;High;Chips;Year\n<b>Ada</b>;0;0;3;2019\n<b>Ada</b>;1;1;1;2019\n"
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def analysed(made_once, finished_home, small_extract):
    def make(home):
        shutil.copytree(finished_home, home, ignore=shutil.ignore_patterns("dagster"))
        (home / "chips.csv").write_text(CHIPS)
        with pytest.MonkeyPatch.context() as patch:
            # One rehearsal of the three is enough here.
            patch.setattr(ablations, "MIN_YEARS_BACK", ablations.MAX_YEARS_BACK)
            options = ("--cutoff", 2015, "--chips", home / "chips.csv", "--feature", "Randomization")
            p2app("analyses", small_extract, "--home", home, *options)

    return made_once("analysed-home", make)


def table(home, name):
    return pd.read_csv(home / f"analyses/2015/tables/{name}.csv")


def test_the_page_has_every_analysis_and_keeps_users_text_as_text(analysed):
    page = (analysed / "analyses/2015/analyses.html").read_text()
    assert all(f'<section id="{name}">' in page for name in ANALYSES)
    assert "Not made yet" not in page and "Not possible here" not in page
    assert "Simulated data" in page and "association, not cause" in page
    assert "&lt;b&gt;Ada" in page and "<b>Ada" not in page


def test_every_refitted_alternative_changes_the_predictions(analysed):
    changes = table(analysed, "ablations-changes")
    assert len(changes) == len(VARIANTS) and (changes.lower <= changes.upper).all()
    refitted = changes[changes.setting.str.contains(r"\.model\.|\.features\.|cbps|over_trials|late_years")]
    assert len(refitted) == 6 and (refitted.change != 0).all()


def test_the_map_places_exactly_the_forecasts_pairs_as_open(analysed):
    places, forecast = table(analysed, "pair_map-places"), pd.read_csv(analysed / "results/2015/forecast.csv")
    keys = ["drug_id", "indication_id"]
    assert sorted(places.loc[places.status == "open", keys].to_numpy().tolist()) == sorted(
        forecast[keys].to_numpy().tolist()
    )


def test_the_screened_model_is_weighed_among_the_super_learners_members(analysed, small_extract):
    weights = table(analysed, "screening-weights").dropna(subset="weight")
    members = plan_for(small_extract, analysed).stored("super_learner").tables()["weights"].model
    assert set(weights.model) == {*members, "screened_terms"}
    assert weights.weight.sum() == pytest.approx(1, abs=1e-4)


def test_the_elicited_file_replaces_only_the_limit_that_was_asked_about(analysed):
    rules = read_settings(analysed / "analyses/2015/elicited.toml").top_team.post_processing
    pair_count = table(analysed, "elicitation-groups").pair_count.item()
    assert rules.snapshot_year_ceiling == pytest.approx(0.25 / pair_count, rel=0.1)
    assert rules.model_copy(update={"snapshot_year_ceiling": 0.0005}) == Settings().top_team.post_processing


def test_the_result_stays_current_and_a_new_one_leaves_the_page(analysed, small_extract, tmp_path):
    home = shutil.copytree(analysed, tmp_path / "home", ignore=shutil.ignore_patterns("dagster", "store"))
    project = plan_for(small_extract, home).project
    assert is_current(project.home, 2015, project.inputs)
    publish(project.home, 2015, {"chips.csv": home / "chips.csv"}, {"inputs": "other"})
    assert read_provenance(home / "results/2015")["inputs"] == "other"
    assert (home / "analyses/2015/analyses.html").exists()


def test_nothing_on_demand_is_in_a_default_run_or_reaches_past_the_split():
    graph = defs.resolve_asset_graph()
    on_demand = dg.AssetSelection.groups("analyses", "tuning").resolve(graph)
    assert len(on_demand) == len(ANALYSES) + 2 and not on_demand & EVERYTHING.resolve(graph)

    def sources(name):
        if name in ("known_extract", "holdout_pairs", "drug_hindsight"):
            return {name}
        parents = graph.get(dg.AssetKey(name)).parent_keys
        return set().union(*(sources(key.to_user_string()) for key in parents)) if parents else {name}

    for name in ("insights", "screening", "subgroups", "pair_map", "ablations"):
        assert sources(name) <= {"known_extract", "drug_hindsight"}
    for name in ("elicitation", "tuned_settings"):
        assert sources(name) == {"known_extract", "drug_hindsight", "holdout_pairs"}


def test_rewriting_the_future_and_the_hindsight_changes_no_insight_and_no_place(analysed, small_extract, tmp_path):
    rewritten = plan_of(rewrite_the_future(with_dated_failures(small_extract), np.random.default_rng(0)), tmp_path)
    for analysis in ("insights", "pair_map"):
        expected = plan_for(small_extract, analysed).stored(analysis).tables()
        for name, rows in rewritten.stored(analysis).tables().items():
            pd.testing.assert_frame_equal(rows, expected[name], check_exact=True)


def test_what_a_presplit_extract_or_the_live_cutoff_rules_out_is_said(small_extract, home_copy):
    project = plan_for(small_extract, home_copy).project
    presplit = replace(project.cutoff(2015), is_presplit=True)
    assert b"no outcome dates" in ablations.run_ablations({}, {}, {}, None, presplit, Settings(), print)[SECTION_FILE]
    assert b"live cutoff has none" in run_elicitation(None, None, None, project.latest, Settings())[SECTION_FILE]
