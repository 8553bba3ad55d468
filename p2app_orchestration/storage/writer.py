"""The one writer of output: whole or not at all, flushed to disk, and no more readable than its sources."""

import hashlib
import json
import os
import stat
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from p2app_orchestration.schema.errors import InputError

# In a folder that the user chose: which command wrote each file, and the checksums that it may have.
RECEIPT_NAME = ".p2app-files.json"


def write_file(path: Path, content: bytes, *, sources: Collection[Path] = (), overwrite: bool = False) -> None:
    """`sources` are the files and folders that the content comes from."""
    with writing(path, sources=sources, overwrite=overwrite) as file:
        file.write(content)


@contextmanager
def writing(path: Path, *, sources: Collection[Path] = (), overwrite: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block succeeds."""
    if not overwrite:
        check_unused(path)
    target = path.resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    with naming(path):
        make_folder(target.parent, sources)
        try:
            with partial.open("xb") as file:
                restrict(partial, [*sources, target] if target.exists() else sources)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        flush(target.parent)


def check_unused(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists, and was left as it is. Choose another name.")


def write_folder(folder: Path, files: Mapping[str, bytes], *, command: str, sources: Collection[Path] = ()) -> None:
    """Writes a command's files. They replace only what the same command wrote there and nobody has edited since."""
    check_folder(folder, files, command=command)
    receipt = _read_receipt(folder)
    for name, content in files.items():
        # The old checksum stays, for a write that is killed after the receipt and before this file.
        old = [checksum(folder / name)] if (folder / name).exists() else []
        receipt[name] = [command, hashlib.sha256(content).hexdigest(), *old]
    with ExitStack() as stack:
        # All are written before any is renamed, so a full disk leaves the old set whole. The last is renamed first.
        for name, content in {**files, RECEIPT_NAME: json.dumps(receipt, indent=1).encode()}.items():
            file = stack.enter_context(writing(folder / name, sources=sources, overwrite=True))
            file.write(content)
            file.flush()


def check_folder(folder: Path, names: Iterable[str], *, command: str) -> None:
    """The refusal of `write_folder`, to be given before long work."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and `p2app {command}` needs a folder.")
    receipt = _read_receipt(folder)
    for name in names:
        path, (writer, *checksums) = folder / name, receipt.get(name) or [""]
        if not path.exists() or (writer == command and path.is_file() and checksum(path) in checksums):
            continue
        cause = "was edited after it was written" if writer == command else f"was not written by `p2app {command}`"
        raise InputError(f"{path} {cause}, so nothing was replaced. Move it away, or choose another folder.")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def make_folder(folder: Path, sources: Collection[Path] = ()) -> None:
    """A folder that is already there keeps its permissions."""
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        restrict(folder, sources)


def restrict(path: Path, sources: Collection[Path]) -> None:
    """Takes a file or folder away from whoever may not read all of `sources`. It never gives access."""
    if excess := excess_permissions(path, sources):
        path.chmod(stat.S_IMODE(path.stat().st_mode) & ~excess)


def excess_permissions(path: Path, sources: Collection[Path]) -> int:
    status = path.stat()
    closed = 0
    for gate, permission in _gates(sources, path.resolve()):
        if not gate.st_mode & permission:
            closed |= stat.S_IRWXO
        # To a source of another group, the members of this one are strangers.
        if not gate.st_mode & (permission << 3 if gate.st_gid == status.st_gid else permission):
            closed |= stat.S_IRWXG
    return status.st_mode & closed


def flush(path: Path) -> None:
    """Waits until a file, or a folder's list of names, is on disk."""
    with naming(path):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def flush_tree(folder: Path) -> None:
    """For a folder that was filled aside and is about to be renamed into place."""
    for path in (*folder.rglob("*"), folder):
        flush(path)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Gives `path` to a system error that names no file, as that of a full disk, or only a temporary one."""
    try:
        yield
    except OSError as error:
        if error.errno and (not error.filename or ".partial" in str(error.filename)):
            error.filename = str(path)
        raise


def _gates(sources: Collection[Path], output: Path) -> Iterator[tuple[os.stat_result, int]]:
    """What a reader of the sources must pass, each with the permission that a stranger needs for it."""
    found = {source.resolve() for source in sources if source.exists()}
    folders = {source for source in found if source.is_dir()}
    files = {path for folder in folders for path in folder.glob("[!.]*") if path.is_file()} | (found - folders)
    # A folder above both guards the output as it guards the source.
    above = {parent for source in found for parent in source.parents} - set(output.parents)
    yield from ((folder.stat(), stat.S_IXOTH) for folder in folders | above)
    yield from ((file.stat(), stat.S_IROTH) for file in files)


def _read_receipt(folder: Path) -> dict[str, list[str]]:
    try:
        return {name: list(entry) for name, entry in json.loads((folder / RECEIPT_NAME).read_bytes()).items()}
    except (FileNotFoundError, ValueError, AttributeError, TypeError):
        return {}
