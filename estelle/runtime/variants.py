"""Variant records: the fields of a variant that is not selected are undefined."""

from estelle.model.types import Record, Variant, VariantPart
from estelle.runtime.instances import Value
from estelle.runtime.pascal import Memory


class VariantRecord:
    """A record in memory, through which its fields are written."""

    def __init__(self, memory: Memory, offset: int, record: Record, early: list["VariantRecord"]) -> None:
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
                    self._keep_only(variant, part)
            elif cell == part.tag.offset:
                self._keep_only(self._selected(part), part)
            elif variant and variant is not self._selected(part):
                # People fill in the fields and then set the tag, so judge it when the transition ends.
                self._early.append(self)

    def settle(self) -> None:
        for part in self._record.variant_parts:
            if part.tag:
                self._keep_only(self._selected(part), part)

    def _selected(self, part: VariantPart) -> Variant | None:
        assert part.tag
        tag = self[part.tag.offset]
        return next((variant for variant in part.variants if tag in variant.labels), None)

    def _keep_only(self, kept: Variant | None, part: VariantPart) -> None:
        for variant in part.variants:
            if variant is not kept:
                for cell in variant.cells:
                    self.memory[self.offset + cell] = None
