import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score

from p2app_orchestration.analyst.table_analysis import analysis as workflow
from p2app_orchestration.analyst.table_analysis import learner
from p2app_orchestration.analyst.table_analysis.roles import Roles
from p2app_orchestration.cli.commands.analyse import command
from p2app_orchestration.pages.table_analysis import warnings_about
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.stats.ensemble import learner_library


@pytest.fixture(autouse=True)
def few_trees_in_a_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(learner_library, "TREE_COUNT", 5)
    monkeypatch.chdir(tmp_path)


def run(table, *options):
    table.to_csv("table.csv", index=False)
    return CliRunner().invoke(command, ["table.csv", *options], catch_exceptions=False)


def analyse(table, tmp_path, **roles):
    table.to_csv(tmp_path / "table.csv", index=False)
    return workflow.analyse(tmp_path / "table.csv", Roles("y", **roles))


def test_breast_cancer_is_predicted_also_where_the_diagnosis_is_withheld():
    cancer = load_breast_cancer(as_frame=True)
    truth, is_withheld = pd.Series(cancer.target_names[cancer.target]), np.arange(569) % 5 == 0
    result = run(cancer.data.assign(diagnosis=truth.mask(is_withheld)), "--outcome", "Diagnosis")
    assert "diagnosis = malignant, known on 455 of 569 rows" in result.stdout
    assert "Warning" not in result.stdout
    rows, columns = pd.read_csv("table-analysis/predictions.csv"), pd.read_csv("table-analysis/screening.csv")
    assert rows.row.tolist() == list(range(2, 571))
    assert roc_auc_score(truth[is_withheld] == "malignant", rows.probability[is_withheld]) > 0.98
    assert (
        0.87 < np.mean([label in held for label, held in zip(truth, rows.conformal_set.fillna(""), strict=True)]) < 0.95
    )
    assert columns.set_index("name").is_confirmed[["worst radius", "texture error"]].tolist() == [True, False]


def test_a_trial_shows_who_benefits_and_its_headers_stay_text(tmp_path):
    random = np.random.default_rng(0)
    marker = "=<i>$x_$</i>"
    table = pd.DataFrame({marker: random.integers(2, size=400), "age": random.integers(30, 80, 400)})
    table["arm"] = random.choice(["Placebo", "Aspirin"], 400)
    table["dose"] = (table.arm == "Aspirin") * random.choice([75, 300], 400)
    table["pain"] = (random.normal(size=400) - 2 * (table.arm == "Aspirin") * table[marker]).round(2)
    table["bleed"] = random.choice(["yes", "no"], 400, p=[0.1, 0.9])
    options = "--outcome pain --treatment arm --endpoint bleed --lower-is-better pain --lower-is-better bleed"
    result = run(table, *options.split(), "--margin", "bleed=0.3")
    assert "Effect of Aspirin against Placebo: +" in result.stdout
    assert f"claimed: not ({marker}); {marker}." in result.stdout
    assert "leave out dose, whose values tell the arm" in result.stdout
    page = (tmp_path / "table-analysis/report.html").read_text(encoding="utf-8")
    assert "non-inferior (margin 0.3)" in page
    assert page.count("<svg") == 8
    assert "&lt;i&gt;$x_$" in page
    assert "<i>" not in page
    assert f"'{marker}" in pd.read_csv("table-analysis/screening.csv").name.tolist()


def test_noise_with_more_columns_than_rows_shows_no_skill(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 110)).round(4)).add_prefix("gene")
    analysis = analyse(table.assign(y=np.arange(80) % 2), tmp_path)
    assert not analysis.screening.table.is_confirmed.any()
    assert analysis.assessment.scores.auc.max() < 0.7


def test_a_long_table_is_sampled_by_group_and_a_copy_of_the_outcome_is_flagged(tmp_path, monkeypatch):
    monkeypatch.setattr(learner, "MAX_ROWS", 60)
    y = np.random.default_rng(0).normal(size=120).round(4)
    analysis = analyse(pd.DataFrame({"y": y, "twice": 2 * y, "patient_id": np.arange(120) // 2}), tmp_path)
    assert len(analysis.assessment.outcome) == 60
    assert analysis.rows.prediction.to_numpy() == pytest.approx(y, abs=0.05)
    assert warnings_about(analysis)[0].startswith("twice alone gives y away")


def test_a_tools_refusal_names_the_file(tmp_path):
    table = pd.DataFrame({"y": np.arange(40) % 2, "x": np.arange(40) % 7, "arm": np.arange(40) < 4})
    with pytest.raises(InputError, match=r"table\.csv: cannot be analysed.*4 in the smaller arm"):
        analyse(table, tmp_path, treatment="arm")


def test_a_report_that_analyse_did_not_write_is_left_as_it_is(tmp_path):
    (tmp_path / "report.html").write_text("the forecast")
    with pytest.raises(InputError, match=r"report\.html was not written by `p2app analyse`"):
        run(pd.DataFrame({"y": np.arange(40) % 2, "x": np.arange(40) % 7}), "--outcome", "y", "--out", ".")
    assert (tmp_path / "report.html").read_text() == "the forecast" and not (tmp_path / "screening.csv").exists()


def test_the_results_never_overwrite_the_table(tmp_path):
    (tmp_path / "predictions.csv").write_text("y,x\n")
    result = CliRunner().invoke(command, ["predictions.csv", "--outcome", "y", "--out", "."])
    assert "would overwrite" in result.stderr
