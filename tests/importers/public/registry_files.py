"""Small public files about invented drugs."""

import json
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.import_report import save_import
from p2app_orchestration.importers.public.importer import CORRECTION_TABLES, Options, import_public

SNAPSHOT = "2022-06-01"
CASES = Path(__file__).parent / "cases"
ASTHMA = ("zorbatinib", "Asthma")
PSORIASIS = ("zorbatinib", "Psoriasis")
PIVOTAL = {"phase": "PHASE3", "patients": 600}
FORMULA = "N-[4-(2-pyridyl)phenyl]-2-methylpropanamide"
REGISTER = f"""Name\tTYPE\tUNII\tDisplay Name
ZORBATINIB\tof\t1\tZORBATINIB
{FORMULA.upper()}\tsys\t1\tZORBATINIB
ACM-1234A\tcd\t1\tZORBATINIB
ZORVEXA\tbn\t2\tZORBATINIB MESYLATE
ZORBATINIB MESYLATE\tof\t2\tZORBATINIB MESYLATE
ACM-5678\tcd\t3\tACM-5678
"""


def trial(number=1, drug="Zorbatinib", condition="Asthma", **changes):
    """A completed industry phase 2 trial. `arms` maps "KIND title" to the arm's interventions."""
    return {
        "nct_id": f"NCT{number:08}",
        "title": f"A study of {drug}",
        "phase": "PHASE2",
        "status": "COMPLETED",
        "start": "2010-01-15",
        "end": "2012-03-10",
        "end_type": "ACTUAL",
        "patients": 60,
        "patients_type": "ACTUAL",
        "conditions": [condition],
        "arms": {"EXPERIMENTAL A": [drug], "PLACEBO_COMPARATOR B": ["Placebo"]},
        "sponsor": "Acme Pharma",
        "purpose": "TREATMENT",
        "why_stopped": None,
        "updated": SNAPSHOT,
        "results_on": None,
        "p_value": None,
        "registered": None,
        "kind": "INTERVENTIONAL",
        "collaborators": [],
        "other_names": {},
        "has_dmc": False,
    } | changes


def _drugs(trial):
    return list(dict.fromkeys(name for names in trial["arms"].values() for name in names))


def as_json(trial):
    arms = {tuple(label.split(" ", 1)): names for label, names in trial["arms"].items()}
    analyses = [{"pValue": trial["p_value"], "nonInferiorityType": "SUPERIORITY"}] if trial["p_value"] else []
    return {
        "protocolSection": {
            "identificationModule": {"nctId": trial["nct_id"], "briefTitle": trial["title"]},
            "statusModule": {
                "overallStatus": trial["status"],
                "whyStopped": trial["why_stopped"],
                "startDateStruct": {"date": trial["start"]},
                "primaryCompletionDateStruct": {"date": trial["end"], "type": trial["end_type"]},
                "studyFirstPostDateStruct": {"date": trial["registered"]},
                "resultsFirstSubmitDate": trial["results_on"],
                "lastUpdatePostDateStruct": {"date": trial["updated"]},
            },
            "sponsorCollaboratorsModule": {
                "leadSponsor": {"name": trial["sponsor"], "class": "INDUSTRY"},
                "collaborators": [{"name": name, "class": "INDUSTRY"} for name in trial["collaborators"]],
            },
            "oversightModule": {"oversightHasDmc": trial["has_dmc"]},
            "conditionsModule": {"conditions": trial["conditions"]},
            "designModule": {
                "studyType": trial["kind"],
                "phases": trial["phase"].split("/"),
                "designInfo": {"allocation": "RANDOMIZED", "primaryPurpose": trial["purpose"]},
                "enrollmentInfo": {"count": trial["patients"], "type": trial["patients_type"]},
            },
            "eligibilityModule": {
                "sex": "ALL",
                "minimumAge": "18 Years",
                "eligibilityCriteria": "Adult. Exclusion Criteria: flu",
            },
            "armsInterventionsModule": {
                "armGroups": [{"type": kind, "label": title} for kind, title in arms],
                "interventions": [
                    {
                        "type": "DRUG",
                        "name": name,
                        "otherNames": trial["other_names"].get(name, []),
                        "armGroupLabels": [arm[1] for arm in arms if name in arms[arm]],
                    }
                    for name in _drugs(trial)
                ],
            },
        },
        "resultsSection": {"outcomeMeasuresModule": {"outcomeMeasures": [{"type": "PRIMARY", "analyses": analyses}]}},
    }


