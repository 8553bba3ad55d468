"""The live cutoff's files, from a tiny extract with hostile text, leading zeros and almost no optional column."""

import shutil

import pytest

from p2app_orchestration.schema.tables import EXTRACT_TABLES
from p2app_orchestration.sources.simulator.industry import simulate, write_simulation
from p2app_orchestration.tables.extract import make_extract, read_extract, write_extract
from tests.pages.hostile import HOSTILE_NAMES, MARKUP
from tests.pipeline.stages import plan_for


@pytest.fixture(scope="session")
def tiny_extract(made_once):
    return made_once("tiny-extract", lambda folder: write_simulation(simulate(seed=3, scale=0.025), folder))


@pytest.fixture(scope="session")
def hostile_files(made_once, tiny_extract):
    def make(folder):
        extract, tables = read_extract(tiny_extract), {}
        for table in EXTRACT_TABLES:
            rows = getattr(extract, table.name)[[column.name for column in table.columns if column.required]]
            ids = {name: "0" + rows[name].str[1:] for name in ("drug_id", "indication_id") if name in rows}
            tables[table.name] = rows.assign(**ids)
        names = [HOSTILE_NAMES[row % len(HOSTILE_NAMES)] for row in range(len(extract.drugs))]
        tables["drugs"]["name"] = names
        tables["indications"] = tables["indications"].assign(therapeutic_area=MARKUP, disease_group=MARKUP)
        tables["trials"]["sponsors"] = "=1+1"
        write_extract(make_extract(extract.snapshot, MARKUP, tables), folder / "extract")
        plan = plan_for(folder / "extract", folder / "home", 2019)
        for stage in ("forecast", "report", "workbook"):
            for path in plan.stored(stage).files():
                shutil.copy(path, folder)

    return made_once("hostile-files", make)
