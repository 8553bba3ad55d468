"""A search of one project at one cutoff: its journal, the work on it, and the settings file that it leads to."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import pandas as pd

from p2app_orchestration.challenge.tuning.objectives import Load, scorer_for
from p2app_orchestration.challenge.tuning.request import Request
from p2app_orchestration.project import Project
from p2app_orchestration.schema.results import SIMULATED_NOTICE
from p2app_orchestration.schema.settings.changes import fitted_at, settings_file
from p2app_orchestration.stats.search.journal import Journal, candidate_key
from p2app_orchestration.stats.search.shared import SharedSearch
from p2app_orchestration.stats.search.strategies import Candidate
from p2app_orchestration.storage.fingerprints import fingerprint
from p2app_orchestration.storage.writer import write_file
from p2app_orchestration.tables.spreadsheet_text import result_csv

SCORE_PHRASES = {"rehearsal": "in a rehearsal, with post-processing", "folds": "on the recipe's folds"}


@dataclass(frozen=True)
class Tuning:
    project: Project
    year: int
    request: Request
    # No candidate begins after this time.
    deadline: float

    @property
    def settings_path(self) -> Path:
        request = self.request
        return (
            self.project.home.root
            / "tuning"
            / str(self.year)
            / f"{request.model}-{request.method}-{request.score}.toml"
        )

    @cached_property
    def journal(self) -> Journal:
        """Of these data, code, settings and request alone."""
        context = fingerprint(vars(self.project.provenance), self.year, repr(self.request))
        return Journal(self.settings_path.parent / "journals" / f"{context}.jsonl", context)

    @cached_property
    def start(self) -> Candidate:
        return self.request.start(self.project.settings)

    def work(self, load: Load, report: Callable[[str], object]) -> bool:
        """Scores candidates, beside any other process that does, and returns whether the search is complete."""
        settings, request = self.project.settings, self.request
        strategy = request.strategy(settings)
        # A process that finds nothing left to do need not load anything.
        scorer = cache(lambda: scorer_for(request, load, self.project.cutoff(self.year), settings.seed))

        def on_score(candidate: Candidate, scores: Mapping[str, float]) -> None:
            report(
                f"[{len(scores)} of at most {strategy.planned_count() + 1}] log-loss "
                f"{scores[candidate_key(candidate)]:.4f}, best {min(scores.values()):.4f}: {_spelled(candidate)}"
            )

        search = SharedSearch(strategy, self.start, self.journal, self.deadline, on_score)
        return search.take_part(lambda candidate: scorer()(request.settings_with(settings, candidate)))

    def write(self, is_complete: bool) -> list[str]:
        """Writes the settings file and, beside it, the table of candidates. Returns the outcome in words."""
        scores, start_key = self.journal.scores(), candidate_key(self.start)
        # The order in the journal depends on the workers, so it must not break ties.
        ranked = sorted(scores, key=lambda key: (scores[key], key != start_key, key))
        best = json.loads(ranked[0])
        remarks = self._remarks(best, scores, is_complete)
        table = pd.DataFrame(
            [json.loads(key) | {"log_loss": scores[key], "is_start": key == start_key} for key in ranked]
        )
        if is_simulated := self.project.provenance.is_simulated:
            remarks = [*remarks, SIMULATED_NOTICE]
        tuned = fitted_at(self.request.settings_with(self.project.settings, best), self.year)
        files = {".csv": result_csv(table, is_simulated=is_simulated), ".toml": settings_file(tuned, remarks)}
        home = self.project.home
        with home.lock(f"tuning-{self.year}"):
            for suffix, content in files.items():
                write_file(self.settings_path.with_suffix(suffix), content, sources=[home.root], overwrite=True)
        return remarks

    def _remarks(self, best: Candidate, scores: Mapping[str, float], is_complete: bool) -> list[str]:
        request = self.request
        before, after = (scores[candidate_key(candidate)] for candidate in (self.start, best))
        return [
            f"Tuned {request.model} at cutoff {self.year} ({request.method}), {SCORE_PHRASES[request.score]}.",
            f"Candidates scored: {len(scores)}. "
            + ("The search is complete." if is_complete else "Time ran out; the same request goes on from here."),
            f"None beat the present settings, whose log-loss is {before:.4f}."
            if best == self.start
            else f"Log-loss fell from {before:.4f} to {after:.4f} with {_spelled(best)}. The best of many scores is "
            "partly luck, so expect a smaller gain.",
            f"The search saw outcomes up to {self.project.cutoff(self.year).date}, so `run` refuses earlier cutoffs.",
        ]


def _spelled(candidate: Candidate) -> str:
    return ", ".join(f"{name} {value}" for name, value in candidate.items())
