"""Which diseases a trial studies."""

from collections import Counter
from collections.abc import Mapping

from p2app_orchestration.importers.public.diseases import (
    SUPPORTIVE_CARE,
    UNSPECIFIED_CANCER,
    UnlistedDiseases,
    diseases_in,
    is_cancer,
    specific,
)
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.tables.reader.spelling import name_key


class Linker:
    def __init__(self, unlisted: UnlistedDiseases, disease_corrections: Mapping[str, set[str]]) -> None:
        self._unlisted, self._corrections = unlisted, disease_corrections

    def diseases_of_condition(self, condition: str) -> set[str]:
        if name_key(condition) in self._corrections:
            return self._corrections[name_key(condition)]
        return diseases_in(condition) or set(filter(None, [self._unlisted.name_of(condition)]))

    def diseases_of(self, study: Study) -> set[str]:
        """The conditions decide; the title settles a vague one, and picks among several."""
        corrected = [text for text in study.conditions if name_key(text) in self._corrections]
        others = [text for text in study.conditions if text not in corrected]
        given = {disease for text in corrected for disease in self.diseases_of_condition(text)}
        if corrected and not others:
            return given
        listed, titled = diseases_in(*others), diseases_in(study.brief_title)
        if any(map(is_cancer, listed)):
            if study.primary_purpose == "supportivecare" or SUPPORTIVE_CARE in titled:
                return given | {SUPPORTIVE_CARE}
            if study.primary_purpose == "prevention":
                return given | {disease for disease in listed if not is_cancer(disease)}
            titled = set(filter(is_cancer, specific(titled) or diseases_in(study.official_title)))
            return given | (specific(listed & titled) or specific(listed) or specific(titled) or listed)
        unlisted = {disease for text in others for disease in self.diseases_of_condition(text)}
        return given | ((listed & titled) or listed or set(filter(is_cancer, titled)) or unlisted or titled)


# In the whole registry every disease has trials of its own. One that is nearly always named beside another
# came in by the side, in a download made for other diseases: most of its trials are missing.
_FEWEST_TRIALS_TO_JUDGE = 1000
_LEAST_SHARE_ALONE = 0.15


def incidental_diseases(studies: list[Study]) -> set[str]:
    if len(studies) < _FEWEST_TRIALS_TO_JUDGE:
        return set()
    named: Counter[str] = Counter()
    alone: Counter[str] = Counter()
    for study in studies:
        diseases = {disease for text in study.conditions for disease in diseases_in(text)} - {UNSPECIFIED_CANCER}
        named.update(specific(diseases))
        alone.update(diseases if len(diseases) == 1 else ())
    return {disease for disease, count in named.items() if alone[disease] < _LEAST_SHARE_ALONE * count}
