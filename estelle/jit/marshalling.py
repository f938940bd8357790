"""Arguments as a block of 64-bit words: a scalar is one, and an array is its address, shape and strides."""

import weakref
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

Shape = Hashable
"""What compiled code assumes: `int`, `bool`, an ArrayShape, or a tuple's class, fields and shapes."""

# Results replace the arguments, after a word that says what they are; one that is not negative is a count.
NOTHING, BOOLEAN, INTEGER = -1, -2, -3
RESULT_WORDS = 8


class ArrayShape(NamedTuple):
    dtype: str
    dimensions: int
    is_contiguous: bool


# Asking an array for its address is slow, and the same arrays are passed thousands of times.
_arrays: dict[int, tuple[ArrayShape, list[int], object]] = {}


def _described(array: np.ndarray) -> tuple[ArrayShape, list[int], object]:
    key, forget = id(array), _arrays.pop
    shape = ArrayShape(array.dtype.name, array.ndim, array.flags.c_contiguous)
    words = [array.ctypes.data, *array.shape, *array.strides]
    _arrays[key] = shape, words, weakref.ref(array, lambda _: forget(key))
    return _arrays[key]


def flatten(members: tuple[Any, ...], words: list[int]) -> Shape:
    """Append the tuple's words, and give its shape."""
    shapes: list[Shape] = [type(members), getattr(members, "_fields", None)]
    for member in members:
        if type(member) is int:
            shapes.append(int)
            words.append(member)
        elif isinstance(member, np.ndarray):
            shape, own, _ = _arrays.get(id(member)) or _described(member)
            shapes.append(shape)
            words += own
        elif isinstance(member, tuple):
            shapes.append(flatten(member, words))
        else:
            shapes.append(bool if isinstance(member, bool | np.bool_) else int)
            words.append(int(member) if shapes[-1] is bool else member.__index__())
    return tuple(shapes)
