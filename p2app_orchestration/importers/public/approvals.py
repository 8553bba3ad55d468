"""Which pairs are approved, and when: by a regulator's own date wherever there is one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta

from p2app_orchestration.importers.public.diseases import is_cancer, is_covered_by
from p2app_orchestration.importers.public.drug_history import (
    APPROVAL_TO_PHASE_4,
    REGISTRY_COMPLETE_FROM,
    SAME_APPLICATION,
    YEAR,
    DrugHistory,
    is_other_field,
)
from p2app_orchestration.importers.public.outcomes import EARLIEST_POSSIBLE, ESTIMATED, Outcome, Pair
from p2app_orchestration.importers.public.pivotal_trials import Estimate, Strength, first_phase_4, may_yet_be_pivotal
from p2app_orchestration.importers.public.regulators.decisions import Decision
from p2app_orchestration.importers.public.regulators.ema import EMA
from p2app_orchestration.importers.public.regulators.fda_accelerated import FDA_ACCELERATED
from p2app_orchestration.importers.public.regulators.fda_orphan import FDA_ORPHAN
from p2app_orchestration.importers.public.regulators.listing import Says
from p2app_orchestration.importers.public.regulators.openfda import OPENFDA
from p2app_orchestration.importers.public.study import Study

# An approval seldom comes earlier than this before its estimate.
_EARLY = timedelta(days=240)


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
        history = DrugHistory(of_drug[drug], firsts.get(drug), trials_of_drug[drug], trials_until)
        found |= {(drug, disease): outcome for disease in history.trials if (outcome := _approval(history, disease))}
    return found


def _approval(drug: DrugHistory, disease: str) -> Outcome | None:
    listed = [item for item in drug.decisions if drug.covers(item, disease)]
    known = next((item for item in listed if drug.had_by_its_day(item, disease)), None)
    return _Use(drug, disease, listed, known).approval() if listed else None


@dataclass(frozen=True)
class _Use:
    """One disease for which some list or dictionary has the drug."""

    drug: DrugHistory
    disease: str
    # The decisions that cover it, by day.
    listed: list[Decision]
    # The earliest of them by whose day the drug had it.
    known: Decision | None

    def approval(self) -> Outcome | None:
        """The best date that there is: a regulator's, a pivotal trial's, or the earliest possible."""
        known = _recorded(self.known) if self.known else None
        if self.drug.first and self._was_unlisted_launch():
            return replace(self.drug.first, evidence=f"{self.listed[0]}; dated by {self.drug.first.evidence}")
        if known and not self._may_be_older():
            return known
        # A list that is newer than the trials may show an approval that came after them.
        if not self._has_come and self._lacked_until() >= self.drug.trials_until:
            return known
        estimate = self._estimate()
        if self._is_doubtful() and not (estimate and estimate.strength == Strength.FIRM):
            return None
        if known and not self._is_much_older(estimate):
            return known
        if estimate:
            gap = self._known_day - estimate.day
            # The earliest trial errs early, and the known decision late.
            day = estimate.day + gap / 2 if gap < SAME_APPLICATION else estimate.day
            return self._estimated(day, f"the pivotal trial {estimate.trial_id}")
        if not self._has_come and (self._is_pending or self._would_show_in_trials):
            return known
        undated = Outcome("approved", evidence=f"{self.listed[0]}; no pivotal trial is registered")
        return self._without_trial() or known or undated

    def _estimated(self, day: date, by: str) -> Outcome:
        """The estimate picks one of the days on which an FDA label gained a use, where those are known."""
        day = max(min(day, self._latest), self.drug.launch or date.min)
        additions = [one for item in self.listed for one in item.additions if day - _EARLY <= one <= self._known_day]
        nearest = min(additions, key=lambda one: (abs(one - day), one), default=None)
        if nearest and (nearest < day + YEAR or self._is_only_on_fda_labels):
            return self._dated(nearest, ESTIMATED, f"the FDA's efficacy supplement that fits {by}")
        return self._dated(day, ESTIMATED, by)

    def _dated(self, day: date, precision: str, by: str) -> Outcome:
        return Outcome("approved", day, precision, f"{self.listed[0]}; dated by {by}")

    @property
    def _known_day(self) -> date:
        return self.known.day if self.known and self.known.day else date.max

    @property
    def _latest(self) -> date:
        """When a list is first known to have had it."""
        return min([self._known_day, *(item.as_of for item in self.listed if item.as_of)])

    @property
    def _in_dictionary(self) -> bool:
        return any(not item.regulator for item in self.listed)

    @property
    def _is_only_on_fda_labels(self) -> bool:
        """Their history is known, so nothing need be assumed of it."""
        return all(item.source == OPENFDA.title for item in self.listed)

    @property
    def _would_show_in_trials(self) -> bool:
        """If it had come by the download, since the drug is newer than the registry."""
        is_new = self.drug.is_newer_than_registry and not self._in_dictionary
        return self._latest < date.max and (is_new or self._is_only_on_fda_labels)

    @property
    def _first_product_lacks_it(self) -> bool:
        """Even on the FDA's label of today, so it is a new use."""
        return any(item.source == OPENFDA.title and item not in self.listed for item in self.drug.launch_labels)

    @property
    def _is_on_older_label(self) -> bool:
        """An older product has it on today's label, and got it at some time since."""
        return any(item.day and item.day < self._known_day - YEAR for item in self.listed)

    @property
    def _is_pending(self) -> bool:
        return any(may_yet_be_pivotal(study, self.drug.trials_until) for study in self.drug.trials[self.disease])

    @property
    def _has_come(self) -> bool:
        """Whether it was approved when the trials were downloaded.

        An old drug's indications are old too, unless a company is still after one that no dictionary has.
        """
        until = self.drug.trials_until
        is_old_use = self.drug.is_old_on(until) and (self._in_dictionary or not self._is_pending)
        was_copied = any(item.says == Says.APPROVED_BY and item.day and item.day <= until for item in self.listed)
        return self._latest <= until or was_copied or (is_old_use and not self._is_only_on_fda_labels)

    def _was_unlisted_launch(self) -> bool:
        """A launch that no list explains, as in a dictionary's year, was for the drug's only known disease, or for
        those of its first label elsewhere."""
        drug, known = self.drug, self.known
        if not drug.first or not drug.launch or drug.launch_labels or self._known_day < drug.launch + SAME_APPLICATION:
            return False
        # A dictionary's year is mostly the FDA's own, so the FDA's list overrules it.
        is_abroad = known and (known.regulator != "FDA" or drug.first.precision == "day")
        if is_abroad and self._known_day == drug.first_labels[0].day and not drug.is_old_on(self._known_day):
            return True
        is_only_disease = all(is_covered_by(self.disease, name) for item in drug.decisions for name in item.diseases)
        return is_only_disease and (not known or self._in_dictionary)

    def _may_be_older(self) -> bool:
        """Whether it may be much older than the known decision, in a market or a product whose date no list gives."""
        known, day = self.known, self._known_day
        if not known or known.says == Says.APPROVED_BY:
            return True
        if self._is_on_older_label:
            # The FDA is seldom much behind with a later indication, though it may be with a drug as a whole.
            return known.source not in (FDA_ORPHAN.title, FDA_ACCELERATED.title)
        if any(
            item.strength == Strength.FIRM and item.day < self.drug.sold_by(self.disease) < day - YEAR
            for item in self.drug.estimates(self.disease)
        ):
            return True  # A company's phase 3 trials had long been followed by its phase 4 trials.
        if not self._in_dictionary or (known.regulator == "FDA" and self._first_product_lacks_it):
            return False
        # A dictionary has it too, from a label of unknown age. Japan is often years behind, unless Europe is too.
        if known.regulator == "PMDA":
            return not any(item.regulator == "EMA" and item.day and item.day - YEAR < day for item in self.listed)
        # New forms of old drugs are approved for their old uses, but so are their moves into other fields.
        earlier = [item for item in self.drug.first_labels if item.day and item.day < day - YEAR]
        was_in_use = known.says == Says.FIRST_APPROVED_ON or (
            not is_cancer(self.disease) and first_phase_4(self.drug.trials[self.disease]) < day - 3 * YEAR
        )
        return self.drug.is_old_on(day) and was_in_use and not is_other_field(self.disease, earlier)

    def _is_much_older(self, estimate: Estimate | None) -> bool:
        """A real date is preferred, unless a trial shows that it is years late, or the drug was an old one by then."""
        drug, day = self.drug, self._known_day
        if estimate:
            is_firm = self._has_come and estimate.strength == Strength.FIRM
            return estimate.day < day - (YEAR if is_firm else SAME_APPLICATION)
        predates_registry = self._is_on_older_label and (drug.launch or date.max) < REGISTRY_COMPLETE_FROM
        return self._has_come and (drug.is_old_on(day) or predates_registry)

    def _estimate(self) -> Estimate | None:
        """If the approval may still be to come, only a company's phase 3 trial dates it, and only if it should have
        led to it a year ago."""
        estimate = next(iter(self.drug.estimates(self.disease)), None)
        if not estimate or (self._has_come and self.drug.launch):
            return estimate
        is_due = self._has_come or estimate.day + YEAR <= self.drug.trials_until
        return estimate if is_due and estimate.strength == Strength.FIRM else None

    def _without_trial(self) -> Outcome | None:
        """The pivotal trials of a drug from before 2005 are seldom registered, and most of its uses came early."""
        launch, label = self.drug.launch, self.listed[0]
        if not launch or REGISTRY_COMPLETE_FROM <= launch <= self.drug.trials_until:
            is_certain = len(label.additions) == 1 and self._is_only_on_fda_labels
            return self._dated(label.additions[0], ESTIMATED, "its one efficacy supplement") if is_certain else None
        sold_by = self.drug.sold_by(self.disease)
        is_oldest = label.says == Says.FIRST_APPROVED_ON and is_covered_by(self.disease, label.diseases[0])
        if self.drug.launch_labels and sold_by < self._latest and not self.drug.is_old_on(sold_by) and not is_oldest:
            return self._estimated(sold_by - APPROVAL_TO_PHASE_4, "a company's first phase 4 trial")
        is_first_product = label.day and (label.day < launch + 3 * YEAR or self._first_product_lacks_it)
        if label.day and label.says == Says.FIRST_APPROVED_ON and is_first_product:
            return self._dated(label.day, EARLIEST_POSSIBLE, "the medicine's first authorisation")
        return self._dated(launch, EARLIEST_POSSIBLE, "the drug's first approval")

    def _is_doubtful(self) -> bool:
        """Only a dictionary claims it, for a drug so new that its pivotal trials must be registered."""
        has_label = any(item.regulator and item.diseases for item in self.drug.decisions)
        return self.drug.is_newer_than_registry and has_label and not any(item.regulator for item in self.listed)

    def _lacked_until(self) -> date:
        """The day of an older release of a list that had the medicine, but not yet for this disease."""
        if self._in_dictionary:
            return date.min
        had = [item for item in self.listed if item.source == EMA.title and item.says == Says.FIRST_APPROVED_ON]
        since, medicines = min((item.as_of or date.min for item in had), default=date.min), {str(item) for item in had}
        days = (item.as_of for item in self.drug.decisions if str(item) in medicines)
        return max((day for day in days if day and day < since), default=date.min)


def _recorded(decision: Decision) -> Outcome:
    return Outcome("approved", decision.day, "day" if decision.day else "", str(decision))


def _in_order(decisions: Iterable[Decision]) -> list[Decision]:
    return sorted(decisions, key=lambda item: (item.day or date.max, item.source, item.medicine, item.text))
