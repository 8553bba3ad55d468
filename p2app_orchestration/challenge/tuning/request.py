"""What to tune and how: the model, the method, the score, and the values to try."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from p2app_orchestration.challenge.rehearsal.task import why_no_rehearsal
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.on_demand import TEAM_METHODS, TUNING_METHODS, TUNING_SCORES
from p2app_orchestration.schema.settings.changes import changed, section_values
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.stats.search.strategies import Candidate, DifferentialEvolution, Grid, OneAtATime, Strategy

Space = Mapping[str, Sequence[Any]]

SECTIONS = {"xgboost_1": "top_team.xgboost_1", "xgboost_2": "top_team.xgboost_2", "second_team": "second_team.model"}
MAX_CANDIDATES = 100_000
# The first two are the top team's order and ranges. Evolution searches between the two values.
BOOSTER_SPACES: dict[str, Space] = {
    "one-at-a-time": {
        "max_depth": range(3, 12),
        "subsample": [tenths / 10 for tenths in range(1, 11)],
        "min_child_weight": (0.5, 1, 2, 3, 4, 6, 8, 10),
        "colsample_bytree": (0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1),
    },
    "evolution": {
        "gamma": (0, 0.6),
        "max_depth": (3, 10),
        "min_child_weight": (2, 10),
        "subsample": (0.2, 1),
        "colsample_bytree": (0.1, 0.75),
    },
    "grid": {
        "max_depth": (3, 5, 8),
        "subsample": (0.5, 0.75, 1),
        "min_child_weight": (1, 4, 10),
        "colsample_bytree": (0.1, 0.3, 0.75),
    },
}
SECOND_TEAM_SPACE: Space = {
    "max_depth": (3, 6, 12, 22),
    "subsample": (0.6, 0.8, 1),
    "min_child_weight": (1, 5),
    "colsample_bytree": (0.2, 0.5),
    "trees": (30, 60, 120),
}


@dataclass(frozen=True)
class Request:
    model: str
    method: str
    score: str
    # The values to try, if they are not the usual ones.
    vary: Space = field(default_factory=dict)

    @classmethod
    def of(cls, model: str, method: str | None, score: str | None, vary: Sequence[str], cutoff: Cutoff) -> "Request":
        """By default, the method of the model's team, scored in a rehearsal if the extract allows one."""
        method = method or TEAM_METHODS.get(model, "")
        score = score or ("folds" if cutoff.is_presplit else "rehearsal")
        for value, allowed in ((model, TEAM_METHODS), (method, TUNING_METHODS), (score, TUNING_SCORES)):
            if value not in allowed:
                raise InputError(f"Expected one of {', '.join(allowed)}; got {value!r}.")
        if score == "rehearsal" and cutoff.is_presplit:
            raise no_rehearsal(cutoff)
        space: dict[str, list[str]] = {}
        for name, values in map(_parse_values, vary):
            if space.setdefault(name, values) is not values:
                raise InputError(f"Expected each setting once among the values to try, got {name} twice.")
        return cls(model, method, score, space)

    def settings_with(self, settings: Settings, candidate: Candidate) -> Settings:
        return changed(settings, SECTIONS[self.model], candidate, origin="The values to try")

    def start(self, settings: Settings) -> Candidate:
        """The present values of what is varied."""
        present = section_values(settings, SECTIONS[self.model])
        return {name: present[name] for name in self._choices(settings)}

    def strategy(self, settings: Settings) -> Strategy:
        """Raises InputError if the settings would not take one of the values."""
        choices = self._choices(settings)
        if self.method == "evolution":
            start = self.start(settings)
            for name, values in choices.items():
                if isinstance(start[name], str) or len(values) < 2:
                    raise InputError(f"Evolution searches between a low and a high number; {name} has {values}.")
            bounds = {name: (min(values), max(values)) for name, values in choices.items()}
            integers = [name for name, value in start.items() if isinstance(value, int)]
            return DifferentialEvolution(bounds, integers, seed=settings.seed)
        strategy = Grid(choices, settings.seed) if self.method == "grid" else OneAtATime(choices)
        if strategy.planned_count() > MAX_CANDIDATES:
            raise InputError(f"{strategy.planned_count():,} candidates are over the limit of {MAX_CANDIDATES:,}.")
        return strategy

    def _choices(self, settings: Settings) -> dict[str, list[Any]]:
        """Each value in its setting's type, so that 1 and 1.0 are one candidate."""

        def typed(name: str, value: Any) -> Any:
            return section_values(self.settings_with(settings, {name: value}), SECTIONS[self.model])[name]

        space = self.vary or (SECOND_TEAM_SPACE if self.model == "second_team" else BOOSTER_SPACES[self.method])
        return {name: list(dict.fromkeys(typed(name, value) for value in values)) for name, values in space.items()}


def no_rehearsal(cutoff: Cutoff) -> InputError:
    return InputError(f"{why_no_rehearsal(cutoff)} Tune on the recipe's folds instead, with --score folds.")


def _parse_values(text: str) -> tuple[str, list[str]]:
    name, _, listed = text.partition("=")
    if not (values := listed.replace(",", " ").split()):
        raise InputError(f"Expected a setting and the values to try, as in max_depth=3,5,8; got {text!r}.")
    return name.strip(), values
