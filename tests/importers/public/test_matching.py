"""Which drugs a trial tests, and which names are one drug."""

from datetime import date

import pytest

from p2app_orchestration.importers.public.drug_names import DrugNames
from p2app_orchestration.importers.public.study import Intervention, Study
from tests.importers.public.registry_files import CASES, REGISTER, import_files, imported, labels, trial


def names_from(*studies):
    """Each study is a list of its interventions: a name, or a name and its other names."""
    items = [[(item,) if isinstance(item, str) else item for item in study] for study in studies]
    records = [
        Study(f"NCT{number:08}", interventions=[Intervention("drug", name, tuple(others)) for name, *others in study])
        for number, study in enumerate(items)
    ]
    return DrugNames(records=records)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Zorbatinib Mesylate 50 mg tablets", ["zorbatinib"]),
        ("ACM-1234 + veltuximab", ["acm1234", "veltuximab"]),
        ("ACM 1234 100 mg", ["acm1234"]),
        ("ACM 1234 dose 3", ["acm1234"]),
        ("Zorbasartan40mg + BrellaxTM", ["zorbasartan", "brellax"]),
        ("Zorbatropium bromide", ["zorbatropium"]),
        ("AC220 + VS-6766, with Ac-225", ["ac220", "vs6766"]),
        ("acm 2-093", ["acm2093"]),
        ("AC-690,550 eye drops", ["ac690550"]),
        ("Quorlapine", ["quorlapine"]),
        ("Nebulised brellaxon 5 mg/kg", ["brellaxon"]),
        ("Insulin vortudec", ["insulin vortudec"]),
        ("Intravenous magnesium sulfate", ["magnesium sulfate"]),
        ("Autologous mesenchymal stem cell transplantation", ["autologous mesenchymal stem cells"]),
        ("Veltuximab vedotin", ["veltuximab vedotin"]),
        ("Veltuximab irinotecan", ["veltuximab", "irinotecan"]),
        ("Zorbavir alafenamide", ["zorbavir alafenamide"]),
        ("Liposomal zorbataxel", ["liposomal zorbataxel"]),
        ("177Lu-veltuximab", ["radiolabelled veltuximab"]),
        ("Zorbatinib or placebo", ["zorbatinib"]),
        ("Placebo plus veltuximab", ["veltuximab"]),
        ("Placebo to match zorbatinib and veltuximab", []),
        ("Zorbatinib placebo", []),
        *((text, []) for text in ("Cohort 100", "Peptide vaccine", "Natural killer", "Vitamin", "Triple therapy")),
        *(
            (text, [])
            for text in (
                "Aromatase inhibitor",
                "mFOLFOX6",
                "Gene expression analysis",
                "Anti-CD19",
                "A/Indonesia/05/2005",
                "Saline",
            )
        ),
    ],
)
def test_drugs_are_found_without_a_dictionary(text, expected):
    assert list(DrugNames().find(text)) == expected


@pytest.mark.parametrize(
    ("studies", "name", "drug"),
    [
        ([["ACM-1234"], ["Zorbatinib (ACM1234)"]], "ACM 1234", "zorbatinib"),
        ([["Zorvexa"], [("Zorbatinib", "Zorvexa®", "ACM-1234")]], "Zorvexa", "zorbatinib"),
        ([["Velt-DXd"], ["Veltuximab deruxtecan (Velt-DXd)"]], "Velt-DXd", "veltuximab deruxtecan"),
        ([["AC-02341066"], ["AC-02341066"], ["AC-2341066"]], "AC-2341066", "ac02341066"),
        ([["Zorbatinib"]] * 8 + [["Zorbatinbi"]], "Zorbatinbi", "zorbatinib"),
        ([["Zorbagatran"], ["Zorbagatran etexilate"]], "Zorbagatran", "zorbagatran etexilate"),
        (
            [["Zorbatropin alfa"], ["Zorbatropin alfa"], ["Recombinant zorbatropin alfa"]],
            "Recombinant zorbatropin alfa",
            "zorbatropin alfa",
        ),
        ([["Human immunoglobulin"]] * 2 + [["Immune globulin"]], "Immune globulin", "human immunoglobulin"),
        ([["Zorbonic acid"], ["Zorbonate sodium"], ["Zorbonate"]], "Zorbonic acid", "zorbonate"),
        # A partner that is listed as another name, and an antibody that was tried before its conjugate, stay apart.
        ([[("ACM-1234", "Veltuximab")], ["ACM-1234", "Veltuximab"]], "ACM-1234", "acm1234"),
        ([["Veltuximab"], *[["Veltuximab vedotin"]] * 3], "Veltuximab", "veltuximab"),
        ([[("Zorbatinib", "Quorlatinib")]], "Quorlatinib", "quorlatinib"),
    ],
)
def test_the_registry_shows_which_names_are_one_drug(studies, name, drug):
    assert names_from(*studies).find(name) == (drug,)


@pytest.mark.parametrize(
    ("substance", "expected"),
    [
        ("ZORBATINIB HYDROCHLORIDE HYDRATE", ["zorbatinib"]),
        ("fam-veltuximab deruxtecan-nxki", ["veltuximab deruxtecan"]),
        ("Veltuximab (genetical recombination)", ["veltuximab"]),
        ("brellaxon-cqyv", ["brellaxon"]),
        ("zorbatinib; quorlapine (co-packaged)", ["zorbatinib", "quorlapine"]),
        ("zorbasartan medoxomil", ["zorbasartan"]),
    ],
)
def test_a_regulators_substance_is_the_drug_of_the_trials(substance, expected):
    assert list(names_from(["Zorbasartan"]).of_medicine(substance)) == expected


def test_a_code_for_a_fixed_combination_stands_for_its_ingredients():
    names = names_from(["ACM-1234"], ["ACM-1234 (zorbaterol/quorlatropium)"])
    assert names.find("ACM-1234") == ("quorlatropium", "zorbaterol")


@pytest.mark.parametrize(("title", "expected"), [("A proposed biosimilar", "veltuximab"), ("A rival", "acm1234")])
def test_a_biosimilar_is_its_original(tmp_path, title, expected):
    arms = {"EXPERIMENTAL A": ["ACM-1234"], "ACTIVE_COMPARATOR B": ["Veltuximab"]}
    assert list(labels(imported(tmp_path, [trial(arms=arms, title=title)])[0])) == [(expected, "Asthma")]


def test_a_brand_that_only_a_regulator_explains_counts_from_the_approval():
    names, item = names_from(["Zorbatinib"], ["Zorvexa"]), Intervention("drug", "Zorvexa")
    names.of_medicine("zorbatinib", "Zorvexa", date(2015, 1, 1))
    assert names.of_intervention(item, date(2014, 1, 1)) == ("zorvexa",)
    assert names.of_intervention(item, date(2016, 1, 1)) == ("zorbatinib",)


def test_an_earlier_snapshot_gives_a_drug_the_same_id(tmp_path):
    later = trial(2, "Zorbatinib (ACM-1234)", start="2019-01-15", end="2020-01-15", registered="2019-01-01")
    extract, _ = imported(tmp_path, [trial(1, "ACM-1234"), later], snapshot=date(2015, 1, 1))
    assert extract.trial_pairs[["trial_id", "drug_id"]].to_numpy().tolist() == [["NCT00000001", "zorbatinib"]]


def test_a_conjugate_or_prodrug_does_not_take_its_parents_approval(tmp_path):
    extract, _ = import_files(tmp_path, [CASES / "conjugate_takes_antibody_approval"])
    assert set(extract.drugs["drug_id"]) == {
        *("trastuzumab duocarmazine", "trastuzumab dm1", "trastuzumab rezetecan"),
        *("cetuximab sarotalocan", "tenofovir exalidex"),
    }
    assert "approved" not in set(extract.pairs["status"])


def test_chembls_downloads_join_a_code_to_its_name_and_approval(tmp_path):
    extract, _ = import_files(tmp_path, [CASES / "chembl_web_download"])
    assert labels(extract) == {("examplinib", "Asthma"): ("approved", "2015-12-31")}
    assert extract.drugs.loc[0, ["name", "synonyms"]].tolist() == ["Examplinib", "XY-1234|Zorvexa"]


def test_two_dictionaries_names_for_one_drug_are_joined_and_words_are_no_synonyms(tmp_path):
    files = {
        "drugbank.csv": "DrugBank ID,Common name,Synonyms\nDB1,Zorbamol,Zorbaminophen | Precision | B-Lock\n",
        "chembl.txt": 'CHEMBL_ID\tSYNONYMS\tRESEARCH_CODES\nCHEMBL1\t"Zorbaminophen (INN, USAN);"\tAC-101; AC-102\n',
    }
    texts = ["Zorbamol", "Zorbamol", "Zorbaminophen", "AC-102", "Nerve block", "Precision"]
    extract, _ = imported(tmp_path, [trial(number, text) for number, text in enumerate(texts)], files)
    assert list(extract.trial_pairs["trial_id"].str[-1]) == list("0123")
    assert extract.drugs["synonyms"].str.contains("AC-102").tolist() == [True]


def test_the_registry_settles_a_code_that_a_dictionary_gives_to_two_drugs(tmp_path):
    files = {"drugs.csv": "name,synonyms\nAbtuzumab,ACM-403\nVeltuximab,ACM-403\n"}
    extract, _ = imported(tmp_path, [trial(1, "ACM-403"), trial(2, "ACM-403 (veltuximab)")], files)
    assert list(labels(extract)) == [("veltuximab", "Asthma")]


