"""A home keeps to the user's extract, and its results keep in step with each other."""

import json
import shutil

from p2app_orchestration.storage.results import PROVENANCE_NAME
from tests.command_line import p2app


def test_leaving_out_the_extract_does_not_replace_results_with_a_simulation(home_copy, small_extract):
    output = p2app("run", "--home", home_copy)
    assert f"Reading {small_extract}" in output
    assert output.count("was up to date") == 2
    assert not (home_copy / "simulated-extract").exists()


def test_a_live_report_gains_a_backtest_that_is_run_after_it(home_copy, small_extract, finished_home):
    backtest = next((home_copy / "store/metrics").glob("2015-*"))
    for folder in (backtest, home_copy / "results"):
        shutil.rmtree(folder)
    report, complete = (home / "results/2019/report.html" for home in (home_copy, finished_home))
    p2app("run", small_extract, "--home", home_copy, "--cutoff", "2019")
    assert report.read_bytes() != complete.read_bytes()
    p2app("run", small_extract, "--home", home_copy, "--cutoff", "2015")
    assert report.read_bytes() == complete.read_bytes()


def test_an_answer_from_a_superseded_extract_says_so(home_copy):
    drug = (home_copy / "results/2019/forecast.csv").read_text().splitlines()[1].split(",")[:2]
    assert "newer results" not in p2app("explain", *drug, "--home", home_copy)
    path = home_copy / "results/2015" / PROVENANCE_NAME
    path.write_text(json.dumps(json.loads(path.read_text()) | {"extract_hash": "other", "published": "9999"}))
    assert "newer results" in p2app("explain", *drug, "--home", home_copy)


def test_an_existing_file_is_replaced_only_on_request(finished_home, tmp_path):
    out = tmp_path / "pairs.csv"
    drug = (finished_home / "results/2019/forecast.csv").read_text().splitlines()[1].split(",")[:2]
    out.write_text("mine")
    for command in (["score", "--pair", *drug], ["diff", "2015", "2019"]):
        assert "--overwrite" in p2app(*command, "--home", finished_home, "--out", out, succeeds=False)
    assert out.read_text() == "mine"
    p2app("score", "--pair", *drug, "--home", finished_home, "--out", out, "--overwrite")
    assert "prob_approval" in out.read_text()
