"""What a piece of work cost this process."""

import resource
import sys
import time
from collections.abc import Callable

# The unit of `ru_maxrss`.
_BYTES = 1 if sys.platform == "darwin" else 1024


def start_clock() -> Callable[[], dict[str, float]]:
    """Returns a function that gives the time since, and the most memory that the process has held so far."""
    cpu, wall = time.process_time(), time.perf_counter()
    return lambda: {
        "cpu_seconds": round(time.process_time() - cpu, 3),
        "wall_seconds": round(time.perf_counter() - wall, 3),
        "peak_gigabytes": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _BYTES / 1e9, 2),
    }
