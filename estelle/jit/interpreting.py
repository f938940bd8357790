"""Running a kernel as Python: slowly, for a debugger or a system that forbids executable memory."""

from collections.abc import Callable
from typing import Any

import numpy as np


class _Words(np.ndarray):
    """An array as compiled code sees it: an element is read at full width, and cut to fit when written."""

    def __getitem__(self, index: Any) -> Any:
        value = super().__getitem__(index)
        return value.item() if isinstance(value, np.generic) else value

    def __iter__(self) -> Any:
        return (self[index] for index in range(len(self)))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(
            index, np.uint64(value % 2**64).astype(self.dtype) if type(value) is int else value
        )


def interpret(function: Callable[..., Any], arguments: tuple[Any, ...], *, bare: bool) -> Any:
    def seen(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return (value.reshape(-1) if bare else value).view(_Words)
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(seen, value))
        return value.item() if isinstance(value, np.generic) else value

    result = function(*seen(arguments))
    return tuple(map(int, result)) if isinstance(result, tuple) else result
