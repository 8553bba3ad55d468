import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from p2app_orchestration.stats.search.journal import Journal, candidate_key
from p2app_orchestration.stats.search.shared import SharedSearch
from p2app_orchestration.stats.search.strategies import DifferentialEvolution, Grid, OneAtATime

START, CHOICES = {"x": 0, "y": 0}, {"x": range(5), "y": range(5)}


def bowl(candidate):
    return (candidate["x"] - 3) ** 2 + (candidate["y"] - 1) ** 2


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path / "journal.jsonl", "context")


@pytest.mark.parametrize(
    "strategy",
    [Grid(CHOICES), OneAtATime(CHOICES), DifferentialEvolution({"x": (0, 4), "y": (0, 4)}, ["x", "y"], 8, 8)],
)
def test_three_workers_find_the_optimum_and_score_no_candidate_twice(strategy, journal, tmp_path):
    scored = []

    def objective(candidate):
        scored.append(candidate_key(candidate))
        return bowl(candidate)

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda _: SharedSearch(strategy, START, journal).take_part(objective), range(3)))
    scores, alone = journal.scores(), Journal(tmp_path / "alone.jsonl", "context")
    SharedSearch(strategy, START, alone).take_part(bowl)
    assert min(scores, key=scores.get) == candidate_key({"x": 3, "y": 1})
    assert sorted(scored) == sorted(scores) and scores == alone.scores()


def test_two_workers_score_at_the_same_time(journal):
    both_at_work = threading.Barrier(2, timeout=30)

    def objective(candidate):
        if candidate != START:
            both_at_work.wait()
        return 0

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: SharedSearch(Grid({"x": [1, 2]}), START, journal).take_part(objective), range(2)))
    assert len(journal.scores()) == 3


def test_past_the_deadline_only_the_start_is_scored_and_the_next_search_goes_on(journal):
    assert not SharedSearch(Grid(CHOICES), START, journal, deadline=time.time()).take_part(bowl)
    assert journal.scores() == {candidate_key(START): 10}
    assert SharedSearch(Grid(CHOICES), START, journal).take_part(bowl)
    assert SharedSearch(Grid(CHOICES), START, journal, deadline=0).take_part(pytest.fail)


def test_the_candidate_of_a_killed_worker_is_taken_over(journal):
    worker = f"""
import os, pathlib
from p2app_orchestration.stats.search.shared import Journal, SharedSearch
from p2app_orchestration.stats.search.strategies import OneAtATime
journal = Journal(pathlib.Path({str(journal.path)!r}), "context")
SharedSearch(OneAtATime({{"x": range(5)}}), {START}, journal).take_part(lambda c: os._exit(9) if c["x"] == 3 else 1)
"""
    assert subprocess.run([sys.executable, "-c", worker], check=False).returncode == 9
    scored = []
    assert SharedSearch(OneAtATime({"x": range(5)}), START, journal).take_part(lambda c: scored.append(c["x"]) or 1)
    assert scored == [3, 4]
