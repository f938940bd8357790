"""The instance tree as instructions that tell the kernel which steps are offered.

The kernel keeps a stack of offers. OFFER pushes an instance's own, less those that its priorities hide,
and skips its descendants if one is firm or the instance is not alive. Offers left side by side interleave.
Under a process, MARK and JOIN replace the offers of two neighbouring subtrees with their combinations.
The schedule covers every instance that was ever seen, so it changes only when a new one is.
"""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from estelle.model.machines import Transition
from estelle.runtime.firing import Attempt, Supply
from estelle.runtime.instances import Instance
from estelle.runtime.program import Program
from estelle.runtime.run import any_values
from estelle.runtime.start import is_component
from estelle.space.kernel import encoding as e
from estelle.space.memo.forest import Forest, Unit
from estelle.space.memo.slots import Layout, OrdinalSlot

_MAX_TREES_A_TRANSITION = 4096


def attempts(program: Program, instance: Instance, transition: Transition) -> list[Attempt]:
    """A tree for each value of `any` reads less than one for all of them, and so hits more often."""
    values = list(islice(any_values(transition, program.inputs.solved_choices), _MAX_TREES_A_TRANSITION + 1))
    return [
        Attempt(instance, transition, each)
        for each in (values if len(values) <= _MAX_TREES_A_TRANSITION else [None])
    ]


class Schedule:
    def __init__(self, program: Program, layout: Layout, forest: Forest, supplies: list[Supply]) -> None:
        self._program = program
        self._layout = layout
        self._forest = forest
        self._code: list[int] = []
        self.spans: dict[Instance, tuple[int, int]] = {}
        """Where the instructions of each instance and its descendants start and stop."""
        self.population = program.population
        self.parallelism = max(1, self._subtree(program.root, runs=not program.settings.components))
        """The most transitions that can fire in one step."""
        if supplies:
            self._offer(layout.constant(0), [list(supplies)])
        self.code = np.array(self._code, np.int64)

    def _subtree(self, instance: Instance, runs: bool) -> int:
        runs = runs or is_component(instance, self._program)
        start = len(self._code)
        offer = self._own(instance) if runs and instance.body.transitions else None
        children = instance.known_children()
        if instance.body.header.module_class.fires_children_together:
            parallelism = self._together(children, runs)
        else:
            parallelism = self._apart(children, runs)
        if offer is not None:
            self._code[offer + 2] = len(self._code)
        self.spans[instance] = start, len(self._code)
        return max(parallelism, offer is not None)

    def _apart(self, children: list[Instance], runs: bool) -> int:
        return max((self._subtree(child, runs) for child in children), default=0)

    def _together(self, children: list[Instance], runs: bool) -> int:
        first, parallelism = len(self._code), 0
        for child in children:
            mark = len(self._code)
            self._code += [e.MARK, 0, 0]
            parallelism += self._subtree(child, runs)
            self._code += [e.JOIN, first, mark] if mark > first else []
        return parallelism

    def _own(self, instance: Instance) -> int | None:
        slot = self._layout.slot(instance.state)
        assert isinstance(slot, OrdinalSlot)
        lists: list[list[Unit] | None] = [None] * (1 << slot.full_width)
        by_state: list[list[Unit]] = [[] for _ in slot.kind.values]
        for transition in instance.body.transitions:
            units = self._attempts(instance, transition)
            for state in slot.kind.values if transition.sources is None else set(transition.sources):
                by_state[state] += units
        for state, units_there in enumerate(by_state):
            lists[slot.encode(state)] = units_there
        return self._offer(slot.register, lists)

    def _attempts(self, instance: Instance, transition: Transition) -> list[Attempt]:
        return attempts(self._program, instance, transition)

    def _offer(self, register: int, lists: Sequence[Sequence[Unit] | None]) -> int:
        code, start = self._code, len(self._code)
        code += [e.OFFER, register, 0, *[e.DEAD] * len(lists)]
        end = len(code) + sum(2 + len(units) for units in lists if units is not None)
        for number, units in enumerate(lists):
            if units is not None:
                code[start + 3 + number] = len(code)
                code += [end, len(units), *map(self._forest.root, units)]
        code[start + 2] = end
        return start


class TimerSchedule(Schedule):
    """Offers each delayed transition by itself, so that none is hidden: a timer runs while it is enabled."""

    def _own(self, instance: Instance) -> None:
        slot = self._layout.slot(instance.state)
        assert isinstance(slot, OrdinalSlot)
        for transition in (each for each in instance.body.transitions if each.delay):
            codes = {slot.encode(state) for state, _ in transition.moves()}
            for attempt in attempts(self._program, instance, transition):
                lists = [[attempt] if code in codes else None for code in range(1 << slot.full_width)]
                self._offer(slot.register, lists)

    def _together(self, children: list[Instance], runs: bool) -> int:
        return self._apart(children, runs)
