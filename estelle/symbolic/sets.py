"""A set whose members are found out one at a time, as code asks about them."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from estelle.symbolic.tracing import Traced


class TracedSet(Set[int]):
    def __init__(self, bits: Mapping[int, Traced]) -> None:
        self.bits = bits
        """For each value that could be a member, 1 if it is."""

    @classmethod
    def _from_iterable(cls, members: Iterable[Any]) -> frozenset[Any]:
        return frozenset(members)

    def __contains__(self, value: Any) -> bool:
        return bool(self.bits.get(int(value), 0))

    def __iter__(self) -> Iterator[int]:
        return (member for member, bit in self.bits.items() if bit)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __le__(self, other: Set[Any]) -> bool:
        return all(member in other or not bit for member, bit in self.bits.items())

    def __ge__(self, other: Set[Any]) -> bool:
        return all(member in self for member in other)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Set) and self >= other and self <= other

    def __hash__(self) -> int:
        return hash(frozenset(self))
