"""Which cells count as one data item at each granularity."""

from functools import lru_cache

from estelle.analysis.regions import Holder, Mask
from estelle.model.code import Variable
from estelle.model.types import Type
from estelle.runtime.facts import Cell
from fcce_generators.options import Granularity


def type_of(holder: Holder) -> Type:
    return holder.type if isinstance(holder, Variable) else holder


def spell(holder: Holder) -> str:
    return holder.name if isinstance(holder, Variable) else f"^{holder.name}"


@lru_cache(maxsize=1024)
def groups(holder: Holder, granularity: Granularity) -> list[int]:
    """The group of each cell. Cells of one group count as one data item.

    A variable is a table. Its outermost array's elements are the rows, or on the heap each variable of the
    type is one. Cells that differ only in their indices make a column.
    """
    numbers: dict[str, int] = {}
    paths = (path for path, _ in type_of(holder).cells())
    if granularity == "variable" or (granularity == "element" and not isinstance(holder, Variable)):
        keys = ("" for _ in paths)
    elif granularity == "element":
        keys = (path[: path.find("]") + 1] for path in paths)
    elif granularity == "field":
        keys = (".".join(part.partition("[")[0] for part in path.split(".")) for path in paths)
    else:
        keys = paths
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def group_of(cell: Cell, granularity: Granularity) -> Cell:
    pointer = cell.pointer if granularity in ("element", "cell") else 0
    return Cell(cell.owner, cell.holder, groups(cell.holder, granularity)[cell.offset], pointer)


def may_share(holder: Holder, written: Mask, read: Mask, granularity: Granularity) -> bool:
    if written & read or granularity == "cell":
        return bool(written & read)
    numbers = groups(holder, granularity)
    first, second = (
        {number for number, bit in zip(numbers, reversed(f"{mask:b}"), strict=False) if bit == "1"}
        for mask in (written, read)
    )
    return bool(first & second)
