"""What drug dictionaries say: names, properties, first approvals and approved indications."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.public.diseases import diseases_in, specific
from p2app_orchestration.importers.public.drug_names import DrugNames, is_general
from p2app_orchestration.importers.public.layouts import DRUG_LISTS
from p2app_orchestration.importers.public.words import words
from p2app_orchestration.tables.reader.spelling import is_missing_value

_SEPARATORS = re.compile(r"[|\n]|; ")
_NOT_ONE_DRUG = re.compile(r"\bregimen\b|therapy$|surgery$", re.IGNORECASE)
# Longer synonyms are chemical formulas, which no trial uses.
_LONGEST_SYNONYM = 70


@dataclass
class Dictionary:
    # By column of the extract's drugs, then by drug.
    properties: dict[str, dict[str, set[str]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(set)))
    first_approval_year: dict[str, int] = field(default_factory=dict)
    # The drug, the indication's text and the file that says so.
    approvals: set[tuple[str, str, str]] = field(default_factory=set)


def read_dictionary(tables: list[tuple[Path, pd.DataFrame]], names: DrugNames) -> Dictionary:
    """Join the tables by name and ChEMBL id, and teach `names` their synonyms."""
    dictionary = Dictionary()
    if not tables:
        return dictionary
    rows = pd.concat([frame.assign(file=path.name) for path, frame in tables], ignore_index=True)
    # Every preferred name is claimed before any synonym.
    own_names = [name for name in rows["name"].unique() if not (_NOT_ONE_DRUG.search(name) or is_general(name))]
    own_names.sort(key=lambda name: (len(name), name))
    rows["drug"] = rows["name"].map({name: names.add_drug(name) for name in own_names})
    by_id = rows[rows["chembl_id"] != ""].dropna(subset="drug").groupby("chembl_id")["drug"].min()
    rows["drug"] = rows["drug"].where(rows["name"] != "", rows["chembl_id"].map(by_id))
    target_names = rows[(rows["target_id"] != "") & (rows["targets"] != "")].groupby("target_id")["targets"].min()
    rows = rows.dropna(subset="drug")

    for drug, synonym in _members(rows, "synonyms"):
        if len(synonym) <= _LONGEST_SYNONYM:
            names.add(synonym, drug)
    for column in DRUG_LISTS:
        for drug, value in _members(rows, column):
            dictionary.properties[column][drug].add(value)
    acting = rows[(rows["targets"] != "") & (rows["action"] != "")]
    stand_ins = {
        "mechanisms": acting.assign(mechanisms=acting["targets"] + " " + acting["action"].str.lower()),
        "targets": rows.assign(targets=rows["target_id"].map(target_names).astype("str").fillna("")),
    }
    for column, frame in stand_ins.items():
        described = set(dictionary.properties[column])
        for drug, value in _members(frame, column):
            if drug not in described:
                dictionary.properties[column][drug].add(value)

    dictionary.first_approval_year = rows.groupby("drug")["first_approval"].min().dropna().astype(int).to_dict()
    # ChEMBL gives an indication phase 4 for an approval, not for a phase 4 trial.
    is_approved = (rows["is_approved"].str.lower() == "true") | rows["max_phase"].isin(["4", "4.0"])
    indications: dict[tuple[str, str], set[str]] = defaultdict(set)
    for drug, file, text in rows.loc[is_approved, ["drug", "file", "indication"]].itertuples(index=False):
        indications[drug, file].add(text)
    dictionary.approvals = {
        (drug, text, file) for (drug, file), texts in indications.items() for text in _stated(texts)
    }
    return dictionary


def _stated(indications: set[str]) -> list[str]:
    """ChEMBL spreads a label's "squamous cell carcinoma" over that of every organ; those were never approved."""
    vague = [set(words(text)) for text in indications if not specific(diseases_in(text)) and len(words(text)) > 2]
    return [text for text in indications if not any(broad < set(words(text)) for broad in vague)]


def _members(rows: pd.DataFrame, column: str) -> Iterator[tuple[str, str]]:
    filled = rows[rows[column] != ""]
    for drug, cell in sorted(set(zip(filled["drug"].tolist(), filled[column].tolist(), strict=True))):
        for member in _SEPARATORS.split(cell):
            if not is_missing_value(member.strip()):
                yield drug, member.strip()
