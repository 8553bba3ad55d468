"""Settings of a whole process. Light: they must be made before the numerical libraries are imported."""

import atexit
import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -2, -3, -8


def configure_libraries() -> None:
    # The matrices are small: idle BLAS and OpenMP threads would only spin. Work is spread over folds instead.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Arrow's own allocator keeps what it frees from NumPy and XGBoost.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Most arrays are short-lived, and the system clears every page that it hands out. So keep freed ones, and ask for
    # no huge ones.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)
        mallopt(_M_TOP_PAD, 64 * 2**20)
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        # The folds' threads then reuse what the main thread has freed.
        mallopt(_M_ARENA_MAX, 1)


def collect_garbage_seldom() -> None:
    """Imports make millions of lasting objects, which the collector would walk again and again, and at exit."""
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)


@contextmanager
def lasting_objects() -> Iterator[None]:
    """For large imports: the collector never looks at what they make."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
