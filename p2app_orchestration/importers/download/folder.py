"""A download's folder, and the settings that say what it holds."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import tomli_w
from filelock import FileLock, Timeout
from pydantic import ConfigDict, Field, ValidationError, field_validator

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.settings.section import Section
from p2app_orchestration.schema.vocabularies import THERAPEUTIC_AREAS
from p2app_orchestration.storage.writer import make_folder, write_file


class DownloadSettings(Section):
    # Nothing shows these docstrings, and reading them would slow the start of every run.
    model_config = ConfigDict(use_attribute_docstrings=False)

    areas: tuple[str, ...] = ()
    """Therapeutic areas. With neither these nor conditions, the whole registry."""
    conditions: tuple[str, ...] = ()
    """Diseases, each searched for as a phrase."""
    labels: bool = True
    """Whether to fetch the FDA's labels."""
    mirror: str = ""
    """A server to ask instead of the registry and the regulators, under the same paths."""
    requests_per_minute: float = Field(default=45, ge=1)
    """Public notes put the registry's limit near 50."""
    quiet_years: float = Field(default=3, ge=0.5, le=50)
    """As for `import public`."""
    all_diseases: bool = False
    """As for `import public`."""

    @field_validator("areas")
    @classmethod
    def _known_areas(cls, areas: tuple[str, ...]) -> tuple[str, ...]:
        spellings = {area.casefold(): area for area in THERAPEUTIC_AREAS}
        if any(area.casefold() not in spellings for area in areas):
            raise ValueError(f"expected some of {'; '.join(THERAPEUTIC_AREAS)}")
        return tuple(sorted({spellings[area.casefold()] for area in areas}))

    @field_validator("conditions")
    @classmethod
    def _phrases(cls, conditions: tuple[str, ...]) -> tuple[str, ...]:
        # A quotation mark would end the phrase, and the rest would be read as the registry's query language.
        phrases = {" ".join(text.replace('"', " ").replace("\\", " ").lower().split()) for text in conditions}
        if "" in phrases:
            raise ValueError("expected the name of a disease")
        return tuple(sorted(phrases))

    @field_validator("mirror")
    @classmethod
    def _web_address(cls, mirror: str) -> str:
        parts = urlsplit(mirror)
        if mirror and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0):
            raise ValueError("expected an address such as https://mirror.example.org")
        return mirror.rstrip("/")

    @property
    def selection(self) -> str:
        return "; ".join((*self.areas, *self.conditions)) or "the whole registry"

    def address(self, public: str) -> str:
        return self.mirror + urlsplit(public).path if self.mirror else public


@dataclass(frozen=True)
class DownloadFolder:
    root: Path

    @classmethod
    def of_extract(cls, extract: Path) -> "DownloadFolder | None":
        """The download that this extract is imported from, if any."""
        extract = extract.resolve()
        folder = cls(extract.parent)
        return folder if extract == folder.extract and folder.settings_file.exists() else None

    @property
    def settings_file(self) -> Path:
        return self.root / "download.toml"

    @property
    def studies(self) -> Path:
        return self.root / "studies.zip"

    @property
    def lists(self) -> Path:
        return self.root / "lists"

    @property
    def extract(self) -> Path:
        return self.root / "extract"

    @property
    def weeks(self) -> Path:
        return self.root / "weeks"

    @property
    def cache(self) -> Path:
        """Hidden, so that no import reads what has not all arrived."""
        return self.root / ".cache.sqlite"

    def settings(self) -> DownloadSettings:
        try:
            values = tomllib.loads(self.settings_file.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise InputError(f"{self.settings_file} is not a TOML file in UTF-8: {error}") from error
        return _validated(values, f"{self.settings_file}, setting ")

    def choose(self, given: dict[str, Any]) -> None:
        """Saves the options that were given. The others stay as they were."""
        chosen = _validated(given, "Option ")
        if self.settings_file.exists():
            saved = self.settings()
            if self.studies.exists() and (chosen.areas or chosen.conditions) and chosen.selection != saved.selection:
                raise InputError(
                    f"{self.root} holds a download of {saved.selection}, not of {chosen.selection}. "
                    f"Choose another folder, or edit {self.settings_file}."
                )
            cleared = {"areas": (), "conditions": ()} if chosen.areas or chosen.conditions else {}
            chosen = _validated(saved.model_dump() | cleared | given, "Option ")
            if chosen == saved:
                return
        elif self.root.is_file():
            raise InputError(f"{self.root} is a file, and `p2app download` needs a folder.")
        elif taken := [path.name for path in (self.studies, self.extract, self.weeks) if path.exists()]:
            raise InputError(f"{self.root} holds {', '.join(taken)}, but is not a download. Choose another folder.")
        write_file(self.settings_file, tomli_w.dumps(chosen.model_dump()).encode(), overwrite=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        make_folder(self.root)
        lock = FileLock(self.root / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout as error:
            raise InputError(f"Another download or import is at work in {self.root}. Wait for it to end.") from error
        try:
            yield
        finally:
            lock.release()


def _validated(values: dict[str, Any], origin: str) -> DownloadSettings:
    try:
        return DownloadSettings.model_validate(values)
    except ValidationError as error:
        causes = [
            f"{origin}{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}, got {problem['input']!r}."
            for problem in error.errors()
        ]
        raise InputError("\n".join(causes)) from error
