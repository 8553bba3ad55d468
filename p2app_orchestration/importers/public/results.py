"""Whether a trial met its primary endpoint, from the statistical tests that its sponsor posted."""

import re
from enum import Enum, auto

from p2app_orchestration.importers.public.study import Analysis, Study

POSITIVE = "Completed, Positive outcome/primary endpoint(s) met"
NEGATIVE = "Completed, Negative outcome/primary endpoint(s) not met"
INDETERMINATE = "Completed, Outcome indeterminate"

SIGNIFICANCE = 0.05

_NOT_EFFICACY = re.compile(
    r"adverse (?:event|experience|reaction)|\b(?:te|s)?aes?\b|dose.limiting|tolerated dose|pharmacokinetic|\b[ct]max\b|"
    r"(?:plasma|serum) concentration|concentration.time|bioavailab|\bqtc"
)
_HAZARD = re.compile(r"hazard|\bcox\b|\bhr\b")
_RATIO = re.compile(r"ratio\b|odds|relative risk|\b(?:or|rr)\b")
_DIFFERENCE = re.compile(r"differen|\bdiff\b")
# An endpoint that is better when higher is named first: "reduction in seizures", "free of pain", "time to recovery".
_GOOD_EVENT = re.compile(
    r"recover|resolution|remission|(?<!loss of )respon[sd](?!e duration)|heal(?!th)|improvement|relief|alleviat|\bcure|"
    r"clearance|success|discharge|conversion|achiev|abstinen|seroprotect|eradicat"
)
_HIGHER_IS_BETTER = re.compile(
    r"survival|\bfree\b|without|reduction|decrease|\b(?:fev1?|fvc|acr ?\d\d|pasi ?\d\d|pfs|os)\b|walk|mineral density|"
    r"visual acuity|time to (?:\w+ ){0,2}(?:progress|relapse|recurr|fail|death)"
)
_LOWER_IS_BETTER = re.compile(
    r"death|mortality|relapse|recurren|progression|exacerbation|hospitali[sz]|failure|incidence|infection|fracture|"
    r"stroke|seizure|pain|hba1c|a1c|\bldl|blood pressure|depression|\b(?:madrs|panss|ham-?[ad]|adas|updrs)|migraine"
)
_TIME_TO_BAD_EVENT = re.compile(r"survival|progress|death|relapse|recurr|duration of|loss of|fail")
# The registry does not fix which arm is the numerator; a few sponsors say that it is the control.
_CONTROL_COMES_FIRST = re.compile(
    r"(?:placebo|control)(?: arm| group)? ?(?:/|-|minus|over|vs\.?|versus|relative to|divided by) "
    r"|(?:>|greater than|above) ?(?:1|one)\b[^.;]{0,40}(?:favou?r|benefit|lower risk)(?![^.;]*(?:placebo|control))"
)
_MARGIN = re.compile(r"margin[^.\d]{0,40}(\d*\.?\d+)|(\d*\.?\d+) ?%? (?:non.?inferiority )?margin")


class _Verdict(Enum):
    MET = auto()
    MISSED = auto()
    WORSE = auto()
    UNCLEAR = auto()


def posted_result(study: Study) -> str | None:
    """The user's word, or what the tests of efficacy show, whenever they were posted."""
    if study.corrected_result:
        return study.corrected_result.outcome
    tests = [(test, verdict) for test in study.analyses if (verdict := _verdict(test, len(study.arms) == 1))]
    if not tests:
        return None
    verdicts = {verdict for _, verdict in tests}
    if verdicts <= {_Verdict.MISSED, _Verdict.WORSE}:
        return NEGATIVE
    met = [test for test, verdict in tests if verdict is _Verdict.MET]
    # Among many tests, one or two will be significant by chance.
    is_beyond_chance = 2 * len(met) >= len(tests) or any(_is_below(test, SIGNIFICANCE / len(tests)) for test in met)
    return POSITIVE if is_beyond_chance and _Verdict.WORSE not in verdicts else INDETERMINATE


