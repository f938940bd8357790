"""Pascal's operations and checks, as generated code calls them.

Whole numbers are touched through Python's operators, so the search and the solver can pass in numbers that
record what is done to them.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Set
from typing import Protocol

from estelle.model.code import Expression, Node
from estelle.model.types import CHAR, MAXINT, Array, Ordinal, Real, Type, quotient
from estelle.runtime.instances import Value
from estelle.support.diagnostics import Span
from estelle.support.text_limits import SET_MEMBERS
from estelle.symbolic.tracing import Traced, shown

MAX_FIELD_WIDTH = 10_000


class Failure(Exception):
    """An error in the specification. Without a span, it belongs to the statement that was running."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        self.message = message
        self.span = span


class Leave(BaseException):
    """A `goto` to the end of the activation that owns `token`."""

    def __init__(self, token: object) -> None:
        self.token = token


class Memory(Protocol):
    def __getitem__(self, offset: int, /) -> Value: ...

    def __setitem__(self, offset: int, value: Value, /) -> None: ...


def load(memory: Memory, offset: int, size: int) -> tuple[Value, ...]:
    return tuple([memory[cell] for cell in range(offset, offset + size)])


def put(cells: Iterable[Value], memory: Memory, offset: int) -> None:
    for cell, value in enumerate(cells, offset):
        memory[cell] = value


def defined(value: Value, node: Node) -> Value:
    if value is None:
        raise Failure(f"{node.span.phrase} is undefined", node.span)
    return value


def asserted(holds: Value, condition: Node) -> None:
    if not holds:
        raise Failure(f"the assertion {condition.span.phrase} is false", condition.span)


def all_defined(cells: tuple[Value, ...], node: Node) -> tuple[Value, ...]:
    if any(cell is None for cell in cells):
        raise Failure(f"part of {node.span.phrase} is undefined", node.span)
    return cells


def within(value: Value, kind: Ordinal, node: Node, role: str = "value") -> Value:
    if value is None or kind.low <= value <= kind.high:
        return value
    raise Failure(f"{role} {kind.spell(shown(value))} is outside {kind.bounds}", node.span)


def members_within(members: frozenset[int] | None, kind: Ordinal, node: Node) -> frozenset[int] | None:
    if members:
        within(min(members), kind, node, "member")
        within(max(members), kind, node, "member")
    return members


def position(index: int, kind: Ordinal, node: Node) -> int:
    return int(within(index, kind, node, "index")) - kind.low


def stretch(index: int, kind: Ordinal, length: int, node: Node) -> int:
    position(index + length - 1, kind, node)
    return position(index, kind, node)


def whole(value: int, node: Node) -> int:
    if -MAXINT <= value <= MAXINT:
        return value
    raise Failure(f"{node.span.phrase} is beyond maxint", node.span)


def real(value: Value, node: Node) -> float | None:
    if value is None:
        return None
    if not math.isfinite(value):
        raise Failure(f"{node.span.phrase} is too large for a real", node.span)
    return float(value)


def _nonzero(divisor: Value, node: Node) -> None:
    if divisor == 0:
        raise Failure("division by zero", node.span)


def divide(dividend: float, divisor: float, node: Node) -> float | None:
    _nonzero(divisor, node)
    return real(float(dividend) / float(divisor), node)


def div(dividend: int, divisor: int, node: Node) -> int:
    _nonzero(divisor, node)
    return quotient(dividend, divisor)


def mod(dividend: int, divisor: int, node: Node) -> int:
    _nonzero(divisor, node)
    if divisor < 0:
        raise Failure("mod by a negative number", node.span)
    return dividend % divisor


def set_of(ranges: list[tuple[int, int]], node: Node) -> frozenset[int]:
    if any(high - low >= SET_MEMBERS for low, high in ranges):
        raise Failure(f"a set of more than {SET_MEMBERS:,} members", node.span)
    return frozenset(member for low, high in ranges for member in range(low, high + 1))


def among(value: int | Traced, ranges: list[tuple[int, int]]) -> bool:
    return any(low <= value <= high for low, high in ranges)


def member_of(value: int | Traced, members: Set[int]) -> bool:
    """Looking a traced number up would need its exact value, so that is compared with runs of members."""
    return value in members if not isinstance(value, Traced) else among(value, _runs(members))


def _runs(members: Set[int]) -> list[tuple[int, int]]:
    firsts = sorted(member for member in members if member - 1 not in members)
    return list(zip(firsts, sorted(member for member in members if member + 1 not in members), strict=True))


def arm_of(selector: int, firsts: list[int], arms: list[int]) -> int:
    """Of a `case`. Values from `firsts[n]` up to the next take the arm `arms[n + 1]`."""
    return arms[bisect_right(firsts, selector)]


def count_through(first: int, last: int, stride: int, control: Expression) -> range:
    values = range(first, last + stride, stride)
    if values:
        assert isinstance(control.type, Ordinal)
        within(values[0], control.type, control)
        within(values[-1], control.type, control)
    return values


def no_match(value: int, selector: Expression, case: Node) -> None:
    assert isinstance(selector.type, Ordinal)
    raise Failure(f"no case matches {selector.type.spell(shown(value))}", case.span)


def mathematical(function: Callable[[float], float], argument: float, node: Node) -> float:
    try:
        return function(float(argument))
    except ValueError, OverflowError:
        raise Failure(f"{node.span.phrase} has no value for {float(argument):g}", node.span) from None


def nearest(value: float) -> int:
    """Halves round away from zero."""
    truncated = math.trunc(value)
    return truncated + math.trunc(2 * (value - truncated))


def square(value: Value) -> Value:
    return value * value


def require_field(width: int, digits: int | None) -> None:
    for size in (width, 0 if digits is None else digits):
        if size < 0 or size > MAX_FIELD_WIDTH:
            raise Failure(f"a field width outside 0..{MAX_FIELD_WIDTH}")


def written(value: Value, kind: Type, width: int = 0, digits: int | None = None) -> str:
    """What `write` prints."""
    width = int(width)
    if isinstance(kind, Real):
        return (repr(value) if digits is None else f"{value:.{int(digits)}f}").rjust(width)
    if isinstance(kind, Array):
        text = "".join(map(chr, value))
    else:
        assert isinstance(kind, Ordinal)
        text = chr(value) if kind.host is CHAR else kind.spell(int(value))
        if not kind.host.labels:
            return text.rjust(width)
    return text[: width or None].rjust(width)
