"""Variant records: the fields of a variant that is not selected are undefined."""

from functools import lru_cache

from estelle.model.types import Array, Record, Type, Variant, VariantPart
from estelle.runtime.instances import Value
from estelle.runtime.pascal import Memory


@lru_cache(maxsize=256)
def variant_parts(kind: Type) -> list[tuple[int, VariantPart]]:
    """Each one anywhere in the type, outer ones first, with the cell where its record starts."""
    if isinstance(kind, Record):
        inner = [(f.offset + start, part) for f in kind.fields for start, part in variant_parts(f.type)]
        return [(0, part) for part in kind.variant_parts] + inner
    if isinstance(kind, Array) and (inner := variant_parts(kind.element)):
        starts = range(0, kind.size, kind.element.size or 1)
        return [(first + start, part) for first in starts for start, part in inner]
    return []


def only_selected(cells: tuple[Value, ...], tagged: list[tuple[int, VariantPart]]) -> tuple[Value, ...]:
    """A copy of a value, with the fields undefined that their tags do not select."""
    kept = list(cells)
    for start, part in tagged:
        _settle(kept, start, part)
    return tuple(kept)


def _selected(memory: Memory, start: int, part: VariantPart) -> Variant | None:
    assert part.tag
    return part.selected_by(memory[start + part.tag.offset])


def _keep_only(kept: Variant | None, memory: Memory, start: int, part: VariantPart) -> None:
    for variant in part.variants:
        if variant is not kept:
            for cell in variant.cells:
                memory[start + cell] = None


def _settle(memory: Memory, start: int, part: VariantPart) -> None:
    _keep_only(_selected(memory, start, part), memory, start, part)


class VariantRecord:
    """A record in memory, through which its fields are written."""

    def __init__(self, memory: Memory, offset: int, record: Record, early: list[VariantRecord]) -> None:
        self.memory = memory
        self.offset = offset
        self._record = record
        self._early = early

    def __getitem__(self, cell: int) -> Value:
        return self.memory[self.offset + cell]

    def __setitem__(self, cell: int, value: Value) -> None:
        self.memory[self.offset + cell] = value
        for part in self._record.variant_parts:
            variant = next((variant for variant in part.variants if cell in variant.cells), None)
            if part.tag is None:
                if variant:
                    _keep_only(variant, self.memory, self.offset, part)
            elif cell == part.tag.offset:
                _settle(self.memory, self.offset, part)
            elif variant and variant is not _selected(self.memory, self.offset, part):
                # People fill in the fields and then set the tag, so judge it when the transition ends.
                self._early.append(self)

    def settle(self) -> None:
        for part in self._record.variant_parts:
            if part.tag:
                _settle(self.memory, self.offset, part)
