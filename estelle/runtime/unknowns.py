"""Inputs and choices as the variables of a solver, and a configuration as a run on those reads it."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from estelle.model.types import INTEGER, Ordinal, SetType, Type
from estelle.runtime.inputs import OPEN, Cells
from estelle.runtime.instances import OFFERED, Message, Place, Value
from estelle.runtime.store import Queue, Reader
from estelle.symbolic.terms import Term, Values, plainest, variable
from estelle.symbolic.tracing import Traced
lazy from estelle.symbolic.paths import PathTape
lazy from estelle.symbolic.sets import TracedSet


class Unknowns(NamedTuple):
    """Cells of which some are variables. A set has one for each possible member."""

    cells: tuple[Value | Term | dict[int, Term], ...]

    @classmethod
    def of(cls, row: Cells, kinds: Iterable[Type], name: tuple[int, ...] = ()) -> Unknowns:
        """With a variable wherever the row is OPEN. Variables of the same `name` and place are the same."""

        def unknown(offset: int, kind: Type) -> Term | dict[int, Term]:
            if isinstance(kind, Ordinal):
                return variable((*name, offset), kind.low, kind.high)
            assert isinstance(kind, SetType)
            return {
                n: variable((*name, offset, n), 0, 1) for n in (kind.member.values if kind.member else ())
            }

        cells = enumerate(zip(row, kinds, strict=True))
        return cls(tuple(unknown(offset, kind) if cell is OPEN else cell for offset, (cell, kind) in cells))

    @property
    def variables(self) -> list[Term]:
        groups = (cell.values() if isinstance(cell, dict) else [cell] for cell in self.cells)
        return [each for group in groups for each in group if isinstance(each, Term)]

    def traced(self, tape: PathTape) -> Cells:
        return self._with(tape.number, lambda bits: TracedSet({n: tape.number(v) for n, v in bits.items()}))

    def filled(self, values: Values) -> Cells:
        def value(each: Term) -> int:
            return values.get(each, plainest(each))

        return self._with(value, lambda bits: frozenset(n for n, each in bits.items() if value(each)))

    def _with(self, number: Callable[[Term], Value], members: Callable[[dict[int, Term]], Value]) -> Cells:
        return tuple(
            number(c) if isinstance(c, Term) else members(c) if isinstance(c, dict) else c for c in self.cells
        )

    def values_in(self, cells: Cells) -> Values | None:
        """The inverse of `filled`. None if the cells differ where there is no variable."""
        values: dict[Term, int] = {}
        for own, cell in zip(self.cells, cells, strict=True):
            if cell is None or not isinstance(own, Term | dict):
                if own != cell:
                    return None
            else:
                values |= (
                    {own: cell} if isinstance(own, Term) else {v: int(n in cell) for n, v in own.items()}
                )
        return values


def extremes(variables: Sequence[Term]) -> list[Values]:
    """Values to start from: all plain, all high, and all low. Neighbours differ, so that a swap shows."""
    highs, lows = {}, {}
    for number, each in enumerate(variables):
        _, low, high = each.operands
        apart = number if high - low > 2 * len(variables) else 0
        if (low, high) == (INTEGER.low, INTEGER.high):  # Its bounds would only overflow.
            low, high, apart = -1, 1, -number
        highs[each], lows[each] = high - apart, low + apart if low < 0 else low
    return [{each: plainest(each) for each in variables}, highs, lows]


def traced_in(value: Value) -> Iterator[Traced]:
    """The numbers anywhere in a value that still stand for several."""
    if isinstance(value, Traced):
        yield from [value] if value.low < value.high else []
    elif isinstance(value, tuple | TracedSet):
        yield from (
            each
            for part in (value if isinstance(value, tuple) else value.bits.values())
            for each in traced_in(part)
        )


def mapped(value: Value, function: Callable[[Traced], Value]) -> Value:
    """The value with each traced number in it replaced."""
    if isinstance(value, Traced):
        return function(value)
    if isinstance(value, TracedSet):
        bits = {member: function(bit) for member, bit in value.bits.items()}
        if all(isinstance(bit, int) for bit in bits.values()):
            return frozenset(member for member, bit in bits.items() if bit)
        return (
            TracedSet(bits) if all(isinstance(bit, Traced) for bit in bits.values()) else tuple(bits.values())
        )
    if isinstance(value, Message):
        return value._replace(cells=mapped(value.cells, function))
    return tuple(mapped(part, function) for part in value) if isinstance(value, tuple) else value


class WithHead:
    """A configuration in which one queue has the given head, and the outside offers nothing."""

    def __init__(self, source: Reader, message: Message | None) -> None:
        self._source, self._message = source, message

    def read(self, place: Place) -> Value:
        return () if place is OFFERED else self._source.read(place)

    def head(self, queue: Place) -> Message | None:
        is_given = self._message and queue is self._message.port.queue
        return self._message if is_given else self._source.head(queue)


class Overlay:
    """A configuration with other values in some places. Their traced numbers are put on a new tape."""

    def __init__(self, source: Reader, values: Mapping[Place, Value], tape: PathTape) -> None:
        self._source, self._values, self._tape = source, values, tape

    def read(self, place: Place) -> Value:
        if place not in self._values:
            return self._source.read(place)
        return mapped(
            self._values[place], lambda each: self._tape.number(each.register, (each.low, each.high))
        )

    def head(self, queue: Place) -> Message | None:
        messages: Queue = self.read(queue)
        return messages[0] if messages else None


class _Noting:
    def __init__(self, source: Reader) -> None:
        self._source = source
        self.reads: dict[tuple[Place, bool], Value] = {}
        """In order, by place and by whether only its head was read."""

    def look(self, place: Place, is_head: bool) -> Value:
        if (place, is_head) not in self.reads:
            value = self._source.head(place) if is_head else self._source.read(place)
            self.reads[place, is_head] = int(value) if isinstance(value, Traced) else value
        return self.reads[place, is_head]

    def read(self, place: Place) -> Value:
        return self.look(place, False)

    def head(self, queue: Place) -> Message | None:
        head: Message | None = self.look(queue, True)
        return head


class _Question(NamedTuple):
    read: tuple[Place, bool]
    answers: dict[Value, Any]


class ByReads:
    """Remembers the answers of computations by what each read of a configuration, as a decision tree does."""

    def __init__(self) -> None:
        self._trees: dict[Hashable, Any] = {}

    def get[Answer](self, key: Hashable, source: Reader, compute: Callable[[Reader], Answer]) -> Answer:
        reader, node = _Noting(source), self._trees.get(key)
        while isinstance(node, _Question):
            node = node.answers.get(reader.look(*node.read))
        if node is None:
            node, answers = compute(reader), self._trees
            for read, value in reader.reads.items():
                answers, key = answers.setdefault(key, _Question(read, {})).answers, value
            answers[key] = node
        found: Answer = node
        return found
