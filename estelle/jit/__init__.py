"""Python functions as machine code.

Numba compiles a function the first time that it is called, and the machine code is cached. Importing Numba
takes longer than most searches, so later runs leave it out and load that code with llvmlite alone. For
that, compiled code must stand by itself: it works in arrays that it is given, and allocates none. It takes
integers, Booleans, arrays and NamedTuples of them, and returns nothing, one scalar or a tuple of integers.
An argument may also be None, and then the code under `if argument is not None` is left out.

With NUMBA_DISABLE_JIT=1 nothing is compiled, and a debugger can step through the same functions.
"""

import functools
from collections.abc import Callable
from typing import Any, cast

from estelle.jit.interpreting import interpret
from estelle.jit.loading import Entry, can_run_machine_code, load
from estelle.jit.shapes import Shape, shape_of
from estelle.support.watch import COMPILING

_marked: dict[Callable[..., Any], None] = {}


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that compiled code calls, and that is inlined there."""
    _marked[function] = None
    return function


def compiled[Function: Callable[..., Any]](function: Function, *, bare: bool = False) -> Function:
    """A function that Python calls. It runs without the GIL."""
    entries: dict[Shape, Entry] = {}
    latest: Entry | None = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal latest
        if not can_run_machine_code():
            return interpret(function, arguments, bare=bare)
        if latest:
            try:
                return latest(arguments)
            except TypeError:
                pass
        if (shape := shape_of(arguments)) not in entries:
            with COMPILING:
                entries[shape] = entries.get(shape) or load(function, shape, bare, _marked)
        latest = entries[shape]
        return entries[shape](arguments)

    return helper(cast(Function, call))


def compiled_bare[Function: Callable[..., Any]](function: Function) -> Function:
    """The same, but it sees arrays as pointers: they have no length, and no index is tested for its sign."""
    return compiled(function, bare=True)


def wrapped(number: int) -> int:
    """A product as 64 bits hold it. Compiled code needs no such step, but Python's integers grow."""
    return (number + 2**63) % 2**64 - 2**63


def wide(number: int) -> int:
    """As 64 bits. Numba would otherwise compile a helper anew for each width and each literal."""
    return int(number)


def prefetch(array: object, index: int) -> None:
    """In bare code, start loading an element."""
