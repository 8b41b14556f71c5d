"""The one way in which CPU kernels are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba

from scenetune.kernel_cache import keep_on_disk

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that Python calls. It is compiled on first use, kept on disk, and releases the GIL.

    An array that a kernel allocates is aligned for vectors, which NumPy's are not.
    """
    compiled = numba.njit(function, **_OPTIONS)
    keep_on_disk(compiled)
    return cast(Function, compiled)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that only kernels call. It may not allocate, which spares it all reference counting."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, _nrt=False, **_OPTIONS))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A subroutine that is small enough to copy into its callers."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, _nrt=False, forceinline=True, **_OPTIONS))
