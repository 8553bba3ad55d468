"""Writes an extract as Trialtrove and Pharmaprojects exports, with the traps that real ones have."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

PHASES = {"1": "I", "1/2": "I/II", "2": "II", "2/3": "II/III", "3": "III", "4": "IV"}
TRIAL_STATUSES = {"completed": "Completed", "terminated": "Terminated", "unknown": "(N/A)"}
TRIAL_LISTS = {
    "Therapeutic Area": "therapeutic_areas",
    "Patient Segment": "patient_segments",
    "Sponsor/Collaborator": "sponsors",
    "Sponsor/Collaborator Type": "sponsor_types",
    "Countries": "locations",
    "Study Keywords": "design_keywords",
    "Trial Tag/Attribute": "attributes",
    "Trial Outcomes": "outcomes",
}
TRIAL_VALUES = {
    "Lead Sponsor": "lead_sponsor",
    "Lead Sponsor Type": "lead_sponsor_type",
    "Primary Endpoints Reported Date": "results_date",
    "Primary Endpoint": "primary_endpoint",
    "Patient Population": "patient_population",
    "Exclusion Criteria": "exclusion_criteria",
    "Patient Gender": "gender",
    "Min Patient Age": "min_age",
    "Min Patient Age Unit": "min_age_unit",
    "Max Patient Age": "max_age",
    "Max Patient Age Unit": "max_age_unit",
    "Target Accrual": "target_accrual",
    "Actual Accrual (No. of patients)": "actual_accrual",
    "Identified Sites": "sites",
    "Study Design": "design",
}
DRUG_LISTS = {
    "Company": "owner",
    "Drug Country": "countries",
    "Mechanism Of Action": "mechanisms",
    "Target": "targets",
    "Therapeutic Class": "therapeutic_classes",
    "Drug Type": "origins",
    "Delivery Route": "routes",
    "Delivery Medium": "media",
}


def pharmaprojects_diseases(extract) -> pd.Series:
    """Each indication's name as Pharmaprojects would spell it, by indication_id."""
    indications = extract.indications.set_index("indication_id")
    british = indications.name.str.lower().str.replace("leukemia", "leukaemia").str.replace("esoph", "oesoph")
    return ("Cancer, " + british).where(indications.therapeutic_area == "Oncology", british.str.capitalize())


def write_citeline_exports(extract, folder: Path, trial_files: int = 3) -> Path:
    """Overlapping Trialtrove files of three makes, with outdated versions; the drug view; the programme feed."""
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    trials = _trials(extract, random)
    for number in range(trial_files):
        part = trials.iloc[number::trial_files]
        repeats = trials.sample(frac=0.1 / trial_files, random_state=random)
        outdated = trials.sample(frac=0.1 / trial_files, random_state=random).assign(
            **{"Trial Status": "Open", "Trial Outcomes": None, "Primary Completion Date Type": "Anticipated"}
        )
        outdated["Last Modified Date"] -= pd.Timedelta(days=400)
        _write_trials(pd.concat([part, repeats, outdated]), folder / f"trialtrove_{number + 1}", number % 3)
    _write_workbook(_drug_view(extract), folder / "pharmaprojects_drugs.xlsx")
    _feed(extract).to_csv(folder / "pharmaprojects_programmes.csv", index=False)
    return folder


def _write_trials(rows, stem, make):
    if make == 0:
        _write_workbook(rows, stem.with_suffix(".xlsx"))
        return
    rows = rows.apply(lambda values: values.str.replace("\n", "; ") if values.dtype == "str" else values)
    if make == 1:
        through_r = rows.rename(columns=lambda header: re.sub(r"\W", ".", header))
        through_r.to_csv(stem.with_suffix(".csv"), na_rep="NA", index=False)
    else:
        older = rows.rename(columns={"Sponsor/Collaborator": "Sponsor"})
        older["Sponsor/Collaborator Type"] = older["Sponsor/Collaborator Type"].str.upper()
        older.to_csv(
            stem.with_suffix(".csv"), sep=";", decimal=",", date_format="%d-%b-%Y", encoding="utf-16", index=False
        )


def _write_workbook(rows, path):
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        pd.DataFrame({"Search": ["Trial Phase is I to IV"]}).to_excel(book, sheet_name="Query", index=False)
        rows.to_excel(book, sheet_name="Results", index=False, startrow=2)


def _lines(values):
    return values.str.replace("|", "\n")


def _joined(values, by):
    return (values + "\n").groupby(by).sum().str.removesuffix("\n")


