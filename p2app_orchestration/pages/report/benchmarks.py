"""The benchmarks to quote, beside the published rates that match them."""

import math
from typing import Any

import pandas as pd

from p2app_orchestration.forecast.benchmark_tables import ALL, APPROVAL, COMPANIES, PASS, SPLITS, benchmark_table
from p2app_orchestration.pages.report.inputs import ReportInputs
from p2app_orchestration.pages.report.packing import packed
from p2app_orchestration.schema.published_rates import ALL_AREAS, PASS_RATES, PHASE_YEARS, PIPELINE_PHASES, SOURCE

# From the same report as PASS_RATES, over all areas: what it counted, and the chance of passing each phase.
_SEGMENT_RATES = {
    "Small molecule": ("small molecules", (0.526, 0.280, 0.569, 0.895)),
    "Antibody": ("monoclonal antibodies", (0.547, 0.341, 0.681, 0.954)),
    "Gene therapy": ("gene therapies", (0.519, 0.386, 0.500, 1.0)),
    "Uses a biomarker": ("selection by biomarker", (0.524, 0.463, 0.682, 0.960)),
    "Orphan designation": ("rare diseases other than cancer", (0.674, 0.446, 0.604, 0.936)),
}
# An extract with this share of its pairs in one area is an extract of that area.
ONE_AREA_SHARE = 0.8


def benchmarks_section(inputs: ReportInputs) -> dict[str, Any]:
    spells = inputs.spells.assign(indication=inputs.indication_names(inputs.spells.indication_id))
    has_review_date = bool(spells.has_review_date.all())
    table = benchmark_table(spells, inputs.cutoff.date)
    shares = spells.therapeutic_area.value_counts(normalize=True)
    only_area = shares.index[0] if shares.max() >= ONE_AREA_SHARE else None
    matches = table.segment.where(table.segment != ALL, table.area.replace(ALL, only_area or ALL_AREAS))
    table = table.assign(match=matches).merge(_published(has_review_date), how="left", validate="many_to_one")
    table = table.drop(columns="match")
    if inputs.provenance["is_simulated"]:
        table["data"] = "simulated"
    splits = [split for split in SPLITS.values() if (table.split == split).any()] or [ALL]
    if only_area:
        splits.sort(key=lambda split: split != SPLITS["indication"])
    sponsors = {COMPANIES: "Companies"} if (table.sponsors == COMPANIES).any() else {}
    return {
        "table": table,
        "packed": packed(table, dict.fromkeys(("years_low", "years", "years_high"), 2)),
        "has_review_date": has_review_date,
        "source": SOURCE,
        "unknown_splits": [heading for name, heading in SPLITS.items() if spells[name].isna().all()],
        "choices": {
            "split": ("Split by", {split: split for split in splits}),
            "area": ("Area", {ALL: ALL_AREAS} | {area: area for area in sorted(set(table.area.unique()) - {ALL})}),
            "sponsors": ("Led by", sponsors | {ALL: "Any sponsor"}),
            "goal": ("Chance to", {PASS: "Pass the phase", APPROVAL: "Be approved from there"}),
        },
    }


def _published(has_review_date: bool) -> pd.DataFrame:
    """A row per area or segment to `match`, phase and goal. The published years are those of all areas."""
    rows = []
    areas = [(area, area, rates) for area, rates in PASS_RATES.items()]
    segments = [(segment, f"{words}, in all areas", rates) for segment, (words, rates) in _SEGMENT_RATES.items()]
    for match, words, chances in areas + segments:
        for at, phase in enumerate(PIPELINE_PHASES):
            passed_at = None if phase == "Phase 3" and not has_review_date else at + 1
            for goal, end in ((PASS, passed_at), (APPROVAL, None)):
                years = sum(PHASE_YEARS[at:end]) if match in PASS_RATES else math.nan
                rows.append((match, phase, goal, words, math.prod(chances[at:end]), years))
    return pd.DataFrame(
        rows, columns=["match", "phase", "goal", "published_for", "published_chance", "published_years"]
    )
