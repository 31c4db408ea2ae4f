"""Array types, and the thread limit that the numerics run under."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Sparse: TypeAlias = Any  # This is one of SciPy's sparse matrices or arrays, which have no types.
Matrix: TypeAlias = Any  # This is either that or an array of floats.

GREATEST_MAGNITUDE = 1e30  # Beyond this, squares and single precision overflow.
CELLS_PER_ENTRY = 3  # With fewer cells than this for each that is not 0, a matrix is better dense.


def filled(values: Floats) -> Floats:
    """The values that are not NaN, without a copy if that is all of them."""
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values


def is_sparse(X: object) -> bool:
    """Whether `X` is one of SciPy's sparse matrices, without loading SciPy to find out."""
    return hasattr(type(X), "tocsr")


def dense(X: Matrix) -> Floats:
    return X.toarray() if is_sparse(X) else X


@cache
def _thread_pools() -> Any:
    # The controller sees only the libraries that are already loaded.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Run a block, or a decorated function, with BLAS on one thread.

    numpy and scipy each bring a BLAS, and their idle threads spin against each other.
    """
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield
