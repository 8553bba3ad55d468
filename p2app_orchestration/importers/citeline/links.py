"""Joins trials to pairs: drugs by name, diseases through the crosswalk."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from operator import itemgetter

import pandas as pd

from p2app_orchestration.importers.citeline.diseases import Crosswalk
from p2app_orchestration.importers.citeline.drugs import DrugNames
from p2app_orchestration.importers.citeline.exports import members
from p2app_orchestration.importers.citeline.statuses import PAIR
from p2app_orchestration.tables.reader.spelling import spelling_key

LINK = ["trial_id", *PAIR]


@dataclass
class Linking:
    links: list[tuple[str, str, str]] = field(default_factory=list)
    # trial_id, tested drug, disease and the reason, wherever those three gave no pair.
    misses: list[tuple[str, str, str, str]] = field(default_factory=list)
    # The number of trials of each drug name that no drug has, or that several have.
    unmatched_drugs: Counter[str] = field(default_factory=Counter)
    # For each Trialtrove disease that found no pair, the diseases for which its trials' drugs are developed.
    nearby_diseases: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def miss(self, trial_ids: list[str], drug: str, disease: str, reason: str) -> None:
        self.misses += [(trial_id, drug, disease, reason) for trial_id in trial_ids]


def link_trials(
    trials: pd.DataFrame,
    pairs: pd.DataFrame,
    names: DrugNames,
    corrected_drugs: Mapping[str, list[str]],
    crosswalk: Crosswalk,
) -> Linking:
    """Link each trial to the pairs that Pharmaprojects has for its primary drugs and its diseases."""
    programmes: dict[str, set[str]] = defaultdict(set)
    for drug_id, indication in pairs[PAIR].to_numpy().tolist():
        programmes[drug_id].add(indication)
    same, narrower = cache(crosswalk.same), cache(crosswalk.narrower)

    @cache
    def candidates(disease: str) -> tuple[set[str], set[str]]:
        return set(same(disease)), set(narrower(disease))

    def indications(drug_id: str, disease: str, terms: list[str]) -> tuple[set[str], str]:
        exact, kinds = candidates(disease)
        exact, kinds = exact & programmes[drug_id], kinds & programmes[drug_id]
        if len(exact) == 1 and not kinds:
            return exact, ""
        if len(exact | kinds) > 1 and (named := (exact | kinds) & {name for term in terms for name in same(term)}):
            return named, ""
        if exact or len(kinds) == 1:
            return exact or kinds, ""
        if kinds:
            return set(), "the drug has several programmes within this disease"
        if not same(disease) and not narrower(disease):
            return set(), "disease not matched"
        return set(), "the drug has no programme in this disease"

    @cache
    def drugs_named(name: str) -> tuple[list[str], bool]:
        key = spelling_key(name)
        return (corrected_drugs[key], True) if key in corrected_drugs else (names.ids_of(name) if name else [], False)

    linking, listed = Linking(), cache(members)
    # A programme's trials mostly name the same drug and disease, so they are linked together.
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    told = zip(
        *(trials[name].fillna("").tolist() for name in ("tested_drugs", "disease_types", "mesh_terms")), strict=True
    )
    for trial_id, cells in zip(trials["trial_id"].tolist(), told, strict=True):
        alike[cells].append(trial_id)
    for (tested, diseases, mesh_terms), trial_ids in alike.items():
        terms = listed(mesh_terms)
        studied = listed(diseases) or terms
        for name in listed(tested) or [""]:
            drug_ids, is_corrected = drugs_named(name)
            found = {(drug, disease): indications(drug, disease, terms) for drug in drug_ids for disease in studied}
            fitting = {drug for (drug, _), (linked, _) in found.items() if linked}
            if not (name and drug_ids and studied):
                reason = "no tested drug" if not name else "no disease" if drug_ids else "drug not matched"
                linking.miss(trial_ids, name, "", reason)
                if name and not drug_ids and not is_corrected:
                    linking.unmatched_drugs[name] += len(trial_ids)
            # Of several drugs with one name, the trial tests the one that is developed for its disease.
            elif len(fitting) > 1 and not is_corrected:
                linking.miss(trial_ids, name, "", "several drugs have this name")
                linking.unmatched_drugs[name] += len(trial_ids)
            else:
                for (drug, disease), (linked, reason) in found.items():
                    linking.links += [(trial_id, drug, indication) for indication in linked for trial_id in trial_ids]
                    if reason and (drug in fitting or not fitting):
                        linking.miss(trial_ids, name, disease, reason)
                        linking.nearby_diseases[disease].update(dict.fromkeys(programmes[drug], len(trial_ids)))
    linking.misses.sort(key=itemgetter(0))
    return linking


def correct_links(linking: Linking, corrections: pd.DataFrame) -> pd.DataFrame:
    """The links, with the user's rows for a trial in place of those found. A row without a pair unlinks its trial."""
    links = pd.DataFrame(linking.links, columns=LINK, dtype="str")
    kept = links[~links["trial_id"].isin(corrections["trial_id"].tolist())]
    return pd.concat([kept, corrections[LINK].dropna()]).drop_duplicates(ignore_index=True)


def uncertain_links(links: pd.DataFrame) -> pd.DataFrame:
    """The links of trials for which the exports do not say which drug was tested in which disease."""
    counts = links.groupby("trial_id")[PAIR].transform("nunique")
    return links[(counts > 1).all(axis="columns")].sort_values(LINK)
