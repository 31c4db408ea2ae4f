"""LAPACK's reduction to tridiagonal form, called so that other threads can run meanwhile.

`scipy.linalg.lapack.dsytrd` keeps Python's lock, so folds could only take turns at it. SciPy also
exports the same routine for Cython, and ctypes lets go of the lock around a call to that.
"""

import ctypes
import re
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.linalg import cython_lapack, lapack

from analysis.methods.arrays import Floats

BLOCK = 8  # dsytrd applies its reflections in blocks, given this many numbers for each row.
FEWEST_ROWS = 64  # A smaller matrix is done before another thread could wake.
SIGNATURE = rb"void \(char \*, int \*, \w+_d \*, int \*, (\w+_d \*, ){4}int \*, int \*\)"


def tridiagonal_form(S: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Write the symmetric matrix `S`, (p, p), as QTQᵀ, with Q orthogonal and T tridiagonal.

    Returns:
        The Householder reflections whose product is Q, packed below the diagonal of a matrix,
        (p, p); the diagonal of T, (p,); its off-diagonal, (p − 1,); and the reflections' factors,
        (p − 1,).
    """
    p = len(S)
    if p < FEWEST_ROWS or not (routine := _dsytrd()):
        return lapack.dsytrd(S.T, lower=1, lwork=BLOCK * p)[:4]
    form = np.array(S.T, dtype=float, order="F"), np.empty(p), np.empty(p - 1), np.empty(p - 1)
    work = np.empty(BLOCK * p)
    size, room, info = (ctypes.byref(ctypes.c_int(value)) for value in (p, len(work), 0))
    packed, *vectors = (array.ctypes.data for array in (*form, work))
    routine(b"L", size, packed, size, *vectors, room, info)
    return form


@cache
def _dsytrd() -> Callable[..., None] | None:
    """The routine, or None if this build of SciPy declares it with other types."""
    capsule, api = cython_lapack.__pyx_capi__["dsytrd"], ctypes.pythonapi
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))
    opening = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    if not re.fullmatch(SIGNATURE, declared := name_of(capsule)):
        return None
    address = opening(("PyCapsule_GetPointer", api))(capsule, declared)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 10)(address)
