"""Which drugs a trial tests, and in which of its diseases. Nothing later than the trial's start decides it."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from functools import cache

from p2app_orchestration.importers.public.diseases import diseases_in, group_and_area, is_cancer, specific
from p2app_orchestration.importers.public.drug_names import DrugNames
from p2app_orchestration.importers.public.drug_words import is_imaging_agent, is_placebo
from p2app_orchestration.importers.public.study import DRUG_KINDS, Arm, Intervention, Study

# A drug on the market for this long is the standard care that a newer drug is added to.
ESTABLISHED_AFTER_YEARS = 10

_CONTROL_KINDS = ("activecomparator", "placebocomparator", "shamcomparator", "nointervention")
_CONTROL_TITLE = re.compile(r"^(?:placebo|control|comparator|standard(?!.*(?:\+|\bplus\b|\bwith\b)))", re.IGNORECASE)
_CONTROL_NAME = re.compile(r"^(?:active )?(?:comparator|control|rescue|background)\b", re.IGNORECASE)
_VERSUS = re.compile(r"\b(?:versus|vs|compared (?:with|to)|in comparison (?:with|to))\b", re.IGNORECASE)


class TestedDrugs:
    __test__ = False  # For pytest, which goes by the name.

    def __init__(self, names: DrugNames, first_approvals: Mapping[str, date]) -> None:
        self.names, self._first_approvals = names, first_approvals

    def pairs(self, study: Study, diseases: set[str]) -> set[tuple[str, str]]:
        """Every tested drug with every disease, unless the arms that give a drug say which diseases they are for."""
        pairs = set()
        tested = {drug for drug in self.of(study) if not is_imaging_agent(drug)} if diseases else set()
        for drug in tested:
            arms = study.arms if len(diseases) > 1 else ()
            named = [diseases & diseases_in(arm.title) for arm in arms if drug in self._drugs(study, arm.interventions)]
            own = set().union(*named) if named and all(named) else diseases
            if (prevented := _infections_named(drug)) and not any(map(is_cancer, own)):
                # A vaccine's trials also list the diseases of the vaccines that are given with it.
                own = own & prevented or (own if len(tested) == 1 else set())
            pairs |= {(drug, disease) for disease in own}
        return pairs

    def of(self, study: Study) -> set[str]:
        """The drugs that set the experimental arms apart, without the partners and supportive drugs among them."""
        experimental, controls = _sides(study)
        tested, in_controls = self._drugs(study, experimental), self._drugs(study, controls)
        if tested <= in_controls:
            # Doses are compared, or controls cross over; unless what differs is something that was not understood.
            differs = [item for item in set(experimental) - set(controls) if not is_placebo(item.name)]
            if unknown := [item for item in differs if not self.names.of_intervention(item)]:
                has_drug = any(item.kind in DRUG_KINDS for item in unknown)
                return self.names.new_in_title(study.brief_title) - in_controls if has_drug else set()
        else:
            tested -= in_controls
        if len(tested) > 1:
            tested = self.names.among(tested, study.title) or tested
            if not in_controls and len(sides := _VERSUS.split(study.official_title or study.brief_title)) > 1:
                before, after = self.names.among(tested, sides[0]), self.names.among(tested, " ".join(sides[1:]))
                tested = (tested - after if before & after else before) or tested
            tested = {drug for drug in tested if not self._is_established(drug, study)} or tested
        return tested

    def _drugs(self, study: Study, interventions: Iterable[Intervention]) -> set[str]:
        return {drug for item in interventions for drug in self.names.of_intervention(item, study.start_date)}

    def _is_established(self, drug: str, study: Study) -> bool:
        approved, start = self._first_approvals.get(drug), study.start_date
        return bool(approved and start and start.year - approved.year >= ESTABLISHED_AFTER_YEARS)


@cache
def _infections_named(drug: str) -> frozenset[str]:
    named = specific(diseases_in(drug))
    return frozenset(named if any(group_and_area(name)[1] == "Infectious Disease" for name in named) else ())


def _sides(study: Study) -> tuple[list[Intervention], list[Intervention]]:
    """What the experimental arms are given, and what the controls are."""
    if not any(arm.interventions for arm in study.arms):
        controls = [item for item in study.interventions if _CONTROL_NAME.match(item.name)]
        return [item for item in study.interventions if item not in controls] or controls, controls
    is_control = list(map(_is_control, study.arms))
    if all(is_control):
        is_control = [arm.kind != "activecomparator" for arm in study.arms]
    if all(is_control):
        is_control = [any(is_placebo(item.name) for item in arm.interventions) for arm in study.arms]
    sides: tuple[list[Intervention], list[Intervention]] = ([], [])
    for arm, side in zip(study.arms, is_control, strict=True):
        sides[side].extend(arm.interventions)
    return sides


def _is_control(arm: Arm) -> bool:
    return arm.kind in _CONTROL_KINDS or bool(_CONTROL_TITLE.match(arm.title))
