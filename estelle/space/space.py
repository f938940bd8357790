"""The nodes of a program's graph, numbered as they are met, and the one function that gives successors."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from estelle.graph.digraph import Int32s, Int64s
from estelle.graph.quotient import row_classes
from estelle.runtime.instances import OFFERED, Offer, Place
from estelle.runtime.program import Program
from estelle.runtime.start import Start, require_components
from estelle.runtime.steps import Step
from estelle.space.configuration import Configuration
from estelle.space.initial import initial_outcomes, supplies
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import (
    EXPANDED,
    INSERTED,
    MISSED_NODE,
    MISSED_ROOT,
    Batch,
    Machine,
    Remembered,
    Table,
)
from estelle.space.kernel.entry import EXPAND, INSERT, advance
from estelle.space.memo.forest import Forest
from estelle.space.memo.slots import Layout
from estelle.space.memo.teacher import Teacher
from estelle.space.memory import MemoryTables
from estelle.space.reductions.stubborn import stubborn_sets
from estelle.space.schedule import Schedule
from estelle.space.sections import SAMPLE, Sections, cut_into_sections
from estelle.space.storage import NodeTable, new_batch, restarted
from estelle.support.diagnostics import Diagnostic
from estelle.support.stops import Cause, Stopped
from estelle.support.watch import Watch

NodeId = int
"""A configuration with what is remembered beside it. If that is never anything, node n is cn."""
StepId = int

_SMALLEST_BATCH = 1 << 10
_LARGEST_BATCH = 1 << 15
_BATCH_WORDS = 1 << 17


class Successors(NamedTuple):
    """The k-th source's steps are those from `offsets[k]` up to `offsets[k + 1]`, in their fixed order."""

    offsets: Int64s
    targets: Int32s
    """A node, CUT or FAILED."""
    steps: Int32s
    """Indices into `Space.steps`."""


def joined(pieces: Sequence[Successors]) -> Successors:
    lengths = np.concatenate([[0], *(np.diff(piece.offsets) for piece in pieces)])
    none = np.zeros(0, np.int32)
    return Successors(
        np.cumsum(lengths, dtype=np.int64),
        np.concatenate([none, *(piece.targets for piece in pieces)]),
        np.concatenate([none, *(piece.steps for piece in pieces)]),
    )


