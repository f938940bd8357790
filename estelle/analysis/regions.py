"""Where a read or a write may lie: a variable, and a set of its cells as a bit mask."""

from typing import NamedTuple

from estelle.model.code import Node, Variable
from estelle.model.machines import Transition
from estelle.model.types import Type

Site = Node | Transition
"""A statement or a predicate. A transition stands for its clauses, the guard among them."""
Holder = Variable | Type
"""A variable of an instance, or all of its heap variables of one type."""
Mask = int
EVERY_CELL = -1


class Region(NamedTuple):
    """Where a designator may lie."""

    holder: Holder
    starts: Mask = 1

    def cells(self, kind: Type) -> Mask:
        return self.starts * ((1 << kind.size) - 1)

    def elements(self, stride: int, count: int) -> "Region":
        return Region(self.holder, self.starts * (((1 << stride * count) - 1) // ((1 << stride) - 1 or 1)))
