"""What a run works on: an extract, a home and settings."""

import os
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.run import Settings, read_settings
from p2app_orchestration.schema.settings.section import Section
from p2app_orchestration.storage.fingerprints import code_fingerprint, fingerprint, hash_files, versions
from p2app_orchestration.storage.home import DEFAULT_HOME, Home
from p2app_orchestration.storage.home_records import overrides_hash
from p2app_orchestration.tables.layout import MANIFEST_NAME, Manifest, extract_files, read_manifest


@dataclass(frozen=True)
class Provenance:
    """What results are made from. It holds no path and no time, so equal inputs give equal files."""

    extract_hash: str
    source: str
    is_simulated: bool
    snapshot: date
    quiet_years: float | None
    settings: dict[str, Any]
    versions: dict[str, str]
    code: str

    def as_dict(self, cutoff: Cutoff) -> dict[str, Any]:
        return {"cutoff": cutoff.year, "cutoff_date": str(cutoff.date), **vars(self), "snapshot": str(self.snapshot)}


@dataclass(frozen=True)
class Project:
    """The extract's manifest and hash are read once, so a run keeps to one version of it."""

    extract: Path
    home: Home
    settings: Settings
    # Compute again even what is current.
    force: bool = False

    @classmethod
    def open(cls, extract: Path | None, home: Path, settings: Settings, *, force: bool = False) -> "Project":
        """With no extract, that of the home's results, which a simulation would replace; else a simulated one."""
        extract = extract or Home(home.expanduser()).last_extract()
        if extract is not None:
            read_manifest(extract)
            return cls(extract.resolve(), Home.open(home, [extract]), settings, force)
        opened = Home.open(home)
        with opened.lock("simulated-extract"):
            if not (opened.simulated_extract / MANIFEST_NAME).exists():
                from p2app_orchestration.sources.simulator.industry import simulate, write_simulation

                write_simulation(simulate(), opened.simulated_extract)
        return cls(opened.simulated_extract, opened, settings, force)

    @classmethod
    def from_environment(cls) -> "Project":
        return cls.open(*environment_defaults())

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.extract)

    @cached_property
    def sections(self) -> dict[type, Section]:
        return self.settings.sections()

    @cached_property
    def extract_hash(self) -> str:
        return self.hash_extract_now()

    def hash_extract_now(self) -> str:
        return hash_files(extract_files(self.extract), self.extract)

    @property
    def latest(self) -> Cutoff:
        """The live cutoff, or a pre-split extract's only one."""
        return self.cutoff(self.manifest.presplit_cutoff or self.manifest.snapshot.year)

    def cutoff(self, year: int) -> Cutoff:
        manifest = self.manifest
        return Cutoff(year, manifest.snapshot, manifest.presplit_cutoff is not None, manifest.quiet_years)

    @cached_property
    def provenance(self) -> Provenance:
        source = self.manifest.source
        return Provenance(
            extract_hash=self.extract_hash,
            source=source,
            is_simulated=source.casefold().startswith("simulated"),
            snapshot=self.manifest.snapshot,
            quiet_years=self.manifest.quiet_years,
            settings=self.settings.model_dump(mode="json"),
            versions=versions(),
            code=code_fingerprint(),
        )

    @property
    def inputs(self) -> str:
        """The fingerprint of extract, code, settings and overrides together."""
        return fingerprint(vars(self.provenance), overrides_hash(self.home))


def environment_defaults() -> tuple[Path | None, Path, Settings]:
    """The extract, home and settings that P2APP_EXTRACT, P2APP_HOME and P2APP_CONFIG name."""
    extract, home, config = (
        Path(value).expanduser() if (value := os.environ.get(f"P2APP_{name}")) else None
        for name in ("EXTRACT", "HOME", "CONFIG")
    )
    return extract, home or DEFAULT_HOME, read_settings(config)