def test_a_drug_has_a_name_for_a_slide_and_an_origin_from_its_first_trial_alone(tmp_path):
    trials = [
        trial(1, "acm-1234 10 mg", title="A monoclonal antibody in asthma"),
        trial(2, "VELTUXIMAB"),
        trial(3, "Veltuximab", title="A monoclonal antibody in asthma", start="2011-01-01"),
    ]
    drugs = imported(tmp_path, trials)[0].drugs
    assert drugs[["name", "origins"]].to_numpy().tolist() == [
        ["ACM-1234", "Biological, antibody"],
        ["Veltuximab", "Chemical"],
    ]
    assert drugs.loc[1, "modality"] == "Antibody"


def test_a_product_that_is_only_described_is_known_by_the_code_in_the_title(tmp_path):
    extract, _ = imported(tmp_path, [trial(1, "Dendritic cell vaccine", title="ACM-101 in asthma (STAR-301)")])
    assert list(labels(extract)) == [("acm101", "Asthma")]


@pytest.mark.parametrize(
    ("arms", "title"),
    [
        ({"EXPERIMENTAL A": ["Zorbatinib"], "ACTIVE_COMPARATOR B": ["Oldaplatin"]}, ""),
        ({"EXPERIMENTAL A": ["Zorbatinib", "Oldaplatin"], "EXPERIMENTAL Placebo arm": ["Placebo", "Oldaplatin"]}, ""),
        ({"EXPERIMENTAL A": ["Zorbatinib", "Calmasone"]}, "Zorbatinib in asthma"),
        ({"EXPERIMENTAL A": ["Zorbatinib"], "EXPERIMENTAL B": ["Oldaplatin"]}, "Zorbatinib versus oldaplatin"),
        ({"ACTIVE_COMPARATOR A": ["Zorbatinib"], "PLACEBO_COMPARATOR B": ["Placebo"]}, ""),
    ],
)
def test_comparators_backbones_and_supportive_drugs_are_not_tested(tmp_path, arms, title):
    extract, _ = imported(tmp_path, [trial(arms=arms, title=title)])
    assert list(labels(extract)) == [("zorbatinib", "Asthma")]


def test_a_long_marketed_partner_is_not_tested(tmp_path):
    combined = trial(arms={"EXPERIMENTAL A": ["Zorbatinib", "Oldaplatin"]}, title="Zorbatinib and oldaplatin")
    extract, _ = imported(tmp_path, [combined], {"drugs.csv": "name,first_approval\nOldaplatin,1990\n"})
    assert list(labels(extract)) == [("zorbatinib", "Asthma")]


def test_two_drugs_and_two_conditions_need_not_make_four_pairs(tmp_path):
    arms = {"EXPERIMENTAL Asthma cohort": ["Zorbatinib"], "EXPERIMENTAL Psoriasis cohort": ["Veltuximab"]}
    extract, _ = imported(tmp_path, [trial(arms=arms, conditions=["Asthma", "Psoriasis"], title="A platform")])
    assert set(labels(extract)) == {("zorbatinib", "Asthma"), ("veltuximab", "Psoriasis")}


def test_the_register_of_substances_joins_a_code_or_brand_that_nothing_else_explains(tmp_path):
    trials = [trial(1, "ACM 1234A 10 mg"), trial(2, "Zorvexa"), trial(3, "ACM-5678")]
    extract, _ = imported(tmp_path, trials, {"UNII_Names.txt": REGISTER})
    assert list(extract.trial_pairs.sort_values("trial_id")["drug_id"]) == ["zorbatinib", "zorbatinib", "acm5678"]


@pytest.mark.parametrize(("sponsor", "drugs"), [("Acme Pharma", {"veltuximab"}), ("Rival", {"ap101", "veltuximab"})])
def test_a_code_that_many_companies_use_is_joined_only_within_one(tmp_path, sponsor, drugs):
    trials = [trial(1, "AP-101", sponsor=sponsor), trial(2, "Veltuximab")]
    extract, _ = imported(tmp_path, trials, {"drugs.csv": "name,synonyms\nVeltuximab,AP-101\n"})
    assert set(extract.drugs["drug_id"]) == drugs


def test_the_salt_of_one_drug_is_no_synonym_of_another(tmp_path):
    files = {"drugs.csv": "name,synonyms\nZorbatinib,QUORLAPINEHYDROCHLORIDE\nQuorlapine,\n"}
    extract, _ = imported(tmp_path, [trial(1, "Quorlapine hydrochloride")], files)
    assert list(extract.drugs["drug_id"]) == ["quorlapine"]


def test_a_vaccine_pairs_only_with_its_own_disease_and_an_imaging_agent_with_none(tmp_path):
    vaccines = {"EXPERIMENTAL A": ["Rabies vaccine", "Typhoid vaccine"]}
    trials = [
        trial(1, arms=vaccines, conditions=["Rabies", "Yellow Fever"], title="Two vaccines"),
        trial(2, "Gadozorbate"),
    ]
    assert list(labels(imported(tmp_path, trials)[0])) == [("rabies vaccine", "Rabies")]
