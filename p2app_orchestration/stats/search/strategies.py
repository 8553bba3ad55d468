"""Ways to search for the parameters that minimise an objective.

A strategy only proposes candidates, and proposes the same ones whenever it is given the same scores. So a search
resumes by starting again, with the scores that it already has read from its journal.
"""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import qmc

# Values are whatever JSON can hold.
Candidate = dict[str, Any]
Objective = Callable[[Candidate], float]
Evaluate = Callable[[Iterable[Candidate]], list[float]]


class Strategy(Protocol):
    def planned_count(self) -> int:
        """An upper limit, since a candidate may come up twice."""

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


def _check_choices(choices: Mapping[str, Sequence[Any]]) -> None:
    if not choices or not all(map(len, choices.values())):
        raise ValueError(f"Expected at least one parameter, each with at least one value, got {dict(choices)}.")