def _trials(extract, random):
    trials, snapshot = extract.trials.set_index("trial_id"), pd.Timestamp(extract.snapshot)
    links = extract.trial_pairs.merge(extract.drugs[["drug_id", "name"]])
    # A third of the trials know their drug by its code.
    tested = links.name.where(random.random(len(links)) > 1 / 3, "syn " + links.drug_id.str.lower())
    tested = tested[~links.duplicated(["trial_id", "drug_id"])]
    terms = links.indication_id.map(pharmaprojects_diseases(extract))
    areas = extract.indications.set_index("name").therapeutic_area
    diseases = trials.disease_types.str.split("|").explode().dropna().astype("str")
    diseases = diseases.map(areas).fillna(trials.therapeutic_areas.str.split("|").str[0]) + ": " + diseases
    ongoing = pd.Series(random.choice(["Open", "Closed", "Temporarily Closed"], len(trials)), trials.index)
    rows = pd.DataFrame(
        {
            "Trial Phase": trials.phase.map(PHASES),
            "Trial Status": trials.status.map(TRIAL_STATUSES).fillna(ongoing),
            "Disease": _joined(diseases, diseases.index),
            "MeSH Term": _joined(terms, links.trial_id),
            "Primary Tested Drug": _joined(tested, links.trial_id),
            "Other Tested Drug": pd.Series(random.choice(extract.drugs.name, len(trials)), trials.index),
            "Start Date": trials.start_date,
            "Start Date Type": "Actual",
            "Primary Completion Date": trials.end_date.fillna(snapshot - pd.Timedelta(days=30)),
            "Primary Completion Date Type": trials.end_date.notna().map({True: "Actual", False: "Anticipated"}),
            **{header: _lines(trials[name]) for header, name in TRIAL_LISTS.items()},
            **{header: trials[name] for header, name in TRIAL_VALUES.items()},
            "Last Modified Date": snapshot,
        }
    )
    rows = rows.rename_axis("Trial ID").reset_index()
    return pd.concat([rows, rows.head(2).assign(**{"Trial ID": ["X1", "X2"], "Trial Phase": ["Other", "(N/A)"]})])


def _drug_view(extract):
    pairs = extract.pairs.assign(disease=extract.pairs.indication_id.map(pharmaprojects_diseases(extract)))
    approved, failed = pairs[pairs.status == "approved"], pairs[pairs.status == "failed"]
    snapshot, year = pd.Timestamp(extract.snapshot), pd.Timedelta(days=365)
    events = pd.concat(
        rows.assign(date=day, type=kind, details=text + rows.disease)
        for rows, day, kind, text in [
            (pairs, pairs.filing_date, "First Filing", "The US; approval sought for "),
            (approved, approved.outcome_date, "New Approval", "The US; "),
            (approved, (approved.outcome_date + year).clip(upper=snapshot), "Additional Launches", "Japan; "),
            (failed, failed.outcome_date, "Discontinued Products", ""),
            (pairs, pairs.orphan_date, "Orphan Drug Status Granted", "The EU; "),
        ]
    )
    events = events.dropna(subset="date").sort_values("date", ascending=False).reset_index(drop=True)
    drugs = extract.drugs.set_index("drug_id")
    best = pairs.status.map({"approved": 0, "active": 1, "failed": 2}).groupby(pairs.drug_id).min()
    rows = {
        "Generic Drug Name": drugs.name,
        "Drug Names": drugs.name + "\nSYN-" + drugs.index,
        "Global Status": best.map({0: "Launched", 1: "Phase II Clinical Trial", 2: "Discontinued"}),
        "Drug Disease": _joined(pairs.disease, pairs.drug_id),
        **{header: _lines(drugs[name]) for header, name in DRUG_LISTS.items()},
        "Event Date": _joined(events.date.dt.strftime("%Y/%m/%d"), events.drug_id),
        "Event Type": _joined(events.type, events.drug_id),
        "Event Details": _joined(events.details, events.drug_id),
    }
    return pd.DataFrame(rows).rename_axis("Citeline Drug ID").reset_index()


def _feed(extract):
    pairs = extract.pairs.merge(extract.drugs[["drug_id", "name"]])
    phase2, phase3 = "Phase II Clinical Trial", "Phase III Clinical Trial"
    # By country, the current and the highest status of an approved, an active and a failed pair.
    countries = {
        "USA": [("Launched", "Launched"), (phase3, phase3), ("Discontinued", phase2)],
        "Japan": [("Discontinued", phase3), ("Suspended", phase2), ("No Development Reported", phase2)],
    }
    position = pairs.status.map({"approved": 0, "active": 1, "failed": 2})
    return pd.concat(
        pd.DataFrame(
            {
                "drugId": pairs.drug_id,
                "drugPrimaryName": pairs.name,
                "diseaseName": pairs.indication_id.map(pharmaprojects_diseases(extract)),
                "countryName": country,
                "currentStatus": [statuses[at][0] for at in position],
                "highestStatusReached": [statuses[at][1] for at in position],
            }
        )
        for country, statuses in countries.items()
    )
