"""What users stored with the first release still opens.

first_release.tar.xz was written by commit 6ec15b9, and is never made again by a later one:

    p2app simulate extract --seed 3 --scale 0.02
    p2app run extract --home home --config settings.toml

It holds the settings, the simulated extract without its truth.csv, home.toml and the whole result of 2019.
"""

import tarfile
from pathlib import Path

import pandas as pd
import pytest

from tests.analyst.own_assets import KEY, published_forecast
from tests.command_line import p2app


def unpack(folder):
    with tarfile.open(Path(__file__).with_name("first_release.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def old_home(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("first-release")) / "home"


def test_an_old_result_is_explained(old_home):
    top = published_forecast(old_home).iloc[0]
    printed = p2app("explain", top.drug, top.indication, "--home", old_home)
    assert f"Chance of approval {top.prob_approval:.1%}" in printed
    assert top.reason_1.split(" (")[0] in printed


def test_two_old_results_are_compared(old_home):
    assert "No pair entered, left or moved" in p2app("diff", old_home, old_home)


def test_scoring_asks_for_one_new_run(old_home):
    top = published_forecast(old_home).iloc[0]
    for command in (["score", "--pair", top.drug_id, top.indication_id], ["portfolio", "--sponsor", "Anyone"]):
        assert "Run `p2app run --cutoff 2019` once" in p2app(*command, "--home", old_home, succeeds=False)


def test_a_new_run_takes_the_old_home_extract_and_settings_and_keeps_the_old_result(tmp_path):
    home = unpack(tmp_path) / "home"
    old, files = published_forecast(home).set_index(KEY), contents(home / "results" / "2019")
    options = ["--home", home, "--config", tmp_path / "settings.toml", "--cutoff", 2019, "--only", "forecast"]
    p2app("run", tmp_path / "extract", *options)
    (kept,) = (home / "replaced" / "2019").iterdir()
    assert contents(kept) == files

    printed = p2app("diff", "--home", home, "--out", tmp_path / "diff.csv")
    assert "failure_lag_years" not in printed
    table = pd.read_csv(tmp_path / "diff.csv").set_index(KEY)
    assert table.prob_before[old.index].tolist() == pytest.approx(old.prob_approval.tolist(), abs=1e-5)
    assert set(table.cause[table.change == "entered"]) == {"Newly forecast"}
    both = table.dropna(subset="prob_change")
    assert both.refitting.tolist() == pytest.approx(both.prob_change.tolist(), abs=1e-5)
    assert (both[["news", "ageing"]] == 0).all(axis=None)
    assert "Chance of approval" in p2app("score", "--pair", *both.index[0], "--home", home)
