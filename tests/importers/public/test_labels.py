"""Which pairs are approved or failed, and that none of it tells the future."""

from datetime import date

import pandas as pd
import pytest

from tests.importers.public.registry_files import (
    ASTHMA,
    CASES,
    PIVOTAL,
    PSORIASIS,
    ema,
    fda,
    import_files,
    imported,
    labels,
    trial,
)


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


@pytest.mark.parametrize(("day", "status"), [("04/23/2014", "approved"), ("04/23/2024", "failed")])
def test_a_newer_drugs_label_shows_an_old_partners_use(tmp_path, day, status):
    files = {
        "list.csv": fda(("veltuximab", "In combination with zorbatinib for asthma", day)),
        "drugs.csv": "name,first_approval\nZorbatinib,1960\n",
    }
    assert labels(imported(tmp_path, [trial()], files)[0])[ASTHMA][0] == status


def test_a_list_without_rows_is_named_and_stops_nothing(tmp_path):
    files = {"table.csv": ema(), "list.csv": fda(("zorbatinib", "Asthma", "04/23/2014"))}
    extract, report = imported(tmp_path, [trial()], files)
    assert labels(extract)[ASTHMA] == ("approved", "2014-04-23")
    assert "headers but no rows" in report.tables["reports/unused_files.csv"].to_csv()


def test_a_liposome_is_one_drug_whether_or_not_it_is_called_pegylated(tmp_path):
    files = {"list.csv": fda(("liposomal zorbataxel", "Asthma", "04/23/2014"))}
    extract, _ = imported(tmp_path, [trial(drug="Pegylated liposomal zorbataxel")], files)
    assert labels(extract) == {("liposomal zorbataxel", "Asthma"): ("approved", "2014-04-23")}


def test_an_orphan_approval_holds_for_the_designated_disease_that_its_label_names_as_the_cause(tmp_path):
    listed = fda(("zorbatinib", "LABEL", "04/23/2014")).replace("LABEL", "Cushing syndrome", 1)
    listed = listed.replace("LABEL", "Hyperglycemia in adults with Cushing syndrome")
    extract, _ = imported(tmp_path, [trial(condition="Cushing Syndrome")], {"list.csv": listed})
    assert list(labels(extract).values()) == [("approved", "2014-04-23")]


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


LISTS = {
    "FDA new drugs": "Proprietary  Name,Active Ingredient/Moiety,FDA Receipt Date,FDA Approval Date,Approved Use(s)\n"
    "Zorba,zorbatinib mesylate,1/2/2013,4/3/2014,ZORBA is indicated for asthma.\n",
    "FDA novel drugs": "Novel Drug Approvals for 2014 | FDA,,,,\n"
    "No.,Drug Name,Active Ingredient,Approval Date,FDA-approved use on approval date*\n"
    "1.,Zorba,zorbatinib-abcd,4/3/2014,To treat asthmaDrug Trials Snapshot\n",
    "FDA accelerated approvals": "Proprietary Name,Established Name,Accelerated Approval Date,"
    'Accelerated Approval Indication\nZORBA,ZORBATINIB,4/3/2014 2,"FOR THE TREATMENT OF\rASTHMA"\nAs of March,,,\n',
    "EMA medicines": "Category,Medicine name,Active substance,Authorisation status,Marketing authorisation date,"
    "Condition / indication\nHuman,Zorba,zorbatinib,Withdrawn,03/04/2014,Treatment of asthma.\n",
    "PMDA approvals": "Approval Date,Brand Name (Applicant Company),Active Ingredient (underlined: new active "
    'ingredient),Indications\n"Apr. 3,\n2014",Zorba Tablets (Acme),Zorbatinib hydrate,'
    "A drug with a new active ingredient indicated for the treatment of bronchial asthma.\n",
}


