"""Searches for the parameters that minimise an objective, within a time budget and resumably.

A strategy only proposes candidates, and proposes the same ones whenever it is given the same scores. So a search
resumes by starting again, with the scores that it already has read from its journal.

>>> run_search(Grid({"x": [1, 2, 3], "y": [0, 5]}), lambda c: (c["x"] - 2) ** 2 + c["y"]).best
Evaluation(candidate={'x': 2, 'y': 0}, score=0.0)
"""

import itertools
import math
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import qmc

from p2app_orchestration.stats.search.journal import Journal, candidate_key

# Values are whatever JSON can hold.
Candidate = dict[str, Any]
Objective = Callable[[Candidate], float]
Evaluate = Callable[[Iterable[Candidate]], list[float]]


@dataclass(frozen=True)
class Evaluation:
    candidate: Candidate
    score: float


@dataclass(frozen=True)
class SearchResult:
    # Distinct candidates, in the order proposed.
    evaluations: tuple[Evaluation, ...]
    # The earliest with the lowest score.
    best: Evaluation
    # An upper limit on the evaluations: a candidate that comes up twice is evaluated once.
    planned_count: int
    replayed_count: int
    elapsed_seconds: float
    is_complete: bool


class Strategy(Protocol):
    def planned_count(self) -> int: ...

    def run(self, evaluate: Evaluate, start: Candidate) -> None: ...


@dataclass(frozen=True)
class Grid:
    """Every combination. The order is shuffled, so that a search cut short has not seen only one corner."""

    choices: Mapping[str, Sequence[Any]]
    seed: int = 0

    def __post_init__(self) -> None:
        _check_choices(self.choices)

    def planned_count(self) -> int:
        return math.prod(map(len, self.choices.values()))

    def run(self, evaluate: Evaluate, start: Candidate) -> None:
        combinations = list(itertools.product(*self.choices.values()))
        order = np.random.default_rng(self.seed).permutation(len(combinations))
        evaluate(start | dict(zip(self.choices, combinations[position], strict=True)) for position in order)


@dataclass(frozen=True)
class OneAtATime:
    """Each parameter in the order of `choices`, with the others at their best so far: at first, the search's start."""

    choices: Mapping[str, Sequence[Any]]

    def __post_init__(self) -> None:
        _check_choices(self.choices)

    def planned_count(self) -> int:
        return sum(map(len, self.choices.values()))

    def run(self, evaluate: Evaluate, start: Candidate) -> None:
        if missing := [name for name in self.choices if name not in start]:
            raise ValueError(f"Expected a start value for every parameter, got none for {missing}.")
        best = start
        for name, values in self.choices.items():
            candidates = [best, *(best | {name: value} for value in values)]
            best = candidates[int(np.argmin(evaluate(candidates)))]


@dataclass(frozen=True)
class DifferentialEvolution:
    """SciPy's differential evolution between (low, high) bounds. The search's start joins the first generation."""

    bounds: Mapping[str, tuple[float, float]]
    integers: Collection[str] = ()
    population: int = 20
    generations: int = 25
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.bounds or not all(-math.inf < low < high < math.inf for low, high in self.bounds.values()):
            raise ValueError(f"Expected finite bounds, each low below its high, got {dict(self.bounds)}.")
        if not set(self.integers) <= set(self.bounds):
            raise ValueError(f"Expected integers among {list(self.bounds)}, got {list(self.integers)}.")
        if self.population < 5:
            raise ValueError(f"Expected a population of at least 5, got {self.population}.")

    def planned_count(self) -> int:
        return self.population * (self.generations + 1)

    def run(self, evaluate: Evaluate, start: Candidate) -> None:
        rng = np.random.default_rng(self.seed)
        lows, highs = zip(*self.bounds.values(), strict=True)
        first = qmc.scale(qmc.LatinHypercube(len(lows), rng=rng).random(self.population), lows, highs)
        first[0] = [start.get(name, value) for name, value in zip(self.bounds, first[0], strict=True)]
        try:
            differential_evolution(
                lambda points: np.array(evaluate(start | self._candidate(point) for point in points.T)),
                list(self.bounds.values()),
                init=first,
                integrality=[name in self.integers for name in self.bounds],
                maxiter=self.generations,
                # SciPy would stop once scores agree within 1%, which is more than tuning usually gains.
                tol=0,
                polish=False,
                vectorized=True,
                updating="deferred",
                rng=rng,
            )
        except RuntimeError as error:
            # SciPy blames its own arguments for an objective's ValueError or TypeError.
            if "map-like callable" in str(error) and error.__cause__:
                raise error.__cause__ from None
            raise

    def _candidate(self, point: np.ndarray) -> Candidate:
        candidate: Candidate = {}
        for (name, (low, high)), value in zip(self.bounds.items(), point.tolist(), strict=True):
            # A thousandth of the range is finer than tuning can tell, and reads well in a settings file.
            rounded = round(value, 3 - math.floor(math.log10(high - low)))
            candidate[name] = round(value) if name in self.integers else float(min(max(rounded, low), high))
        return candidate


