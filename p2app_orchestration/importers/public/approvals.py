"""Which pairs are approved, and when: by a regulator's own date wherever there is one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from p2app_orchestration.importers.public.diseases import group_and_area, is_cancer, is_covered_by, specific
from p2app_orchestration.importers.public.diseases.disease import PAIN
from p2app_orchestration.importers.public.outcomes import EARLIEST_POSSIBLE, ESTIMATED, Outcome, Pair
from p2app_orchestration.importers.public.pivotal_trials import (
    Estimate,
    Strength,
    estimates_of,
    is_first_to_try,
    may_yet_be_pivotal,
)
from p2app_orchestration.importers.public.regulators.decisions import Decision
from p2app_orchestration.importers.public.regulators.listing import Says
from p2app_orchestration.importers.public.study import Study

YEAR = timedelta(days=365)
# A drug's owner seeks new indications while its patent lasts. Later decisions are mostly on copies and formulations.
PATENT_LIFE = 12 * YEAR
# Journals have required registration since 2005; the pivotal trials of older drugs are mostly missing.
REGISTRY_COMPLETE_FROM = date(2005, 1, 1)
# Two regulators that decide within this time of each other have mostly read the same application.
SAME_APPLICATION = 2 * YEAR


def first_approvals(decisions: Iterable[Decision], years: Mapping[str, int]) -> dict[str, Outcome]:
    """When each drug was first approved, for any disease. `years` are a dictionary's."""
    firsts: dict[str, Outcome] = {}
    for decision in _in_order(decisions):
        for drug in decision.drugs if decision.is_approval and decision.day else ():
            firsts.setdefault(drug, _recorded(decision))
    for drug, year in years.items():
        if drug not in firsts or date(year, 12, 31) < (firsts[drug].day or date.max):
            firsts[drug] = Outcome("approved", date(year, 12, 31), "year", "the dictionary's year of first approval")
    return firsts


def approvals(
    decisions: Iterable[Decision], firsts: Mapping[str, Outcome], trials: Mapping[Pair, list[Study]], trials_until: date
) -> dict[Pair, Outcome]:
    """The approvals of the pairs that have trials, whenever they came. The trials were downloaded on `trials_until`."""
    of_drug: dict[str, list[Decision]] = defaultdict(list)
    for decision in _in_order(decisions):
        for drug in decision.drugs if decision.is_approval else ():
            of_drug[drug].append(decision)
    trials_of_drug: dict[str, dict[str, list[Study]]] = defaultdict(dict)
    for (drug, disease), studies in trials.items():
        trials_of_drug[drug][disease] = studies
    found: dict[Pair, Outcome] = {}
    for drug in of_drug.keys() & trials_of_drug.keys():
        history = _History(of_drug[drug], firsts.get(drug), trials_of_drug[drug], trials_until)
        found |= {(drug, disease): outcome for disease in history.trials if (outcome := history.approval(disease))}
    return found


