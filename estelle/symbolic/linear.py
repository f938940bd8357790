"""Conditions that only compare multiples of one variable with constants. Most do, and they need no solver."""

from collections.abc import Iterable

from estelle.symbolic.terms import AND, CONSTANT, NOT, VARIABLE, Term
from estelle.symbolic.tracing import ADD, MULTIPLY, SUBTRACT

_Line = tuple[int, int]
"""A slope, and the value at zero."""
_MOST_PARTS = 64
"""The terms that are looked at for one comparison. Parts that are shared could make them very many."""


def turning_points(conditions: Iterable[Term]) -> set[int] | None:
    """The values at and beside which some comparison changes its outcome. None if one is not linear."""
    points, pending = set[int](), list(conditions)
    for each in pending:
        if each.operation in (NOT, AND):
            pending += each.operands
        elif not (line := _combined(SUBTRACT, each, _MOST_PARTS)):
            return None
        elif line[0]:
            points.update(-line[1] // line[0] + step for step in (-1, 0, 1))
    return points


def _line(part: Term, most_parts: int) -> _Line | None:
    if part.operation in (CONSTANT, VARIABLE):
        return (1, 0) if part.operation == VARIABLE else (0, part.operands[0])
    is_plain = most_parts and part.operation in (ADD, SUBTRACT, MULTIPLY)
    return _combined(part.operation, part, most_parts) if is_plain else None


def _combined(operation: int, pair: Term, most_parts: int) -> _Line | None:
    """The operation on the two operands of `pair`."""
    left, right = pair.operands
    if not ((one := _line(left, most_parts // 2)) and (other := _line(right, most_parts // 2))):
        return None
    if operation == MULTIPLY:
        return None if one[0] and other[0] else (one[0] * other[1] + other[0] * one[1], one[1] * other[1])
    sign = 1 if operation == ADD else -1
    return one[0] + sign * other[0], one[1] + sign * other[1]
