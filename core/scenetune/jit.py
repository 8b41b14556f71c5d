"""The one way in which CPU kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A function that Python calls. It is compiled on first use, kept on disk, and releases the GIL.

    An array that a kernel allocates is aligned for vectors, which NumPy's are not.

    Numba notices changes to the kernel's own file only, so after editing compiled code that other files call,
    such as `simd` or `detect.strips`, delete the `__pycache__` folders.
    """
    return cast(Function, numba.njit(function, cache=True, **_OPTIONS))


def subroutine(function: Function) -> Function:
    """A function that only kernels call. It may not allocate, which spares it all reference counting."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, _nrt=False, **_OPTIONS))


def inlined(function: Function) -> Function:
    """A subroutine that is small enough to copy into its callers."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, _nrt=False, forceinline=True, **_OPTIONS))
