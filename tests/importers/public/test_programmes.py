"""Designations and approvals that reach a drug by way of its sponsor."""

import pandas as pd
import pytest

from tests.importers.public.registry_files import (
    FORMULA,
    PIVOTAL,
    REGISTER,
    fda,
    imported,
    labels,
    trial,
)

HEADER = "Generic Name,Date Designated,Orphan Designation,Marketing Approval Date,Sponsor Company\n"


def designated(tmp_path, trials, name, sponsor="Acme Pharma, Inc.", files=None):
    listed = {"list.csv": f'{HEADER}"{name}",01/20/2009,Treatment of asthma,,"{sponsor}"\n'}
    pairs = imported(tmp_path, trials, listed | (files or {}))[0].pairs
    return list(pairs.loc[pairs["orphan_date"] == "2009-01-20", "drug_id"])


@pytest.mark.parametrize(("unapproved", "expected"), [(0, pd.NaT), (3, pd.Timestamp("2009-01-20"))])
def test_orphan_dates_come_only_from_a_list_that_has_unapproved_drugs_too(tmp_path, unapproved, expected):
    rows = [("zorbatinib", "Asthma", "04/23/2014"), *[("veltuximab", "Gout", "")] * unapproved]
    extract, _ = imported(tmp_path, [trial()], {"list.csv": fda(*rows)})
    assert extract.pairs["orphan_date"].tolist() == [expected]


@pytest.mark.parametrize(
    ("drugs", "name", "expected"),
    [
        (["ACM-101"], "antibody against a receptor", ["acm101"]),
        (["ACM-101", "ACM-102"], "antibody against a receptor", []),
        (["Zorbatinib", "Veltuximab"], "antibody against a receptor", ["veltuximab"]),
        (["Zorbatinib", "Veltuximab"], FORMULA, ["zorbatinib"]),
        (["ACM-101"], "zorbatinib", ["acm101"]),
        (["Quorlatinib"], "zorbatinib", []),
    ],
)
def test_a_designation_that_was_never_renamed_goes_to_the_one_drug_that_it_could_be(tmp_path, drugs, name, expected):
    trials = [*(trial(n, drug) for n, drug in enumerate(drugs)), trial(9, "RIV-201", sponsor="Rival Pharma")]
    assert designated(tmp_path, trials, name, "Acme Pharma Rare Diseases A/S") == expected


def test_a_target_in_the_description_tells_a_sponsors_drugs_apart(tmp_path):
    files = {
        "drugs.csv": "name,synonyms\nAbtuzumab,anti-ZRB1 antibody ACM-901\nVeltuximab,anti-VLT2 antibody ACM-902\n"
    }
    trials = [trial(1, "Abtuzumab"), trial(2, "Veltuximab")]
    assert designated(tmp_path, trials, "humanized antibody against VLT2", files=files) == ["veltuximab"]


@pytest.mark.parametrize("dictionary", [REGISTER, f"name,synonyms\nZorbatinib,{FORMULA}\n"])
def test_a_chemical_name_is_looked_up_whoever_sponsors_it(tmp_path, dictionary):
    assert designated(tmp_path, [trial()], FORMULA, "Somebody else", {"names.txt": dictionary}) == ["zorbatinib"]


def test_a_designation_does_not_go_to_a_drug_of_a_company_that_bought_its_sponsor_later(tmp_path):
    assert (
        designated(tmp_path, [trial(drug="BMS-123450", sponsor="Bristol-Myers Squibb")], "a peptide", "Celgene") == []
    )


@pytest.mark.parametrize(
    ("others", "status"),
    [
        ([], "approved"),
        ([trial(2, "Zorbatinib", **PIVOTAL)], "failed"),
        ([trial(2, "ACM-5678", **PIVOTAL)], "failed"),
        (
            [trial(2, "Zorbatinib"), trial(3, "ACM-1234", phase="PHASE4", start="2015-01-01", end="2016-01-01")],
            "approved",
        ),
    ],
)
def test_an_approval_reaches_the_one_code_under_which_its_holder_developed_it(tmp_path, others, status):
    listed = "Active Ingredient/Moiety,Applicant,FDA Approval Date,Approved Use(s)\n"
    listed += "zorbatinib,Acme Pharma Inc,4/3/2014,Asthma\n"
    extract, _ = imported(tmp_path, [trial(1, "ACM-1234", **PIVOTAL), *others], {"list.csv": listed})
    assert labels(extract)["acm1234", "Asthma"][0] == status


def test_the_holder_of_the_authorisation_is_the_owner_beside_a_larger_partner(tmp_path):
    trials = [trial(1, **PIVOTAL), *(trial(n, sponsor="Rival Pharma", **PIVOTAL) for n in (2, 3))]
    listed = "Active substance,Therapeutic indication,Marketing authorisation date,Holder\n"
    listed += "zorbatinib,Asthma,2014-04-03,Acme Pharma GmbH"
    assert imported(tmp_path, trials, {"list.csv": listed})[0].drugs["owner"].tolist() == ["Acme Pharma"]
