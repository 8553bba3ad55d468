"""Benchmarks, similar pairs and the race to be first, on histories small enough to work out on paper."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.forecast.benchmark_tables import APPROVAL, PASS, benchmark_table
from p2app_orchestration.forecast.competition import chance_of_being_first
from p2app_orchestration.forecast.similar_pairs import similar_pairs

CUTOFF = date(2019, 12, 31)
USUAL = {
    "drug_id": "d",
    "indication_id": "lung",
    "indication": "Lung",
    "therapeutic_area": "Oncology",
    "disease_group": "Solid tumours",
    "modality": None,
    "uses_biomarker": None,
    "is_orphan": False,
    "sponsor_kind": "Company",
    "is_company": True,
}


def history(*steps, **traits):
    """A step is (phase, start year, end year, ending)."""
    return [
        USUAL | traits | {"phase": f"Phase {phase}", "start_date": start, "end_date": end, "ending": ending}
        for phase, start, end, ending in steps
    ]


def spells_of(histories):
    spells = pd.DataFrame([spell | {"pair_id": number} for number, own in enumerate(histories) for spell in own])
    days = {
        name: pd.to_datetime(spells[name].astype("Int64").astype("str"), format="%Y")
        for name in ("start_date", "end_date")
    }
    return spells.assign(**days).sample(frac=1, random_state=0)


def test_benchmarks_follow_a_pair_through_its_phases_and_tell_companies_from_hospitals():
    approved = history((2, 2000, 2003, "passed"), (3, 2003, 2008, "passed"))
    failed_late = history((2, 2000, 2003, "passed"), (3, 2003, 2005, "failed"))
    academic = history((2, 2000, 2002, "failed"), sponsor_kind="Academic", is_company=False)
    just_begun = history((2, 2019, None, "open"))
    table = benchmark_table(spells_of([approved, failed_late, academic, academic, just_begun] * 10), CUTOFF)
    overall = table.query("area == 'All' and split == 'All'").set_index(["sponsors", "phase", "goal"])
    assert overall.chance["All"].to_dict() == pytest.approx(
        {("Phase 2", PASS): 0.5, ("Phase 2", APPROVAL): 0.25, ("Phase 3", PASS): 0.5, ("Phase 3", APPROVAL): 0.5}
    )
    assert overall.chance["Companies", "Phase 2", PASS] == pytest.approx(1)
    assert overall.years["All", "Phase 2", APPROVAL] == pytest.approx(8, abs=0.13)
    assert overall.loc[("All", "Phase 2", PASS), ["passed_count", "failed_count", "open_count"]].tolist() == [
        20,
        20,
        10,
    ]
    # What the extract cannot tell is no benchmark of "none".
    assert not {"Biomarker", "Modality"} & set(table.split)


def test_a_young_kind_of_drug_gets_no_benchmark_from_its_first_failures():
    early_failure, running = history((2, 2016, 2017, "failed")), history((2, 2015, None, "open"))
    table = benchmark_table(spells_of([early_failure] * 6 + [running] * 20), CUTOFF)
    assert set(table.failed_count) == {6}
    assert table.chance.isna().all()


def test_similar_pairs_were_resolved_got_as_far_and_share_the_most():
    through_phase3 = ((2, 2000, 2003, "passed"), (3, 2003, 2008, "passed"))
    spells = spells_of(
        [
            history((2, 2014, 2017, "passed"), (3, 2017, None, "open"), drug_id="asked"),
            history((3, 2010, 2012, "failed"), drug_id="unrelated"),
            history(*through_phase3, drug_id="rival"),
            history(*through_phase3, drug_id="asked", indication_id="breast"),
            history((2, 2010, 2012, "failed"), drug_id="stopped early"),
            history((3, 2010, None, "open"), drug_id="still open"),
            history((3, 2010, 2012, "failed"), drug_id="far", indication_id="gout", disease_group="Metabolic"),
        ]
    )
    drugs = pd.DataFrame({"drug_id": spells.drug_id.unique()})
    drugs["mechanisms"] = drugs.drug_id.map(dict.fromkeys(["asked", "rival", "stopped early", "still open"], "PD-1"))
    similar = similar_pairs(pd.Series([0]), spells, drugs)
    assert similar[["drug_id", "is_approved", "shares"]].to_numpy().tolist() == [
        ["rival", True, "mechanism, indication, kind of sponsor"],
        ["asked", True, "drug, disease group, kind of sponsor"],
        ["unrelated", False, "indication, kind of sponsor"],
    ]
    assert similar.outcome_date.dt.year.tolist() == [2008, 2008, 2012]


def test_the_earlier_pair_is_first_unless_it_fails_and_twins_share_their_chances():
    by_year = np.array([[0.4, 0.4], [0, 0.9], [0.5, 0.5], [0.5, 0.5], [0, 0]])
    chances = chance_of_being_first(by_year, pd.Series(["a", "a", "b", "b", "c"]))
    assert chances == pytest.approx([0.4, 0.6 * 0.9, 0.375, 0.375, 0])
