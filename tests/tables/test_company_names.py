from datetime import date

import pytest

from p2app_orchestration.tables.company_names import Companies, Company, company_key


@pytest.mark.parametrize(
    "spelling",
    ["ACME, Inc.", "Acme Pharmaceuticals Co., Ltd.", "Acme S.p.A.", "Acme (Shanghai) Ltd", "Acme, a Zenith Company"],
)
def test_a_companys_spellings_have_one_key(spelling):
    assert company_key(spelling) == company_key("Acme") != company_key("Acme Devices")


@pytest.mark.parametrize(
    ("spelling", "parent"),
    [
        ("Hoffmann-La Roche", "Roche"),
        ("Genentech, Inc.", "Roche"),
        ("Rochester Medical", "Rochester Medical"),
        ("Merck Sharp & Dohme LLC", "Merck & Co."),
        ("Merck KGaA, Darmstadt, Germany", "Merck KGaA"),
        ("Janssen Research & Development, LLC", "Johnson & Johnson"),
        ("Juno Therapeutics, Inc.", "Bristol-Myers Squibb"),
    ],
)
def test_subsidiaries_roll_up_to_their_parent(spelling, parent):
    assert Companies().parent(spelling) == parent


def test_a_company_changes_hands_on_the_days_of_its_acquisitions():
    owners = [Companies().on("Juno Therapeutics", date(year, 1, 1)).name for year in (2018, 2019, 2020)]
    assert owners == ["Juno Therapeutics", "Celgene", "Bristol-Myers Squibb"]


def test_a_parent_without_a_date_is_only_a_label():
    companies = Companies(["Acme, now a wholly owned subsidiary of Pfizer Inc."])
    assert (companies.on("Acme", date.max).name, companies.parent("Acme")) == ("Acme", "Pfizer")


def test_corrections_that_go_round_in_a_circle_end():
    companies = Companies(
        [], [Company("Acme", parent="Zenith"), Company("Zenith", parent="Acme"), Company("Elm", "Elm")]
    )
    assert (companies.parent("Acme"), companies.parent("Elm")) == ("Acme", "Elm")
