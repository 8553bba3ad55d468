"""What a piece of work cost this process, and which SQL it ran."""

import gc
import sys
import time
from collections.abc import Callable

# In order, so that an asset can show all the SQL that its stage ran.
SQL_FILES_RUN: list[str] = []
LARGE_PROCESS_BYTES = 1_500_000_000


def start_clock() -> Callable[[], dict[str, object]]:
    """Returns a function that gives the SQL and the time since, and the most memory that the process has held."""
    SQL_FILES_RUN.clear()
    cpu, wall = time.process_time(), time.perf_counter()
    return lambda: {
        "sql": list(dict.fromkeys(SQL_FILES_RUN)),
        "cpu_seconds": round(time.process_time() - cpu, 3),
        "wall_seconds": round(time.perf_counter() - wall, 3),
        "peak_gigabytes": round(_peak_bytes() / 1e9, 2),
    }


def release_memory() -> None:
    """Hands freed memory back to the system. Taking it again costs time, so a small process keeps it."""
    if _peak_bytes() > LARGE_PROCESS_BYTES:
        import pyarrow

        gc.collect(0)
        pyarrow.default_memory_pool().release_unused()


def _peak_bytes() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
