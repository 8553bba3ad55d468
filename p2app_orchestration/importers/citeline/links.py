"""Joins trials to pairs: drugs by name, diseases through the crosswalk."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import pandas as pd

from p2app_orchestration.importers.citeline.diseases import Crosswalk
from p2app_orchestration.importers.citeline.drugs import DrugNames
from p2app_orchestration.importers.citeline.exports import members
from p2app_orchestration.importers.citeline.statuses import PAIR
from p2app_orchestration.tables.reader.spelling import spelling_key

LINK = ["trial_id", *PAIR]


@dataclass(frozen=True)
class Linking:
    links: pd.DataFrame
    # trial_id, tested drug, disease and the reason, wherever those three gave no pair.
    misses: pd.DataFrame
    # The number of trials of each drug name that no drug has, or that several have.
    unmatched_drugs: Counter[str]
    # For each Trialtrove disease that found no pair, the diseases for which its trials' drugs are developed.
    nearby_diseases: dict[str, Counter[str]]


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
        corrected = corrected_drugs.get(spelling_key(name)) if corrected_drugs else None
        return (names.ids_of(name) if name else [], False) if corrected is None else (corrected, True)

    # A programme's trials mostly name the same drug and disease, so each such group is linked once.
    told = trials[["tested_drugs", "disease_types", "mesh_terms"]].fillna("")
    groups = trials[["trial_id"]].assign(group=told.groupby(list(told), sort=False).ngroup())
    firsts = told[~groups["group"].duplicated()]
    counts, listed = groups["group"].value_counts().sort_index().tolist(), cache(members)
    links: list[tuple[int, str, str]] = []
    misses: list[tuple[int, str, str, str]] = []
    unmatched: Counter[str] = Counter()
    nearby: dict[str, Counter[str]] = defaultdict(Counter)
    for group, (tested, diseases, mesh_terms) in enumerate(zip(*(firsts[name].tolist() for name in told), strict=True)):
        terms = listed(mesh_terms)
        studied = listed(diseases) or terms
        for name in listed(tested) or [""]:
            drug_ids, is_corrected = drugs_named(name)
            found = [(drug, disease, *indications(drug, disease, terms)) for drug in drug_ids for disease in studied]
            fitting = {drug for drug, _, linked, _ in found if linked}
            if not found:
                reason = "no tested drug" if not name else "no disease" if drug_ids else "drug not matched"
                misses.append((group, name, "", reason))
                if name and not drug_ids and not is_corrected:
                    unmatched[name] += counts[group]
            # Of several drugs with one name, the trial tests the one that is developed for its disease.
            elif len(fitting) > 1 and not is_corrected:
                misses.append((group, name, "", "several drugs have this name"))
                unmatched[name] += counts[group]
            else:
                for drug, disease, linked, reason in found:
                    links += [(group, drug, indication) for indication in linked]
                    if reason and (drug in fitting or not fitting):
                        misses.append((group, name, disease, reason))
                        nearby[disease].update(dict.fromkeys(programmes[drug], counts[group]))
    missed = _by_trial(groups, misses, ["trialtrove_drug", "trialtrove_disease", "reason"])
    return Linking(_by_trial(groups, links, PAIR), missed, unmatched, nearby)


def _by_trial(groups: pd.DataFrame, rows: Sequence[tuple], columns: list[str]) -> pd.DataFrame:
    dtypes = {"group": "int64"} | dict.fromkeys(columns, "str")
    frame = pd.DataFrame(dict.fromkeys(rows).keys(), columns=list(dtypes)).astype(dtypes)
    return groups.merge(frame, on="group").drop(columns="group")


def correct_links(linking: Linking, corrections: pd.DataFrame) -> pd.DataFrame:
    """The links, with the user's rows for a trial in place of those found. A row without a pair unlinks its trial."""
    kept = linking.links[~linking.links["trial_id"].isin(corrections["trial_id"].tolist())]
    return pd.concat([kept, corrections[LINK].dropna().drop_duplicates()], ignore_index=True)


def uncertain_links(links: pd.DataFrame) -> pd.DataFrame:
    """The links of trials for which the exports do not say which drug was tested in which disease."""
    links = links[links["trial_id"].duplicated(keep=False)]
    counts = links.groupby("trial_id")[PAIR].transform("nunique")
    return links[(counts > 1).all(axis="columns")].sort_values(LINK)