class Space:
    def __init__(
        self,
        program: Program,
        watch: Watch | None = None,
        begin: list[Start] | None = None,
        primer: Space | None = None,
    ) -> None:
        """It starts from initialisation, or else from the configurations in `begin`.

        If they hold for it too, it begins with the trees of the `primer`, and so with that one's `steps`.
        """
        self.program = program
        self.watch = watch or Watch()
        self.nodes = NodeTable(self.watch.limits.configurations, self.watch.afford)
        outcomes, stopped = (begin, None) if begin else initial_outcomes(program, self.watch)
        self.stopped_starting = stopped
        """Why some outcomes of initialisation are missing, if they are."""
        self.failed_starts: list[Diagnostic] = [start.failure for start in outcomes if start.failure]
        outcomes = [start for start in outcomes if not start.failure]
        if outcomes or not self.failed_starts:
            require_components(program)
        self.primer = primer if primer and primer._can_prime(program, outcomes) else None
        self.layout: Layout
        self.forest: Forest
        if self.primer:
            self.layout = self.primer.layout.copy()
            self.forest = self.primer.forest.lent(program, self.layout, self.watch.poll)
            self.nodes.widen(self.layout.words)
        else:
            self.layout = Layout(outcomes[0].contents if outcomes else {})
            self.forest = Forest(program, self.layout, self.watch.limits.branching, self.watch.poll)
        self.teacher = Teacher(self.forest)
        self._supplies = supplies(outcomes)
        self._schedule = Schedule(program, self.layout, self.forest, self._supplies)
        self.memory = MemoryTables(program, self.layout, self.forest)
        self.memory.refresh(self._schedule)
        self.misses = 0
        """How often the kernel has come back for something that it lacked, other than what it is taught."""
        self._offered_register, self._offered = self.layout.slot(OFFERED).register, 0
        self._scratch_size = self._least_capacity = _SMALLEST_BATCH
        self._machine = self._new_machine()
        self._numbers = np.zeros(0, np.int32)
        self._batch: Batch | None = None
        self._sections: Sections | None = None
        self._sectioned: object = None
        self._others: dict[type[Schedule], Schedule] = {}
        self.starts = self._insert(outcomes)
        """Each outcome of initialisation, with the configuration that it gives."""
        self.initial_count = len(self.nodes)
        self._stubborn = stubborn_sets(program, outcomes, self.layout, self.steps)

    def _can_prime(self, program: Program, starts: list[Start]) -> bool:
        return program.fires_like(self.program) and all(
            self.layout.has_structure_of(s.contents) for s in starts
        )

    @property
    def steps(self) -> list[Step]:
        return self.forest.steps

    @property
    def parallelism(self) -> int:
        """The most transitions that can fire in one step."""
        return self._schedule.parallelism

    @property
    def omits_steps(self) -> bool:
        """Stubborn sets are at work. They look into the table, so a batch's two stages cannot be apart."""
        return self._stubborn is not None

    @property
    def remembers(self) -> bool:
        """Some node has a memory, so several may have one configuration."""
        return any(slot.width for slot in self.layout.memory)

    def numbers(self, nodes: Int32s | Int64s) -> Int32s:
        """The number of each node's configuration. Those go in the order that they were first met."""
        if not self.remembers:
            return nodes.astype(np.int32, copy=False)
        if len(self._numbers) < len(self.nodes):
            self._numbers = row_classes(self.layout.without_memory(self.nodes.rows))[0]
        return np.where(nodes >= 0, self._numbers[np.maximum(nodes, 0)], nodes).astype(np.int32)

    def number(self, node: NodeId) -> int:
        return int(self.numbers(np.array([node], np.int32))[0])

    def keep_only(self, nodes: Int32s | Int64s) -> None:
        """Number these anew, in this order, and forget the others. The initial ones must come first."""
        self.nodes.restart(self.nodes.rows[nodes])
        self._numbers = self._numbers[:0]

    def configuration(self, node: NodeId) -> Configuration:
        return Configuration(self.program, self.layout, self.nodes.rows[node].tolist())

    def codes(self, place: Place) -> Int64s:
        """For every node, a code that `layout.slot(place).decode` turns into the place's value."""
        return self.layout.slot(place).extract(self.nodes.rows)

    def successors(self, sources: Sequence[NodeId] | Int32s, offered: Offer = None) -> Successors:
        """The steps from each source. New targets get the next numbers.

        With `offered`, the outside hands over only those inputs, and nothing is sampled.
        """
        sources = np.ascontiguousarray(sources, np.int32)
        if len(sources) and not 0 <= sources.min() <= sources.max() < len(self.nodes):
            raise IndexError("no such node")
        pieces = []
        with self.offering(offered):
            while len(sources):
                batch = self.batch(sources)
                self.reserve(batch.capacity)
                self.require_room(self.fill(batch, EXPAND | INSERT))
                pieces.append(self.collect(batch))
                sources = sources[batch.progress[INSERTED] :]
        return pieces[0] if len(pieces) == 1 else joined(pieces)

    def glance(
        self,
        sources: Sequence[NodeId] | Int32s,
        offered: Offer,
        kind: type[Schedule] | None = None,
    ) -> Successors:
        """Every step, unreduced. No target is numbered, so a search can go on after.

        With a `kind` of schedule, they are what that offers in the configuration, whatever is remembered.
        """
        sources, pieces = np.ascontiguousarray(sources, np.int32), []
        with self.offering(offered):
            while len(sources):
                batch = self.batch(sources)
                self.fill(batch, EXPAND, self._other(kind) if kind else None)
                batch.progress[INSERTED] = batch.progress[EXPANDED]
                pieces.append(self.collect(batch))
                sources = sources[batch.progress[EXPANDED] :]
        return joined(pieces)

    def _other(self, kind: type[Schedule]) -> Schedule:
        if kind not in self._others or self._others[kind].population != self._schedule.population:
            self._others[kind] = kind(self.program, self.layout, self.forest, [])
        return self._others[kind]

    @contextmanager
    def offering(self, offered: Offer) -> Iterator[None]:
        """Meanwhile the outside hands over only these inputs, to a search too."""
        self._offered = self.layout.slot(OFFERED).encode(offered)
        try:
            yield
        finally:
            self._offered = 0

    # Batches, for searches that drive the kernel themselves.

    @property
    def is_stale(self) -> bool:
        """Rows or the schedule must change, so every batch must be inserted before the next is asked for."""
        return bool(self.layout.wanted) or self._schedule.population != self.program.population

    def batch(self, sources: Int32s) -> Batch:
        """An empty batch, in the arrays of the last one."""
        if self.is_stale:
            self._refresh()
        words, parallelism = self.layout.words, self._schedule.parallelism
        most = min(_LARGEST_BATCH, _BATCH_WORDS // (words + parallelism // 2))
        capacity = max(min(4 << len(self.nodes).bit_length(), most), self._least_capacity)
        old, wanted = self._batch, (capacity, capacity * words, parallelism)
        if old is None or (old.capacity, len(old.rows), old.parallelism) != wanted:
            old = self._batch = new_batch(capacity, words, parallelism)
        return restarted(old, sources, len(self.nodes))

    def consecutive_batch(self, first: int, end: int, *, lists_steps: bool) -> Batch:
        """A batch of the nodes from `first`, with those that it finds itself, up to `end`."""
        batch = self.batch(np.zeros(0, np.int32))
        sources = np.arange(first, min(end, first + batch.capacity), dtype=np.int32)
        return restarted(batch, sources, len(self.nodes), lists_steps)

    @property
    def sections(self) -> Sections | None:
        """Those that the kernel recalls steps by, unless something has changed under them."""
        if self._sections and self._sectioned != self._footing():
            self._sections = None
        return self._sections

    def _footing(self) -> object:
        return self._schedule, self.layout.widenings, self.forest.extent, self._offered

    def recall_steps(self, like: NodeId | None) -> None:
        """From now on recall steps, if that can be done for nodes like this one. With None, stop."""
        machine, memory = self.ready()
        self._sections, self._sectioned = None, self._footing()
        if like is not None and not (memory or machine.held_back or self._stubborn):
            sample = self.nodes.rows[max(0, like - SAMPLE) : like + 1]
            self._sections = cut_into_sections(self._schedule, self.forest, self.layout, sample)

    def ready(self) -> tuple[Machine, Remembered | None]:
        """What a kernel needs to expand nodes now."""
        if self.is_stale:
            self._refresh()
        machine = self._current_machine()
        machine.registers[self._offered_register] = self._offered
        machine = machine._replace(schedule=self.sections.code) if self.sections else machine
        return machine, self.memory.current()

    def reserve(self, more: int, helpers: Executor | None = None) -> None:
        """Make room in the table. No batch may be under way."""
        self.nodes.reserve(more, len(self.steps))
        self.nodes.rehash(helpers)

    def fill(self, batch: Batch, stages: int, schedule: Schedule | None = None) -> int:
        """Run the kernel, and Python where it misses, until the batch is done or cannot go on."""
        while True:
            self.watch.poll()
            if stages & INSERT:
                self.nodes.reserve(0, len(self.steps))
            memory = None if schedule else self.memory.current()
            machine = self._current_machine()
            machine.registers[self._offered_register] = self._offered
            recall = None
            if self._sections and not schedule and (sections := self.sections):
                machine, recall = machine._replace(schedule=sections.code), sections.recall(0)
            elif schedule:
                machine = machine._replace(
                    schedule=schedule.code, schedule_end=len(schedule.code), held_back=0
                )
            if self._stubborn and stages & INSERT:
                reason = self._stubborn.advance(machine, self.nodes.table, batch, memory)
            else:
                reason = advance(machine, self.nodes.table, batch, memory, recall, stages)
            if not self._provide(reason, machine, batch) or self.is_stale:
                return reason

    def consult(self, kernel: Callable[[Machine, Table], int]) -> None:
        """Run another kernel that walks the trees, until it misses no branch."""
        while True:
            self.watch.poll()
            if self.is_stale:
                self._refresh()
            if kernel(machine := self._current_machine(), self.nodes.table) == e.DONE:
                return
            self._learn(machine)

    def _provide(self, reason: int, machine: Machine, batch: Batch) -> bool:
        """Give the kernel what it came back for. Says whether it can go on with the same batch."""
        if reason == e.UNKNOWN_BRANCH:
            self._learn(machine)
            return True
        if reason == e.SCRATCH_FULL:
            self.watch.afford(64 * self._scratch_size)
            self._scratch_size *= 4
        elif reason == e.SLOT_FULL:
            register, code = machine.notes[MISSED_NODE:].tolist()
            self.layout.make_room(next(s for s in self.layout.slots.values() if s.register == register), code)
        elif reason in (e.RECORDS_FULL, e.TIMERS_FULL):
            self.watch.afford(6 * self.memory.size)
            self.memory.make_room(reason)
        elif reason == e.TOO_MANY_STEPS:
            source = self.number(batch.sources[batch.progress[EXPANDED]])
            steps = f"c{source} has more than {machine.max_branching:,} steps"
            raise Stopped(Cause.BRANCHING, f"{steps}; {self.forest.widest_choice()}")
        else:
            if reason == e.BATCH_FULL and batch.progress[EXPANDED] == 0:
                self.watch.afford(2 * batch.rows.nbytes)
                self._least_capacity = 2 * batch.capacity
            return False
        self.misses += 1
        return True

    def require_room(self, reason: int) -> None:
        if reason == e.TABLE_FULL:
            raise Stopped(Cause.CONFIGURATIONS, limit=self.nodes.limit)

    def collect(self, batch: Batch) -> Successors:
        """A copy of what was inserted, with one number for each step."""
        offsets = batch.ends[: batch.progress[INSERTED] + 1].copy()
        parts = batch.steps[: offsets[-1] * batch.parallelism].reshape(-1, batch.parallelism)
        steps = parts[:, 0].copy()
        if batch.parallelism > 1 and (joint := parts[:, 1] != e.NO_STEP).any():
            packed = np.ascontiguousarray(parts[joint]).view(f"V{parts.itemsize * batch.parallelism}")
            _, first, which = np.unique(packed.reshape(-1), return_index=True, return_inverse=True)
            numbers = [self.forest.combined(tuple(row)) for row in parts[joint][first].tolist()]
            steps[joint] = np.array(numbers, np.int32)[which]
        return Successors(offsets, batch.targets[: offsets[-1]].copy(), steps)

    def _learn(self, machine: Machine) -> None:
        self.teacher.raise_any_error()
        root, node, value = machine.notes[MISSED_ROOT:].tolist()
        if self.forest.learn_at_once(node, value):
            return
        self.misses += 1
        if root or node:
            self.forest.learn(root, node, value, len(self.nodes))
        else:
            self.forest.learn_joint(machine.trees[machine.parts[:value] + e.STEP].tolist())

    def _refresh(self) -> None:
        if self.layout.wanted:
            self.layout.widen(self.nodes)
        if self._schedule.population != self.program.population:
            self._schedule = Schedule(self.program, self.layout, self.forest, self._supplies)
            self.memory.refresh(self._schedule)
            self._machine = self._new_machine()
        self._machine = self._current_machine()._replace(**self._packing())

    def _packing(self) -> dict[str, Any]:
        return {name: getattr(self.layout, name) for name in ("packed", "word_starts", "unpacked", "words")}

    def _current_machine(self) -> Machine:
        old = self._machine
        replaced = old.trees is not self.forest.code or old.registers is not self.layout.registers
        if replaced or old.scratch_size != self._scratch_size:
            self._machine = self._new_machine()
        return self._machine

    def _new_machine(self) -> Machine:
        settings = self.program.settings
        return Machine(
            trees=self.forest.code,
            schedule=self._schedule.code,
            schedule_end=len(self._schedule.code),
            registers=self.layout.registers,
            fields=self.layout.fields.reshape(-1),
            **self._packing(),
            joint_steps=self.forest.joint_steps,
            held_back=e.TIMED * (settings.timeouts == "idle") | e.TAKES_INPUT * (settings.inputs == "rest"),
            max_branching=self.watch.limits.branching or 1 << 62,
            offers=np.empty(self._scratch_size + 1, np.int64),
            pairs=np.empty(self._scratch_size, np.int64),
            scratch_size=self._scratch_size,
            parts=np.empty(2 * self._schedule.parallelism, np.int64),
            notes=np.zeros(4, np.int64),
            teacher=self.teacher.address(),
        )

    def _insert(self, outcomes: list[Start]) -> list[tuple[Start, NodeId]]:
        """Number the initial configurations, as if they were the successors of one source."""
        layout, count = self.layout, len(outcomes)
        codes = [layout.encode(start.contents) for start in outcomes]
        self._refresh()
        batch = restarted(new_batch(count + 1, layout.words, 1), np.zeros(1, np.int32), 0)
        batch.rows[: count * layout.words] = [word for each in codes for word in layout.pack(each)]
        batch.targets[:], batch.ends[1], batch.progress[EXPANDED] = e.UNNUMBERED, count, 1
        self.reserve(count + 1)
        try:
            self.require_room(
                advance(self._machine, self.nodes.table, batch, self.memory.current(), None, INSERT)
            )
        except Stopped as stopped:
            self.stopped_starting = stopped.stop
        self.nodes.totals[1:] = 0
        self.nodes.parents[:] = -1
        return list(islice(zip(outcomes, batch.targets.tolist(), strict=False), batch.ends[1]))
