"""The day that an approval gets where no list states it, or the lists disagree."""

import pytest

from tests.importers.public.registry_files import ASTHMA, PIVOTAL, PSORIASIS, ema, fda, imported, labels, trial


def test_a_later_indication_is_dated_by_its_pivotal_trial_and_not_by_the_first_authorisation(tmp_path):
    trials = [trial(1, **PIVOTAL), trial(2, condition="Psoriasis", start="2016-01-01", end="2018-01-01", **PIVOTAL)]
    files = {"table.csv": ema(("Zorba", "zorbatinib", "PsoriasisZorba treats psoriasis. Asthma.", "2013-02-20", ""))}
    extract, report = imported(tmp_path, trials, files)
    assert labels(extract) == {ASTHMA: ("approved", "2013-02-20"), PSORIASIS: ("approved", "2019-04-26")}
    assert list(report.tables["reports/outcomes.csv"]["date_precision"]) == ["day", "estimated"]


def test_a_later_indication_without_a_pivotal_trial_has_no_date(tmp_path):
    files = {"table.csv": ema(("Zorba", "zorbatinib", "Asthma. Psoriasis.", "2013-02-20", ""))}
    extract, _ = imported(tmp_path, [trial(1), trial(2, condition="Psoriasis")], files)
    assert labels(extract) == {ASTHMA: ("approved", "2013-02-20"), PSORIASIS: ("approved", None)}


def test_results_that_were_held_back_date_a_later_indication(tmp_path):
    later = trial(2, condition="Psoriasis", start="2014-01-01", end="2016-01-01", results_on="2018-07-31", **PIVOTAL)
    files = {"table.csv": ema(("Zorba", "zorbatinib", "Asthma. Psoriasis.", "2013-02-20", ""))}
    assert labels(imported(tmp_path, [trial(1, **PIVOTAL), later], files)[0])[PSORIASIS] == ("approved", "2018-07-01")


def test_the_disease_under_which_the_ema_files_a_medicine_was_its_first(tmp_path):
    table = ema(("Zorba", "zorbatinib", "Asthma. Psoriasis.", "2013-02-20", ""))
    table = table.replace("Generic\n", "Generic,Therapeutic area (MeSH)\n").replace(",no\n", ",no,Psoriasis\n")
    extract, _ = imported(tmp_path, [trial(1), trial(2, condition="Psoriasis")], {"table.csv": table})
    assert labels(extract) == {ASTHMA: ("approved", None), PSORIASIS: ("approved", "2013-02-20")}


def test_an_old_drugs_new_product_is_dated_by_its_own_authorisation(tmp_path):
    files = {
        "table.csv": ema(("Zorba", "zorbatinib", "Gout. Asthma.", "2013-02-20", "")),
        "drugs.csv": "name,first_approval\nZorbatinib,1960\n",
    }
    assert labels(imported(tmp_path, [trial(**PIVOTAL)], files)[0]) == {ASTHMA: ("approved", "2013-02-20")}


@pytest.mark.parametrize(
    ("first_use", "others", "day"),
    [
        ("Hypertension", [], "2013-07-03"),
        ("Allergic rhinitis", [], "1990-04-23"),
        ("Hypertension", [trial(2, phase="PHASE4")], "1990-04-23"),
    ],
)
def test_an_old_drugs_use_in_another_field_is_dated_by_its_trial_unless_it_is_older(tmp_path, first_use, others, day):
    files = {
        "list.csv": fda(("zorbatinib", first_use, "04/23/1990")),
        "chembl.csv": "molecule_chembl_id,pref_name,efo_term,max_phase_for_ind\nCHEMBL1,ZORBATINIB,asthma,4\n",
    }
    assert labels(imported(tmp_path, [trial(**PIVOTAL), *others], files)[0])[ASTHMA] == ("approved", day)


