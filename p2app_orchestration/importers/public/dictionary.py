"""What drug dictionaries say: names, properties, first approvals and approved indications."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from p2app_orchestration.importers.public import drug_words
from p2app_orchestration.importers.public.diseases import diseases_in, specific
from p2app_orchestration.importers.public.drug_search import Drugs
from p2app_orchestration.importers.public.drug_words import codes_in, has_stem, name_key, plain_drug_name
from p2app_orchestration.importers.public.layouts import Layout
from p2app_orchestration.importers.public.words import words
from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.tables.reader.spelling import is_missing_value

DRUG_LISTS = ("mechanisms", "targets", "origins", "therapeutic_classes", "routes")
_TEXTS = (
    "name",
    "synonyms",
    "codes",
    "chembl_id",
    "target_id",
    "action",
    "indication",
    "heading",
    "is_approved",
    "max_phase",
)

# One wide layout serves a user's dictionary, DrugBank's vocabulary, oncoPharmaDB and ChEMBL's tables and downloads.
DICTIONARY = Layout(
    Table(
        "dictionary",
        key=(),
        columns=(
            *(Column(name, "text", "") for name in (*_TEXTS, *DRUG_LISTS, "references")),
            Column("first_approval", "year", "The year of the drug's first approval, for any disease"),
        ),
    ),
    (
        *({"name", column} for column in ("synonyms", "chembl_id", "first_approval", *DRUG_LISTS)),
        {"chembl_id", "synonyms"},
        {"chembl_id", "mechanisms"},
        {"chembl_id", "indication", "max_phase"},
        {"chembl_id", "heading", "max_phase"},
        {"target_id", "targets"},
    ),
    {
        header: column
        for column, headers in {
            "name": "nci_concept_display_name pref_name drug_name drug generic_name molecule_name "
            "parent_molecule_name common_name",
            "synonyms": "synonym alias aliases",
            "codes": "research_codes",
            "mechanisms": "mechanism mechanism_of_action",
            "targets": "target target_symbol target_name",
            "origins": "origin drug_type molecule_type parent_molecule_type",
            "indication": "disease_efo_label efo_term efo_terms efo_name",
            "heading": "mesh_heading",
            "chembl_id": "molecule_chembl_id parent_molecule_chembl_id parent_molecule",
            "target_id": "target_chembl_id",
            "action": "drug_action_type",
            "first_approval": "drug_year_first_approval",
            "is_approved": "drug_approved_indication",
            "max_phase": "max_phase_for_ind max_phase_for_indication",
            "references": "refs",
        }.items()
        for header in headers.split()
    },
)

_SEPARATORS = re.compile(r"[|\n]|; |;$")
# ChEMBL says who gave each name: "Zorvexa (TN)", "Zorbatinib (INN, USAN)".
_NAMERS = re.compile(r" ?[(\[][A-Z]{2,}[\w ,/:-]*[)\]]$")
# An antibody's chemical name holds its code: "(human monoclonal ACM1234 heavy chain)".
_CLONE = re.compile(r"monoclonal (?:clone )?([A-Za-z]{2,5}-?\d{3,}) (?:heavy|light|gamma|kappa)")
_REGIMEN = re.compile(r"\bregimen\b|therapy$|surgery$", re.IGNORECASE)
_ISOTOPE = re.compile(r"(?:lutetium|yttrium|actinium|technetium|gallium|indium|lead)\W(?:\w\w\W)?\d+m?", re.IGNORECASE)
_MEMBER = re.compile(r"[A-Za-z-]{7,}(?: [A-Za-z]+){0,2}")
_BIOSIMILAR = re.compile(r" biosimilar\b.*", re.IGNORECASE)
# Longer synonyms, and those with locants, are chemical formulas, which no trial uses.
_LONGEST_SYNONYM = 70
_FORMULA = re.compile(r"\d,\d.*-|[\[{]|\d-\(|\)-\d|^\d+-\d\d-\d$|=")


@dataclass
class Dictionary:
    # The drugs that each name stands for, by its key: several for a combination, none for a regimen.
    known: dict[str, Drugs] = field(default_factory=dict)
    # Codes that several companies use, each with the drug that the dictionaries mean by it.
    doubtful_codes: dict[str, str] = field(default_factory=dict)
    # Each drug's name as it is spelled, and its other names.
    spellings: dict[str, str] = field(default_factory=dict)
    synonyms: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # The keys of each drug's chemical names and other synonyms that are too long for a trial to use.
    formulas: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # The proper names that the dictionaries prefer for each drug.
    proper_names: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # By column of the extract's drugs, then by drug.
    properties: dict[str, dict[str, set[str]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(set)))
    first_approval_year: dict[str, int] = field(default_factory=dict)
    # The drug, the indication's text and the file that says so.
    approvals: set[tuple[str, str, str]] = field(default_factory=set)


class Dictionaries:
    """The tables, joined by name and by ChEMBL's id."""

    def __init__(self, tables: list[tuple[Path, pd.DataFrame]]) -> None:
        self.dictionary = Dictionary()
        empty = pd.DataFrame(columns=[*DICTIONARY.table.column_names, "file"])
        rows = pd.concat([frame.assign(file=path.name) for path, frame in tables] or [empty], ignore_index=True)
        # ChEMBL's old table of drugs has no column of names: the first synonym is the name.
        unnamed = (rows["name"] == "") & (rows["synonyms"] != "")
        rows.loc[unnamed, "name"] = [_names_in(cell)[0] for cell in rows.loc[unnamed, "synonyms"]]
        rows["indication"] = rows["indication"].where(rows["indication"] != "", rows["heading"])
        rows["drug"] = rows["name"].map(self._learn_names(rows))
        by_id = rows[rows["chembl_id"] != ""].dropna(subset="drug").groupby("chembl_id")["drug"].min()
        rows["drug"] = rows["drug"].where(rows["name"] != "", rows["chembl_id"].map(by_id))
        self._rows = rows

    def _learn_names(self, rows: pd.DataFrame) -> dict[str, str]:
        """Returns the drug of each preferred name."""
        files, synonyms = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        named = rows.loc[rows["name"] != "", ["name", "file", "synonyms", "codes"]].drop_duplicates()
        for name, file, *cells in zip(*(named[column].tolist() for column in named), strict=True):
            files[name].add(file)
            synonyms[name].update(*map(_names_in, filter(None, cells)))
        single = [name for name in sorted(files, key=lambda name: (len(name), name)) if _is_one_drug(name)]
        # Every preferred name is claimed before any synonym.
        claims: dict[str, str] = {}
        drugs = {}
        for name in single:
            plain = plain_drug_name(_BIOSIMILAR.sub("", name))
            keys = [name_key(plain), name_key(name), name_key(re.sub(r"^\d (?=[a-z]+$)", "", plain))]
            drugs[name] = next((claims[key] for key in keys if key in claims), plain)
            for key in keys[:2]:
                claims.setdefault(key, drugs[name])
        usable = {name: sorted((name_key(s), s) for s in synonyms[name] if _is_distinctive(s)) for name in files}
        merged = _same_drugs(drugs, claims, usable, files, named["file"].value_counts().to_dict())

        known = self.dictionary.known
        known |= {key: (merged(drug),) for key, drug in claims.items() if len(key) > 2}
        disputed = _disputed_codes({name: merged(drug) for name, drug in drugs.items()}, usable)
        for name in single:
            if drugs[name].isalpha():
                self.dictionary.proper_names[merged(drugs[name])].add(drugs[name])
            drug = drugs[name] = merged(drugs[name])
            if drug == plain_drug_name(name):
                self.dictionary.spellings.setdefault(drug, name)
            long_names = (text for text in synonyms[name] if len(text) > _LONGEST_SYNONYM or _FORMULA.search(text))
            self.dictionary.formulas[drug] += sorted(map(name_key, long_names))
            for key, synonym in [(name_key(name), name), *usable[name]]:
                # Crowd-sourced synonyms stray: the salt of one drug is no name of another.
                moiety = name_key(plain_drug_name(synonym)) if " " in synonym else key.removesuffix("hydrochloride")
                is_stray = known.get(moiety, (drug,)) != (drug,)
                if len(key) > 2 and not is_stray and key not in disputed and known.setdefault(key, (drug,)) == (drug,):
                    self.dictionary.synonyms[drug].append(synonym)
        for name in sorted(files.keys() - drugs.keys()):
            members = [known.get(name_key(plain_drug_name(part)), ()) for part in name.split("/")]
            is_combination = len(members) > 1 and all(members) and not _REGIMEN.search(name)
            for key, synonym in usable[name]:
                # Only a single word, as a brand or an acronym is: the members of a longer name are found by themselves.
                if len(words(synonym)) == 1 and not has_stem(key):
                    known.setdefault(key, sum(members, ()) if is_combination else ())
        for key in [key for key in known if drug_words.is_reused_code(key) and len(known[key]) == 1]:
            if key not in name_key(known[key][0]):
                self.dictionary.doubtful_codes[key] = known.pop(key)[0]
        return drugs

    def with_facts(self, ids_of: Callable[[str], Drugs]) -> Dictionary:
        """Add properties and approvals, under each drug's id in the extract."""
        dictionary, rows = self.dictionary, self._rows
        target_names = rows[(rows["target_id"] != "") & (rows["targets"] != "")].groupby("target_id")["targets"].min()
        rows = rows.dropna(subset="drug")
        ids = {drug: ids_of(drug) for drug in rows["drug"].unique()}
        rows = rows.assign(drug=rows["drug"].map({drug: own[0] for drug, own in ids.items() if len(own) == 1}))
        rows = rows.dropna(subset="drug")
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
        # ChEMBL's downloads also give phase 4 for a phase 4 trial or a drug's class: only a label is an approval.
        has_label = (rows["references"] == "") | rows["references"].str.contains(r"DailyMed|\bFDA\b|\bEMA\b")
        is_approved = (rows["is_approved"].str.lower() == "true") | (rows["max_phase"].isin(["4", "4.0"]) & has_label)
        indications: dict[tuple[str, str], set[str]] = defaultdict(set)
        for drug, file, cell in rows.loc[is_approved, ["drug", "file", "indication"]].itertuples(index=False):
            indications[drug, file].update(filter(None, cell.split("|")))
        dictionary.approvals = {
            (drug, text, file) for (drug, file), texts in indications.items() for text in _stated(texts)
        }
        return dictionary


