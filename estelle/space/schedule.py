"""The instance tree as instructions that tell the kernel which steps are offered.

The kernel keeps a stack of offers. OFFER pushes an instance's own, less those that its priorities hide,
and skips its descendants if one is firm or the instance is not alive. Offers left side by side interleave.
Under a process, MARK and JOIN replace the offers of two neighbouring subtrees with their combinations.
The schedule covers every instance that was ever seen, so it changes only when a new one is.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

import numpy as np

from estelle.graph.digraph import Int64s
from estelle.model.machines import Transition
from estelle.runtime.firing import Attempt, Supply
from estelle.runtime.instances import Instance
from estelle.runtime.program import Program
from estelle.runtime.run import any_values
from estelle.runtime.start import runs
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


Piece = Attempt | Instance | Supply
"""A part of a schedule whose offers depend on no other part. An instance stands for its descendants too."""


class Schedule:
    def __init__(self, program: Program, layout: Layout, forest: Forest, supplies: list[Supply]) -> None:
        self._program = program
        self._layout = layout
        self._forest = forest
        self._code: list[int] = []
        self.spans: dict[Instance, tuple[int, int]] = {}
        """Where the instructions of each instance and its descendants start and stop."""
        self.population = program.population
        self.parallelism = max(1, self._subtree(program.root))
        """The most transitions that can fire in one step."""
        if supplies:
            self._offer(layout.constant(0), [list(supplies)])
        self._supplies = supplies
        self.code = np.array(self._code, np.int64)

    def pieces(self) -> tuple[list[Piece], bool]:
        """The whole schedule, in order, and whether the pieces fire together. Otherwise they take turns."""
        pieces: list[Piece] = [*self._pieces(self._program.root), *self._supplies]
        if len(pieces) == 1 and isinstance(only := pieces[0], Instance) and not self._runs(only):
            return [child for child in only.known_children() if self._is_active(child)], True
        return pieces, False

    def sectioned(self, sections: Iterable[Sequence[Piece]], *, is_joint: bool) -> tuple[Int64s, list[int]]:
        """The code with more after it, for each run of pieces by itself. Also where those start and stop."""
        whole, self._code, spans = self._code, list(self._code), dict(self.spans)
        bounds = [len(whole)]
        for section in sections:
            if is_joint:
                self._together([each for each in section if isinstance(each, Instance)])
            else:
                self._in_turn(section)
            bounds.append(len(self._code))
        code, self._code, self.spans = self._code, whole, spans
        return np.array(code, np.int64), bounds

    def _runs(self, instance: Instance) -> bool:
        return bool(instance.body.transitions) and runs(instance, self._program)

    def _is_active(self, instance: Instance) -> bool:
        return self._runs(instance) or any(map(self._is_active, instance.offspring.values()))

    def _pieces(self, instance: Instance) -> Iterator[Piece]:
        children = list(filter(self._is_active, instance.known_children()))
        transitions = instance.body.transitions if self._runs(instance) else []
        are_joined = instance.body.header.module_class.fires_children_together and len(children) > 1
        if are_joined or (transitions and children) or any(t.priority is not None for t in transitions):
            yield instance
        else:
            yield from (attempt for each in transitions for attempt in self._attempts(instance, each))
            yield from (piece for child in children for piece in self._pieces(child))

    def _in_turn(self, pieces: Sequence[Piece]) -> None:
        for owner, run in groupby(pieces, lambda each: each.instance if isinstance(each, Attempt) else each):
            if not isinstance(owner, Instance):
                self._offer(self._layout.constant(0), [[owner]])
            elif own := [each for each in run if isinstance(each, Attempt)]:
                self._offer_attempts(owner, own)
            else:
                self._subtree(owner)

    def _subtree(self, instance: Instance) -> int:
        start = len(self._code)
        offer = self._own(instance) if self._runs(instance) else None
        children = instance.known_children()
        if instance.body.header.module_class.fires_children_together:
            parallelism = self._together(children)
        else:
            parallelism = self._apart(children)
        if offer is not None:
            self._code[offer + 2] = len(self._code)
        self.spans[instance] = start, len(self._code)
        return max(parallelism, offer is not None)

    def _apart(self, children: list[Instance]) -> int:
        return max((self._subtree(child) for child in children), default=0)

    def _together(self, children: list[Instance]) -> int:
        first, parallelism = len(self._code), 0
        for child in children:
            mark = len(self._code)
            self._code += [e.MARK, 0, 0]
            parallelism += self._subtree(child)
            self._code += [e.JOIN, first, mark] if mark > first else []
        return parallelism

    def _own(self, instance: Instance) -> int | None:
        own = (attempt for each in instance.body.transitions for attempt in self._attempts(instance, each))
        return self._offer_attempts(instance, own)

    def _offer_attempts(self, instance: Instance, own: Iterable[Attempt]) -> int:
        slot = self._layout.slot(instance.state)
        assert isinstance(slot, OrdinalSlot)
        lists: list[list[Unit] | None] = [None] * (1 << slot.full_width)
        by_state: list[list[Unit]] = [[] for _ in slot.kind.values]
        for attempt in own:
            sources = attempt.transition.sources
            for state in slot.kind.values if sources is None else set(sources):
                by_state[state].append(attempt)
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

    def _together(self, children: list[Instance]) -> int:
        return self._apart(children)
