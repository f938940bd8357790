"""Decision trees that remember what firing a transition did, so that Python does it once.

A firing depends only on what it read. Those reads, in order, are a path from the root of the transition's
tree, and the leaf lists the effects. The kernel walks the trees, and comes back when a branch is missing.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from estelle.runtime.firing import Attempt, Outcome, Supply
from estelle.runtime.inspection import Question
from estelle.runtime.instances import Place, Value
from estelle.runtime.joint_step import Together
from estelle.runtime.program import Program
from estelle.runtime.steps import Step, failure_of, given, is_firm
from estelle.runtime.store import Queue, is_full
from estelle.space.kernel import encoding as e
from estelle.space.memo.recorder import QUEUE_SWITCH_SIZE, Recorder
from estelle.space.memo.slots import Layout, OrdinalSlot, Slot
from estelle.space.memo.tape import Computation, Entry, Grouped, Switch, Test, TreeTape
from estelle.support.copying import with_own_containers
from estelle.support.stops import Cause, Stopped
from estelle.symbolic.tracing import Traced

Unit = Attempt | Supply | Together | Question

# A tree starts again with traced numbers once it has this many leaves and few hits, or very many leaves.
TRACE_AFTER_LEAVES = 48
_TRACE_AT_ANY_RATE = 1500
_HITS_A_LEAF = 16
# Where thousands of trees each miss in every configuration, waiting for so many leaves is dear.
_CROWDED_FOREST, _TRACE_IN_A_CROWD = 5000, 4
_SPARE = 1024
"""More than the switches on the way to one branch take."""


@dataclass
class DecisionTree:
    unit: Unit
    root: int
    """The position that holds the reference to its first node."""
    leaves: int = 0
    most_effects: int = 0
    traces: bool = False
    temporaries: list[int] = field(default_factory=list)
    touched: set[Place] = field(default_factory=set)
    changed: set[Place] = field(default_factory=set)
    is_plain: bool = True
    """All its effects are firm, and none restructures."""

    @property
    def extent(self) -> int:
        return len(self.touched) + len(self.changed) + (not self.is_plain)


class Forest:
    def __init__(
        self, program: Program, layout: Layout, max_branching: int, poll: Callable[[], None]
    ) -> None:
        self.code = np.zeros(1 << 12, np.int64)
        self.steps: list[Step] = []
        self.asked: set[Slot] = set()
        """Those that the trees of predicates have read."""
        self.trees: dict[Unit, DecisionTree] = {}
        self.extent = 0
        """Rises whenever some tree touches or changes another place, or stops being plain."""
        self._program = program
        self._layout = layout
        self._max_branching = max_branching
        self._poll = poll
        self._length = 1
        self._leaves = 0
        self._step_numbers: dict[Step, int] = {}
        self._combinations: dict[tuple[int, ...], int] = {}
        self._roots: dict[int, DecisionTree] = {}
        self._grouped_switches: dict[int, Grouped] = {}
        self._group_branches: dict[tuple[int, Hashable], int] = {}
        """For such a switch and a group, the position of the group's first branch."""
        self._queue_maps: dict[tuple[Place, Queue], int] = {}
        self._queue_changes: dict[int, tuple[Place, Queue]] = {}
        self._disabled = self._append([0])
        self.joint_steps = self._switch(0, e.RADIX)
        """A trie from steps that are entangled, and then NO_STEP, to the root of their tree."""

    def lent(self, program: Program, layout: Layout, poll: Callable[[], None]) -> Forest:
        """A copy, for a copy of the layout and a program that `fires_like` this one's."""
        twin = with_own_containers(self)
        twin._program, twin._layout, twin._poll = program, layout, poll
        # What a solver picked must be noted for each program.
        solved = program.inputs.solved_choices
        twin.trees = {
            unit: with_own_containers(tree)
            for unit, tree in self.trees.items()
            if not isinstance(unit, Attempt) or solved.isdisjoint(unit.transition.choices)
        }
        twin._roots = {tree.root: tree for tree in twin.trees.values()}
        return twin

    def root(self, unit: Unit) -> int:
        if unit not in self.trees:
            tree = self.trees[unit] = DecisionTree(unit, self._append([0]))
            self._roots[tree.root] = tree
        return self.trees[unit].root

    def number(self, step: Step) -> int:
        number = self._step_numbers.setdefault(step, len(self.steps))
        if number == len(self.steps):
            self.steps.append(step)
        return number

    def combined(self, parts: tuple[int, ...]) -> int:
        """The number of the step in which these fire together."""
        if parts not in self._combinations:
            firings = [firing for part in parts if part != e.NO_STEP for firing in self.steps[part]]
            self._combinations[parts] = self.number(tuple(firings))
        return self._combinations[parts]

    def widest_choice(self) -> str:
        choices: Counter[str] = Counter()
        for unit, tree in self.trees.items():
            if isinstance(unit, Attempt):
                choices[unit.instance.qualify(unit.transition.name)] += tree.most_effects
            elif isinstance(unit, Supply):
                choices[unit.supplier.instance.qualify(unit.supplier.transition.name)] += tree.most_effects
        return ", ".join(f"{name} has the most choices ({count:,})" for name, count in choices.most_common(1))

    # Filling in what the kernel missed.

    def learn_at_once(self, node: int, value: int, *, is_shared: bool = False) -> bool:
        """Add the branch if it only asks what a queue becomes, or is of a known group. Says whether it did.

        With `is_shared`, kernels are walking the trees, so nothing is added that would move them or a slot.
        """
        reference = 0
        if node in self._queue_changes:
            reference = self._changed_queue(*self._queue_changes[node], value)
        elif node in self._grouped_switches:
            place, _, _, group_of = self._grouped_switches[node]
            group = group_of(self._layout.slots[place].decode(value))
            reference = self.code.item(self._group_branches.get((node, group), 0))
        if not reference or (is_shared and (self._layout.wanted or self._length + _SPARE > len(self.code))):
            return False
        self._set(self._branch(node, value), reference)
        return True

    def learn(self, root: int, node: int, value: int, configurations: int) -> None:
        """Add the branch for `value` at `node`, for the configuration that is in the registers."""
        tree = self._roots[root]
        may_trace = not tree.traces and isinstance(tree.unit, Attempt | Question)
        if may_trace and _rarely_hits(tree, configurations, self._leaves):
            tree.traces, self.code[root] = True, 0
        self._grow(tree)

    def learn_joint(self, steps: Sequence[int]) -> None:
        node = self.joint_steps
        for step in steps:
            position = self._branch(node, step - e.NO_STEP)
            node = int(self.code[position]) or self._set(position, self._switch(0, e.RADIX))
        firings = tuple(firing for step in steps for firing in self.steps[step])
        self._set(self._branch(node, 0), self.root(Together(firings)))

    def _grow(self, tree: DecisionTree) -> None:
        tape = TreeTape(self._layout, tree.temporaries)
        alone = tree.unit.transition if isinstance(tree.unit, Attempt) else None
        recorder = Recorder(self._layout, tape, alone, is_static=self._program.is_static, traces=tree.traces)
        if isinstance(tree.unit, Question):  # Its leaves hold just the answer.
            leaf = self._append([tree.unit.answer(self._program, recorder)])
            self.asked.update(filter(None, map(self._layout.slots.get, recorder.known)))
        else:
            self.extent -= tree.extent
            try:
                effects = self._effects(tree, tree.unit, recorder)
                tree.touched.update(recorder.known, recorder.heads)
            finally:
                self.extent += tree.extent
            leaf = self._append([len(effects), *effects]) if effects else self._disabled
            tree.most_effects = max(tree.most_effects, len(effects))
        position = tree.root
        for entry in tape.entries:
            position = self._descend(position, entry)
        self._set(position, -leaf)
        tree.leaves += 1
        self._leaves += 1

    def _effects(
        self, tree: DecisionTree, unit: Attempt | Supply | Together, recorder: Recorder
    ) -> list[int]:
        effects = []
        for outcome in unit.outcomes(self._program, recorder):
            if outcome:
                effects.append(self._effect(outcome, recorder))
                store = outcome.store
                tree.changed.update(store.written, store.popped, store.appended)
                tree.is_plain &= self.code.item(effects[-1] + e.FLAGS) & (e.FIRM | e.RESTRUCTURES) == e.FIRM
                if 0 < self._max_branching < len(effects):
                    choices = f"more than {self._max_branching:,} choices"
                    raise Stopped(Cause.BRANCHING, f"{outcome.step[0].name} has {choices}")
            self._poll()
        return effects

    def _descend(self, position: int, entry: Entry) -> int:
        """Go through the node at `position`, making it if need be. Gives the position of the branch taken."""
        node = int(self.code[position])
        match entry:
            case Switch(register, size, value):
                return self._branch(node or self._set(position, self._switch(register, size)), value)
            case Grouped(place, size, code, group_of):
                slot = self._layout.slots[place]
                node = node or self._set(position, self._switch(slot.register, size))
                branch, self._grouped_switches[node] = self._branch(node, code), entry
                self._group_branches.setdefault((node, group_of(slot.decode(code))), branch)
                return branch
            case Test(operation, left, right, holds):
                return (
                    (node or self._set(position, self._append([operation, left, right, 0, 0])))
                    + e.NEXT
                    + holds
                )
            case Computation(operation, left, right, result):
                return (
                    node or self._set(position, self._append([operation, left, right, 0, result]))
                ) + e.NEXT

    # Effects.

    def _effect(self, outcome: Outcome, recorder: Recorder) -> int:
        store, fails = outcome.store, bool(failure_of(outcome.step))
        is_timed = any(firing.delay for firing in outcome.step)
        flags = e.FIRM * is_firm(outcome.step) | e.TIMED * is_timed | e.FAILS * fails
        flags |= e.TAKES_INPUT * bool(given(outcome.step))
        flags |= e.IS_CUT * store.cut | e.RESTRUCTURES * store.restructured
        writes, pops, pushes = [], [], []
        if not fails and not store.cut:
            changed = [(p, v) for p, v in store.written.items() if v is not recorder.known.get(p, recorder)]
            writes = [self._write(place, value) for place, value in changed]
            pops = [self._queue_map(queue, ()) for queue in store.popped if queue not in store.written]
            pushes = [self._queue_map(queue, messages) for queue, messages in store.appended.items()]
        flags |= e.SENDS * bool(pushes)
        priority = outcome.step[0].transition.priority
        rank = e.LOWEST_RANK if priority is None else priority
        actions = (number for action in (*writes, *pops, *pushes) for number in action)
        return self._append(
            [flags, self.number(outcome.step), rank, len(writes), len(pops), len(pushes), *actions]
        )

    def _write(self, place: Place, value: Value) -> tuple[int, int]:
        slot = self._layout.slot(place)
        code: int | Traced = slot.encode(value)
        if isinstance(code, Traced):
            assert isinstance(slot, OrdinalSlot)
            self._layout.make_room(slot, min(code.high, (1 << slot.usual_width) - 1))
            return slot.register, ~code.register
        self._layout.make_room(slot, code)
        return slot.register, code

    def _queue_map(self, queue: Place, messages: Queue) -> tuple[int, int]:
        """The map that appends the messages, or with none, that takes the head."""
        change = (queue, messages)
        if change not in self._queue_maps:
            self._queue_maps[change] = self._switch(0, QUEUE_SWITCH_SIZE)
            self._queue_changes[self._queue_maps[change]] = change
        return self._layout.slot(queue).register, self._queue_maps[change]

    def _changed_queue(self, place: Place, messages: Queue, code: int) -> int:
        queue: Queue = self._layout.slots[place].decode(code)
        if messages and is_full(queue, self._program.settings.queue_bound):
            return e.QUEUE_CODES - code if self._program.drops_overflow else e.FULL
        return e.QUEUE_CODES - self._write(place, queue + messages if messages else queue[1:])[1]

    # The array.

    def _reserve(self, length: int) -> int:
        start, self._length = self._length, self._length + length
        if self._length > len(self.code):
            self.code, old = np.zeros(2 * self._length, np.int64), self.code
            self.code[:start] = old[:start]
        return start

    def _append(self, numbers: list[int]) -> int:
        start = self._reserve(len(numbers))
        self.code[start : self._length] = numbers
        return start

    def _set(self, position: int, reference: int) -> int:
        self.code[position] = reference
        return reference

    def _switch(self, register: int, size: int) -> int:
        node = self._reserve(e.BRANCHES + size)
        self.code[node], self.code[node + e.SIZE] = register, size
        return node

    def _branch(self, node: int, value: int) -> int:
        """The position of a switch's reference for a value."""
        while value >= self.code[node + e.SIZE]:
            overflow = int(self.code[node + e.OVERFLOW]) or self._set(
                node + e.OVERFLOW, self._reserve(e.RADIX)
            )
            value, digit = divmod(value, e.RADIX)
            node = int(self.code[overflow + digit]) or self._set(overflow + digit, self._switch(0, e.RADIX))
        return node + e.BRANCHES + value


def _rarely_hits(tree: DecisionTree, configurations: int, all_leaves: int) -> bool:
    few_hits = tree.leaves * _HITS_A_LEAF > configurations or tree.leaves > _TRACE_AT_ANY_RATE
    is_crowded = all_leaves > _CROWDED_FOREST and tree.leaves >= _TRACE_IN_A_CROWD
    return (tree.leaves >= TRACE_AFTER_LEAVES or is_crowded) and few_hits
