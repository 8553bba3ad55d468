"""Fixtures that write and import small exports."""

import pandas as pd
import pytest

from p2app_orchestration.importers.citeline.importer import import_citeline
from tests.importers.citeline.small_exports import DRUG, FEED, PROGRAMME, TRIAL


@pytest.fixture
def write(tmp_path):
    """Writes exports whose rows are given as their differences from the rows above."""

    def write(trials=({},), drugs=({},), feed=FEED, **corrections):
        for name, usual, rows in (("trials", TRIAL, trials), ("drugs", DRUG, drugs), ("feed", PROGRAMME, feed)):
            if rows:
                pd.DataFrame([usual | row for row in rows]).to_csv(tmp_path / f"{name}.csv", index=False)
        for name, text in corrections.items():
            (tmp_path / "out/corrections").mkdir(parents=True, exist_ok=True)
            (tmp_path / f"out/corrections/{name}.csv").write_text(text)

    return write


@pytest.fixture
def load(write, tmp_path):
    def load(snapshot=None, **files):
        write(**files)
        return import_citeline([tmp_path], tmp_path / "out", snapshot=snapshot)

    return load
