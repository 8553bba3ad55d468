"""Lists what matched and what did not, with a suggestion, in the columns of the correction tables."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd
from rapidfuzz import fuzz, process

from p2app_orchestration.importers.citeline.diseases import Crosswalk, split_area, words_of
from p2app_orchestration.importers.citeline.drugs import DrugNames
from p2app_orchestration.tables.reader.spelling import spelling_key

# Each suggestion searches every name, so only the names with the most trials get one.
_MOST_SUGGESTIONS = 2_000
_LEAST_DRUG_SIMILARITY = 80
_LEAST_DISEASE_SCORE = 60


def unmatched_drugs(trial_counts: Counter[str], names: DrugNames) -> pd.DataFrame:
    keys, rows = list(names.spellings), []
    for position, (name, count) in enumerate(_by_count(trial_counts)):
        # "paclitaxel (albumin-bound)" may or may not be paclitaxel: that is for the user to say.
        key = spelling_key(name)
        key = key if key in names.spellings else spelling_key(name.split("(")[0].split(",")[0])
        if key not in names.spellings and position < _MOST_SUGGESTIONS:
            match = process.extractOne(spelling_key(name), keys, scorer=fuzz.ratio, score_cutoff=_LEAST_DRUG_SIMILARITY)
            key = match[0] if match else ""
        drug_ids = names.ids_of(key) if key else []
        rows += [(name, drug_id, names.spellings[key], count) for drug_id in drug_ids] or [(name, "", "", count)]
    return pd.DataFrame(rows, columns=["trialtrove_drug", "drug_id", "suggested_name", "trials"])


def matched_diseases(trial_counts: Counter[str], crosswalk: Crosswalk) -> pd.DataFrame:
    rows = []
    for disease, count in _by_count(trial_counts):
        how = "same words" if crosswalk.corrected(disease) is None else "correction"
        rows += [(disease, indication, how, count) for indication in crosswalk.same(disease)]
        rows += [(disease, indication, "narrower", count) for indication in crosswalk.narrower(disease)]
    return pd.DataFrame(rows, columns=["trialtrove_disease", "indication_id", "match", "trials"])


def unmatched_diseases(
    trial_counts: Counter[str], crosswalk: Crosswalk, indications: list[str], nearby: Mapping[str, Counter[str]]
) -> pd.DataFrame:
    """A suggestion rests on likeness of words, and on what the drugs of the disease's trials are developed for."""
    texts = [" ".join(words_of(name)) for name in indications]
    rows: list[tuple[str, str, str, int]] = []
    for disease, count in _by_count(trial_counts):
        if crosswalk.same(disease) or crosswalk.narrower(disease) or crosswalk.corrected(disease) is not None:
            continue
        scores: Counter[str] = Counter()
        if len(rows) < _MOST_SUGGESTIONS:
            text = " ".join(words_of(split_area(disease)[1]))
            for _, score, position in process.extract(text, texts, scorer=fuzz.token_set_ratio, limit=None):
                indication = indications[position]
                scores[indication] = round(score + 100 * min(1, nearby.get(disease, Counter())[indication] / count))
        best = [name for name, score in _by_count(scores)[:3] if score >= _LEAST_DISEASE_SCORE]
        rows.append((disease, best[0] if best else "", "; ".join(best[1:]), count))
    return pd.DataFrame(rows, columns=["trialtrove_disease", "indication_id", "other_suggestions", "trials"])


def _by_count(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))
