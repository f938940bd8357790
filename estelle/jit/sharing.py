"""For bare code that several threads run on the same arrays. As Python, there is only ever one thread."""

import ctypes

import numpy as np

_Words = ctypes.POINTER(ctypes.c_int64)
Callback = ctypes.CFUNCTYPE(ctypes.c_int64, _Words)


def read_shared(array: np.ndarray, index: int) -> int:
    """An element, and with it all that its writer wrote before."""
    return int(array[index])


def exchange(array: np.ndarray, index: int, expected: int, new: int) -> int:
    """Compare and swap: write `new` if the element is `expected`. Gives what it was."""
    old = int(array[index])
    array[index] = new if old == expected else old
    return old


def call_back(address: int, words: np.ndarray) -> int:
    """Run the `Callback` at an address. It takes the GIL meanwhile."""
    return int(Callback(address)(words.ctypes.data_as(_Words)))


def give_way() -> None:
    """Let another thread have this core."""


def from_place[Array: np.ndarray](array: Array, index: int) -> Array:
    """The elements from `index` on."""
    return array[index:]  # type: ignore[return-value]
