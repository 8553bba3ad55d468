"""Stages: plain functions from tables to tables, each stored under a fingerprint of all that it is given.

A stage's parameters say what it is given. A parameter named after another stage gets that stage's tables, or those
of every cutoff if it is annotated `EveryCutoff`. Those in `GIVEN` get that part of the project, and one annotated
with a section of the settings gets that section. Since a stage can use nothing else, its fingerprint is known before
anything runs, and it is stale exactly when no entry has that fingerprint.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from p2app_orchestration.project import Project
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.storage.code_versions import code_version
from p2app_orchestration.storage.fingerprints import fingerprint
from p2app_orchestration.storage.home_records import HomeRecords
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Entry, Outputs
from p2app_orchestration.storage.usage import release_memory, start_clock

EveryCutoff = dict[int, Tables]
# Gets any of the stage's own arguments, and `output`, by name. Returns how many rows break the rule.
Check = Callable[..., int]

STAGES: dict[str, "Stage"] = {}
# A run of the forecast alone leaves these out, and with them the stages that only they need.
CHALLENGE_RESULTS = ("submission", "metrics", "challenge_report")
GIVEN: dict[str, Callable[[Project, Any], Any]] = {
    "cutoff": Project.cutoff,
    "latest": lambda project, _: project.latest,
    "seed": lambda project, _: project.settings.seed,
    "extract": lambda project, _: project,
    "is_simulated": lambda project, _: project.provenance.is_simulated,
    "home_records": lambda project, _: HomeRecords.before(project.home, project.manifest.snapshot),
    # It holds the hash of all the code and all the settings, so any change makes such a stage stale.
    "provenance": lambda project, _: project.provenance,
}


class FailedCheckError(Exception):
    def __init__(self, stage: str, violations: Mapping[str, int]) -> None:
        self.stage, self.violations = stage, violations
        broken = ", ".join(f"{name} ({count} rows)" for name, count in violations.items() if count)
        super().__init__(f"{stage} was not stored, because it failed: {broken}")


@dataclass(frozen=True)
class Stage:
    compute: Callable[..., Outputs]
    group: str
    kind: str = "python"
    checks: tuple[Check, ...] = ()
    # Key figures to show, from the stage's output.
    figures: Callable[[Any], Mapping[str, Any]] | None = None
    # The table whose rows and columns are the asset's: by default the one of its name, else the first with rows.
    main: str | None = None

    @property
    def name(self) -> str:
        return self.compute.__name__

    @cached_property
    def parameters(self) -> dict[str, Any]:
        return {name: parameter.annotation for name, parameter in inspect.signature(self.compute).parameters.items()}

    @property
    def upstream(self) -> list["Stage"]:
        return [STAGES[name] for name in self.parameters if name in STAGES]

    def gathers(self, name: str) -> bool:
        return self.parameters[name] == EveryCutoff

    @cached_property
    def is_partitioned(self) -> bool:
        inherited = (other.is_partitioned and not self.gathers(other.name) for other in self.upstream)
        return "cutoff" in self.parameters or any(inherited)

    def validate(self) -> None:
        """To be called once all stages are declared."""
        sections, names = Settings().sections(), STAGES | GIVEN
        unknown = [name for name, kind in self.parameters.items() if name not in names and kind not in sections]
        unknown += {name for check in self.checks for name in _names(check)} - {"output", *self.parameters}
        if unknown:
            raise TypeError(
                f"The stage {self.name} or a check of it asks for {', '.join(unknown)}. Expected the name of a stage, "
                f"one of {', '.join(GIVEN)}, or a parameter annotated with a section of the settings."
            )


def stage(group: str, **options: Any) -> Callable[[Callable[..., Outputs]], Stage]:
    def register(compute: Callable[..., Outputs]) -> Stage:
        STAGES[compute.__name__] = Stage(compute, group, **options)
        return STAGES[compute.__name__]

    return register


@dataclass
class Plan:
    """The stages of one project at one cutoff."""

    project: Project
    year: int | None = None
    only_forecast: bool = False
    # Told of each stage that is built because another needs it.
    on_built: Callable[["Plan", str], None] = lambda plan, name: None
    _entries: dict[str, Entry] = field(default_factory=dict)
    _gathered: dict[str, dict[int, Entry]] = field(default_factory=dict)

    def includes(self, name: str) -> bool:
        """Even a run of the forecast alone shows the challenge's results, if they are already there."""
        return not (self.only_forecast and name in CHALLENGE_RESULTS) or self.entry("metrics").exists()

    def can_publish(self) -> bool:
        """Without its stored stages, a result could only be made anew."""
        names = ("filtered_pairs", "forecast", "metrics")
        return all(self.entry(name).exists() for name in names if self.includes(name))

    def entry(self, name: str) -> Entry:
        if name not in self._entries:
            stage = STAGES[name]
            given = {parameter: self._identity(stage, parameter) for parameter in stage.parameters}
            partition = str(self.year) if stage.is_partitioned else "all"
            version = fingerprint(code_version(stage.compute), given)
            self._entries[name] = Entry(self.project.home, name, partition, version)
        return self._entries[name]

    def stored(self, name: str) -> Entry:
        """The entry. If a run left it out and it is not current, it is made now, with whatever it needs."""
        if not self.entry(name).exists() and self.build(name, force=False):
            self.on_built(self, name)
        return self.entry(name)

    def build(self, name: str, *, force: bool) -> bool:
        """Computes, checks and stores a stage, unless it is current. Says whether it did."""
        entry, stage = self.entry(name), STAGES[name]
        with entry.lock():
            if not force and entry.exists():
                entry.mark_used()
                return False
            release_memory()
            arguments = {parameter: self._argument(stage, parameter) for parameter in stage.parameters}
            usage = start_clock()
            output = stage.compute(**arguments)
            given = arguments | {"output": output}
            violations = {check.__name__: int(check(*map(given.get, _names(check)))) for check in stage.checks}
            if any(violations.values()):
                raise FailedCheckError(name, violations)
            figures = dict(stage.figures(output)) if stage.figures and output else {}
            entry.write(output, {"figures": figures, **usage()})
        return True

    def _identity(self, stage: Stage, parameter: str) -> Any:
        if stage.gathers(parameter):
            return {year: entry.fingerprint for year, entry in self._every_cutoff(parameter).items()}
        if parameter in STAGES:
            return self.entry(parameter).fingerprint
        return self.project.extract_hash if parameter == "extract" else repr(self._argument(stage, parameter))

    def _argument(self, stage: Stage, parameter: str) -> Any:
        if parameter in GIVEN:
            return GIVEN[parameter](self.project, self.year)
        if parameter not in STAGES:
            return self.project.sections[stage.parameters[parameter]]
        if not stage.gathers(parameter):
            return self.stored(parameter).tables()
        entries = self._every_cutoff(parameter).items()
        return {year: (self.stored(parameter) if year == self.year else entry).tables() for year, entry in entries}

    def _every_cutoff(self, name: str) -> dict[int, Entry]:
        """Those that are stored, and this plan's own."""
        if name not in self._gathered:
            years = {int(path.name[:4]) for path in (self.project.home.store / name).glob("[0-9]*")}
            others = {year: Plan(self.project, year).entry(name) for year in years - {self.year}}
            entries = {year: entry for year, entry in others.items() if entry.exists()}
            if self.year and self.includes(name):
                entries[self.year] = self.entry(name)
            self._gathered[name] = dict(sorted(entries.items()))
        return self._gathered[name]


def _names(check: Check) -> list[str]:
    return list(inspect.signature(check).parameters)
