"""What compiled code assumes of its arguments. It is compiled once for each shape."""

from collections.abc import Hashable
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

Shape = Hashable
"""`int`, one of the EXACT_TYPES, an ArrayShape, or a tuple's class, fields and shapes."""
EXACT_TYPES = (NoneType, bool, np.bool_)


class ArrayShape(NamedTuple):
    dtype: str
    dimensions: int
    is_contiguous: bool


def shape_of(value: object) -> Shape:
    if isinstance(value, np.ndarray):
        return ArrayShape(value.dtype.str, value.ndim, value.flags.c_contiguous)
    if isinstance(value, tuple):
        return type(value), getattr(value, "_fields", None), *map(shape_of, value)
    kind: Any = type(value)
    return kind if kind in EXACT_TYPES else int