def _verdict(test: Analysis, is_single_arm: bool) -> _Verdict | None:
    endpoint, measure = test.endpoint.casefold(), test.measure.casefold()
    no_effect = _no_effect(measure)
    by_p = _is_below(test, SIGNIFICANCE)
    by_interval = None
    if no_effect is not None and test.low is not None and test.high is not None:
        by_interval = not test.low <= no_effect <= test.high
    if _NOT_EFFICACY.search(endpoint) or (by_p is None and by_interval is None):
        return None
    is_hazard = bool(_HAZARD.search(measure))
    is_favourable = _is_favourable(test, no_effect, _sense(endpoint, is_hazard))
    is_significant = by_p if by_interval is None else by_interval
    if is_significant and is_favourable is False:
        # The sign of a difference is too often posted the other way round to prove harm.
        is_sure = is_hazard and not _CONTROL_COMES_FIRST.search(test.remarks.casefold())
        return _Verdict.WORSE if is_sure else _Verdict.UNCLEAR
    if test.kind.startswith(("noninferiority", "equivalence")):
        is_met = (by_interval and is_favourable) or _is_within_margin(test, no_effect)
        return _Verdict.MET if is_met else _Verdict.UNCLEAR
    if by_p is not None and by_interval is not None and by_p != by_interval:
        # A wider interval than 95% is the trial's own, stricter threshold.
        return _Verdict.MISSED if by_p and (test.ci_percent or 0) > 95 else _Verdict.UNCLEAR
    if not is_significant:
        return _Verdict.UNCLEAR if test.kind == "other" and not is_hazard else _Verdict.MISSED
    # Without a control, patients improve on their baseline anyway.
    return _Verdict.UNCLEAR if is_single_arm and "change" in endpoint else _Verdict.MET


def _is_below(test: Analysis, threshold: float) -> bool | None:
    """None if the p-value is missing, or is only a bound that does not settle it."""
    p_value, modifier = test.p_value, test.p_value_modifier
    if p_value is None or not 0 <= p_value <= 1:
        return None
    if "<" in modifier or "≤" in modifier:
        return p_value <= threshold or None
    if ">" in modifier or "≥" in modifier:
        return False if p_value >= threshold else None
    return p_value < threshold


def _no_effect(measure: str) -> float | None:
    if _HAZARD.search(measure) or _RATIO.search(measure):
        return 0 if re.search(r"\b(?:log|ln)\b(?!.?rank)", measure) else 1
    return 0 if _DIFFERENCE.search(measure) else None


def _sense(endpoint: str, is_hazard: bool) -> int:
    """1 if a higher estimate is better, -1 if a lower one is, and 0 if that is not known."""
    if is_hazard:
        return 1 if _GOOD_EVENT.search(endpoint) and not _TIME_TO_BAD_EVENT.search(endpoint) else -1
    if _GOOD_EVENT.search(endpoint):
        return -1 if "time to" in endpoint else 1
    return 1 if _HIGHER_IS_BETTER.search(endpoint) else -1 if _LOWER_IS_BETTER.search(endpoint) else 0


def _is_favourable(test: Analysis, no_effect: float | None, sense: int) -> bool | None:
    estimate = test.estimate
    if estimate is None and test.low is not None and test.high is not None:
        estimate = (test.low + test.high) / 2
    return None if estimate is None or no_effect is None or not sense else sense * (estimate - no_effect) > 0


def _is_within_margin(test: Analysis, no_effect: float | None) -> bool:
    """Whether the whole interval lies within the stated margin of no effect."""
    stated = _MARGIN.search(test.remarks.casefold())
    if not stated or no_effect is None or test.low is None or test.high is None:
        return False
    margin = float(stated[1] or stated[2])
    if no_effect == 0:
        return -margin < test.low and test.high < margin
    return 1 < margin <= 2 and test.high < margin if _HAZARD.search(test.measure.casefold()) else False