def aact_texts(trials, old_spelling=False):
    """AACT's pipe-delimited tables, by file name."""

    def spell(value):
        old = value.replace("_", " ").replace("PHASE", "PHASE ").replace("ESTIMATED", "ANTICIPATED").title()
        return old if old_spelling else value

    tables = {}

    def add(table, **row):
        tables.setdefault(table, []).append({"id": len(tables.get(table, [])) + 1, "nct_id": t["nct_id"]} | row)
        return len(tables[table])

    for t in trials:
        add(
            "studies",
            study_type=spell(t["kind"]),
            phase=spell(t["phase"]),
            overall_status=spell(t["status"]),
            brief_title=t["title"],
            why_stopped=t["why_stopped"],
            has_dmc="t" if t["has_dmc"] else "f",
            start_date=t["start"],
            primary_completion_date=t["end"],
            primary_completion_date_type=spell(t["end_type"]),
            study_first_posted_date=t["registered"],
            results_first_submitted_date=t["results_on"],
            last_update_posted_date=t["updated"],
            enrollment=t["patients"],
            enrollment_type=spell(t["patients_type"]),
        )
        add("sponsors", agency_class=spell("INDUSTRY"), lead_or_collaborator="lead", name=t["sponsor"])
        for name in t["collaborators"]:
            add("sponsors", agency_class=spell("INDUSTRY"), lead_or_collaborator="collaborator", name=name)
        add("designs", allocation=spell("RANDOMIZED"), primary_purpose=spell(t["purpose"]))
        add("eligibilities", gender=spell("ALL"), minimum_age="18 Years", criteria="Adult.~Exclusion Criteria: flu")
        add("keywords", name="Gout", downcase_name="gout")
        for condition in t["conditions"]:
            add("conditions", name=condition, downcase_name=condition.lower())
        ids = {name: add("interventions", intervention_type=spell("DRUG"), name=name) for name in _drugs(t)}
        for label, names in t["arms"].items():
            kind, title = label.split(" ", 1)
            arm = add("design_groups", group_type=spell(kind), title=title)
            for name in names:
                add("design_group_interventions", design_group_id=arm, intervention_id=ids[name])
        outcome = add("outcomes", outcome_type=spell("PRIMARY"), title="Response")
        add("outcome_analyses", outcome_id=outcome, p_value=t["p_value"], non_inferiority_type=spell("SUPERIORITY"))
    return {f"{name}.txt": pd.DataFrame(rows).to_csv(sep="|", index=False) for name, rows in tables.items()}


def fda(*rows):
    """Rows of drug, indication and approval date."""
    header = "Generic Name,Date Designated,Orphan Designation,Approved Labeled Indication,Marketing Approval Date"
    return "\n".join([header, *(f'{drug},01/20/2009,"{text}","{text}",{day}' for drug, text, day in rows)]) + "\n"


def ema(*rows, generic="no"):
    """Rows of brand, substance, indication, and the dates of authorisation and refusal."""
    header = (
        "Category,Name of medicine,Active substance,Therapeutic indication,Marketing authorisation date,"
        "Refusal of marketing authorisation date,Generic"
    )
    lines = [",".join(["Human", *(f'"{cell}"' for cell in row), generic]) for row in rows]
    return "\n".join(["Content type:,Medicine", *[""] * 7, header, *lines]) + "\n"


def write_files(folder: Path, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def import_files(tmp_path, paths, **options):
    extract, report = import_public(paths, tmp_path / "out", Options(**options), lambda line: None)
    return extract, report


def imported(tmp_path, trials, files=None, **options):
    page = json.dumps({"studies": [as_json(trial) for trial in trials]})
    return import_files(tmp_path, [write_files(tmp_path / "in", {"page.json": page} | (files or {}))], **options)


def save(tmp_path, extract, report):
    save_import(extract, report, tmp_path / "out", CORRECTION_TABLES)


def labels(extract):
    """Status and date, by drug and indication."""
    return {
        (row.drug_id, row.indication_id): (
            row.status,
            None if pd.isna(row.outcome_date) else str(row.outcome_date.date()),
        )
        for row in extract.pairs.itertuples()
    }


def openfda(*records):
    return json.dumps({"meta": {"terms": "https://open.fda.gov/terms/"}, "results": records})


def application(number, approved, *supplements, kind="TYPE 1", status="AP"):
    """Of zorbatinib, with its efficacy supplements and one that changes no use."""
    submissions = [("ORIG", approved, kind), ("SUPPL", "20180606", "LABELING")]
    submissions += [("SUPPL", day, "EFFICACY") for day in supplements]
    fields = ("submission_type", "submission_status_date", "submission_class_code")
    return {
        "application_number": number,
        "products": [{"brand_name": "ZORBA", "active_ingredients": [{"name": "ZORBATINIB MESYLATE"}], "route": None}],
        "submissions": [dict(zip(fields, row, strict=True), submission_status=status) for row in submissions],
    }


def label(number, text, day="20210101", kind="HUMAN PRESCRIPTION DRUG"):
    names = {"application_number": [number], "brand_name": ["Zorba"], "generic_name": ["ZORBATINIB"]}
    return {
        "effective_time": day,
        "indications_and_usage": [f"1 INDICATIONS AND USAGE {text}"],
        "warnings": ["It may cause psoriasis."],
        "openfda": names | {"product_type": [kind]},
    }
