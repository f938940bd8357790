"""How a configuration is packed into a row of 64-bit words.

A place gets a slot when a transition first touches it. A slot holds a code for the place's value, and
code 0 is always the value that it had in c0, so a new slot changes no row. Slots start with no bits and
are widened as larger codes turn up. The kernel unpacks a row into registers, one for each slot.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from estelle.graph.digraph import Int64s
from estelle.model.types import Ordinal
from estelle.runtime.instances import Kind, Place, Value
from estelle.space.storage import NodeTable
from estelle.support.copying import with_own_containers

WORD_BITS = 64
_NARROW_BITS = 8
_SLICE = 1 << 15


class Slot:
    """Numbers its values as they turn up."""

    def __init__(self, place: Place, register: int, baseline: Value) -> None:
        self.place = place
        self.register = register
        self.word = self.shift = self.width = 0
        self._values = [baseline]
        self._codes = {baseline: 0}

    def encode(self, value: Value) -> int:
        code = self._codes.setdefault(value, len(self._values))
        if code == len(self._values):
            self._values.append(value)
        return code

    def decode(self, code: int) -> Value:
        return self._values[code]

    def values(self) -> Iterable[Value]:
        """All that it has held, and perhaps others that fit."""
        return self._values

    def width_for(self, code: int) -> int:
        bits = code.bit_length()
        return bits if bits <= _NARROW_BITS else bits + 2

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    def extract(self, rows: Int64s) -> Int64s:
        return (rows[:, self.word] >> self.shift) & self.mask


class OrdinalSlot(Slot):
    """Computes its codes, so that the kernel can make ones that Python has never seen."""

    def __init__(self, place: Place, register: int, baseline: Value, kind: Ordinal) -> None:
        super().__init__(place, register, baseline)
        self.kind = kind
        size = len(kind.values)
        # The numbers of a wide signed type alternate around zero, to keep the usual ones short.
        self._alternates = kind.low < 0 <= kind.high and size > 1 << _NARROW_BITS
        count = 2 * max(kind.high, -kind.low) + 1 if self._alternates else size
        # A variable that starts defined mostly stays so, and then undefined should cost no bit.
        self._undefined, self._first = (0, 1) if baseline is None else (count, 0)
        self.usual_width = (count - 1 + self._first).bit_length()
        self.full_width = count.bit_length()
        self._origin = self._position(baseline)

    def _position(self, value: Value) -> int:
        if value is None:
            return self._undefined
        position: int = (
            (2 * value if value >= 0 else -2 * value - 1) if self._alternates else value - self.kind.low
        )
        return position + self._first

    def encode(self, value: Value) -> int:
        return self._position(value) ^ self._origin

    def decode(self, code: int) -> Value:
        position = code ^ self._origin
        if position == self._undefined:
            return None
        position = position - self._first
        if self._alternates:
            return position // 2 if position % 2 == 0 else -1 - position // 2
        return position + self.kind.low

    def values(self) -> Iterable[Value]:
        return (
            each
            for each in map(self.decode, range(1 << self.width))
            if each is None or each in self.kind.values
        )

    def width_for(self, code: int) -> int:
        return max(code.bit_length(), min(self.usual_width, max(_NARROW_BITS, 2 * self.width)))


def _move(rows: Int64s, positions: dict[Slot, tuple[int, int, int]]) -> None:
    """Put the code of each slot at its new word and shift."""
    for first in range(0, len(rows), _SLICE):
        old = (new := rows[first : first + _SLICE]).copy()
        for slot in positions:
            new[:, slot.word] &= ~(np.int64(slot.mask) << slot.shift)
        for slot, (word, shift, _) in positions.items():
            new[:, word] |= slot.extract(old) << shift


class Layout:
    def __init__(self, baseline: Mapping[Place, Value]) -> None:
        self.baseline = baseline
        self.slots: dict[Place, Slot] = {}
        self.memory: list[Slot] = []
        """The slots of what is remembered beside a configuration. They are among `slots` too."""
        self.words = 1
        self.registers = np.zeros(64, np.int64)
        self.fields = np.zeros((64, 3), np.int64)
        """For each register of a slot: its word, shift and mask."""
        self.packed = np.zeros(0, np.int64)
        """The registers of the slots that have bits, word by word."""
        self.word_starts, self.unpacked = np.zeros(2, np.int64), np.zeros(1, np.int64)
        self.wanted: dict[Slot, int] = {}
        """Slots that must be wider before the kernel runs again."""
        self.widenings = self._register_count = 0
        self._constants: dict[int, int] = {}
        self._used = [0]
        self.spare = self.new_register()

    def copy(self) -> Layout:
        twin = with_own_containers(self)
        twin.slots = {place: with_own_containers(slot) for place, slot in self.slots.items()}
        twin.memory = [twin.slots[slot.place] for slot in self.memory]
        twin.wanted = {twin.slots[slot.place]: width for slot, width in self.wanted.items()}
        return twin

    def has_structure_of(self, contents: Mapping[Place, Value]) -> bool:
        """The configuration has the links and instances that are taken never to change."""
        fixed = (p for p in self.baseline.keys() | contents.keys() if p.is_structural and p not in self.slots)
        return all(contents.get(place, place.blank) == self.unchanged(place) for place in fixed)

    def new_register(self) -> int:
        if self._register_count == len(self.registers):
            self.registers = np.concatenate([self.registers, np.zeros_like(self.registers)])
            self.fields = np.concatenate([self.fields, np.zeros_like(self.fields)])
        self._register_count += 1
        return self._register_count - 1

    def constant(self, value: int) -> int:
        """A register that always holds the value."""
        if value not in self._constants:
            register = self._constants[value] = self.new_register()
            self.registers[register] = value
        return self._constants[value]

    def unchanged(self, place: Place) -> Value:
        return self.baseline.get(place, place.blank)

    def values(self, place: Place) -> Iterable[Value]:
        return self.slots[place].values() if place in self.slots else [self.unchanged(place)]

    def slot(self, place: Place) -> Slot:
        if place not in self.slots:
            kind, basics = place.type, (place, self.new_register(), self.unchanged(place))
            self.slots[place] = OrdinalSlot(*basics, kind) if isinstance(kind, Ordinal) else Slot(*basics)
            self.memory += [self.slots[place]] if place.kind is Kind.MEMORY else []
        return self.slots[place]

    def changing(self) -> dict[Place, Slot]:
        """The places of a configuration that have held more than one value."""
        return {
            place: slot for place, slot in self.slots.items() if slot.width and place.kind is not Kind.MEMORY
        }

    def without_memory(self, rows: Int64s) -> Int64s:
        """The part of each row that is its configuration."""
        return rows & ~self.pack({slot: slot.mask for slot in self.memory})

    def make_room(self, slot: Slot, code: int) -> None:
        if code >> self.wanted.get(slot, slot.width):
            self.wanted[slot] = slot.width_for(code)

    def widen(self, nodes: NodeTable) -> None:
        """Give the wanted widths, in the table's rows too."""
        moves, self.widenings = self._place(self.wanted, list(self._used)), self.widenings + 1
        if len(moves[1]) > self.words:
            widths = {slot: slot.width for slot in self.slots.values() if slot.width} | self.wanted
            compact = self._place(widths, [0])
            moves = compact if len(compact[1]) <= self.words else moves
        (positions, self._used), self.wanted = moves, {}
        if len(self._used) > self.words:
            self.words = len(self._used) + len(self._used) // 6
            nodes.widen(self.words)
        if moved := {s: to for s, to in positions.items() if s.width and to[:2] != (s.word, s.shift)}:
            _move(nodes.rows, moved)
            nodes.drop_buckets()
        fresh = [slot.register for slot in positions if not slot.width]
        for slot, position in positions.items():
            slot.word, slot.shift, slot.width = position
            self.fields[slot.register] = slot.word, slot.shift, slot.mask
        self._list_packed(np.append(self.packed, np.array(fresh, np.int64)))

    def _list_packed(self, registers: Int64s) -> None:
        self.packed = registers[np.argsort(self.fields[registers, 0], kind="stable")]
        self.word_starts = np.searchsorted(self.fields[self.packed, 0], np.arange(self.words + 1))
        self.registers[registers], self.unpacked = 0, np.zeros(self.words, np.int64)

    def _place(
        self, widths: dict[Slot, int], used: list[int]
    ) -> tuple[dict[Slot, tuple[int, int, int]], list[int]]:
        """A word, shift and width for each slot, and the bits of each word that are then in use."""
        for slot in widths:
            if slot.word < len(used):
                used[slot.word] &= ~(slot.mask << slot.shift)
        positions = {}
        word = 0
        for slot, width in sorted(widths.items(), key=lambda item: -item[1]):
            while used[word].bit_length() + width > WORD_BITS:
                word += 1
                used += [0] * (word == len(used))
            positions[slot] = (word, used[word].bit_length(), width)
            used[word] |= ((1 << width) - 1) << used[word].bit_length()
            word = max(0, word - 4)
        return positions, used

    def encode(self, contents: Mapping[Place, Value]) -> dict[Slot, int]:
        """The codes of a configuration that is given by its places that are not blank."""
        values = {place: place.blank for place in self.baseline} | dict(contents)
        slots = [self.slot(place) for place, value in values.items() if value != self.unchanged(place)]
        codes = {slot: slot.encode(values[slot.place]) for slot in slots}
        for slot, code in codes.items():
            self.make_room(slot, code)
        return codes

    def pack(self, codes: Mapping[Slot, int]) -> Int64s:
        words = [0] * self.words
        for slot, code in codes.items():
            words[slot.word] |= code << slot.shift
        return np.array(words, np.uint64).view(np.int64)
