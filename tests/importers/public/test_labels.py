from datetime import date

import pandas as pd
import pytest

from tests.importers.public.registry_files import ema, fda, imported, labels, trial

ASTHMA = ("zorbatinib", "Asthma")
PSORIASIS = ("zorbatinib", "Psoriasis")
PIVOTAL = {"phase": "PHASE3", "patients": 600}


def test_a_failure_is_dated_when_the_silence_was_long_enough_to_tell(tmp_path):
    extract, report = imported(tmp_path, [trial(1), trial(2, condition="Psoriasis", end="2020-01-01")])
    assert labels(extract) == {ASTHMA: ("failed", "2015-03-11"), PSORIASIS: ("active", None)}
    [row] = report.tables["reports/outcomes.csv"].itertuples()
    assert row.date_precision == "inferred" and "NCT00000001" in row.evidence


def test_a_trial_under_way_keeps_a_pair_active_and_shows_no_planned_end_or_enrolment(tmp_path):
    planned = trial(2, start="2016-01-01", end="2021-01-01", end_type="ESTIMATED", patients_type="ESTIMATED")
    planned["status"] = "RECRUITING"
    extract, _ = imported(tmp_path, [trial(1), planned])
    assert labels(extract) == {ASTHMA: ("active", None)}
    assert extract.trials.loc[1, ["end_date", "actual_accrual", "target_accrual"]].isna().all()


def test_a_phase_4_trial_is_no_approval(tmp_path):
    extract, _ = imported(tmp_path, [trial(1), trial(2, phase="PHASE4")])
    assert labels(extract)[ASTHMA][0] == "failed"


def test_an_approval_holds_for_its_own_indication_alone(tmp_path):
    files = {"list.csv": fda(("zorbatinib mesylate", "Treatment of severe asthma", "04/23/2014"))}
    extract, _ = imported(tmp_path, [trial(1), trial(2, condition="Psoriasis")], files)
    assert labels(extract) == {ASTHMA: ("approved", "2014-04-23"), PSORIASIS: ("failed", "2015-03-11")}


def test_a_later_indication_is_dated_by_its_pivotal_trial_and_not_by_the_first_authorisation(tmp_path):
    trials = [trial(1, **PIVOTAL), trial(2, condition="Psoriasis", start="2016-01-01", end="2018-01-01", **PIVOTAL)]
    files = {"table.csv": ema(("Zorba", "zorbatinib", "PsoriasisZorba treats psoriasis. Asthma.", "2013-02-20", ""))}
    extract, report = imported(tmp_path, trials, files)
    assert labels(extract) == {ASTHMA: ("approved", "2013-02-20"), PSORIASIS: ("approved", "2018-10-01")}
    assert list(report.tables["reports/outcomes.csv"]["date_precision"]) == ["day", "estimated"]


def test_a_later_indication_without_a_pivotal_trial_has_no_date(tmp_path):
    files = {"table.csv": ema(("Zorba", "zorbatinib", "Asthma. Psoriasis.", "2013-02-20", ""))}
    extract, _ = imported(tmp_path, [trial(1), trial(2, condition="Psoriasis")], files)
    assert labels(extract) == {ASTHMA: ("approved", "2013-02-20"), PSORIASIS: ("approved", None)}


def test_an_approval_after_the_snapshot_is_not_known(tmp_path):
    files = {"list.csv": fda(("zorbatinib", "Asthma", "04/23/2024"))}
    extract, _ = imported(tmp_path, [trial(end="2021-01-01")], files)
    assert labels(extract) == {ASTHMA: ("active", None)}


def test_a_refusal_is_a_dated_failure(tmp_path):
    extract, _ = imported(tmp_path, [trial()], {"table.csv": ema(("Zorba", "zorbatinib", "Asthma", "", "2013-09-19"))})
    assert labels(extract) == {ASTHMA: ("failed", "2013-09-19")}


