"""A few rows of each table, as the text that a user would save."""

import pandas as pd

from p2app_orchestration.schema.tables import EXTRACT_TABLES

FILES = {
    "extract.toml": "snapshot = 2019-07-01\n",
    "drugs.csv": "drug_id,name,mechanisms\n2,alfamab,PD-1 antagonist|CTLA-4 antagonist\n10,BX-1,\n",
    "indications.csv": "indication_id,name,therapeutic_area\nI1,Breast,Oncology\nI2,Asthma,\n",
    "pairs.csv": "drug_id,indication_id,status,outcome_date\n2,I1,approved,2016-03-25\n10,I1,failed,\n10,I2,active,\n",
    "trials.csv": (
        "trial_id,phase,status,start_date,end_date,sponsors,disease_types,outcomes\n"
        'T1,2,completed,2010-01-15,2012-06-20,Acme|Uni,Breast,"Completed, Outcome unknown"\n'
        "T2,1/2,ongoing,2018-02-20,,Acme,Asthma,\n"
    ),
    "trial_pairs.csv": "trial_id,drug_id,indication_id\nT2,10,I2\nT1,10,I1\nT1,2,I1\n",
}


def write_small_extract(folder, **edits):
    """Each edit, named by its file's stem, is the file's new text, an (old, new) replacement, or None to omit it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in FILES.items():
        edit = edits.get(name.split(".")[0], text)
        if isinstance(edit, tuple):
            assert edit[0] in text
            edit = text.replace(*edit)
        if edit is not None:
            (folder / name).write_text(edit, encoding="utf-8")
    return folder


def assert_same_tables(one, other):
    for table in EXTRACT_TABLES:
        pd.testing.assert_frame_equal(getattr(one, table.name), getattr(other, table.name))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