@pytest.mark.parametrize(
    ("launch", "trials", "day"),
    [
        ("2002-02-20", [{}], "2002-02-20"),
        ("2002-02-20", [{"phase": "PHASE4", "start": "2006-01-15"}], "2005-05-20"),
        ("2002-02-20", [{"phase": "PHASE4", "start": "2006-01-15"}, PIVOTAL], "2005-05-20"),
        ("2002-02-20", [PIVOTAL | {"title": "A study in Japanese patients"}], "2002-02-20"),
        ("2008-02-20", [PIVOTAL], "2013-07-03"),
        ("2008-02-20", [PIVOTAL, {"phase": "PHASE4", "start": "2013-06-01"}], "2012-10-04"),
        ("2008-02-20", [PIVOTAL | {"start": "2011-10-01"}], "2014-06-27"),
        (
            "2008-02-20",
            [PIVOTAL, PIVOTAL | {"phase": "PHASE2/PHASE3", "start": "2007-01-01", "end": "2009-06-01"}],
            "2013-07-03",
        ),
    ],
    ids=["no trial", "phase 4", "trial after phase 4", "Japan's trial", "pivotal", "soon sold", "short", "dose chosen"],
)
def test_a_later_indication_is_dated_by_the_right_trial_and_not_by_a_copy(tmp_path, launch, trials, day):
    table = ema(("Zorba", "zorbatinib", "Gout. Asthma.", launch, ""))
    table += ema(("Copy", "zorbatinib", "Gout. Asthma.", "2019-09-09", "")).splitlines()[1].replace(",no", ",yes")
    found = imported(tmp_path, [trial(n, **changes) for n, changes in enumerate(trials)], {"table.csv": table})[0]
    assert labels(found)[ASTHMA] == ("approved", day)


@pytest.mark.parametrize(("first_use", "day"), [("A new antibiotic", "2009-04-23"), ("Indicated for x", "2013-02-20")])
def test_a_launch_that_names_no_use_was_for_the_first_label_elsewhere(tmp_path, first_use, day):
    files = {
        "list.csv": fda(("zorbatinib", first_use, "04/23/2009")),
        "table.csv": ema(("Zorba", "zorbatinib", "Asthma.", "2013-02-20", "")),
    }
    assert labels(imported(tmp_path, [trial()], files)[0])[ASTHMA] == ("approved", day)


@pytest.mark.parametrize("phase", ["PHASE2", "PHASE3"])
def test_a_newer_list_does_not_backdate_a_later_indication(tmp_path, phase):
    trials = [trial(1, **PIVOTAL), trial(2, condition="Psoriasis", start="2017-06-01", end="2021-01-01", patients=300)]
    trials[1]["phase"] = phase
    table = ema(("Zorba", "zorbatinib", "Asthma. Psoriasis.", "2013-02-20", ""))
    table = table.replace("Generic\n", "Generic,Last updated date\n").replace(",no\n", ",no,2026-01-28\n")
    assert labels(imported(tmp_path, trials, {"table.csv": table})[0])[PSORIASIS] == ("active", None)


def test_a_copys_label_of_today_does_not_date_a_use_that_came_after_it(tmp_path):
    copy = ema(("Copy", "zorbatinib", "Gout. Asthma.", "2017-02-17", ""), generic="yes")
    files = {"a.csv": ema(("Zorba", "zorbatinib", "Gout. Asthma.", "1998-06-02", "")), "b.csv": copy}
    files["list.csv"] = fda(("zorbatinib", "Asthma", "06/07/2018"))
    assert labels(imported(tmp_path, [trial()], files)[0])[ASTHMA] == ("approved", "2018-06-07")


def test_a_real_date_is_preferred_to_an_estimate(tmp_path):
    trials = [trial(1, **PIVOTAL), trial(2, condition="Psoriasis", start="2016-01-01", end="2018-01-01", **PIVOTAL)]
    files = {
        "table.csv": ema(("Zorba", "zorbatinib", "Asthma. Psoriasis.", "2013-02-20", "")),
        "list.csv": fda(("zorbatinib", "Psoriasis", "04/23/2021")),
    }
    assert labels(imported(tmp_path, trials, files)[0])[PSORIASIS] == ("approved", "2021-04-23")
