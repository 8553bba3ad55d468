import json

import pytest

from p2app_orchestration.stats.search.journal import Journal, candidate_key
from p2app_orchestration.stats.search.shared import SharedSearch
from p2app_orchestration.stats.search.strategies import DifferentialEvolution, Grid, OneAtATime
from tests.stats.search.optimum import best_found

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


def searched(strategy, objective, folder, context="data 1"):
    """The scores by candidate, in the order in which they were made."""
    journal = Journal(folder / "journal.jsonl", context)
    assert SharedSearch(strategy, START, journal).take_part(objective)
    return journal.scores()


@each_strategy
def test_the_known_optimum_is_found(strategy, tmp_path):
    scores = searched(strategy, bowl, tmp_path)
    best = json.loads(min(scores, key=scores.get))
    assert best == {"depth": 6, "share": pytest.approx(0.3, abs=0.005), "fixed": "kept"}
    assert type(best["depth"]) is int
    assert next(iter(scores)) == candidate_key(START)
    assert len(scores) <= strategy.planned_count() + 1


def test_one_at_a_time_follows_the_given_order():
    scores = {(0, 0): 3, (1, 0): 1, (0, 1): 2, (1, 1): 9}
    for order, expected in (("ab", {"a": 1, "b": 0}), ("ba", {"a": 0, "b": 1})):
        strategy = OneAtATime({name: [0, 1] for name in order})
        assert best_found(strategy, lambda c: scores[c["a"], c["b"]], {"a": 0, "b": 0}) == expected


@each_strategy
def test_a_killed_search_resumes_without_repeating_work(strategy, tmp_path):
    whole, journal = searched(strategy, bowl, tmp_path / "whole"), tmp_path / "journal.jsonl"
    with pytest.raises(KeyboardInterrupt):
        searched(strategy, Counted(dies_after=7), tmp_path)
    journal.write_bytes(journal.read_bytes()[:-5])

    assert searched(strategy, objective := Counted(), tmp_path) == whole
    assert objective.calls == len(whole) - 6
    assert searched(strategy, pytest.fail, tmp_path) == whole


def test_scores_from_other_data_are_not_replayed(tmp_path):
    searched(Grid(CHOICES), lambda _: 0, tmp_path)
    assert min(searched(Grid(CHOICES), bowl, tmp_path, "data 2").values()) == 1


@each_strategy
def test_a_score_of_nan_never_wins_and_an_error_reaches_the_caller(strategy, tmp_path):
    scores = searched(strategy, lambda c: float("nan") if c["depth"] > 5 else bowl(c), tmp_path)
    assert json.loads(min(scores, key=scores.get))["depth"] == 5
    with pytest.raises(ValueError, match="too few rows"):
        searched(strategy, lambda c: 0 if c == START else int("too few rows"), tmp_path, "data 2")
