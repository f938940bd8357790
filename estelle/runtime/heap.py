"""An instance's heap. Between steps its variables are numbered by shape, so that addresses never show.

The shape is one value. Its ordinal cells have places of their own, so that a transition which only moves
them about is remembered once for each shape, whatever they hold.
"""

from collections.abc import Callable, Iterator, Set
from functools import lru_cache

from estelle.model.code import Node
from estelle.model.types import Pointer, Type
from estelle.runtime.instances import Instance, Place, Value
from estelle.runtime.pascal import Failure

Shape = tuple[tuple[Type, tuple[Value, ...]], ...]
"""The type and the other cells of each reachable variable. Pointer n leads to the n-th, and 0 is nil."""
Read = Callable[[Place], Value]


@lru_cache(maxsize=256)
def _pointer_offsets(target: Type) -> list[int]:
    return [offset for offset, (_, scalar) in enumerate(target.cells()) if isinstance(scalar, Pointer)]


def plain(cells: list[Value] | tuple[Value, ...]) -> tuple[Value, ...]:
    """The cells as ordinary Python values, with nothing traced."""
    return tuple(
        [int(c) if hasattr(c, "__index__") else frozenset(c) if isinstance(c, Set) else c for c in cells]
    )


def heap_variables(instance: Instance, read: Read) -> Iterator[tuple[Type, list[Value]]]:
    shape: Shape = read(instance.heap)
    for number, (target, others) in enumerate(shape, 1):
        cells = list(others)
        for offset, place in instance.heap_cells(number, target).items():
            cells[offset] = read(place)
        yield target, cells


def emptied(instance: Instance, read: Read) -> dict[Place, Value]:
    """What to write to leave an instance without a heap."""
    shape: Shape = read(instance.heap)
    places = (p for n, (target, _) in enumerate(shape, 1) for p in instance.heap_cells(n, target).values())
    return {instance.heap: (), **dict.fromkeys(places)}


class Heap:
    def __init__(self, instance: Instance, read: Read) -> None:
        self._instance, self._read = instance, read
        variables = list(heap_variables(instance, read))
        self._types = [target for target, _ in variables]
        self._contents: list[list[Value] | None] = [cells for _, cells in variables]
        self.survivors: list[int] = []
        """Once it is frozen: the pointers that became 1, 2, ..."""

    def new(self, target: Type) -> int:
        self._types.append(target)
        self._contents.append([None] * target.size)
        return len(self._contents)

    def dangles(self, pointer: int | None) -> bool:
        return bool(pointer and self._contents[pointer - 1] is None)

    def follow(self, pointer: int, node: Node) -> list[Value]:
        cells = self._contents[pointer - 1] if pointer else None
        if cells is None:
            raise Failure(f"{node.span.phrase} {'was disposed' if pointer else 'is nil'}", node.span)
        return cells

    def dispose(self, pointer: int, node: Node) -> None:
        self.follow(pointer, node)
        self._contents[pointer - 1] = None

    def freeze(self) -> dict[Place, Value]:
        """What to write: the instance's pointers and what they reach, numbered in order of discovery."""
        numbers: dict[int, int] = {}
        reached = self.survivors = []

        def renumber(pointer: int | None) -> int | None:
            if not pointer:
                return pointer
            if self.dangles(pointer):
                return None
            if pointer not in numbers:
                reached.append(pointer)
                numbers[pointer] = len(reached)
            return numbers[pointer]

        instance, shape = self._instance, []
        writes = emptied(instance, self._read)
        writes |= {root: renumber(self._read(root)) for root in instance.pointers}
        for number, pointer in enumerate(reached, 1):
            target, cells = self._types[pointer - 1], list(self._contents[pointer - 1] or ())
            for offset in _pointer_offsets(target):
                cells[offset] = renumber(cells[offset])
            for offset, place in instance.heap_cells(number, target).items():
                writes[place], cells[offset] = cells[offset], None
            shape.append((target, tuple(cells)))
        return writes | {instance.heap: tuple(shape)}
