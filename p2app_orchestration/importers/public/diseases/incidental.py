"""In a download that was made for some diseases, others come in by the side, and most of their trials are missing."""

from collections import Counter
from collections.abc import Collection

from p2app_orchestration.importers.public.diseases.areas import group_and_area
from p2app_orchestration.importers.public.diseases.conditions import StudyDiseases
from p2app_orchestration.importers.public.diseases.hierarchy import narrowed, specific
from p2app_orchestration.importers.public.study import Study

_FEWEST_TRIALS_TO_JUDGE = 1000
_LEAST_SHARE_OF_MAIN_AREA = 0.6
_LEAST_SHARE_ALONE = 0.15
# So many trials of its own show that a disease of the main area was asked for.
_ENOUGH_TRIALS_ALONE = 25


def incidental_diseases(diseases: Collection[str], studies: Collection[Study], reader: StudyDiseases) -> set[str]:
    """In a download of mainly one therapeutic area, the diseases that are nearly always named beside another."""
    counts = Counter(tuple(study.conditions) for study in studies)
    listed = {texts: narrowed({name for text in texts for name in reader.of_condition(text)}) for texts in counts}
    areas: Counter[str] = Counter()
    for texts, count in counts.items():
        areas.update(dict.fromkeys((group_and_area(name)[1] for name in listed[texts]), count))
    if len(studies) < _FEWEST_TRIALS_TO_JUDGE or max(areas.values(), default=0) < _LEAST_SHARE_OF_MAIN_AREA * len(
        studies
    ):
        return set()
    main = {name for name in diseases if group_and_area(name)[1] == areas.most_common(1)[0][0]}
    named: Counter[str] = Counter()
    alone: Counter[str] = Counter()
    for texts, count in counts.items():
        for name in (firm := specific(listed[texts])):
            named[name] += count
            # "Solid tumours" beside a cancer is no second disease; beside nausea it is.
            alone[name] += count * (len(firm if name in main else listed[texts]) == 1)
    kept = {name for name in diseases if alone[name] > _LEAST_SHARE_ALONE * named[name]}
    return set(diseases) - kept - {name for name in main if alone[name] >= _ENOUGH_TRIALS_ALONE}
