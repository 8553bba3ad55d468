"""Stages: plain functions from tables to tables, each stored under a fingerprint of all that it is given.

A stage's parameters say what it is given. A parameter named after another stage gets that stage's tables, or those
of every cutoff if it is annotated `EveryCutoff`. `cutoff`, `latest`, `seed`, `extract` and `provenance` get those
things, and one annotated with a section of the settings gets that section. Since a stage can use nothing else, its
fingerprint is known before anything runs, and it is stale exactly when no entry has that fingerprint.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from p2app_orchestration.project import Project
from p2app_orchestration.storage.fingerprints import code_fingerprint, fingerprint
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Entry, Outputs
from p2app_orchestration.storage.usage import start_clock

EveryCutoff = dict[int, Tables]
# Gets any of the stage's own arguments, and `output`, by name. Returns how many rows break the rule.
Check = Callable[..., int]

STAGES: dict[str, "Stage"] = {}


class FailedCheckError(Exception):
    def __init__(self, stage: str, violations: Mapping[str, int]) -> None:
        self.violations = violations
        broken = ", ".join(f"{name} ({count} rows)" for name, count in violations.items() if count)
        super().__init__(f"{stage} was not stored, because it failed: {broken}")


@dataclass(frozen=True)
class Stage:
    compute: Callable[..., Outputs]
    group: str
    sql: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    # Key figures to show, from the stage's output.
    figures: Callable[[Any], Mapping[str, Any]] | None = None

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
    _entries: dict[str, Entry] = field(default_factory=dict)
    _gathered: dict[str, dict[int, Entry]] = field(default_factory=dict)

    def entry(self, name: str) -> Entry:
        if name not in self._entries:
            stage = STAGES[name]
            given = {parameter: self._identity(stage, parameter) for parameter in stage.parameters}
            partition = str(self.year) if stage.is_partitioned else "all"
            self._entries[name] = Entry(self.project.home, name, partition, fingerprint(code_fingerprint(), given))
        return self._entries[name]

    def stored(self, name: str) -> Entry:
        """The entry. If a run left it out and it is not current, it is made now, with whatever it needs."""
        if not self.entry(name).exists():
            self.build(name, force=False)
        return self.entry(name)

    def build(self, name: str, *, force: bool) -> dict[str, Any] | None:
        """Computes, checks and stores a stage, and returns its notes; None if it was current."""
        entry, stage = self.entry(name), STAGES[name]
        with entry.lock():
            if entry.exists() and not force:
                entry.mark_used()
                return None
            usage = start_clock()
            arguments = {parameter: self._argument(stage, parameter) for parameter in stage.parameters}
            output = stage.compute(**arguments)
            violations = {check.__name__: _call(check, arguments | {"output": output}) for check in stage.checks}
            if any(violations.values()):
                raise FailedCheckError(name, violations)
            notes = {
                "tables": {
                    table: {"rows": len(rows), "columns": {str(key): str(kind) for key, kind in rows.dtypes.items()}}
                    for table, rows in output.items()
                    if not isinstance(rows, bytes)
                },
                "figures": dict(stage.figures(output)) if stage.figures and output else {},
                "violations": violations,
                **usage(),
            }
            entry.write(output, notes)
        return notes

    def _identity(self, stage: Stage, parameter: str) -> Any:
        if parameter in STAGES:
            if stage.gathers(parameter):
                return {year: entry.fingerprint for year, entry in self._every_cutoff(parameter).items()}
            return self.entry(parameter).fingerprint
        return self.project.extract_hash if parameter == "extract" else repr(self._argument(stage, parameter))

    def _argument(self, stage: Stage, parameter: str) -> Any:
        if parameter in STAGES:
            if stage.gathers(parameter):
                return {year: entry.tables() for year, entry in self._every_cutoff(parameter).items()}
            return self.stored(parameter).tables()
        project = self.project
        match parameter:
            case "cutoff" if self.year is not None:
                return project.cutoff(self.year)
            case "latest" | "provenance":
                return getattr(project, parameter)
            case "seed":
                return project.settings.seed
            case "extract":
                return project
        return next(section for section in _sections(project.settings) if type(section) is stage.parameters[parameter])

    def _every_cutoff(self, name: str) -> dict[int, Entry]:
        if name not in self._gathered:
            years = sorted({int(path.name[:4]) for path in (self.project.home.store / name).glob("[0-9]*")})
            entries = {year: Plan(self.project, year).entry(name) for year in years}
            self._gathered[name] = {year: entry for year, entry in entries.items() if entry.exists()}
        return self._gathered[name]


def _call(check: Check, available: Mapping[str, Any]) -> int:
    return int(check(**{name: available[name] for name in inspect.signature(check).parameters}))


def _sections(section: BaseModel) -> Iterator[BaseModel]:
    yield section
    for _, value in section:
        if isinstance(value, BaseModel):
            yield from _sections(value)
