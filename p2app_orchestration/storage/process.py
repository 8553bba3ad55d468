"""Settings of a whole process. Light: they must be made before the numerical libraries are imported."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


def configure_libraries() -> None:
    # The matrices are small: idle BLAS and OpenMP threads would only spin. Work is spread over folds instead.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Arrow's own allocator keeps what it frees from NumPy and XGBoost.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def collect_garbage_seldom() -> None:
    """Imports make millions of lasting objects, which the collector would walk again and again, and at exit."""
    gc.set_threshold(300_000)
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
