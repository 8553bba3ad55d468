"""What the backtests and the extract say of the forecast. Each sentence follows from the figures that it quotes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from p2app_orchestration.analyst.provenance import Verdict
from p2app_orchestration.pages.report.inputs import ReportInputs
from p2app_orchestration.pages.report.trust import FORECAST, MISSED, PLAIN, SHORT, Checks
from p2app_orchestration.schema.cutoff import FORECAST_HORIZONS

# With fewer approvals, an AUC is uncertain by about 0.1 either way.
FEW_APPROVALS = 30
# A total is off if it misses by this share, and by more than chance would.
TOTAL_TOLERANCE = 0.25
TOP_SHARE = 0.05
HIGH_CHANCE, LEAST_EXPECTED = 0.2, 5
# A gap in the data is mentioned if it touches this share of the approvals.
NOTABLE_SHARE = 0.05
Tone = Literal["bad", "caution", "good"]


@dataclass(frozen=True)
class Finding:
    tone: Tone
    lead: str
    detail: str
    # For the verdict, if it belongs there.
    brief: str = ""


def findings_of(inputs: ReportInputs, checks: Checks | None) -> list[Finding]:
    """Bad news first."""
    found = [*_of_doubts(inputs), *(_of_backtests(checks) if checks else ()), *_of_reach(inputs), *_of_extract(inputs)]
    return sorted(found, key=lambda finding: ("bad", "caution", "good").index(finding.tone))


def verdict_of(findings: list[Finding], checks: Checks | None) -> Verdict:
    sentences = [finding.brief for finding in findings if finding.brief]
    if checks is None:
        unchecked = f"No backtest of this extract has seen {min(FORECAST_HORIZONS)} years pass."
        return Verdict(True, "Not checked yet.", [unchecked, *sentences])
    if any(finding.tone == "bad" for finding in findings):
        return Verdict(True, "The forecast failed a check.", sentences)
    if checks.approval_count < FEW_APPROVALS:
        return Verdict(True, "Only roughly checked.", sentences)
    return Verdict(False, "Checked against what happened.", sentences)


def _of_backtests(checks: Checks) -> Iterator[Finding]:
    totals = [_total(test, checks) for test in checks.pooled.itertuples()]
    # The verdict quotes one total: the first that failed, or else the nearest.
    quoted = next((total for total in totals if total.tone == "bad"), totals[0])
    yield from (replace(total, brief=total.detail) if total is quoted else total for total in totals)
    yield from _high_chances(checks)
    yield _against_plain(checks)
    for promise in checks.promises.itertuples():
        if promise.status in (SHORT, MISSED):
            counted = f"{promise.right:,.0f} of {promise.count:,.0f} {promise.words} ({promise.observed:.0%})"
            lead = f"Only {counted}, where {promise.promised:.0%} was promised."
            if promise.status == MISSED:
                yield Finding("bad", lead, "That is more than chance explains, though many pairs are still open.", lead)
            else:
                yield Finding("caution", lead, "The gap may be chance.")
    if (count := checks.approval_count) < FEW_APPROVALS:
        lead = f"The check rests on only {count} approval{'s' * (count != 1)}."
        yield Finding("caution", lead, "Run more cutoffs, or use a larger extract, before you rely on it.", lead)


def _total(test: Any, checks: Checks) -> Finding:
    years = checks.tests.cutoff[(checks.tests.years == test.years) & checks.tests.is_single].tolist()
    who = f"forecast of {years[0]}" if len(years) == 1 else f"{len(years)} forecasts of {years[0]} to {years[-1]}"
    detail = (
        f"The {who} expected {test.expected:,.0f} approvals within {test.years} years, and {test.observed:,.0f} came."
    )
    return _compared(
        f"Its {test.years}-year total", test.expected, test.observed, test.expected * checks.repeats, detail
    )


def _high_chances(checks: Checks) -> Iterator[Finding]:
    """A total can be right while the pairs that a committee looks at are overrated."""
    high = checks.of_model(FORECAST).loc[lambda rows: rows.probability >= HIGH_CHANCE]
    expected, observed = high.probability.sum(), high.outcome.sum()
    if expected >= LEAST_EXPECTED:
        detail = (
            f"Pairs given {HIGH_CHANCE:.0%} or more within {checks.tests.years.iloc[0]} years were expected to bring"
            f" {expected:,.0f} approvals, and brought {observed:,.0f}."
        )
        variance = (high.probability * (1 - high.probability)).sum() * checks.repeats
        found = _compared("Its highest chances", expected, observed, variance, detail)
        yield replace(found, brief=detail) if found.tone == "bad" else found


def _compared(subject: str, expected: float, observed: float, variance: float, detail: str) -> Finding:
    gap = observed - expected
    if abs(gap) <= TOTAL_TOLERANCE * observed:
        return Finding("good", f"{subject} came out about right.", detail)
    lead = f"{subject} ran too {'low' if gap > 0 else 'high'}."
    if abs(gap) > 2 * variance**0.5:
        return Finding("bad", lead, detail)
    return Finding("caution", lead, f"{detail} The gap may be chance.")


def _against_plain(checks: Checks) -> Finding:
    test = checks.pooled.iloc[0]
    tones: dict[str, Tone] = {"better": "good", "worse": "bad"}
    lead = f"The forecast was {test.against_plain} than a plain model."
    own, plain = (checks.of_model(model) for model in (FORECAST, PLAIN))
    caught = [rows.nlargest(max(round(TOP_SHARE * len(rows)), 1), "probability").outcome.sum() for rows in (own, plain)]
    detail = (
        f"Over {test.years} years, its likeliest {TOP_SHARE:.0%} of pairs held {caught[0]:,.0f} of the"
        f" {test.observed:,.0f} approvals, and the plain model's {caught[1]:,.0f}."
    )
    if test.observed:
        detail += f" Its skill was {test.skill:.2f}, against {test.plain_skill:.2f}."
    return Finding(tones.get(test.against_plain, "caution"), lead, detail, lead)


def _of_reach(inputs: ReportInputs) -> Iterator[Finding]:
    longest = max(FORECAST_HORIZONS)
    in_the_end, checkable = inputs.pairs.prob_approval.sum(), inputs.pairs[f"prob_approval_{longest}y"].sum()
    if checkable < in_the_end / 2:
        lead = f"{1 - checkable / in_the_end:.0%} of the expected approvals are more than {longest} years off."
        yield Finding("caution", lead, "No backtest reaches so far, so trust the nearer figures more.")
    unforeseen = inputs.backtests.get("unforeseen")
    if unforeseen is not None and len(unforeseen):
        soon = unforeseen[unforeseen.years == unforeseen.years.min()]
        if (missed := soon.without_number_count.sum()) > NOTABLE_SHARE * soon.approval_count.sum():
            lead = f"{missed:,.0f} of {soon.approval_count.sum():,.0f} approvals came from outside the list."
            detail = (
                f"They came within {soon.years.iloc[0]} years of a backtest, to pairs that were not open on its date."
            )
            yield Finding("caution", lead, f"{detail} The totals leave such approvals out.")


def _of_doubts(inputs: ReportInputs) -> Iterator[Finding]:
    if inputs.is_insisted:
        lead = "The extract is incomplete, and was run all the same."
        yield Finding("bad", lead, "The top of the report says what it lacks.", lead)
    elif inputs.doubts:
        lead = "The extract has gaps that may bias the forecast."
        yield Finding("caution", lead, "The top of the report lists them.", lead)


def _of_extract(inputs: ReportInputs) -> Iterator[Finding]:
    if inferred := inputs.failures.sum():
        share = inferred / len(inputs.failures)
        counted = f"all {inferred:,}" if share == 1 else f"{inferred:,} of the {len(inputs.failures):,}"
        subject = "Failures" if share == 1 else "Most failures" if share > 0.5 else "Some failures"
        lead = f"{subject} are inferred from silence."
        detail = (
            f"For {counted} failed pairs, the trials just stopped. A programme that was given up lately still looks"
            " open, and an approval that the extract missed looks like a failure."
        )
        yield Finding("caution", lead, detail, lead if share > 0.5 else "")
    trials = inputs.known_extract["trial_facts"]
    results = trials.result[trials.end_date.notna()]
    if results.count() < len(results) / 4:
        known = f"only {results.count():,}" if results.count() else "none"
        lead = f"A result is known for {known} of the {len(results):,} ended trials."
        yield Finding(
            "caution", lead, "The forecast mostly reads what sponsors do next, and may miss a readout that you know of."
        )
    pairs = inputs.known_extract["pipeline_pairs"]
    bases = pairs.outcome_basis[pairs.is_approved == 1]
    if (estimated := (bases != "recorded").sum()) > NOTABLE_SHARE * len(bases):
        lead = f"The dates of {estimated:,} of {len(bases):,} approvals are estimated."
        yield Finding(
            "caution", lead, "The extract has no date from a regulator for them, so the likely years are rough."
        )