class _OutOfTime(Exception):
    pass


def run_search(
    strategy: Strategy,
    objective: Objective,
    *,
    start: Mapping[str, Any] | None = None,
    budget_seconds: float = math.inf,
    progress: Callable[[SearchResult], object] | None = None,
    journal: Journal | None = None,
    map_function: Callable[[Objective, list[Candidate]], Iterable[float]] = map,
    batch_size: int = 1,
    clock: Callable[[], float] = time.monotonic,
) -> SearchResult:
    """Minimise `objective`. A score of NaN counts as the worst.

    `start` is evaluated first, so the result is never worse than it, and supplies the parameters that are not searched.
    New candidates go to `map_function` (an executor's `map`, say) `batch_size` at a time; neither changes the result.
    No batch but the first begins after `budget_seconds`. `progress` gets the result so far after each new evaluation.
    """
    if batch_size < 1 or not budget_seconds >= 0:
        raise ValueError(f"Expected batch_size >= 1 and budget_seconds >= 0, got {batch_size} and {budget_seconds}.")
    began = clock()
    replayable = journal.scores() if journal else {}
    done: dict[str, Evaluation] = {}
    pending: dict[str, Candidate] = {}
    new_count = 0

    def result(is_complete: bool = False) -> SearchResult:
        evaluations = tuple(done.values())
        best = min(evaluations, key=lambda evaluation: evaluation.score)
        planned_count = strategy.planned_count() + bool(start)
        return SearchResult(evaluations, best, planned_count, len(done) - new_count, clock() - began, is_complete)

    def finish_pending() -> None:
        nonlocal new_count
        if not pending:
            return
        if new_count and clock() - began >= budget_seconds:
            raise _OutOfTime
        scores = map_function(objective, [dict(candidate) for candidate in pending.values()])
        for (key, candidate), score in zip(pending.items(), scores, strict=True):
            done[key] = Evaluation(candidate, math.inf if math.isnan(score) else float(score))
            new_count += 1
            if journal:
                journal.append(candidate, done[key].score)
            if progress:
                progress(result())
        pending.clear()

    def evaluate(candidates: Iterable[Candidate]) -> list[float]:
        keys = []
        for candidate in candidates:
            keys.append(key := candidate_key(candidate))
            if key in done:
                continue
            if key in replayable:
                finish_pending()
                done[key] = Evaluation(candidate, replayable[key])
                continue
            pending[key] = candidate
            if len(pending) == batch_size:
                finish_pending()
        finish_pending()
        return [done[key].score for key in keys]

    with suppress(_OutOfTime):
        if start:
            evaluate([dict(start)])
        strategy.run(evaluate, dict(start or {}))
        return result(is_complete=True)
    return result()


def _check_choices(choices: Mapping[str, Sequence[Any]]) -> None:
    if not choices or not all(map(len, choices.values())):
        raise ValueError(f"Expected at least one parameter, each with at least one value, got {dict(choices)}.")
