import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.analyst.table_analysis.roles import Roles
from p2app_orchestration.analyst.table_analysis.study import prepare_study
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader.table import read_any_table

SIZE = 60


@pytest.fixture
def study(tmp_path):
    def prepare(columns, rows=slice(None), **roles):
        basics = {"y": [0, 0, 1], "x": np.random.default_rng(0).normal(size=SIZE).round(4)}
        table = pd.DataFrame(
            {name: np.resize(np.array(v, dtype=object), SIZE) for name, v in (basics | columns).items()}
        )
        table.iloc[rows].to_csv(tmp_path / "table.csv", index=False)
        return prepare_study(read_any_table(tmp_path / "table.csv"), Roles(**{"outcome": "y"} | roles))

    return prepare


@pytest.mark.parametrize(
    ("name", "values", "reading", "predictors"),
    [
        ("PatientID", np.arange(SIZE) * 7, "left out: an id", []),
        ("n", np.arange(SIZE) + 100, "left out: an id", []),
        ("sample no", np.arange(SIZE) * 7, "left out: an id", []),
        ("uric acid", np.arange(SIZE) * 7, "number", ["uric acid"]),
        ("name", [f"Name{i}" for i in range(SIZE)], "left out: its values hardly repeat", []),
        ("country", ["CH"], "left out: constant", []),
        ("blank", [None], "left out: empty", []),
        ("seen", ["2020-01-31", "3 Feb 2021"], "left out: dates", []),
        ("site_id", [1, 2, 3], "category", ["site_id = 1", "site_id = 2", "site_id = 3"]),
        ("sex", ["F", "F", "f ", "M"], "category", ["sex = M"]),
        ("tick", ["x", None], "category", ["tick is missing"]),
        ("dose", [1.5, 2, "N/A"], "number", ["dose", "dose is missing"]),
        ("codes", ["a|b", "b", "c"], "list", ["codes has a", "codes has b", "codes has c"]),
        (
            "note",
            [f"the visit{i} {'Fever' * (i % 2)} today" for i in range(SIZE)],
            "free text",
            ["note mentions fever"],
        ),
    ],
)
def test_a_column_is_read_by_what_it_holds(study, name, values, reading, predictors):
    found = study({name: values}).predictors
    assert found.readings.set_index("column").reading[name] == reading
    assert found.sources.index[found.sources == name].tolist() == predictors


@pytest.mark.parametrize(
    ("values", "positive", "labels"),
    [
        ([1, 1, 0], None, ("0", "1")),
        ([2, 10, 10], None, ("2", "10")),
        (["Yes", "yes", "Yes", "no", "unknown"], None, ("no", "Yes")),
        (["alive", "alive", "dead"], None, ("alive", "dead")),
        ([1, 1, 0], "0", ("1", "0")),
        (["I", "II", "IV"], "iv", ("not IV", "IV")),
        ([1.5, 2, 7], None, None),
    ],
)
def test_the_class_to_predict_is_the_expected_one(study, values, positive, labels):
    assert study({"y": values}, positive=positive).outcome.labels == labels


@pytest.mark.parametrize(
    ("values", "roles", "labels"),
    [
        (["Placebo", "Aspirin"], {}, ("Placebo", "Aspirin")),
        (["A", "B"], {}, ("A", "B")),
        (["A", "B"], {"control": "b"}, ("B", "A")),
        ([0, 5, 10], {"treated": "10", "control": "0"}, ("0", "10")),
    ],
)
def test_the_control_arm_is_the_expected_one(study, values, roles, labels):
    assert study({"arm": values}, treatment="arm", **roles).arms.labels == labels


@pytest.mark.parametrize(
    ("columns", "roles", "message"),
    [
        ({"y": [1]}, {}, "column y: the outcome has one class only"),
        ({"y": [None]}, {}, "the outcome is empty"),
        ({"y": [1, 1] + [0] * 58}, {}, "on all rows but 2"),
        ({"y": [1, 0] + [None] * 8}, {}, "12 rows have an outcome"),
        ({"y": ["a", "b", "c"]}, {}, "3 classes.*--positive"),
        ({}, {"positive": "2"}, "no row has '2'"),
        ({"response": [0, 1]}, {"outcome": "respnse"}, "not found. The table has 'response'"),
        ({"x": [3]}, {}, "no column is left.*x is left out: constant"),
        ({"x": [*range(59), "<0.5"]}, {}, "row 61, column x: '<0.5' is not a number"),
        ({"arm": ["a", "b", "c"]}, {"treatment": "arm"}, "--treated VALUE --control VALUE"),
        ({}, {"treatment": "y"}, "only one role"),
        ({"site": [1, 2]}, {"group": "site"}, "2 groups are too few"),
    ],
)
def test_a_table_that_cannot_be_analysed_gets_its_cause(study, columns, roles, message):
    with pytest.raises(InputError, match=message):
        study(columns, **roles)


def test_an_id_that_repeats_groups_the_rows(study):
    assert study({"patient_id": np.arange(SIZE) // 2}).groups.nunique() == SIZE // 2
    assert study({"patient_id": np.arange(SIZE)}).groups is None


def test_rows_pasted_twice_count_once(study):
    assert study({"z": np.arange(SIZE) / 7}, rows=np.tile(np.arange(SIZE), 2)).groups.nunique() == SIZE


def test_the_order_of_rows_changes_nothing(study):
    forward, backward = (
        study({"sex": ["F", "M"]}, rows).predictors.values for rows in (slice(None), slice(None, None, -1))
    )
    assert forward.to_numpy().tolist() == backward.to_numpy().tolist()