@dataclass(frozen=True)
class _History:
    """All that is known of one drug."""

    # By day, with the undated last.
    decisions: Sequence[Decision]
    first: Outcome | None
    trials: Mapping[str, list[Study]]
    trials_until: date

    @property
    def launch(self) -> date | None:
        return self.first.day if self.first else None

    def approval(self, disease: str) -> Outcome | None:
        listed = [item for item in self.decisions if self._covers(item, disease)]
        if not listed:
            return None
        # The earliest decision by whose day the drug had this indication.
        known = next((item for item in listed if self._had_it_by_its_day(item, disease)), None)
        if self.first and self._is_unlisted_launch_for(disease, known):
            evidence = f"{listed[0]}; dated by {self.first.evidence}"
            return Outcome("approved", self.first.day, self.first.precision, evidence)
        if known and not self._may_be_late(known, disease, listed):
            return _recorded(known)
        return self._estimated(disease, listed, known)

    def _covers(self, decision: Decision, disease: str) -> bool:
        if not decision.regulator:
            return disease in decision.diseases  # A dictionary's broad terms are often only classes of drugs.
        if len(decision.drugs) > 1 and len(decision.diseases) > 1 and self._is_old_on(decision.day):
            return False  # Each of a combination's old ingredients may serve another of its diseases.
        return any(is_covered_by(disease, approved) for approved in decision.diseases)

    def _is_old_on(self, day: date | None) -> bool:
        return bool(self.launch and day and day > self.launch + PATENT_LIFE)

    def _had_it_by_its_day(self, decision: Decision, disease: str) -> bool:
        if decision.day and decision.says == Says.FIRST_APPROVED_ON:
            return any(is_covered_by(disease, first) for first in self._first_of_label(decision, decision.day))
        return decision.day is not None

    def _first_of_label(self, label: Decision, day: date) -> Sequence[str]:
        """Which of today's indications a medicine had on the day of its authorisation."""
        if len(label.diseases) == 1:
            return label.diseases
        filed = [name for name in label.diseases if any(is_covered_by(topic, name) for topic in label.filed_under)]
        candidates = filed if filed and specific(label.filed_under) == label.filed_under else label.diseases
        elsewhere = self._approved_between(label.diseases, day - SAME_APPLICATION, day + YEAR)
        read_out = {
            disease: estimate.day
            for disease in label.diseases
            for estimate in reversed(self._estimates(disease))
            if estimate.strength == Strength.FIRM
        }
        if day < REGISTRY_COMPLETE_FROM:
            read_out = {}
        # Its trial had read out when the application was decided, and not so long before that it was refused.
        in_time = [name for name in label.diseases if -1.5 * YEAR <= read_out.get(name, date.min) - day <= 0.25 * YEAR]
        nearly = [name for name in candidates if abs(read_out.get(name, date.min) - day) <= 1.5 * YEAR]
        # A label names its oldest indication first, as a rule, unless that one's trial read out much later.
        not_later = [name for name in candidates if read_out.get(name, day) <= day + YEAR]
        soon_after = self._approved_between(candidates, day, day + SAME_APPLICATION)
        return elsewhere + in_time or nearly[:1] or soon_after or not_later[:1] or candidates[:1]

    def _approved_between(self, diseases: Sequence[str], start: date, end: date) -> list[str]:
        """Those of the diseases that another list dates first, within a period."""
        dated = (item for item in self.decisions if item.says == Says.APPROVED_ON and item.day)
        shared = (
            [name for name in item.diseases if name in diseases] for item in dated if start <= (item.day or end) <= end
        )
        return next(filter(None, shared), [])

    def _is_unlisted_launch_for(self, disease: str, known: Decision | None) -> bool:
        """Whether a launch that no list explains, as in a dictionary's year, was for the only disease known."""
        launch = self.launch or date.max
        if any(item.day == launch and item.diseases for item in self.decisions):
            return False
        if known and (known.day or date.max) < launch + SAME_APPLICATION:
            return False
        is_only_disease = all(is_covered_by(disease, name) for item in self.decisions for name in item.diseases)
        return is_only_disease and (not known or any(not item.regulator for item in self.decisions))

    def _may_be_late(self, known: Decision, disease: str, listed: Sequence[Decision]) -> bool:
        """Whether the indication may be much older than the decision, in a market whose date no list gives."""
        if known.says == Says.APPROVED_BY:
            return True
        day = known.day or date.max - SAME_APPLICATION
        if known.regulator == "FDA":
            return False  # It is seldom much behind.
        earlier = [item for item in self.decisions if item.day and item.day + YEAR < day]
        if any(self._covers(item, disease) for item in earlier):
            return True  # An older product has it on today's label, and got it at some time since.
        if all(item.regulator for item in listed):
            return False
        # A dictionary has it too, from a label of unknown age. Japan is often years behind, unless Europe is too.
        if known.regulator == "PMDA":
            return not any(item.regulator == "EMA" and item.day and item.day < day + YEAR for item in listed)
        # The EMA authorises new forms of old drugs for their old uses, but also their moves into other fields.
        areas = {group_and_area(name)[1] for item in earlier[:1] for name in item.diseases}
        return self._is_old_on(day) and (not areas or group_and_area(disease)[1] in areas)

    def _estimates(self, disease: str) -> list[Estimate]:
        """A trial that read out long before the launch led to no approval. After the patent's end, only one for a new
        use did: the others test copies and new forms."""
        found, launch = estimates_of(self.trials.get(disease, ()), self.trials_until, is_cancer(disease)), self.launch
        return [
            item
            for item in found
            if not launch
            or (launch - YEAR <= item.day and (not self._is_old_on(item.day) or self._is_new_use(disease, item)))
        ]

    def _is_new_use(self, disease: str, estimate: Estimate) -> bool:
        """It is outside the field of the launch, or got a product of its own; and nothing shows it to be older."""
        labels = [(item.day, item) for item in self.decisions if item.day and item.diseases]
        fields = {group_and_area(name)[1] for day, item in labels if day == self.launch for name in item.diseases}
        has_own_product = any(
            item.says == Says.FIRST_APPROVED_ON
            and self._covers(item, disease)
            and day < estimate.day + SAME_APPLICATION
            for day, item in labels
        )
        # Pain belongs to every field.
        is_other_field = bool(fields) and disease != PAIN and group_and_area(disease)[1] not in fields
        return (
            estimate.strength == Strength.FIRM
            and (has_own_product or is_other_field)
            and not any(day + YEAR < estimate.day and self._had(item, disease) for day, item in labels)
            and is_first_to_try(estimate, self.trials[disease])
        )

    def _had(self, decision: Decision, disease: str) -> bool:
        is_todays_label = decision.says == Says.FIRST_APPROVED_ON and len(decision.diseases) > 1
        return not is_todays_label and self._covers(decision, disease)

    def _estimated(self, disease: str, listed: Sequence[Decision], known: Decision | None) -> Outcome | None:
        """An approval whose first date no list gives.

        Unless some list had it before the trials were downloaded, it may have come later than they show. It is then
        dated only by a trial that has read out, and otherwise left open while any trial may still lead to it.
        """
        latest = min(filter(None, [known.day if known else None, *(item.as_of for item in listed)]), default=date.max)
        is_pending = any(may_yet_be_pivotal(study, self.trials_until) for study in self.trials[disease])
        # An old drug's indications are old too, unless a company is still after one that no dictionary has.
        is_old_use = self._is_old_on(self.trials_until) and not (is_pending and all(item.regulator for item in listed))
        has_come = latest <= self.trials_until or is_old_use
        if not has_come and self._lacked_until(listed) >= self.trials_until:
            return _recorded(known) if known else None
        estimate = next(iter(self._estimates(disease)), None)
        if estimate and not (has_come and self.launch):
            is_safe = estimate.strength == Strength.FIRM and (has_come or estimate.day + YEAR <= self.trials_until)
            estimate = estimate if is_safe else None
        if self._is_doubtful(listed) and not (estimate and estimate.strength == Strength.FIRM):
            return None
        if known and known.day:
            # A real date is preferred, unless a trial shows that it is years late or the drug is an old one.
            margin = YEAR if has_come and estimate and estimate.strength == Strength.FIRM else SAME_APPLICATION
            is_late = estimate.day + margin < known.day if estimate else has_come and self._is_old_on(known.day)
            if not is_late:
                return _recorded(known)
        if estimate:
            day = max(min(estimate.day, latest), self.launch or date.min)
            return Outcome("approved", day, ESTIMATED, f"{listed[0]}; dated by the pivotal trial {estimate.trial_id}")
        if is_pending and not has_come:
            return None
        if self.launch and not REGISTRY_COMPLETE_FROM <= self.launch <= self.trials_until:
            evidence = f"{listed[0]}; dated by the drug's first approval"
            return Outcome("approved", self.launch, EARLIEST_POSSIBLE, evidence)
        return (
            _recorded(known) if known else Outcome("approved", evidence=f"{listed[0]}; no pivotal trial is registered")
        )

    def _is_doubtful(self, listed: Sequence[Decision]) -> bool:
        """Only a dictionary claims the indication, for a drug so new that its pivotal trials must be registered."""
        is_new = bool(self.launch and self.launch >= REGISTRY_COMPLETE_FROM)
        has_label = any(item.regulator and item.diseases for item in self.decisions)
        return is_new and has_label and not any(item.regulator for item in listed)

    def _lacked_until(self, listed: Sequence[Decision]) -> date:
        """The day of an older release of a list that had the medicine, but not yet for this disease."""
        if not all(item.regulator for item in listed):
            return date.min
        labels = {item.medicine for item in listed if item.says == Says.FIRST_APPROVED_ON}
        since = min((item.as_of or date.min for item in listed if item.medicine in labels), default=date.min)
        days = (item.as_of for item in self.decisions if item.medicine in labels)
        return max((day for day in days if day and day < since), default=date.min)


def _recorded(decision: Decision) -> Outcome:
    return Outcome("approved", decision.day, "day" if decision.day else "", str(decision))


def _in_order(decisions: Iterable[Decision]) -> list[Decision]:
    return sorted(decisions, key=lambda item: (item.day or date.max, item.source, item.medicine, item.text))
