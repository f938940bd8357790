"""Whole numbers that record what is done to them, on a tape. Nothing here knows Pascal.

One run on such numbers stands for all the values that answer Python's questions alike. The search uses that
to keep arithmetic in its decision trees, and the solver to find inputs that answer otherwise.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

LESS, EQUAL, ADD, SUBTRACT, MULTIPLY, FLOOR_DIVIDE, REMAINDER, XOR = range(-1, -9, -1)

Register = Any
"""What a tape calls a number by."""
Operation = tuple[int, Register, Register]

_MAX_OPERATIONS = 20_000
_MAX_MAGNITUDE = 1 << 62


class Tape(ABC):
    """The path that one run takes. What the bounds of its numbers already decide is not recorded."""

    def __init__(self) -> None:
        self._computed: dict[Operation, Traced] = {}
        self._tested: set[Operation] = set()

    @abstractmethod
    def _constant(self, value: int) -> Register: ...

    @abstractmethod
    def _note_computation(self, operation: Operation) -> Register: ...

    @abstractmethod
    def _note_test(self, operation: Operation, holds: bool) -> None: ...

    @abstractmethod
    def _note_pin(self, number: Traced) -> None: ...

    def release(self, number: Traced) -> Number:
        """What stands for a number once it leaves the run, in an interaction or the text of an error."""
        return self.pin(number)

    @property
    def _is_full(self) -> bool:
        return len(self._computed) + len(self._tested) > _MAX_OPERATIONS

    def _register(self, number: Number) -> Register:
        return number.register if isinstance(number, Traced) else self._constant(int(number))

    def compute(self, operation: int, left: Number, right: Number) -> Number:
        if self._is_full:
            left, right = int(left), int(right)
        (a, a_low, a_high), (b, b_low, b_high) = _known(left), _known(right)
        value = FUNCTIONS[operation](a, b)
        if a_low == a_high and b_low == b_high:
            return value
        if b_low == b_high == _NEUTRAL.get(operation):
            return left
        low, high = _bounds(operation, a_low, a_high, b_low, b_high)
        if max(-low, high) > _MAX_MAGNITUDE:
            return FUNCTIONS[operation](int(left), int(right))
        key = (operation, self._register(left), self._register(right))
        if key not in self._computed:
            self._computed[key] = Traced(self, self._note_computation(key), value, low, high)
        return self._computed[key]

    def less(self, left: Number, right: Number) -> bool:
        (a, a_low, a_high), (b, b_low, b_high) = _known(left), _known(right)
        if a_high >= b_low and a_low < b_high:
            self._test(LESS, left, right, a < b)
            smaller, larger = (left, right) if a < b else (right, left)
            narrow(smaller, high=_known(larger)[2] - (a < b))
            narrow(larger, low=_known(smaller)[1] + (a < b))
        return a < b

    def equal(self, left: Number, right: Number) -> bool:
        (a, a_low, a_high), (b, b_low, b_high) = _known(left), _known(right)
        if a_low <= b_high and b_low <= a_high and not a_low == a_high == b_low == b_high:
            self._test(EQUAL, left, right, a == b)
            if a == b:
                narrow(left, b_low, b_high)
                narrow(right, a_low, a_high)
            elif b_low == b_high:
                narrow(left, a_low + (b == a_low), a_high - (b == a_high))
        return a == b

    def _test(self, operation: int, left: Number, right: Number, holds: bool) -> None:
        if self._is_full:
            int(left), int(right)
            return
        key = (operation, self._register(left), self._register(right))
        if key not in self._tested:
            self._tested.add(key)
            self._note_test(key, holds)

    def pin(self, number: Traced) -> int:
        """Branch on the exact value."""
        if number.low < number.high:
            self._note_pin(number)
            number.low = number.high = number.value
        return number.value


def _arithmetic(operation: int, reflected: bool = False) -> Callable[[Traced, Any], Any]:
    def method(self: Traced, other: Any) -> Any:
        if not isinstance(other, int | Traced):
            return FUNCTIONS[operation](*((other, int(self)) if reflected else (int(self), other)))
        swap = reflected and operation not in (ADD, MULTIPLY, XOR)
        return self.tape.compute(operation, *((other, self) if swap else (self, other)))

    return method


class Traced:
    """A register's value in this run, and bounds that hold in every run that takes the same path."""

    __slots__ = ("high", "low", "register", "tape", "value")

    def __init__(self, tape: Tape, register: Register, value: int, low: int, high: int) -> None:
        self.tape, self.register, self.value, self.low, self.high = tape, register, value, low, high

    __add__, __radd__ = _arithmetic(ADD), _arithmetic(ADD, reflected=True)
    __sub__, __rsub__ = _arithmetic(SUBTRACT), _arithmetic(SUBTRACT, reflected=True)
    __mul__, __rmul__ = _arithmetic(MULTIPLY), _arithmetic(MULTIPLY, reflected=True)
    __floordiv__, __rfloordiv__ = _arithmetic(FLOOR_DIVIDE), _arithmetic(FLOOR_DIVIDE, reflected=True)
    __mod__, __rmod__ = _arithmetic(REMAINDER), _arithmetic(REMAINDER, reflected=True)
    __xor__ = _arithmetic(XOR)

    def __neg__(self) -> Number:
        return self.tape.compute(SUBTRACT, 0, self)

    def __pos__(self) -> Traced:
        return self

    def __abs__(self) -> Number:
        return -self if self < 0 else self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, int | Traced):
            return self.tape.equal(self, other)
        return isinstance(other, float) and int(self) == other

    def __lt__(self, other: Number | float) -> bool:
        return int(self) < other if isinstance(other, float) else self.tape.less(self, other)

    def __gt__(self, other: Number | float) -> bool:
        return int(self) > other if isinstance(other, float) else self.tape.less(other, self)

    def __le__(self, other: Number | float) -> bool:
        return not self > other

    def __ge__(self, other: Number | float) -> bool:
        return not self < other

    def __bool__(self) -> bool:
        return self != 0

    def __index__(self) -> int:
        return self.tape.pin(self)

    def __hash__(self) -> int:
        return hash(int(self))