@pytest.mark.parametrize("title", LISTS)
def test_each_regulators_list_dates_an_approval_and_is_named_as_the_source(tmp_path, title):
    extract, report = imported(tmp_path, [trial()], {"list.csv": LISTS[title], "other.csv": "Drug Name,Date\nX,2014\n"})
    assert labels(extract) == {ASTHMA: ("approved", "2014-04-03")}
    assert extract.pairs.loc[0, "outcome_basis"] == "recorded" and extract.pairs["filing_date"].isna().all()
    assert extract.source.endswith(f"approved means listed by the {title.split()[0]}")
    assert report.tables["reports/outcomes.csv"].loc[0, "evidence"].startswith(title)
    assert report.tables["reports/unused_files.csv"].loc[0, "file"].endswith("other.csv")


def test_an_authorised_medicine_is_approved_despite_an_earlier_refusal(tmp_path):
    found = labels(import_files(tmp_path, [CASES / "ema_authorised_with_refusal_date"])[0])
    assert {drug: label for (drug, _), label in found.items()} == {
        "tofacitinib": ("approved", "2017-03-22"),
        "enzalutamide": ("approved", "2013-06-21"),
        "vismodegib": ("approved", "2013-07-12"),
    }


def test_an_authorised_medicine_without_its_date_is_approved_by_the_commissions_decision(tmp_path):
    found = labels(import_files(tmp_path, [CASES / "ema_authorised_without_date"])[0])
    assert sorted(found.values()) == [("approved", "2024-08-27"), ("approved", "2025-10-30")]


def test_a_disease_that_a_label_only_mentions_is_not_approved(tmp_path):
    pairs = import_files(tmp_path, [CASES / "label_mentions_become_approvals"])[0].pairs
    assert len(pairs) == 6 and "approved" not in set(pairs["status"])


@pytest.mark.parametrize(
    ("condition", "label", "status"),
    [
        ("Muscular Dystrophy", "Duchenne muscular dystrophy", "approved"),
        ("Type 1 Diabetes", "Diabetes mellitus", "approved"),
        ("Hypertension", "Pulmonary arterial hypertension", "failed"),
        ("Aplastic Anemia", "Anaemia", "failed"),
        ("Prurigo", "Prurigo nodularis", "approved"),
        ("Diabetic Nephropathy", "Chronic kidney disease associated with type 2 diabetes", "approved"),
        ("Hypoparathyroidism", "To control hypocalcemia in patients with hypoparathyroidism", "approved"),
        ("Osteogenesis Imperfecta", "Osteoporosis", "failed"),
        ("Postoperative Nausea", "Nausea and vomiting", "failed"),
    ],
)
def test_an_approval_meets_trials_of_its_parent_or_subtype_but_not_of_a_namesake(tmp_path, condition, label, status):
    extract, _ = imported(
        tmp_path, [trial(condition=condition)], {"list.csv": fda(("zorbatinib", label, "04/23/2014"))}
    )
    assert extract.pairs["status"].tolist() == [status]


def test_another_regulators_older_list_is_no_sign_that_a_label_lacked_a_use(tmp_path):
    trials = [trial(1, **PIVOTAL), trial(2, condition="Psoriasis", start="2016-01-01", end="2018-01-01", **PIVOTAL)]
    table = ema(("Zorba", "zorbatinib", "Asthma. Psoriasis.", "2013-02-20", ""))
    table = table.replace("Generic\n", "Generic,Last updated date\n").replace(",no\n", ",no,2026-01-28\n")
    listed = LISTS["FDA new drugs"].replace(" mesylate", "")
    listed += "".join(f"Other,veltuximab,,12/{day}/2024,Gout\n" for day in range(1, 25))
    found = labels(imported(tmp_path, trials, {"table.csv": table, "list.csv": listed})[0])
    assert found[PSORIASIS] == ("approved", "2019-04-26")


