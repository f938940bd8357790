"""Where a read or a write may lie: a variable, and a set of its cells as a bit mask."""

from typing import NamedTuple

from estelle.model.code import Constant, Expression, Node, Variable
from estelle.model.machines import Transition
from estelle.model.types import Array, Record, Type

Site = Node | Transition
"""A statement or a predicate. A transition stands for its clauses, the guard among them."""
Holder = Variable | Type
"""A variable of an instance, or all of its heap variables of one type."""
Mask = int
EVERY_CELL = -1


class Region(NamedTuple):
    """The cells that a designator, such as `table[i].seq`, may stand for."""

    holder: Holder
    starts: Mask = 1
    """The cells at which it may start: several if an index is not constant."""
    is_exact: bool = False
    """It has one start, in one variable, so a write replaces all of its cells."""
    variants: Mask = 0
    """The cells of the variant records that it is a field of."""

    def cells(self, kind: Type) -> Mask:
        return self.starts * ((1 << kind.size) - 1)

    def field(self, record: Record, offset: int) -> Region:
        variants = self.cells(record) if record.variant_parts else 0
        return self._replace(starts=self.starts << offset, variants=self.variants | variants)

    def element(self, array: Array, index: Expression) -> Region:
        indices, stride = array.index.values, array.element.size
        if isinstance(index, Constant) and isinstance(index.value, int) and index.value in indices:
            return self._replace(starts=self.starts << indices.index(index.value) * stride)
        # The sum of a geometric series: a bit at the start of each element.
        every_start = ((1 << array.size) - 1) // ((1 << stride) - 1 or 1)
        return self._replace(starts=self.starts * every_start, is_exact=self.is_exact and len(indices) == 1)
