"""What is remembered beside a configuration: selections that an arrival has hidden, and running timers.

A *node* of the search is a configuration with its memory, which lies in slots of its own in the same row.
This module keeps the tables by which `kernel/selections.py` and `kernel/zones.py` work it out. A
specification that can have nothing to remember has no tables, and runs a kernel that lacks the code for them.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from estelle.analysis.clauses import outranking
from estelle.graph.digraph import Flags, Int64s
from estelle.runtime.delays import AT_ONCE
from estelle.runtime.instances import OFFERED, SOME_INPUT, Instance, Kind, Place
from estelle.runtime.program import Program
from estelle.runtime.start import known_instances, possible_ports
from estelle.runtime.steps import Step
from estelle.space.kernel import arrays as a
from estelle.space.kernel.arrays import Remembered
from estelle.space.kernel.encoding import TIMERS_FULL
from estelle.space.kernel.zones import FOR_EVER, ROWS
from estelle.space.memo.forest import Forest
from estelle.space.memo.slots import Layout
from estelle.space.schedule import Schedule, TimerSchedule
from estelle.space.storage import padded

ZONE = Place(None, "zone", Kind.MEMORY)
_FIRST_RECORDS = 1 << 12
_FIRST_TIMERS = 8


def watched_systems(program: Program) -> dict[Instance, dict[Place, bool]]:
    """The systems in which an arrival may hide a step, each with its queues and whether that one's can."""
    running = [instance for instance in known_instances(program) if instance.body.transitions]
    if len({instance.system for instance in running}) < 2:
        return {}
    below: dict[Instance, int] = {}
    for elder in (elder for instance in running for elder in instance.lineage()):
        below[elder] = below.get(elder, 0) + 1
    systems: dict[Instance, dict[Place, bool]] = {}
    by_priority = cache(outranking)
    for instance in running:
        processes = (
            elder for elder in instance.lineage() if elder.body.header.module_class.fires_children_together
        )
        hides_others = any(below[elder] > 1 for elder in (instance, *processes))
        assert instance.system
        queues = systems.setdefault(instance.system, {})
        for transition in instance.body.transitions:
            for number in possible_ports(transition.when.point) if transition.when else ():
                queue = instance.ports[number].queue
                queues[queue] = queues.get(queue) or hides_others or transition in by_priority(instance.body)
    return {system: queues for system, queues in systems.items() if any(queues.values())}


