"""One search carried out by several processes, which share its journal and nothing else.

Each process runs the whole strategy and so sees the same candidates. It scores those that nobody has locked, then
waits for the rest. The system releases the lock of a process that dies, so another takes its candidate over.
"""

import hashlib
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from filelock import FileLock, Timeout

from p2app_orchestration.stats.search.journal import Journal, candidate_key
from p2app_orchestration.stats.search.strategies import Candidate, Objective, Strategy


class _PastDeadline(Exception):
    pass


@dataclass
class SharedSearch:
    """`deadline` is in seconds since the epoch. No candidate but `start` begins after it.

    `on_score` gets each candidate that this process scores, and all scores so far by `candidate_key`.
    """

    strategy: Strategy
    start: Candidate
    journal: Journal
    deadline: float = math.inf
    on_score: Callable[[Candidate, Mapping[str, float]], object] = lambda *_: None
    _scores: dict[str, float] = field(default_factory=dict)

    def take_part(self, objective: Objective) -> bool:
        """Works until the search or the time is over, and returns whether the search is. NaN is the worst score."""
        with suppress(_PastDeadline):
            self._share(objective, [self.start])
            self.strategy.run(lambda candidates: self._share(objective, list(candidates)), self.start)
            return True
        return False

    def _share(self, objective: Objective, candidates: list[Candidate]) -> list[float]:
        for waits in (False, True):
            for candidate in candidates:
                if (key := candidate_key(candidate)) not in self._scores:
                    with suppress(Timeout), self._lock(key).acquire(blocking=waits):
                        self._score_unless_done(objective, candidate)
        return [self._scores[candidate_key(candidate)] for candidate in candidates]

    def _score_unless_done(self, objective: Objective, candidate: Candidate) -> None:
        with self._lock("journal"):
            self._scores = self.journal.scores()
        if candidate_key(candidate) in self._scores:
            return
        if candidate != self.start and time.time() >= self.deadline:
            raise _PastDeadline
        score = float(objective(dict(candidate)))
        with self._lock("journal"):
            self.journal.append(candidate, math.inf if math.isnan(score) else score)
            self._scores = self.journal.scores()
        self.on_score(candidate, self._scores)

    def _lock(self, name: str) -> FileLock:
        return FileLock(self.journal.path.with_suffix(".locks") / hashlib.sha256(name.encode()).hexdigest()[:16])