def _same_drugs(
    drugs: Mapping[str, str],
    claims: Mapping[str, str],
    synonyms: Mapping[str, list[tuple[str, str]]],
    files: Mapping[str, set[str]],
    file_sizes: Mapping[Any, int],
) -> Callable[[str], str]:
    """Dictionaries prefer different names for one drug. Two are joined if one is a synonym of the other, or they
    share a company code, unless some dictionary lists both. A proper name is kept, and the largest dictionary's."""
    listed_in, merged = defaultdict[str, set[str]](set), dict[str, str]()
    for name, drug in drugs.items():
        listed_in[drug] |= files[name]

    size_of = {drug: max(map(file_sizes.__getitem__, own)) for drug, own in listed_in.items()}

    def root(drug: str) -> str:
        while drug in merged:
            drug = merged[drug]
        return drug

    def rank(drug: str) -> tuple[bool, int, int, str]:
        return drug.replace(" ", "").isalpha() and drug.count(" ") < 3, size_of[drug], -len(drug), drug

    coded: dict[str, str] = {}
    for name, drug in drugs.items():
        named = {root(claims[key]) for key, _ in synonyms[name] if key in claims} - {root(drug)}
        # A name that covers several drugs of one dictionary is a family's.
        is_family = any(not listed_in[a].isdisjoint(listed_in[b]) for a, b in combinations(named, 2))
        codes = [key for key, text in synonyms[name] if key[-3:].isdigit() and key in dict(codes_in(text.lower()))]
        # Two companies may use one code, so it joins only a drug that has no proper name.
        sharing = {coded.setdefault(key, drug) for key in codes}
        for other in sorted((set() if is_family else named) | sharing):
            lower, higher = sorted((root(drug), root(other)), key=rank)
            # "X" and "X vedotin" are never one.
            is_derived = set(lower.split()) < set(higher.split()) or set(higher.split()) < set(lower.split())
            is_same = not rank(lower)[0] or (other in named and not is_derived)
            if is_same and listed_in[lower].isdisjoint(listed_in[higher]):
                merged[lower] = higher
                listed_in[higher] |= listed_in[lower]
    return root


