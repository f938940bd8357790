"""Which states answer a word otherwise than one does, for all states at once."""

from struct import pack_into
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estelle.graph.digraph import Int32s
from estelle.jit import compiled_bare, helper
from fcce_generators.complete.machine import Mealy, Word

StateSet = int
"""A bit for each state."""


class _Tables(NamedTuple):
    """By state or node, and then by input."""

    targets: Int32s
    outputs: Int32s
    input_count: int
    state_count: int
    word: Int32s
    bits: NDArray[np.uint8]


class Comparer:
    def __init__(self, machine: Mealy) -> None:
        self.targets, outputs = (np.array(table, np.int32).reshape(-1) for table in machine)
        self._bits = bytearray(len(machine.states) // 8 + 1)
        word, bits = np.zeros(0, np.int32), np.frombuffer(self._bits, np.uint8)
        self._tables = _Tables(self.targets, outputs, len(machine.inputs), len(machine.states), word, bits)

    def differing(self, state: int, word: Word, rivals: StateSet, children: Int32s) -> StateSet:
        """Of the rivals, as far as `children` go on from each. Those are like `targets`, or -1."""
        if not rivals:
            return 0
        self._bits[:] = rivals.to_bytes(len(self._bits), "little")
        if len(word) > len(self._tables.word):
            self._tables = self._tables._replace(word=np.zeros(2 * len(word), np.int32))
        pack_into(f"{len(word)}i", self._tables.word, 0, *word)
        _keep_differing(self._tables, children, len(word), state)
        return int.from_bytes(self._bits, "little")


@helper
def _differs(tables: _Tables, children: Int32s, length: int, ours: int, theirs: int) -> bool:
    targets, outputs, inputs, _, word, _ = tables
    node = theirs
    for place in range(length):
        node = children[node * inputs + word[place]]
        theirs, ours = theirs * inputs + word[place], ours * inputs + word[place]
        if node < 0 or outputs[theirs] != outputs[ours]:
            return bool(node >= 0)
        theirs, ours = targets[theirs], targets[ours]
    return False


@compiled_bare
def _keep_differing(tables: _Tables, children: Int32s, length: int, state: int) -> None:
    bits = tables.bits
    for place in range(tables.state_count // 8 + 1):
        for bit in range(8 if bits[place] else 0):
            if bits[place] >> bit & 1 and not _differs(tables, children, length, state, 8 * place + bit):
                bits[place] ^= 1 << bit