def test_a_dictionary_cannot_approve_the_setting_of_a_label(tmp_path):
    files = {
        "table.csv": ema(("Zorba", "zorbatinib", "Anaemia in adults with asthma.", "2001-02-20", "")),
        "chembl.csv": "molecule_chembl_id,pref_name,efo_term,max_phase_for_ind\nCHEMBL1,ZORBATINIB,asthma,4\n",
    }
    assert labels(imported(tmp_path, [trial()], files)[0])[ASTHMA][0] == "failed"


def test_a_trial_without_an_end_is_under_way_for_eight_years_and_a_late_registration_is_a_sign_of_life(tmp_path):
    trials = [
        trial(1, status="UNKNOWN", end_type="ESTIMATED"),
        trial(2, condition="Psoriasis", registered="2014-01-01"),
    ]
    extract, _ = imported(tmp_path, trials)
    assert labels(extract) == {ASTHMA: ("failed", "2021-01-15"), PSORIASIS: ("failed", "2017-01-01")}
    assert set(extract.pairs["outcome_basis"]) == {"inferred"}


HISTORY = [
    trial(1, "ACM-1234", registered="2010-01-01", **PIVOTAL),
    trial(2, "Zorbatinib (ACM-1234)", "Psoriasis", start="2013-01-01", end="2015-01-01", **PIVOTAL),
    trial(3, arms={"EXPERIMENTAL A": ["Zorbatinib", "Veltuximab"]}, title="", condition="Zorbic Kidney Injury"),
    trial(4, "Veltuximab", "kidney injury, zorbic", start="2019-01-01", end="2021-01-01", registered="2019-01-01"),
]
OTHER = ("Velta", "veltuximab", "Gout.", "2011-05-20", "")
ZORBA = ("Zorba", "zorbatinib", "Asthma. Psoriasis.", "2013-02-20", "")


def test_removing_an_approval_changes_nothing_that_was_known_before_it(tmp_path):
    designations = [("zorbatinib", "Asthma", ""), *[("veltuximab", "Gout", "")] * 3]
    listed = {"ema.csv": ema(OTHER, ZORBA), "fda.csv": fda(("zorbatinib", "Asthma", "04/23/2013"), *designations[1:])}
    unlisted = {"ema.csv": ema(OTHER), "fda.csv": fda(*designations)}
    one, other = (imported(tmp_path / str(n), HISTORY, files)[0] for n, files in enumerate([listed, unlisted]))
    assert labels(one)[ASTHMA] == ("approved", "2013-02-20") and labels(other)[ASTHMA][0] == "failed"
    assert one.pairs["orphan_date"].notna().any()
    outcome_columns = ["status", "outcome_date", "outcome_basis"]
    dated = {
        "drugs": ["first_approval_date"],
        "pairs": outcome_columns,
        "indications": [],
        "trials": [],
        "trial_pairs": [],
    }
    for table, columns in dated.items():
        pd.testing.assert_frame_equal(*(getattr(extract, table).drop(columns=columns) for extract in (one, other)))


def test_an_earlier_snapshot_shows_the_same_pairs_and_approvals_up_to_its_day(tmp_path):
    files = {"ema.csv": ema(OTHER, ZORBA)}
    now = labels(imported(tmp_path / "now", HISTORY, files)[0])
    then = labels(imported(tmp_path / "then", HISTORY, files, snapshot=date(2016, 12, 31))[0])
    assert then.keys() == now.keys() and then[PSORIASIS] == now[PSORIASIS] == ("approved", "2016-04-25")
    revived = ("veltuximab", "Zorbic Kidney Injury")
    assert (then[revived], now[revived]) == (("failed", "2015-03-11"), ("active", None))


def test_the_extract_says_where_its_lists_end(tmp_path):
    rows = [(f"Brand{n}", "veltuximab", "Gout.", f"2016-03-{n:02}", "") for n in range(1, 25)]
    extract, _ = imported(tmp_path, [trial()], {"table.csv": ema(*rows)})
    assert extract.approvals_until == date(2016, 3, 24)
