"""p2app analyses from end to end, and what the analyses may know."""

import re
import shutil
from dataclasses import replace

import dagster as dg
import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.challenge.analyses import ablations
from p2app_orchestration.challenge.analyses.elicitation import pose_question
from p2app_orchestration.challenge.analyses.screening import find_terms
from p2app_orchestration.challenge.analyses.variants import VARIANTS
from p2app_orchestration.challenge.recipe_table import build_recipe_table
from p2app_orchestration.challenge.second_team.features.candidates import build_candidates
from p2app_orchestration.definitions import defs
from p2app_orchestration.defs.jobs import EVERYTHING
from p2app_orchestration.pages.analyses.names import feature_in_words
from p2app_orchestration.pages.analyses.sections import section
from p2app_orchestration.pages.figures.insights import pair_split_figure
from p2app_orchestration.schema.on_demand import ANALYSES
from p2app_orchestration.schema.settings.run import Settings, read_settings
from p2app_orchestration.storage.results import is_current, publish, read_provenance
from p2app_orchestration.storage.writer import RECEIPT_NAME
from tests.command_line import p2app
from tests.pipeline.futures import plan_of, rewrite_the_future, with_dated_outcomes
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


def test_the_maps_open_pairs_are_among_the_forecasts(analysed):
    places, forecast = table(analysed, "pair_map-places"), pd.read_csv(analysed / "results/2015/forecast.csv")
    is_forecast = places.merge(forecast, "left", ["drug_id", "indication_id"]).prob_approval.notna()
    assert is_forecast.any() and (is_forecast == (places.status == "open")).all()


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
    assert len(on_demand) == len(ANALYSES) + 1 and not on_demand & EVERYTHING.resolve(graph)

    def sources(name):
        if name in ("known_extract", "holdout_pairs", "drug_hindsight"):
            return {name}
        parents = graph.get(dg.AssetKey(name)).parent_keys
        return set().union(*(sources(key.to_user_string()) for key in parents)) if parents else {name}

    for name in ("insights", "screening", "subgroups", "pair_map", "ablations"):
        assert sources(name) <= {"known_extract", "drug_hindsight"}
    assert sources("elicitation") == {"known_extract", "drug_hindsight", "holdout_pairs"}


def test_rewriting_the_future_and_the_hindsight_changes_no_insight_and_no_place(analysed, small_extract, tmp_path):
    rewritten = plan_of(
        rewrite_the_future(with_dated_outcomes(small_extract, by="pair_outcomes"), np.random.default_rng(0)), tmp_path
    )
    for analysis in ("insights", "pair_map"):
        expected = plan_for(small_extract, analysed).stored(analysis).tables()
        for name, rows in rewritten.stored(analysis).tables().items():
            pd.testing.assert_frame_equal(rows, expected[name], check_exact=True)


def test_what_a_presplit_extract_or_the_live_cutoff_rules_out_is_said(small_extract, home_copy):
    project = plan_for(small_extract, home_copy).project
    presplit = replace(project.cutoff(2015), is_presplit=True)
    assert "no outcome dates" in section(ablations.run_ablations({}, {}, {}, None, presplit, Settings(), print))
    assert "live cutoff has none" in section(pose_question(None, project.latest))


def test_the_page_shows_no_name_from_the_code(analysed):
    body = (analysed / "analyses/2015/analyses.html").read_text().partition("<main>")[2].partition("</main>")[0]
    body = re.sub(r"<code>.*?</code>|<summary>The settings that take.*?</details>", "", body, flags=re.DOTALL)
    assert re.findall(r"\w+_\w+|phase\d|in year\)", re.sub("<[^>]*>", " ", body)) == []


def test_every_feature_that_the_forest_could_use_has_words(analysed, small_extract):
    plan = plan_for(small_extract, analysed)
    known, hindsight = plan.stored("known_features").tables(), plan.stored("drug_hindsight").tables()["drugs"]
    trials = build_recipe_table(known, {name: rows.head(0) for name, rows in known.items()}, hindsight)
    words = build_candidates(trials, "mean")["catalogue"].feature.map(feature_in_words)
    assert words[~words.str.contains(":") & words.str.contains("^[a-z]|_")].tolist() == []


def test_terms_that_the_extract_lacks_are_not_said_to_be_tested(analysed, small_extract):
    plan = plan_for(small_extract, analysed)
    known = dict(plan.stored("known_features").tables())
    known["pair_features"] = known["pair_features"].assign(mechanisms=None, targets=None)
    text = section(find_terms(known, None, plan.project.cutoff(2015), Settings()))
    tested, _, rest = text.partition("Not tested")
    assert "design keywords" in tested and "mechanisms" not in tested and "pairs: mechanisms, targets" in rest


def test_a_verdict_stands_beside_the_choice_that_it_is_about(analysed):
    changes = table(analysed, "ablations-changes").set_index("alternative")
    page = (analysed / "analyses/2015/analyses.html").read_text()
    assert f"<td>Capping the last two years</td><td>{changes.verdict['no cap']}</td>" in page


def test_a_cell_of_one_pair_gets_no_colour_and_no_rate():
    cells = pd.DataFrame({"first_is_above": [0, 0, 1, 1], "second_is_above": [0, 1, 0, 1], "rows": [90, 80, 70, 1]})
    cells = cells.assign(rate=[0.1, 0.2, 0.4, 1], first="a", second="b", first_side="x", second_side="y")
    (axes,) = pair_split_figure(cells, highest_rate=0.4, min_pairs=30).axes
    assert axes.patches[3].get_facecolor() == (1, 1, 1, 1) and axes.texts[3].get_text() == "too few pairs (1)"


@pytest.mark.parametrize("is_first_release", [False, True])
def test_a_users_files_beside_the_page_are_never_lost(analysed, small_extract, tmp_path, is_first_release):
    home = shutil.copytree(analysed, tmp_path / "home", ignore=shutil.ignore_patterns("dagster"))
    folder = home / "analyses/2015"
    own = [folder / "tables/ablations-my notes.csv", folder / "elicited.toml"]
    for file in own:
        file.write_text("mine")
    if is_first_release:
        for receipt in folder.rglob(RECEIPT_NAME):
            receipt.unlink()
    shutil.rmtree(home / "store/elicitation")
    p2app("analyses", small_extract, "--home", home, "--cutoff", 2015, "--only", "elicitation")
    assert [file.read_text() for file in own] == ["mine", "mine"]
    asked = table(analysed, "elicitation-groups").pair_count.item()
    assert f"<strong>{asked}</strong> pairs whose phase 2 ended in 2019" in (folder / "analyses.html").read_text()
    assert is_first_release or not (folder / "tables/elicitation-groups.csv").exists()
