"""Experts' overrides and the scorecard. They read the home, and no model is downstream of them."""

from p2app_orchestration.analyst.overrides import read_kept, standing_overrides
from p2app_orchestration.analyst.scorecard import score_published
from p2app_orchestration.defs.result_files import csv_bytes
from p2app_orchestration.defs.stages import stage
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.home_records import HomeRecords
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs


@stage("reporting")
def expert_review(
    known_extract: Tables, later_approvals: Tables, home_records: HomeRecords, is_simulated: bool, cutoff: Cutoff
) -> Outputs:
    """The overrides that stand, and scorecard.csv: how the home's earlier live forecasts and overrides have fared."""
    kept = read_kept(home_records.home)
    outputs: dict = {"overrides": standing_overrides(kept, known_extract, cutoff)}
    if cutoff.is_live and home_records.live_forecasts:
        # An incomplete extract's data stop before its snapshot.
        until = later_approvals["seen"].until.item()
        covered = Cutoff(until.year, until.date())
        card = score_published(home_records, kept, known_extract["pipeline_pairs"], covered, is_simulated)
        outputs |= {"scorecard": card, "scorecard.csv": csv_bytes(card, is_simulated=is_simulated)}
    return outputs
