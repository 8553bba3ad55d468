"""Whether an extract's files have changed, and whether they may still be changing."""

import json
import time
from contextlib import suppress
from pathlib import Path

from p2app_orchestration.storage.fingerprints import fingerprint, is_whole
from p2app_orchestration.tables.folder_swap import RECEIPT_NAME
from p2app_orchestration.tables.layout import extract_files

# Files that have been left alone for this long are taken to be fully copied.
QUIET_SECONDS = 30


def state_of(extract: Path) -> str:
    """Changes whenever a file is written, without the cost of reading it."""
    stats = {path.name: path.stat() for path in extract_files(extract)}
    return fingerprint({name: (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats.items()})


def seconds_until_quiet(extract: Path) -> float:
    """Zero for an extract that is just as an import wrote it."""
    with suppress(FileNotFoundError, ValueError, KeyError):
        if is_whole(extract, json.loads((extract / RECEIPT_NAME).read_bytes())["files"]):
            return 0
    # A copy can keep a file's modification time, but not the time of its last change of any kind.
    changed = max((path.stat().st_ctime for path in extract_files(extract)), default=0)
    return min(max(0.0, changed + QUIET_SECONDS - time.time()), QUIET_SECONDS)
