"""The one place that hands functions to Numba."""

import logging
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """A function that Python calls. Its machine code is kept on disk, and it runs without the GIL."""
    # Numba renews its cache only when the function's own file changes, not those of the helpers beside it.
    function.__qualname__ += f"_{_fingerprint(Path(function.__code__.co_filename).parent):x}"
    try:
        return cast(Function, numba.njit(function, cache=True, nogil=True, no_cfunc_wrapper=True))
    except RuntimeError:  # No folder is writable, so each run compiles.
        return cast(Function, numba.njit(function, nogil=True, no_cfunc_wrapper=True))


def helper(function: Function) -> Function:
    """A function that only compiled code calls. It counts no references, so it cannot allocate."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(function, error_model="numpy", forceinline=True, **options))


@cache
def _fingerprint(folder: Path) -> int:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return zlib.crc32(
        b"".join(source for source in sources if b"@helper" in source or folder.name == "kernel")
    )


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, _event: object) -> None:
        if not self.announced:
            self.announced = True
            logging.getLogger("estelle").info("compiling the engine; this takes a few seconds, once")

    def on_end(self, _event: object) -> None:
        pass


event.register("numba:compile", _Announcer())
