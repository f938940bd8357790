"""Arguments as a block of 64-bit words: a scalar is one, and an array is its address, shape and strides."""

import weakref
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

Shape = Hashable
"""What compiled code assumes: None, `int`, `bool`, an ArrayShape, or a tuple's class, fields and shapes."""

# Results replace the arguments, after a word that says what they are; one that is not negative is a count.
NOTHING, BOOLEAN, INTEGER = -1, -2, -3
RESULT_WORDS = 8


class ArrayShape(NamedTuple):
    dtype: str
    dimensions: int
    is_contiguous: bool


class _Flat(NamedTuple):
    shape: Shape
    words: list[int]
    kept: object
    """What keeps true the identities by which this is looked up."""
    holders: set[object]
    """The keys of the tuples that an array is in."""


# Asking an array for its address is slow, and the same arrays are passed thousands of times, in the same
# tuples. Neither table keeps an array alive.
_arrays: dict[int, _Flat] = {}
_tuples: dict[tuple[object, ...], _Flat] = {}
_MAX_TUPLES = 64


def _flat_array(array: np.ndarray) -> _Flat:
    key = id(array)
    if known := _arrays.get(key):
        return known

    def forget(_: object, arrays: dict[int, _Flat] = _arrays, tuples: dict[Any, _Flat] = _tuples) -> None:
        for holder in arrays.pop(key).holders:
            tuples.pop(holder, None)

    shape = ArrayShape(array.dtype.str, array.ndim, array.flags.c_contiguous)
    flat = _Flat(shape, [array.ctypes.data, *array.shape, *array.strides], weakref.ref(array, forget), set())
    return _arrays.setdefault(key, flat)


def _flat_tuple(members: tuple[Any, ...]) -> _Flat:
    key = (type(members), *map(id, members))
    if known := _tuples.get(key):
        return known
    words: list[int] = []
    flat = _Flat(flatten(members, words), words, [m for m in members if not isinstance(m, np.ndarray)], set())
    if any(isinstance(member, tuple) for member in members):
        return flat
    if len(_tuples) > _MAX_TUPLES:
        _tuples.clear()
        for each in list(_arrays.values()):
            each.holders.clear()
    for member in members:
        if isinstance(member, np.ndarray):
            _flat_array(member).holders.add(key)
    return _tuples.setdefault(key, flat)


def flatten(members: tuple[Any, ...], words: list[int]) -> Shape:
    """Append the tuple's words, and give its shape."""
    shapes: list[Shape] = [type(members), getattr(members, "_fields", None)]
    for member in members:
        if type(member) is int:
            shapes.append(int)
            words.append(member)
        elif member is None:
            shapes.append(None)
        elif isinstance(member, (np.ndarray, tuple)):
            flat = _flat_tuple(member) if isinstance(member, tuple) else _flat_array(member)
            shapes.append(flat.shape)
            words += flat.words
        else:
            shapes.append(bool if isinstance(member, bool | np.bool_) else int)
            words.append(int(member) if shapes[-1] is bool else member.__index__())
    return tuple(shapes)