def test_a_rare_disease_is_matched_to_its_approval(tmp_path):
    files = {"list.csv": fda(("zorbatinib", "Prevention of attacks of hereditary angioedema", "04/23/2014"))}
    extract, _ = imported(tmp_path, [trial(condition="Angioedemas, Hereditary")], files)
    assert list(labels(extract).values()) == [("approved", "2014-04-23")]


@pytest.mark.parametrize(("unapproved", "expected"), [(0, pd.NaT), (3, pd.Timestamp("2009-01-20"))])
def test_orphan_dates_come_only_from_a_list_that_has_unapproved_drugs_too(tmp_path, unapproved, expected):
    rows = [("zorbatinib", "Asthma", "04/23/2014"), *[("veltuximab", "Gout", "")] * unapproved]
    extract, _ = imported(tmp_path, [trial()], {"list.csv": fda(*rows)})
    assert extract.pairs["orphan_date"].tolist() == [expected]


@pytest.mark.parametrize(("described", "keep", "is_kept"), [(6, False, False), (6, True, True), (20, False, True)])
def test_mechanisms_known_mainly_for_approved_drugs_stay_out(tmp_path, described, keep, is_kept):
    drugs = [f"ACM{number}" for number in range(100, 120)]
    files = {
        "approvals.csv": "drug,indication,date\n" + "".join(f"{drug},Asthma,2014\n" for drug in drugs[:6]),
        "drugs.csv": "name,mechanisms\n" + "".join(f"{drug},JAK inhibitor\n" for drug in drugs[:described]),
    }
    extract, _ = imported(tmp_path, [trial(n, drug) for n, drug in enumerate(drugs)], files, keep_hindsight=keep)
    assert extract.drugs["mechanisms"].notna().sum() == (described if is_kept else 0)


def test_an_earlier_snapshot_hides_what_ended_after_it(tmp_path):
    extract, _ = imported(tmp_path, [trial(status="TERMINATED", why_stopped="Futility")], snapshot=date(2011, 6, 1))
    assert labels(extract) == {ASTHMA: ("active", None)}
    assert extract.trials.loc[0, "status"] == "ongoing"
    assert extract.trials.loc[0, ["end_date", "outcomes", "actual_accrual"]].isna().all()


def test_own_approvals_overrule_the_regulators_and_keep_their_precision(tmp_path):
    files = {
        "list.csv": fda(("zorbatinib", "Asthma", "04/23/2016")),
        "drugs.csv": "name,synonyms\nZorbatinib,Zorbex|ACM-1234\n",
        "mine.csv": "Drug;Disease;Approval date\nZorbex;severe asthma;March 2014\nZorbex;Gout;2015\n",
    }
    extract, report = imported(tmp_path, [trial(drug="ACM1234")], files)
    assert labels(extract) == {ASTHMA: ("approved", "2014-03-31")}
    assert report.tables["reports/outcomes.csv"]["date_precision"].tolist() == ["month"]
    assert report.tables["reports/unmatched_outcomes.csv"][["row", "indication"]].to_numpy().tolist() == [[3, "Gout"]]


def test_chembl_tables_join_by_id_and_a_phase_3_indication_is_no_approval(tmp_path):
    files = {
        "a.csv": "molecule_chembl_id,pref_name,first_approval\nCHEMBL1,ZORBATINIB,2014\n",
        "b.csv": "molecule_chembl_id,mechanism_of_action,target_chembl_id\nCHEMBL1,JAK inhibitor,CHEMBL9\n",
        "c.csv": "target_chembl_id,target_name\nCHEMBL9,JAK\n",
        "d.csv": "molecule_chembl_id,efo_term,max_phase_for_ind\nCHEMBL1,asthma,4.0\nCHEMBL1,psoriasis,3.0\n",
    }
    extract, _ = imported(tmp_path, [trial(1), trial(2, condition="Psoriasis")], files)
    assert labels(extract) == {ASTHMA: ("approved", "2014-12-31"), PSORIASIS: ("failed", "2015-03-11")}
    assert extract.drugs.loc[0, ["mechanisms", "targets"]].tolist() == ["JAK inhibitor", "JAK"]
