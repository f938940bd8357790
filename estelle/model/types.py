"""Pascal's types. Every value is a flat run of `size` cells, and a scalar is one cell."""

from collections.abc import Iterator
from dataclasses import field
from functools import cached_property

from estelle.support.entity import Entity

MAXINT = 2**31 - 1
LONGEST = 2**53 - 1
"""The greatest constant. One beyond maxint gives a specification long arithmetic."""
OPAQUE = "_"


class Type(Entity):
    name: str
    """As declared, or as the type would be written if it has no name."""

    @cached_property
    def size(self) -> int:
        return 1

    def cells(self) -> Iterator[tuple[str, Type]]:
        """Each cell in order: the selectors that lead to it, such as `[2].seq`, and its scalar type."""
        yield "", self


class Ordinal(Type):
    """Integers, Booleans, characters, enumerations and their subranges. Values are ordinal numbers."""

    low: int
    high: int
    labels: tuple[str, ...] = ()
    """The names of an enumeration's values. A subrange leaves them to its host."""
    subrange_of: Ordinal | None = None

    @property
    def host(self) -> Ordinal:
        return self.subrange_of or self

    @property
    def values(self) -> range:
        return range(self.low, self.high + 1)

    @property
    def is_opaque(self) -> bool:
        """It was left as `...`, and has one value in place of any number."""
        return self.host.labels == (OPAQUE,)

    @property
    def bounds(self) -> str:
        return f"{self.spell(self.low)}..{self.spell(self.high)}"

    def spell(self, value: int) -> str:
        """The value as a specification would write it."""
        if self.host is CHAR and value in CHAR.values:
            character = chr(value)
            return "'" + character.replace("'", "''") + "'" if character.isprintable() else f"chr({value})"
        labels = self.host.labels
        return labels[value] if 0 <= value < len(labels) else str(int(value))


class Real(Type):
    pass


class SetType(Type):
    """Values are frozensets of ordinal numbers."""

    member: Ordinal | None
    """None for `[]`, which fits every set."""


class Pointer(Type):
    """`nil` is 0."""

    target: Type | None = field(default=None, repr=False)
    """None for `nil`, which fits every pointer."""


class Array(Type):
    """One dimension; `array [a, b] of t` is an array of arrays."""

    index: Ordinal
    element: Type

    @cached_property
    def size(self) -> int:
        return len(self.index.values) * self.element.size

    @property
    def is_string(self) -> bool:
        return self.element is CHAR and self.index.host is INTEGER and self.index.low == 1

    def cells(self) -> Iterator[tuple[str, Type]]:
        inner = list(self.element.cells())
        for value in self.index.values:
            for path, scalar in inner:
                yield f"[{self.index.spell(value)}]{path}", scalar


class Field(Entity):
    name: str
    type: Type
    offset: int


class Variant(Entity):
    labels: frozenset[int]
    cells: range
    """The record's cells that its fields take, nested variants included. Variants do not overlap."""


class VariantPart(Entity):
    tag: Field | None
    variants: list[Variant]

    def selected_by(self, tag: int | None) -> Variant | None:
        return next((variant for variant in self.variants if tag in variant.labels), None)


class Record(Type):
    fields: list[Field]
    """Every field in order of offset: fixed ones, tags and those of variants."""
    variant_parts: list[VariantPart] = field(default_factory=list)
    """Outer parts come before the parts nested in them."""

    @cached_property
    def size(self) -> int:
        return sum(member.type.size for member in self.fields)

    def cells(self) -> Iterator[tuple[str, Type]]:
        for member in self.fields:
            for path, scalar in member.type.cells():
                yield f".{member.name}{path}", scalar


INTEGER = Ordinal("integer", -MAXINT, MAXINT)
LONG = Ordinal("long arithmetic", -(2**127), 2**127, subrange_of=INTEGER)
BOOLEAN = Ordinal("boolean", 0, 1, ("false", "true"))
CHAR = Ordinal("char", 0, 255)
REAL = Real("real")


def is_structured(kind: Type) -> bool:
    return isinstance(kind, Array | Record)


def innermost(kind: Type) -> Type:
    """The type itself, or what an array of any dimensions holds."""
    return innermost(kind.element) if isinstance(kind, Array) else kind


def quotient(dividend: int, divisor: int) -> int:
    """Pascal's `div`, which rounds toward zero."""
    size = abs(dividend) // abs(divisor)
    return size if (dividend < 0) == (divisor < 0) else -size
