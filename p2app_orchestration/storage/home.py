"""The home: the folder that holds everything p2app writes."""

import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.writer import excess_permissions, flush, restrict, write_file

FORMAT_VERSION = 1
DEFAULT_HOME = Path("p2app-home")


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def open(cls, root: Path, sources: Collection[Path] = ()) -> "Home":
        """Creates the home if need be, no more readable than `sources`, and refuses one that a later release wrote."""
        home = cls(root.expanduser().resolve())
        if not home.exists():
            home._check_can_be_closed(sources)
            (home.root / "locks").mkdir(parents=True, exist_ok=True)
            with home.lock("home"):
                write_file(home._marker, f"format = {FORMAT_VERSION}\n".encode(), overwrite=True)
        home._restrict(sources)
        return cls.existing(home.root)

    @classmethod
    def existing(cls, root: Path) -> "Home":
        """For commands that only read."""
        home = cls(root.expanduser().resolve())
        if not home.exists():
            raise InputError(f"{root} holds no results yet. Run `p2app run` first, or name another home with --home.")
        home._check_format()
        home.finish_swaps()
        return home

    def exists(self) -> bool:
        return self._marker.exists()

    @property
    def store(self) -> Path:
        return self.root / "store"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def replaced(self) -> Path:
        return self.root / "replaced"

    @property
    def dagster(self) -> Path:
        return self.root / "dagster"

    @property
    def simulated_extract(self) -> Path:
        return self.root / "simulated-extract"

    def last_extract(self) -> Path | None:
        """The user's own extract that results were last published from."""
        return Path(self._extract_note.read_text(encoding="utf-8")) if self._extract_note.exists() else None

    def note_extract(self, extract: Path) -> None:
        with self.lock("home"):
            if extract == self.simulated_extract:
                self._extract_note.unlink(missing_ok=True)
            else:
                write_file(self._extract_note, str(extract).encode(), overwrite=True)

    def lock(self, name: str) -> FileLock:
        """A lock that the system releases when its process dies."""
        return FileLock(self.root / "locks" / f"{name}.lock")

    def swap_in_result(self, year: int, whole: Path, published: str) -> None:
        """Makes a folder the cutoff's result, and keeps the one before. The caller holds the cutoff's results lock."""
        if (self.results / str(year)).exists():
            (self.replaced / str(year)).mkdir(parents=True, exist_ok=True)
        # A swap takes two renames. Under this name, the folder tells whoever comes next to finish them.
        self._finish_swap(whole.rename(self.results / f".{year}-{published}.ready"))

    def finish_swaps(self) -> None:
        """Waits for the swaps that are under way, and completes those whose run was killed."""
        for ready in sorted(self.results.glob(".*-*.ready")):
            with self.lock(f"results-{ready.name[1:5]}"):
                if ready.exists():
                    self._finish_swap(ready)

    def _finish_swap(self, ready: Path) -> None:
        year, published = ready.stem[1:].split("-")
        if (self.results / year).exists():
            (self.results / year).rename(self.replaced / year / published)
        ready.rename(self.results / year)
        flush(self.results)

    def _check_can_be_closed(self, sources: Collection[Path]) -> None:
        """A folder that holds other things may be open to others on purpose."""
        others = {path.name for path in self.root.glob("[!.]*")} - {"locks", self._marker.name}
        if others and not self.exists() and excess_permissions(self.root, sources):
            raise InputError(
                f"{self.root} holds other files, and is open to people who may not read the extract. "
                "Name a new folder with --home."
            )

    def _restrict(self, sources: Collection[Path]) -> None:
        try:
            restrict(self.root, sources)
        except PermissionError as error:
            raise InputError(
                f"{self.root} is open to people who may not read the extract, and only its owner can change that. "
                "Use a home of your own."
            ) from error

    @property
    def _extract_note(self) -> Path:
        return self.root / "last-extract.txt"

    @property
    def _marker(self) -> Path:
        return self.root / "home.toml"

    def _check_format(self) -> None:
        try:
            version = tomllib.loads(self._marker.read_text(encoding="utf-8"))["format"]
        except (ValueError, KeyError) as error:
            raise InputError(f"{self._marker} is damaged. Delete it, and run `p2app run` again.") from error
        if version != FORMAT_VERSION:
            raise InputError(
                f"{self._marker}: this home has format {version}, and this p2app reads format {FORMAT_VERSION}. "
                "Upgrade p2app, or use another home."
            )
