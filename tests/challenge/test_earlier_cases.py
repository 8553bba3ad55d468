import pandas as pd
import pytest

from p2app_orchestration.challenge.rehearsal.earlier_cases import describe_earlier
from p2app_orchestration.cohort.known import holdout_at, known_at
from p2app_orchestration.cohort.rules import filter_pairs
from p2app_orchestration.cohort.staging import join_extract, source_tables_of
from p2app_orchestration.features.cases import describe_holdout_pairs, describe_known_pairs
from p2app_orchestration.features.histories import build_histories
from p2app_orchestration.schema.settings.cohort import CohortSettings
from p2app_orchestration.sources.simulator.industry import simulate
from tests.paper import SNAPSHOT, cutoff_of

CUTOFF = cutoff_of(2015)


@pytest.fixture(scope="module")
def known():
    sources, settings = source_tables_of(simulate(seed=3, scale=0.05).extract), CohortSettings()
    joined = join_extract(sources, CUTOFF, settings)
    return known_at(joined | filter_pairs(sources, joined, SNAPSHOT, settings), CUTOFF)


# With no years back, every case has been described already.
@pytest.mark.parametrize("years_back", [0, 1, 4])
def test_pairs_are_described_as_if_nothing_after_the_earlier_cutoff_were_known(known, years_back):
    earlier = CUTOFF.moved_back(years_back)
    # Indications keep the classes of the true cutoff.
    then = known_at(known, earlier) | {"indication_classes": known["indication_classes"]}
    holdout, histories_then = holdout_at(known, then, earlier), build_histories(then)
    afresh = [
        describe_known_pairs(then, histories_then, earlier),
        describe_holdout_pairs(holdout, histories_then, earlier),
    ]

    histories = build_histories(known)
    described = describe_known_pairs(known, histories, CUTOFF)
    reused = describe_earlier(then, holdout["holdout_rows"], described, known, histories, earlier)

    assert "is_approved" not in reused[1]["pair_features"]
    for expected, actual in zip(afresh, reused, strict=True):
        for name, table in expected.items():
            pd.testing.assert_frame_equal(actual[name], table, check_like=True)
