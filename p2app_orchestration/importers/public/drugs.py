"""The extract's drugs: names, owners, and those of a dictionary's properties that do not tell how they fared."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd
from rapidfuzz.distance import OSA

from p2app_orchestration.importers.import_report import ImportReport
from p2app_orchestration.importers.public.dictionary import Dictionaries, Dictionary
from p2app_orchestration.importers.public.drug_names import DrugNames
from p2app_orchestration.importers.public.drug_words import codes_in, name_key, plain_drug_name
from p2app_orchestration.importers.public.modality import modality_of, origin_of
from p2app_orchestration.importers.public.registry import Registry
from p2app_orchestration.importers.public.regulators.holders import Holders
from p2app_orchestration.importers.public.sponsors import owner_of
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.importers.public.substances import Register
from p2app_orchestration.importers.public.trials import joined
from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.tables.corrections import read_corrections
from p2app_orchestration.tables.reader.words import split_list

DRUG_CORRECTIONS = Table(
    "drug_names",
    key=("text",),
    columns=(
        Column("text", "id", "An intervention's name, or any name of a drug", required=True),
        Column("drug", "text", "The drugs that it stands for, separated by |; empty for none", required=True),
    ),
)

# Curators describe a drug once it does well. A gap this wide, and this unlikely by chance, shows it.
_WIDEST_COVERAGE_GAP = 0.1
_CHANCE = 0.01
_LONGEST_PLAIN_LIST = 12


@dataclass(frozen=True)
class KnownDrugs:
    names: DrugNames
    dictionary: Dictionary
    register: Register


def identify_drugs(
    tables: list[tuple[Path, pd.DataFrame]], register: Register, registry: Registry, extract_folder: Path
) -> KnownDrugs:
    """From the dictionaries' tables, the registry and the user's corrections."""
    dictionaries = Dictionaries(tables)
    names = DrugNames(dictionaries.dictionary, registry.records, register)
    for row in read_corrections(extract_folder, DRUG_CORRECTIONS).fillna("").itertuples():
        names.correct(row.text, filter(None, map(str.strip, split_list(row.drug))))
    return KnownDrugs(names, dictionaries.with_facts(names.corrected), register)


def drugs_table(
    drugs: KnownDrugs,
    studies_of: Mapping[tuple[str, str], list[Study]],
    approved: Collection[str],
    launches: Mapping[str, date],
    holders: Mapping[str, Holders],
    registry: Registry,
    keep_hindsight: bool,
    report: ImportReport,
) -> pd.DataFrame:
    studies: dict[str, dict[str, Study]] = defaultdict(dict)
    for (drug, _), own in studies_of.items():
        studies[drug].update((study.nct_id, study) for study in own)
    written_as: dict[str, set[str]] = defaultdict(set)
    for item in {item for study in registry.studies for item in study.interventions}:
        if len(named := drugs.names.of_intervention(item)) == 1:
            written_as[named[0]].update((item.name, *item.other_names))
    origins = drugs.dictionary.properties.get("origins", {})
    other_names, rows = drugs.names.other_names, []
    for drug, own_studies in sorted(studies.items()):
        first = min(own_studies.values(), key=lambda study: (_known_from(study), study.nct_id))
        listed_as = [item for item in first.interventions if drugs.names.of_intervention(item) == (drug,)]
        texts = sorted(written_as[drug])
        # Of a drug's proper names, the one that trials use.
        written = " ".join(texts).casefold()
        usual = max([drug, *sorted(drugs.dictionary.proper_names.get(drug, ()))], key=written.count)
        name = _label(usual, drugs, texts)
        own_names = (drug, *other_names.get(drug, ()))
        listed = [text for own in own_names for text in drugs.dictionary.synonyms.get(own, ())]
        others = [_label(other, drugs, texts) for other in own_names[1:] if OSA.distance(other, drug) > 1]
        launch = launches.get(drug)
        rows.append(
            {
                "drug_id": drug,
                "name": name,
                "synonyms": joined(_synonyms(name, listed, others, texts)),
                "owner": owner_of(
                    own_studies.values(), launch, holders.get(drug, Holders()), registry.companies, registry.snapshot
                ),
                "modality": modality_of([drug, *sorted(origins.get(drug, ()))], listed_as),
                # With several drugs, the title may describe another.
                "origins": origin_of(listed_as, first.title if _tests_only(drug, first, drugs.names) else ""),
                "first_approval_date": launch,
            }
        )
    return _with_properties(pd.DataFrame(rows), approved, drugs.dictionary.properties, keep_hindsight, report)


def _known_from(study: Study) -> date:
    return study.study_first_posted_date or study.start_date or date.max


def _tests_only(drug: str, study: Study, names: DrugNames) -> bool:
    return all(set(names.of_intervention(item)) <= {drug} for item in study.interventions)


def _label(drug: str, drugs: KnownDrugs, texts: list[str]) -> str:
    """A name fit for a slide: the non-proprietary name, else the company's code, else the description."""
    if drug in drugs.names.search.code_spellings:
        return drugs.names.search.code_spellings[drug]
    spelled = drugs.dictionary.spellings.get(drug, "")
    if (codes := list(codes_in(spelled.lower()))) and name_key(spelled).endswith(name_key(codes[-1][1])):
        return codes[-1][1]
    if spelled.isupper() and len(drug) <= 5:
        return spelled
    if not drug.isalpha():
        pattern = re.compile(r"\W*".join(drug.split()), re.IGNORECASE)
        drug = next((found[0] for text in (spelled, *texts) if (found := pattern.search(text))), drug)
        if drug.replace(" ", "").isalpha() and all(word.istitle() or len(word) > 5 for word in drug.split()):
            drug = drug.lower()
        drug = re.sub(r" [a-z]\d*\b", lambda letter: letter[0].upper(), drug)
    return drug[0].upper() + drug[1:] if drug.split()[0].islower() else drug


def _synonyms(name: str, listed: list[str], others: list[str], texts: list[str]) -> list[str]:
    """One spelling of each. Of a long list, which is mostly catalogue numbers, only those that trials use."""
    used = " ".join(map(name_key, texts))
    is_long = len(set(map(name_key, listed))) > _LONGEST_PLAIN_LIST
    candidates = [text for text in listed if not is_long or name_key(text) in used]
    spellings = {name_key(name): "", name_key(plain_drug_name(name)): ""}
    for text in sorted([*candidates, *(text for text in others if name_key(text) in used)], key=len):
        is_code = text[1:].islower() and len(text.split()) <= 2 and text[-1].isdigit()
        spellings.setdefault(name_key(plain_drug_name(text)), text.upper() if is_code else text[0].upper() + text[1:])
    return list(spellings.values())


def _with_properties(
    table: pd.DataFrame,
    approved: Collection[str],
    properties: Mapping[str, Mapping[str, set[str]]],
    keep_hindsight: bool,
    report: ImportReport,
) -> pd.DataFrame:
    is_approved = table["drug_id"].isin(approved)
    for column, values in sorted(properties.items()):
        cells = pd.Series([joined(sorted(values.get(drug, ()))) for drug in table["drug_id"]], dtype="str")
        is_known = cells.notna()
        among_approved, among_others = is_known[is_approved].mean(), is_known[~is_approved].mean()
        tells_future = among_approved - among_others > _WIDEST_COVERAGE_GAP and _chance(is_known, is_approved) < _CHANCE
        if keep_hindsight or not tells_future:
            table[column] = cells.fillna(table[column]) if column in table else cells
        if tells_future:
            verdict = "Kept, so backtests will flatter" if keep_hindsight else "Left out (--keep-hindsight keeps it)"
            report.say(
                f"The dictionary has {column} for {among_approved:.0%} of approved drugs and {among_others:.0%} of "
                f"others, which tells the future. {verdict}."
            )
    return table


def _chance(is_known: pd.Series, is_approved: pd.Series) -> float:
    """Fisher's exact test, one-sided."""
    from scipy.stats import hypergeom  # Takes a second to load, and most imports do not need it.

    return hypergeom.sf((is_known & is_approved).sum() - 1, len(is_known), is_known.sum(), is_approved.sum())
