"""Gives the FDA's orphan designations to pairs.

The FDA lists a designation under a chemical name or a description, and renames it when the drug is approved. By name
alone, having a designation would thus tell the future. So the others are looked up among the chemical names, or
go by their sponsor: to the drug that it was then trying in that disease, and that the description fits best.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from p2app_orchestration.importers.public.diseases import is_covered_by
from p2app_orchestration.importers.public.drug_search import REMARK, Drugs
from p2app_orchestration.importers.public.drug_words import is_code, is_english, is_formula, name_key
from p2app_orchestration.importers.public.drugs import KnownDrugs
from p2app_orchestration.importers.public.modality import could_describe
from p2app_orchestration.importers.public.outcomes import Pair
from p2app_orchestration.importers.public.programmes import Programmes
from p2app_orchestration.importers.public.regulators.decisions import Decision
from p2app_orchestration.importers.public.regulators.listing import Says
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.importers.public.words import words

# A sponsor's trial that began this near to a designation may be of the designated drug.
YEARS_BEFORE, YEARS_AFTER = 6, 4
_LONGEST_NAME_WORDS = 3
# A word that more descriptions have, such as "humanized", tells no drug from another.
_MOST_USES_OF_A_CLUE = 40
_LEAST_SHARE_OF_FORMULA = 0.5


class _Unexplained(NamedTuple):
    day: date
    text: str
    # The sponsor's pairs that it could be.
    candidates: list[Pair]


def orphan_dates(
    decisions: Iterable[Decision],
    pairs: Collection[Pair],
    programmes: Programmes,
    drugs: KnownDrugs,
    launches: Mapping[str, date],
) -> dict[Pair, date]:
    """Each pair's first designation."""
    designations = [(item.day, item) for item in decisions if item.says == Says.DESIGNATED_ON and item.day]
    named = _drugs_named([item for _, item in designations], drugs)
    diseases_of = defaultdict(list)
    for drug, disease in pairs:
        diseases_of[drug].append(disease)

    found: list[tuple[Pair, date]] = []
    others = []
    for day, item in designations:
        own = [
            (drug, studied)
            for drug in named.get(item.medicine, item.drugs)
            for studied in diseases_of.get(drug, ())
            if any(is_covered_by(studied, disease) for disease in item.diseases)
        ]
        found += [(pair, day) for pair in own]
        # A drug in a description may be only a payload or a target.
        if not (own and item.medicine in named):
            others.append((day, item))

    by_name = {pair for pair, _ in found}
    unexplained = []
    for day, item in others:
        candidates = [
            (drug, disease)
            for (drug, disease), studies in programmes.of(item.sponsor, item.diseases).items()
            if (drug, disease) not in by_name
            and any(_is_near(study, day) for study in studies)
            and launches.get(drug, date.max) > day
            and programmes.is_behind(item.sponsor, drug)
            and (is_code(drug) if item.medicine in named else could_describe(item.medicine, drug))
        ]
        unexplained.append(_Unexplained(day, item.medicine, candidates))
    found += _best_fits(unexplained, drugs)
    return dict(sorted(found, key=lambda item: item[1], reverse=True))


def _drugs_named(designations: Sequence[Decision], drugs: KnownDrugs) -> dict[str, Drugs]:
    """The drugs of each text that is a name, not a description. A chemical name is one if a dictionary has it."""
    keys = {item.medicine: (name_key(item.medicine), name_key(REMARK.sub(" ", item.medicine))) for item in designations}
    names, asked = drugs.names, {key for own in keys.values() for key in own}
    listed: dict[str, str | None] = {
        key: drug for drug, own in drugs.dictionary.formulas.items() for key in own if key in asked
    }
    for key, substance in drugs.register.substances_named(asked).items():
        listed[key] = (substance.is_official and names.drug_named(substance.name)) or listed.get(key)
    found = {}
    for item in designations:
        drug = next(filter(None, map(listed.get, keys[item.medicine])), None)
        is_short = len(item.medicine.split()) <= _LONGEST_NAME_WORDS and not is_formula(item.medicine)
        if is_short and not all(map(names.aliases.is_unnamed, item.drugs)):
            found[item.medicine] = item.drugs
        elif drug:
            found[item.medicine] = names.corrected(drug)
    return found


def _is_near(study: Study, day: date) -> bool:
    start = study.start_date or study.study_first_posted_date
    return bool(start and -YEARS_BEFORE <= start.year - day.year <= YEARS_AFTER)


def _best_fits(unexplained: Sequence[_Unexplained], drugs: KnownDrugs) -> list[tuple[Pair, date]]:
    """Of several candidates, the one whose other names have most of the description's telling words, such as its
    target. Failing that, the one that is a candidate in most of the diseases for which the text is designated."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for item in unexplained:
        votes[item.text].update({drug for drug, _ in item.candidates})
    uses = Counter(word for text in votes for word in set(words(text)))
    spellings = {
        drug: [name_key(name) for name in (drug, *drugs.dictionary.synonyms.get(drug, ()))]
        for counts in votes.values()
        for drug in counts
    }
    registered = drugs.register.all_names_of({own[0] for own in spellings.values()})
    best = {}
    for text, counts in votes.items():
        clues = {word for word in words(text) if len(word) > 3 and (is_formula(text) or _is_clue(word, uses))}
        scores = {}
        for drug, count in counts.items():
            formulas = [*drugs.dictionary.formulas.get(drug, ()), *registered.get(spellings[drug][0], ())]
            names = " ".join([*spellings[drug], *formulas])
            shared = sum(clue in names for clue in clues)
            has_formula = any("yl" in name and len(name) > len(text) / 3 for name in formulas)
            if not (is_formula(text) and has_formula and shared < _LEAST_SHARE_OF_FORMULA * len(clues)):
                scores[drug] = shared, count
        winners = [drug for drug, score in scores.items() if score == max(scores.values())]
        best[text] = winners if len(winners) == 1 else []
    return [(pair, item.day) for item in unexplained for pair in item.candidates if pair[0] in best[item.text]]


def _is_clue(word: str, uses: Mapping[str, int]) -> bool:
    return uses[word] <= _MOST_USES_OF_A_CLUE and not (is_english(word) and len(word) < 8)
