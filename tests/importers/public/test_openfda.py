from datetime import date

import pytest

from p2app_orchestration.schema.errors import InputError
from tests.importers.public.registry_files import (
    ASTHMA,
    PIVOTAL,
    PSORIASIS,
    application,
    imported,
    label,
    labels,
    openfda,
    trial,
)

# By the trial alone, psoriasis would be dated 2019-04-26.
TRIALS = [trial(1, **PIVOTAL), trial(2, condition="Psoriasis", start="2016-01-01", end="2018-01-01", **PIVOTAL)]
BOTH = (
    "1.1 Asthma ZORBA is indicated for asthma [see Clinical Studies ( 14.1 )] . Limitations of Use ZORBA is not "
    "indicated for gout. 1.2 Plaque Psoriasis ZORBA is indicated for plaque psoriasis."
)
FAILED = ("failed", "2021-01-01")


def outcomes(tmp_path, *records, trials=TRIALS, files=(), **options):
    parts = {f"part{number}.json": openfda(record) for number, record in enumerate(records)}
    return labels(imported(tmp_path, trials, parts | dict(files), **options)[0])


@pytest.mark.parametrize(
    ("supplements", "psoriasis"),
    [
        (["20150101", "20190215", "20200901"], ("approved", "2019-02-15")),
        (["20150101", "20211103"], ("approved", "2021-11-03")),
        (["20150101", "20240301"], FAILED),
        ([], ("approved", "2013-02-20")),
    ],
)
def test_a_later_indication_gets_the_supplement_that_fits_its_trial(tmp_path, supplements, psoriasis):
    found = outcomes(tmp_path, application("NDA1", "20130220", *supplements), label("NDA1", BOTH))
    assert found == {ASTHMA: ("approved", "2013-02-20"), PSORIASIS: psoriasis}


@pytest.mark.parametrize(("day", "psoriasis"), [(date(2019, 1, 1), "active"), (date(2019, 3, 1), "approved")])
def test_an_earlier_snapshot_sees_a_supplement_from_its_day(tmp_path, day, psoriasis):
    records = application("NDA1", "20130220", "20190215"), label("NDA1", BOTH)
    assert outcomes(tmp_path, *records, snapshot=day)[PSORIASIS][0] == psoriasis


def test_a_use_that_a_closed_application_added_gets_that_ones_day(tmp_path):
    records = application("NDA1", "20130220"), application("NDA2", "20190301", kind="TYPE 9"), label("NDA1", BOTH)
    assert outcomes(tmp_path, *records)[PSORIASIS] == ("approved", "2019-03-01")


def test_an_old_drugs_new_product_dates_its_new_use_but_not_its_old_one(tmp_path):
    claims = "molecule_chembl_id,pref_name,efo_term,max_phase_for_ind\nCHEMBL1,ZORBATINIB,psoriasis,4\n"
    old = application("NDA1", "19800220"), label("NDA1", "For asthma.")
    new = application("NDA2", "20200505", kind="TYPE 3"), label("NDA2", BOTH)
    found = outcomes(tmp_path, *old, *new, trials=[trial(1), trial(2, condition="Psoriasis")], files={"c.csv": claims})
    assert found == {ASTHMA: ("approved", "1980-02-20"), PSORIASIS: ("approved", "2020-05-05")}


def test_a_label_that_is_newer_than_the_trials_does_not_give_an_old_drug_its_use(tmp_path):
    trials = [trial(1), trial(2, condition="Psoriasis")]
    found = outcomes(tmp_path, application("NDA1", "19900220", "20250101"), label("NDA1", BOTH), trials=trials)
    assert found == {ASTHMA: ("approved", "1990-02-20"), PSORIASIS: ("failed", "2015-03-11")}


@pytest.mark.parametrize(
    "others",
    [
        [application("ANDA2", "20190301"), label("ANDA2", BOTH)],
        [application("NDA2", "20190301"), label("NDA2", BOTH, kind="HUMAN OTC DRUG")],
        [application("NDA2", "20190301", status="TA"), label("NDA2", BOTH)],
        [label("part347", BOTH), label("", BOTH) | {"openfda": {}}],
        [label("NDA1", BOTH, day="20140101")],
    ],
    ids=["generic", "over the counter", "tentative", "unapproved", "outdated"],
)
def test_only_the_newest_label_of_an_approved_new_drug_counts(tmp_path, others):
    found = outcomes(tmp_path, application("NDA1", "20130220"), label("NDA1", "For asthma."), *others)
    assert found == {ASTHMA: ("approved", "2013-02-20"), PSORIASIS: FAILED}


def test_a_biologic_that_drugs_at_fda_lacks_is_dated_by_its_trial(tmp_path):
    assert outcomes(tmp_path, label("BLA1", "For psoriasis."))[PSORIASIS] == ("approved", "2019-04-26")


def test_an_applications_empty_fields_stop_nothing(tmp_path):
    record = application("NDA1", "20160320")
    record["products"].insert(0, {"brand_name": None, "active_ingredients": [{"name": None}]})
    record["submissions"].append(dict.fromkeys(record["submissions"][0]))
    assert outcomes(tmp_path, record, label("NDA1", "For psoriasis."))[PSORIASIS] == ("approved", "2016-03-20")


def test_a_file_that_was_cut_off_is_refused(tmp_path):
    with pytest.raises(InputError, match="cut off"):
        imported(tmp_path, [trial()], {"labels.json": openfda(label("NDA1", BOTH))[:-9]})


def test_applications_without_labels_are_named_and_stop_nothing(tmp_path):
    _, report = imported(tmp_path, [trial()], {"drugsfda.json": openfda(application("NDA1", "20130220"))})
    assert "no label" in report.tables["reports/unused_files.csv"].to_csv()
