"""An instance's heap. Between steps it is one value, numbered by shape so that addresses never show."""

from functools import lru_cache

from estelle.model.code import Node
from estelle.model.types import Pointer, Type
from estelle.runtime.instances import Value
from estelle.runtime.pascal import Failure

FrozenHeap = tuple[tuple[Type, tuple[Value, ...]], ...]
"""The type and contents of each reachable variable. Pointer n leads to the n-th, and 0 is nil."""


@lru_cache(maxsize=256)
def _pointer_offsets(target: Type) -> list[int]:
    return [offset for offset, (_, scalar) in enumerate(target.cells()) if isinstance(scalar, Pointer)]


def plain(cells: list[Value] | tuple[Value, ...]) -> tuple[Value, ...]:
    """The cells as ordinary Python values, fit to be kept beyond the firing."""
    return tuple([int(cell) if hasattr(cell, "__index__") else cell for cell in cells])


class Heap:
    def __init__(self, frozen: FrozenHeap) -> None:
        self._types = [target for target, _ in frozen]
        self._contents: list[list[Value] | None] = [list(cells) for _, cells in frozen]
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

    def freeze(self, roots: list[int | None]) -> tuple[list[int | None], FrozenHeap]:
        """The roots and what they reach, numbered in order of discovery."""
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

        roots = [renumber(root) for root in roots]
        frozen = []
        for pointer in reached:
            target, cells = self._types[pointer - 1], list(self._contents[pointer - 1] or ())
            for offset in _pointer_offsets(target):
                cells[offset] = renumber(cells[offset])
            frozen.append((target, plain(cells)))
        return roots, tuple(frozen)