def _disputed_codes(drugs: Mapping[str, str], synonyms: Mapping[str, list[tuple[str, str]]]) -> set[str]:
    """Codes that are given to two drugs with non-proprietary names. The registry is left to settle them."""
    claimants = defaultdict(set)
    for name, drug in drugs.items():
        for key, _ in synonyms[name] if has_stem(drug) else ():
            if key[-3:].isdigit():
                claimants[key].add(drug)
    return {key for key, own in claimants.items() if len(own) > 1}


def _names_in(cell: str) -> list[str]:
    names = [_NAMERS.sub("", name.strip(' "')) for name in _SEPARATORS.split(cell)]
    return names + _CLONE.findall(cell)


def _is_one_drug(name: str) -> bool:
    is_combination = "/" in name and all(_MEMBER.fullmatch(part) for part in name.split("/"))
    is_formula = len(name) > _LONGEST_SYNONYM / 2 and _FORMULA.search(name)
    return not (
        _REGIMEN.search(name)
        or _ISOTOPE.fullmatch(name)
        or is_combination
        or is_formula
        or _is_class(plain_drug_name(name))
    )


def _is_class(name: str) -> bool:
    """Such as "PD1 Inhibitor", but not "PD1 Inhibitor ACM-1234"."""
    parts = words(name)
    if drug_words.is_general(name) or drug_words.is_class(parts[-1]):
        return True
    return any(map(drug_words.is_class, parts)) and all(map(drug_words.is_english, parts))


def _is_distinctive(synonym: str) -> bool:
    """Short synonyms, such as "CAL", stand for many things; so do brands that are words, such as "Precision"."""
    if not 2 < len(synonym) <= _LONGEST_SYNONYM or _FORMULA.search(synonym):
        return False
    parts = words(synonym)
    key = "".join(parts)
    if _is_class(synonym) or _ISOTOPE.fullmatch(synonym) or drug_words.is_placebo(synonym) or drug_words.is_target(key):
        return False
    if drug_words.is_english(key) and not (drug_words.is_rare(key) or drug_words.is_chemical(key)):
        return False
    return len(key) + (len(parts) == 2 and len(parts[0]) == 1) + (not key.isalpha()) >= 5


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
