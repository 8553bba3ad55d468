"""Which drug a trial tests in which disease."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import date

from p2app_orchestration.importers.public.diseases import (
    SUPPORTIVE_CARE,
    UNSPECIFIED_CANCER,
    UnlistedDiseases,
    diseases_in,
    is_cancer,
    specific,
)
from p2app_orchestration.importers.public.drug_names import DrugNames, is_placebo, own_name
from p2app_orchestration.importers.public.registry import DRUG_KINDS
from p2app_orchestration.importers.public.study import Arm, Intervention, Study
from p2app_orchestration.tables.reader.spelling import name_key

# A drug on the market for this long is the standard care that a newer drug is added to.
ESTABLISHED_AFTER_YEARS = 10

_CONTROL_KINDS = ("activecomparator", "placebocomparator", "shamcomparator", "nointervention")
_CONTROL_TITLE = re.compile(r"^(?:placebo|control|comparator|standard)", re.IGNORECASE)
_VERSUS = re.compile(r"\b(?:versus|vs|compared (?:with|to))\b", re.IGNORECASE)


class Linker:
    def __init__(
        self,
        names: DrugNames,
        unlisted: UnlistedDiseases,
        disease_corrections: Mapping[str, set[str]],
        first_approvals: Mapping[str, date],
    ) -> None:
        self._names, self._unlisted = names, unlisted
        self._corrections, self._first_approvals = disease_corrections, first_approvals

    def drugs_in(self, intervention: Intervention, study: Study) -> tuple[str, ...]:
        if intervention.kind not in DRUG_KINDS:
            return ()
        drugs = self._names.find(intervention.name)
        if drugs or is_placebo(intervention.name) or self._names.is_corrected(intervention.name):
            return drugs
        by_other_name = next(filter(None, map(self._names.find, sorted(intervention.other_names))), ())
        return by_other_name or self._names.corrected(*filter(None, [own_name(intervention.name, study.title)]))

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

    def pairs_of(self, study: Study, diseases: set[str]) -> set[tuple[str, str]]:
        """Every tested drug with every disease, unless the arms that give a drug say which diseases they are for."""
        diseases = specific(diseases)
        pairs = set()
        for drug in self.tested_drugs(study) if diseases else ():
            arms = (
                [arm for arm in study.arms if drug in self._drugs(study, arm.interventions)]
                if len(diseases) > 1
                else []
            )
            named = [diseases & diseases_in(arm.title) for arm in arms]
            pairs |= {(drug, disease) for disease in (set().union(*named) if named and all(named) else diseases)}
        return pairs

    def tested_drugs(self, study: Study) -> set[str]:
        """The drugs that set the experimental arms apart, without the partners and supportive drugs among them."""
        given = self._drugs(study, study.interventions)
        controls = [arm for arm in study.arms if _is_control(arm)]
        if len(controls) == len(study.arms):
            controls = [arm for arm in controls if arm.kind != "activecomparator"]
        tested = self._drugs(study, [item for arm in study.arms if arm not in controls for item in arm.interventions])
        if not any(arm.interventions for arm in study.arms):
            tested = given
        in_controls = self._drugs(study, [item for arm in controls for item in arm.interventions])
        titled = set(self._names.named_in(study.title)) | {drug for drug in tested if self._is_coded_in(study, drug)}
        if tested and tested <= in_controls:
            # Doses are compared, or controls cross over; unless what differs is something that was not understood.
            differs = {item.name for arm in study.arms if arm not in controls for item in arm.interventions} - {
                item.name for arm in controls for item in arm.interventions
            }
            if not all(self._names.find(name) or is_placebo(name) for name in differs):
                return set()
        else:
            tested -= in_controls
        if len(tested) > 1:
            tested = (tested & titled) or tested
            if not in_controls and len(sides := _VERSUS.split(study.official_title or study.brief_title)) > 1:
                before, after = set(self._names.named_in(sides[0])), set(self._names.named_in(" ".join(sides[1:])))
                tested = (tested - after if before & after else tested & before) or tested
            tested = {drug for drug in tested if not self._is_established(drug, study)} or tested
        return tested

    def _drugs(self, study: Study, interventions: Iterable[Intervention]) -> set[str]:
        return {drug for intervention in interventions for drug in self.drugs_in(intervention, study)}

    @staticmethod
    def _is_coded_in(study: Study, drug: str) -> bool:
        return name_key(drug) in name_key(study.title).replace("-", "")

    def _is_established(self, drug: str, study: Study) -> bool:
        approved, start = self._first_approvals.get(drug), study.start_date
        return bool(approved and start and start.year - approved.year >= ESTABLISHED_AFTER_YEARS)


def _is_control(arm: Arm) -> bool:
    return arm.kind in _CONTROL_KINDS or bool(_CONTROL_TITLE.match(arm.title))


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
