"""The one place that hands functions to Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """A function that Python calls. Its machine code is kept on disk, and it runs without the GIL."""
    try:
        return cast(Function, numba.njit(function, cache=True, nogil=True, no_cfunc_wrapper=True))
    except RuntimeError:  # No folder is writable, so each run compiles.
        return cast(Function, numba.njit(function, nogil=True, no_cfunc_wrapper=True))


def helper(function: Function) -> Function:
    """A function that only compiled code calls. It counts no references, so it cannot allocate."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(function, error_model="numpy", forceinline=True, **options))
