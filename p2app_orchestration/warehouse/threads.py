"""How many threads the numerical libraries start. Light: it must be imported before they are."""

import os


def limit_library_threads() -> None:
    """The matrices are small: idle BLAS and OpenMP threads would only spin. Work is spread over folds instead."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