Number = int | Traced

FUNCTIONS: dict[int, Callable[[Any, Any], int]] = {
    ADD: operator.add,
    SUBTRACT: operator.sub,
    MULTIPLY: operator.mul,
    FLOOR_DIVIDE: operator.floordiv,
    REMAINDER: operator.mod,
    XOR: operator.xor,
}
_NEUTRAL = {ADD: 0, SUBTRACT: 0, XOR: 0, MULTIPLY: 1, FLOOR_DIVIDE: 1}


def _known(number: Number) -> tuple[int, int, int]:
    return (number.value, number.low, number.high) if isinstance(number, Traced) else (int(number),) * 3


def released(cell: Any) -> Any:
    """A cell as it is kept beyond a run. Booleans become whole numbers."""
    return (
        cell.tape.release(cell) if isinstance(cell, Traced) else int(cell) if isinstance(cell, int) else cell
    )


def shown(number: Number) -> int:
    """A number for the text of an error."""
    return _known(released(number))[0]


def narrow(number: Number | None, low: int = -_MAX_MAGNITUDE, high: int = _MAX_MAGNITUDE) -> None:
    if isinstance(number, Traced):
        number.low, number.high = max(number.low, low), min(number.high, high)


def _bounds(operation: int, a_low: int, a_high: int, b_low: int, b_high: int) -> tuple[int, int]:
    if operation == XOR:
        limit = 1 << max(map(abs, (a_low, a_high, b_low, b_high))).bit_length()
        return 0 if min(a_low, b_low) >= 0 else -limit, limit - 1
    if operation == REMAINDER:
        return min(0, b_low + 1), max(0, b_high - 1)
    if operation == FLOOR_DIVIDE and b_low <= 0:
        return -max(-a_low, a_high), max(-a_low, a_high)
    corners = [FUNCTIONS[operation](a, b) for a in (a_low, a_high) for b in (b_low, b_high)]
    return min(corners), max(corners)
