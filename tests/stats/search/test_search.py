import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from p2app_orchestration.stats.search.journal import Journal
from p2app_orchestration.stats.search.methods import DifferentialEvolution, Grid, OneAtATime, run_search

START = {"depth": 10, "share": 1.0, "fixed": "kept"}
CHOICES = {"depth": range(3, 11), "share": [0.1, 0.3, 0.5, 1.0]}
EVOLUTION = DifferentialEvolution({"depth": (3, 10), "share": (0.1, 1)}, ["depth"], population=10, generations=20)
each_strategy = pytest.mark.parametrize(
    "strategy", [Grid(CHOICES), OneAtATime(CHOICES), EVOLUTION], ids=lambda strategy: type(strategy).__name__
)


def bowl(candidate):
    return 1 + 0.001 * (candidate["depth"] - 6) ** 2 + 0.1 * (candidate["share"] - 0.3) ** 2


class Counted:
    def __init__(self, dies_after=None):
        self.calls, self.dies_after = 0, dies_after

    def __call__(self, candidate):
        if self.calls == self.dies_after:
            raise KeyboardInterrupt
        self.calls += 1
        return bowl(candidate)


@each_strategy
def test_the_known_optimum_is_found(strategy):
    result = run_search(strategy, bowl, start=START)
    assert result.best.candidate == {"depth": 6, "share": pytest.approx(0.3, abs=0.005), "fixed": "kept"}
    assert type(result.best.candidate["depth"]) is int
    assert result.is_complete and result.evaluations[0].candidate == START
    assert len(result.evaluations) <= result.planned_count


def test_one_at_a_time_follows_the_given_order():
    scores = {(0, 0): 3, (1, 0): 1, (0, 1): 2, (1, 1): 9}
    for order, expected in (("ab", {"a": 1, "b": 0}), ("ba", {"a": 0, "b": 1})):
        strategy = OneAtATime({name: [0, 1] for name in order})
        assert run_search(strategy, lambda c: scores[c["a"], c["b"]], start={"a": 0, "b": 0}).best.candidate == expected


@each_strategy
def test_a_killed_search_resumes_without_repeating_work(strategy, tmp_path):
    whole, journal = run_search(strategy, bowl, start=START), Journal(tmp_path / "journal.jsonl", "data 1")
    with pytest.raises(KeyboardInterrupt):
        run_search(strategy, Counted(dies_after=7), start=START, journal=journal, batch_size=4)
    journal.path.write_bytes(journal.path.read_bytes()[:-5])

    resumed = run_search(strategy, objective := Counted(), start=START, journal=journal)
    assert resumed.evaluations == whole.evaluations
    assert (resumed.replayed_count, objective.calls) == (6, len(whole.evaluations) - 6)
    assert run_search(strategy, Counted(dies_after=0), start=START, journal=journal).best == whole.best


def test_scores_from_other_data_are_not_replayed(tmp_path):
    run_search(Grid(CHOICES), lambda _: 0, journal=Journal(tmp_path / "journal.jsonl", "data 1"))
    assert run_search(Grid(CHOICES), bowl, journal=Journal(tmp_path / "journal.jsonl", "data 2")).best.score == 1


@each_strategy
def test_the_budget_stops_the_search_and_progress_is_told_of_each_evaluation(strategy):
    objective, seen = Counted(), []
    result = run_search(
        strategy, objective, start=START, budget_seconds=45, progress=seen.append, clock=lambda: 10 * objective.calls
    )
    assert not result.is_complete and objective.calls == 5
    assert [len(step.evaluations) for step in seen] == [1, 2, 3, 4, 5]
    assert all(later.best.score <= earlier.best.score for earlier, later in itertools.pairwise(seen))
    assert run_search(strategy, bowl, start=START, budget_seconds=0).best.candidate == START


@each_strategy
def test_workers_get_batches_and_change_nothing(strategy):
    sizes = []
    with ThreadPoolExecutor(3) as pool:

        def spread(objective, batch):
            sizes.append(len(batch))
            return pool.map(objective, batch)

        result = run_search(strategy, bowl, start=START, map_function=spread, batch_size=3)
    assert max(sizes) == 3
    assert result.evaluations == run_search(strategy, bowl, start=START).evaluations


@each_strategy
def test_a_score_of_nan_never_wins_and_an_error_reaches_the_caller(strategy):
    result = run_search(strategy, lambda c: float("nan") if c["depth"] > 5 else bowl(c), start=START)
    assert result.best.candidate["depth"] == 5
    with pytest.raises(ValueError, match="too few rows"):
        run_search(strategy, lambda c: 0 if c == START else int("too few rows"), start=START)
