"""What the lists and the trials say of one approved drug: its launch, and which of its uses each decision shows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from p2app_orchestration.importers.public.diseases import group_and_area, is_cancer, is_covered_by, specific
from p2app_orchestration.importers.public.diseases.disease import PAIN
from p2app_orchestration.importers.public.diseases.labels import is_diagnostic
from p2app_orchestration.importers.public.outcomes import Outcome
from p2app_orchestration.importers.public.pivotal_trials import (
    Estimate,
    Strength,
    estimates_of,
    first_phase_4,
    is_company_led,
    is_first_to_try,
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
# From an approval to the company's first phase 4 trial.
APPROVAL_TO_PHASE_4 = timedelta(days=240)
# A label that has this names a use, if only one that is no disease.
_PURPOSE = re.compile(r"\b(?:indicated|diagnos)", re.IGNORECASE)


@dataclass(frozen=True)
class DrugHistory:
    # Its approvals by day, with the undated last.
    decisions: Sequence[Decision]
    first: Outcome | None
    # By disease.
    trials: Mapping[str, list[Study]]
    # When the trials were downloaded.
    trials_until: date

    @property
    def launch(self) -> date | None:
        return self.first.day if self.first else None

    @property
    def first_labels(self) -> list[Decision]:
        """The decisions of the first day on which a list names a use."""
        labels = [item for item in self.decisions if item.day and (item.diseases or _PURPOSE.search(item.text))]
        return [item for item in labels if item.day == labels[0].day]

    @property
    def launch_labels(self) -> list[Decision]:
        """There are none if only a dictionary knows of the launch, or its list names no use."""
        return [item for item in self.first_labels if item.day == self.launch]

    @property
    def is_newer_than_registry(self) -> bool:
        return (self.launch or date.min) >= REGISTRY_COMPLETE_FROM

    def is_old_on(self, day: date | None) -> bool:
        return bool(self.launch and day and day > self.launch + PATENT_LIFE)

    def covers(self, decision: Decision, disease: str) -> bool:
        if not decision.regulator:
            return disease in decision.diseases  # A dictionary's broad terms are often only classes of drugs.
        if len(decision.drugs) > 1 and len(decision.diseases) > 1 and self.is_old_on(decision.day):
            return False  # Each of a combination's old ingredients may serve another of its diseases.
        return any(is_covered_by(disease, approved) for approved in decision.diseases)

    def had_by_its_day(self, decision: Decision, disease: str) -> bool:
        """For a decision that covers the disease."""
        if decision.day and decision.says == Says.FIRST_APPROVED_ON:
            return any(is_covered_by(disease, first) for first in self._first_of_label(decision, decision.day))
        return decision.day is not None and not _has_todays_uses(decision)

    def _first_of_label(self, label: Decision, day: date) -> Sequence[str]:
        """Which of today's indications a medicine had on the day of its authorisation."""
        if len(label.diseases) == 1 or label.as_of == day:
            return label.diseases
        filed = [name for name in label.diseases if any(is_covered_by(topic, name) for topic in label.filed_under)]
        candidates = filed if filed and specific(label.filed_under) == label.filed_under else label.diseases
        elsewhere = self._approved_between(label.diseases, day - SAME_APPLICATION, day + YEAR)
        read_out = {
            disease: estimate.day
            for disease in label.diseases
            for estimate in reversed(self.estimates(disease))
            if estimate.strength == Strength.FIRM
        }
        if day < REGISTRY_COMPLETE_FROM:
            read_out = {}
        # Its trial had read out when the application was decided, and not so long before that it was refused.
        in_time = [name for name in label.diseases if -1.5 * YEAR <= read_out.get(name, date.min) - day <= 0.25 * YEAR]
        nearly = [
            name for name in (*candidates, *label.diseases) if abs(read_out.get(name, date.min) - day) <= 1.5 * YEAR
        ]
        # A label names its oldest indication first, as a rule, unless that one's trial read out much later.
        not_later = [name for name in candidates if read_out.get(name, day) <= day + YEAR]
        soon_after = self._approved_between(candidates, day, day + SAME_APPLICATION)
        japan = next((item for item in self.decisions if item.regulator == "PMDA"), None)
        if elsewhere and japan and japan.day and day < japan.day < day + SAME_APPLICATION:
            # The label came after one regulator's and before another's, and may have had the uses of both.
            elsewhere += [name for name in not_later if name in japan.diseases]
        return elsewhere + in_time or nearly[:1] or soon_after or not_later[:1] or candidates[:1]

    def _approved_between(self, diseases: Sequence[str], start: date, end: date) -> list[str]:
        """Those of the diseases that another list dates first, within a period."""
        dated = (item for item in self.decisions if item.says == Says.APPROVED_ON and item.day)
        shared = (
            [name for name in item.diseases if name in diseases] for item in dated if start <= (item.day or end) <= end
        )
        return next(filter(None, shared), [])

    def sold_by(self, disease: str) -> date:
        """When a company first began a phase 4 trial in the disease, which shows that it was approved."""
        return first_phase_4(filter(is_company_led, self.trials.get(disease, ())), self.launch or date.min)

    def estimates(self, disease: str) -> list[Estimate]:
        """A trial that read out long before the launch led to no approval. After the patent's end, only one for a new
        use did: the others test copies and new forms."""
        studies, launch = self.trials.get(disease, ()), self.launch
        found = estimates_of(studies, self.trials_until, is_cancer(disease))
        if not launch:
            return found
        sold_by = self.sold_by(disease)
        found = [item for item in found if launch - YEAR <= item.day]
        if not self.is_newer_than_registry:
            # The pivotal trials may be missing. A company's phase 4 trial shows that they came earlier.
            found = [item for item in found if item.day - YEAR < sold_by]
            found = [item for item in found if not self.is_old_on(item.day) or self._is_new_use(disease, item)]
        latest = sold_by - APPROVAL_TO_PHASE_4
        return [item._replace(day=min(item.day, latest)) if item.day - YEAR < sold_by else item for item in found]

    def _is_new_use(self, disease: str, estimate: Estimate) -> bool:
        """It is outside the field of the launch, or got a product of its own; and nothing shows it to be older."""
        labels = [(item.day, item) for item in self.decisions if item.day and self.covers(item, disease)]
        has_own_product = any(
            item.says == Says.FIRST_APPROVED_ON and day < estimate.day + SAME_APPLICATION for day, item in labels
        )
        is_older = any(day + YEAR < estimate.day and not _has_todays_uses(item) for day, item in labels)
        return (
            estimate.strength == Strength.FIRM
            and (has_own_product or is_other_field(disease, self.launch_labels))
            and not is_older
            and is_first_to_try(estimate, self.trials[disease])
        )


def _has_todays_uses(decision: Decision) -> bool:
    """Some of them may have come after its day. The label of a copy follows its original's."""
    return len(decision.diseases) > 1 and (decision.says == Says.FIRST_APPROVED_ON or decision.regulator == "EMA")


def is_other_field(disease: str, labels: Sequence[Decision]) -> bool:
    """Whether the labels are known, and of another therapeutic area. Pain belongs to every one."""
    fields = {group_and_area(name)[1] for item in labels for name in item.diseases}
    is_known = bool(fields) or any(is_diagnostic(item.text) for item in labels)
    return is_known and disease != PAIN and group_and_area(disease)[1] not in fields
