"""The benchmarks to quote, beside the published rates that match them."""

import math
from typing import Any

import pandas as pd

from p2app_orchestration.forecast.benchmark_tables import ALL, APPROVAL, COMPANIES, PASS, SPLITS, benchmark_table
from p2app_orchestration.pages.report.inputs import ReportInputs
from p2app_orchestration.pages.report.packing import packed
from p2app_orchestration.schema.published_rates import ALL_AREAS, PASS_RATES, PHASE_YEARS, PIPELINE_PHASES, SOURCE

# From the same report as PASS_RATES. Its antibodies are monoclonal, and its biomarkers select patients.
_SEGMENT_RATES = {
    (ALL, "Small molecule"): (0.526, 0.280, 0.569, 0.895),
    (ALL, "Antibody"): (0.547, 0.341, 0.681, 0.954),
    (ALL, "Gene therapy"): (0.519, 0.386, 0.500, 1.0),
    (ALL, "Uses a biomarker"): (0.524, 0.463, 0.682, 0.960),
    # Rare diseases other than cancers.
    (ALL, "Orphan designation"): (0.674, 0.446, 0.604, 0.936),
}


def benchmarks_section(inputs: ReportInputs) -> dict[str, Any]:
    spells = inputs.spells.assign(indication=inputs.indication_names(inputs.spells.indication_id))
    has_review_date = bool(spells.has_review_date.all())
    table = benchmark_table(spells, inputs.cutoff.date)
    table = table.merge(_published(has_review_date), how="left", validate="many_to_one")
    if inputs.provenance["is_simulated"]:
        table["data"] = "simulated"
    splits = [split for split in SPLITS.values() if (table.split == split).any()] or [ALL]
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
    """A row per area, segment, phase and goal that has a published rate. Years are published only for all together."""
    rates = _SEGMENT_RATES | {(ALL, ALL): PASS_RATES[ALL_AREAS]}
    for area in PASS_RATES.keys() - {ALL_AREAS}:
        rates |= dict.fromkeys([(ALL, area), (area, ALL), (area, area)], PASS_RATES[area])
    rows = []
    for (area, segment), chances in rates.items():
        for at, phase in enumerate(PIPELINE_PHASES):
            to_approval = slice(at, None)
            to_pass = to_approval if phase == "Phase 3" and not has_review_date else slice(at, at + 1)
            for goal, span in ((PASS, to_pass), (APPROVAL, to_approval)):
                years = sum(PHASE_YEARS[span]) if area == segment == ALL else math.nan
                rows.append((area, segment, phase, goal, math.prod(chances[span]), years))
    return pd.DataFrame(rows, columns=["area", "segment", "phase", "goal", "published_chance", "published_years"])
