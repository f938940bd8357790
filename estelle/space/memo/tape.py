"""The path that one run of a transition takes through its decision tree.

Where a transition's reads rarely repeat, its tree would grow a leaf for every configuration. So it is run on
traced numbers instead: the tree then holds the arithmetic itself, branches only where Python asked a
question, and serves every configuration that answers alike.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from estelle.runtime.instances import Place, Value
from estelle.space.kernel.encoding import RADIX
from estelle.space.memo.slots import Layout
from estelle.symbolic.tracing import SUBTRACT, Operation, Tape, Traced


class Switch(NamedTuple):
    register: int
    size: int
    value: int


class Grouped(NamedTuple):
    """A switch in which the codes of one group share a branch, as do all queues with one head."""

    place: Place
    size: int
    code: int
    group_of: Callable[[Value], Hashable]


class Test(NamedTuple):
    operation: int
    left: int
    right: int
    holds: bool


class Computation(NamedTuple):
    operation: int
    left: int
    right: int
    result: int


Entry = Switch | Grouped | Test | Computation


class TreeTape(Tape):
    def __init__(self, layout: Layout, temporaries: list[int]) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self._layout = layout
        self._temporaries = temporaries

    def _constant(self, value: int) -> int:
        return self._layout.constant(value)

    def _note_computation(self, operation: Operation) -> int:
        if len(self._computed) == len(self._temporaries):
            self._temporaries.append(self._layout.new_register())
        result = self._temporaries[len(self._computed)]
        self.entries.append(Computation(*operation, result))
        return result

    def _note_test(self, operation: Operation, holds: bool) -> None:
        self.entries.append(Test(*operation, holds))

    def _note_pin(self, number: Traced) -> None:
        register = number.register
        if number.low < 0:
            # A switch takes no negative value. This register is used at once, so one serves all trees.
            register = self._layout.spare
            self.entries.append(Computation(SUBTRACT, number.register, self._constant(number.low), register))
        self.entries.append(Switch(register, RADIX, number.value - min(number.low, 0)))
