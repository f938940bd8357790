"""Stubborn sets: of steps that are independent, one order is explored.

In each configuration the kernel picks a set of actors such that nothing the others do, however long they
run, can give one of them a step, take one away, or fail to commute with one. Only their edges are kept.
So an actor in the set brings in:

- whoever can send to an empty queue that it listens to in its present control state;
- for each queue that one of its edges appends to, the other senders, since order and room are at stake,
  and the receiver too if an arrival can disable one of its steps;
- for each queue that one of its cut steps appends to, the receiver, which may make room.

Taking an input needs no rule: it only makes room. Cut and failing steps are always kept, as they cost no
configuration. Where delays or inputs wait for rest, or timeouts are exact, the set must hold a firm edge,
which keeps them waiting and time standing still. Where the order of an arrival and a move can be remembered,
as a selection or by a timer, the two actors always bring each other in.

This module turns those rules into tables, and `kernel/stubborn.py` chooses by them.
"""

import numpy as np

from estelle.runtime.program import Program
from estelle.runtime.start import Start
from estelle.runtime.steps import Step
from estelle.space.kernel.arrays import Batch, Machine, Remembered, Table
from estelle.space.memo.slots import Layout
from estelle.space.storage import padded
lazy from estelle.space.kernel.stubborn import STEP_COLUMNS, Dependencies, advance_stubbornly
lazy from estelle.space.reductions.actors import Actors


class StubbornSets:
    def __init__(self, program: Program, actors: Actors, layout: Layout, steps: list[Step]) -> None:
        self._actors = actors
        self._steps = steps
        self._described = 0
        self._waits = program.settings.inputs == "rest" or (
            program.settings.timeouts != "any" and program.has_delays
        )
        listeners = self._listeners(layout)
        self._tables = Dependencies(
            actor_count=actors.count,
            ties=np.array([actors.ties[1 << actor] for actor in range(actors.count)], np.int64),
            listeners=np.array(listeners, np.int64).reshape(-1),
            listener_count=len(listeners),
            steps=np.zeros(0, np.int64),
            chosen=np.zeros(0, np.int64),
            needs=np.zeros(actors.count, np.int64),
            edges=np.zeros(actors.count, np.int64),
        )

    def advance(self, machine: Machine, table: Table, batch: Batch, memory: Remembered | None) -> int:
        """Stands in for the kernel's `advance`."""
        if self._described < len(self._steps):
            self._describe_new_steps()
        if len(self._tables.chosen) < len(table.parents):
            self._tables = self._tables._replace(chosen=padded(self._tables.chosen, len(table.parents)))
        return advance_stubbornly(machine, table, batch, memory, self._tables)

    def _listeners(self, layout: Layout) -> list[tuple[int, ...]]:
        rows: list[tuple[int, ...]] = []
        for queue, traffic in self._actors.traffic.items():
            if queue.owner and traffic.receiver and traffic.listening and traffic.senders & ~traffic.receiver:
                control, slot = layout.slot(queue.owner.state), layout.slot(queue)
                empty = (slot.register, slot.encode(()), traffic.receiver.bit_length() - 1, traffic.senders)
                rows += [(control.register, control.encode(state), *empty) for state in traffic.listening]
        return rows

    def _describe_new_steps(self) -> None:
        start, end = STEP_COLUMNS * self._described, STEP_COLUMNS * len(self._steps)
        if end > len(self._tables.steps):
            self._tables = self._tables._replace(steps=padded(self._tables.steps, 2 * end))
        self._tables.steps[start:end] = [
            n for step in self._steps[self._described :] for n in self._row(step)
        ]
        self._described = len(self._steps)

    def _row(self, step: Step) -> tuple[int, int, int, int]:
        first, as_edge, as_cut = step[0], 0, 0
        instance = first.input.port.instance if first.environment and first.input else first.instance
        for receiver in (sent.receiver for firing in step for sent in firing.outputs):
            if receiver and (traffic := self._actors.traffic.get(receiver.queue)):
                as_edge |= traffic.senders | traffic.receiver * traffic.arrival_disables
                as_cut |= traffic.receiver
        # A step that is surely firm keeps delays waiting, wherever it is an edge.
        suffices = not self._waits or not any(f.transition.delay or f.delay or f.input for f in step)
        actor = self._actors.of(instance)
        assert actor, "the kernel checks no index"
        return actor.bit_length() - 1, as_edge, as_cut, suffices


def stubborn_sets(
    program: Program, starts: list[Start], layout: Layout, steps: list[Step]
) -> StubbornSets | None:
    """None unless they were asked for and there are actors to choose between."""
    if "stubborn" not in program.settings.reductions:
        return None
    actors = Actors(program, starts)
    return StubbornSets(program, actors, layout, steps) if actors.count > 1 else None
