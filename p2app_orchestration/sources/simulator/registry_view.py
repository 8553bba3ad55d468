"""The records as a public registry would give them: fewer columns, and no failure that anyone announced."""

import pandas as pd

from p2app_orchestration.sources.simulator.cells import dates, words
from p2app_orchestration.sources.simulator.history import History

QUIET_YEARS = 3.0
UNPUBLISHED_COLUMNS = {
    "drugs": ["owner", "therapeutic_classes", "routes", "media", "countries"],
    "pairs": ["filing_date"],
    "trials": ["target_accrual", "investigators", "patient_segments", "patient_population", "exclusion_criteria"],
}


def registry_view(tables: dict[str, pd.DataFrame], history: History, snapshot: pd.Timestamp) -> dict[str, pd.DataFrame]:
    """A pair is known only through its trials, and has failed when none has been under way for `QUIET_YEARS`."""
    seen = history.links[history.links.trial < len(tables["trials"])].join(
        history.trials[["end", "registered"]], "trial"
    )
    latest = seen.groupby("pair")[["end", "registered"]].max()
    pairs = tables["pairs"].loc[latest.index]
    noticed = dates((latest.end + QUIET_YEARS).clip(lower=latest.registered)).set_axis(latest.index)

    is_approved = pairs.status == "approved"
    is_quiet = ~is_approved & (noticed <= snapshot)
    # Regulators' lists date a drug's first approval, but few of its later ones.
    is_estimated = is_approved & history.pairs.is_marketed[pairs.index]
    approval_date = dates(history.pairs.outcome)[pairs.index]
    pairs = pairs.assign(
        status=words(["active", "failed", "approved"], is_quiet + 2 * is_approved).set_axis(pairs.index),
        outcome_date=approval_date.where(is_approved, noticed.where(is_quiet)),
        outcome_basis=words(["inferred", "recorded", "estimated"], is_approved.astype(int) + is_estimated)
        .set_axis(pairs.index)
        .where(is_approved | is_quiet),
    )
    # Regulators' lists also date the old drugs, whose approvals are in no pair.
    made = history.world.drugs
    drugs = tables["drugs"].assign(first_approval_date=dates(made.entry.where(made.is_old)))
    is_tried = drugs.drug_id.isin(pairs.drug_id) | drugs.drug_id.isin(tables["trials"].drug_ids)
    tables = tables | {"pairs": pairs, "drugs": drugs[is_tried]}
    return {name: table.drop(columns=UNPUBLISHED_COLUMNS.get(name, [])) for name, table in tables.items()}