class MemoryTables:
    def __init__(self, program: Program, layout: Layout, forest: Forest) -> None:
        self._program, self._layout, self._forest = program, layout, forest
        self._is_timed = program.is_timed
        self._ids: dict[object, int] = {None: 0}
        self._ages: dict[Place, Place] = {}
        self._step_count, self._restart_count = 0, 1
        self._tables: Remembered | None = None

    def refresh(self, schedule: Schedule) -> None:
        """Take in the instances of a new schedule."""
        systems = watched_systems(self._program)
        if not (systems or self._is_timed):
            return
        queues: list[int] = []
        rows: list[int] = []
        for system, watched in systems.items():
            first = len(queues)
            queues += [number for queue, hides in watched.items() for number in self._queue_row(queue, hides)]
            rows += [self._id(system), *schedule.spans[system], first, len(queues)]
        timers = (
            TimerSchedule(self._program, self._layout, self._forest, []).code
            if self._is_timed
            else _array([])
        )
        self._tables = (self._tables or self._first_tables())._replace(
            queues=_array(queues),
            systems=_array(rows),
            system_count=len(systems),
            timers=timers,
            timers_end=len(timers),
        )

    def current(self) -> Remembered | None:
        """The tables for the kernel, with every step so far. None if nothing can need remembering."""
        tables, steps = self._tables, self._forest.steps
        if tables and (self._step_count < len(steps) or len(self._ids) > len(tables.marks)):
            self._tables = self._with_steps(tables, steps[self._step_count :])
        return self._tables

    def has_selections(self, rows: Int64s) -> Flags:
        """Whether each row has kept one."""
        kept = np.zeros(len(rows), np.bool_)
        for age in self._ages.values():
            kept |= self._layout.slot(age).extract(rows) != 0
        return kept

    @property
    def size(self) -> int:
        """In bytes."""
        return self._tables.records.nbytes + self._tables.matrices.nbytes if self._tables else 0

    def make_room(self, reason: int) -> None:
        """After the kernel came back with RECORDS_FULL or TIMERS_FULL."""
        tables = self._tables
        assert tables
        if reason == TIMERS_FULL:
            self._tables = _with_timer_room(tables, 2 * tables.timer_room)
            return
        room, tables.counters[a.INDEXED] = 4 * tables.record_room, 1
        records, buckets = padded(tables.records, room), np.zeros(room // 2, np.int64)
        self._tables = tables._replace(records=records, buckets=buckets, record_room=room)

    def _id(self, thing: object) -> int:
        return self._ids.setdefault(thing, len(self._ids))

    def _first_tables(self) -> Remembered:
        layout, none = self._layout, _array([0])
        tables = Remembered(
            **dict.fromkeys(
                ("steps", "restarts", "queues", "systems", "ages", "timers", "running", "marks", "matrices"),
                none,
            ),
            system_count=0,
            timers_end=0,
            timer_room=0,
            zone=layout.slot(ZONE).register,
            offered=layout.slot(OFFERED).register,
            some_input=layout.slot(OFFERED).encode(SOME_INPUT),
            records=np.zeros(_FIRST_RECORDS, np.int64),
            buckets=np.zeros(_FIRST_RECORDS // 2, np.int64),
            record_room=_FIRST_RECORDS,
            counters=_array([1, 1, 0]),
        )
        return _with_timer_room(tables, _FIRST_TIMERS)

    def _queue_row(self, queue: Place, hides: bool) -> tuple[int, ...]:
        slot = self._layout.slot(queue)
        age = self._ages.setdefault(queue, Place(queue.owner, f"{queue.name} age", Kind.MEMORY))
        return self._id(queue), slot.register, slot.encode(()), self._layout.slot(age).register, hides

    def _with_steps(self, tables: Remembered, fresh: list[Step]) -> Remembered:
        rows: list[int] = []
        restarts: list[int] = []
        for step in fresh:
            rows += self._step_row(step, self._restart_count + len(restarts))
            restarts += [*self._restarted(step), 0]
        steps = _extended(tables.steps, a.STEP_COLUMNS * self._step_count, rows)
        tables = tables._replace(
            steps=steps, restarts=_extended(tables.restarts, self._restart_count, restarts)
        )
        self._step_count += len(fresh)
        self._restart_count += len(restarts)
        if (count := len(self._ids)) > len(tables.marks):
            return tables._replace(ages=padded(tables.ages, 2 * count), marks=padded(tables.marks, 2 * count))
        return tables

    def _restarted(self, step: Step) -> Iterator[int]:
        for firing in step:
            yield from (self._id(child) for child, _ in firing.born)
            yield from [self._id(firing.timer)] if firing.timer else []

    def _step_row(self, step: Step, restarts: int) -> list[int]:
        row = [0] * a.STEP_COLUMNS
        row[a.RESTARTS] = restarts
        for firing in step[:1]:
            row[a.SYSTEM] = self._id(firing.instance.system)
            row[a.TAKEN] = self._id(firing.taken.port.queue if firing.taken and not firing.input else None)
            if firing.timer:
                least, most = window = firing.delay or AT_ONCE
                row[a.TIMER], row[a.OWNER] = self._id(firing.timer), self._id(firing.instance)
                row[a.LEAST], row[a.MOST] = least, FOR_EVER if most is None else most
                if slot := self._layout.slots.get(firing.timer):  # Only bounds that can vary are looked up.
                    row[a.KEEPER], row[a.KEPT_CODE] = slot.register, slot.encode(window)
        return row


def _array(numbers: list[int]) -> Int64s:
    return np.array(numbers, np.int64)


def _extended(array: Int64s, used: int, more: list[int]) -> Int64s:
    if used + len(more) > len(array):
        array = padded(array, 2 * (used + len(more)))
    array[used : used + len(more)] = more
    return array


def _with_timer_room(tables: Remembered, room: int) -> Remembered:
    running, matrices = np.zeros(2 * room, np.int64), np.zeros((ROWS + room) * room, np.int64)
    return tables._replace(running=running, matrices=matrices, timer_room=room)
