"""Steps that a system selected before an arrival hid them.

Between two moves of a system, what it offers changes only when an interaction arrives in an empty queue. Each
such arrival ends a *stage*. A queue's *age* is the number of stages that came before its head, so running the
schedule without the heads of age k or more gives what stage k offered. Only stages that offered something
which is now hidden are kept, so where no arrival hides a step, every age is 0.
"""

from estelle.graph.digraph import Int64s
from estelle.jit import helper
from estelle.space.kernel import arrays as a
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import Machine, Remembered
from estelle.space.kernel.offers import push_offers, split
from estelle.space.kernel.records import SEEN, draft, intern
from estelle.space.kernel.rows import field, store


@helper
def _queues(memory: Remembered, system: int) -> range:
    return range(
        memory.systems[system + a.FIRST_QUEUE], memory.systems[system + a.LAST_QUEUE], a.QUEUE_COLUMNS
    )


@helper
def _load_ages(m: Machine, memory: Remembered, system: int, rows: Int64s, row: int) -> int:
    """Gives the number of stages that the system has kept."""
    stages = 0
    for queue in _queues(memory, system):
        age = memory.ages[memory.queues[queue + a.ID]] = field(m, rows, row, memory.queues[queue + a.AGE])
        stages = max(stages, age)
    return stages


@helper
def _keep_unseen(m: Machine, memory: Remembered, first: int, top: int, parallelism: int) -> int:
    """Of the offers from `first` on, keep those that were not met since the stamp last changed."""
    for position in range(first, top):
        count = split(m, m.offers[position], parallelism)
        start = draft(memory, count)
        if start < 0:
            return start
        for part in range(count):
            memory.records[start + part] = m.parts[part]
        seen = intern(memory, count) + SEEN
        if memory.records[seen] != memory.counters[a.STAMP]:
            memory.records[seen], m.offers[first] = memory.counters[a.STAMP], m.offers[position]
            first += 1
    return first


@helper
def _push_hidden(
    m: Machine, memory: Remembered, system: int, stages: int, top: int, excluded: int, parallelism: int
) -> int:
    """Push what the system's stages offered and it no longer does. A stage that adds nothing is forgotten."""
    memory.counters[a.STAMP] += 1
    start, stop = memory.systems[system + a.START], memory.systems[system + a.STOP]
    for stage in range(stages + 1, 0, -1):
        end = push_offers(m, start, stop, top, excluded, memory, stage)
        end = _keep_unseen(m, memory, top, end, parallelism) if end >= 0 else end
        if end < 0:
            return end
        if stage <= stages:  # The one after the last is the present.
            if end == top:
                for queue in _queues(memory, system):
                    memory.ages[memory.queues[queue + a.ID]] -= (
                        memory.ages[memory.queues[queue + a.ID]] >= stage
                    )
            top = end
    return top


@helper
def push_kept_offers(
    m: Machine, memory: Remembered, rows: Int64s, row: int, top: int, excluded: int, parallelism: int
) -> int:
    """Add the selections that a source has kept to its offers."""
    for system in range(0, memory.system_count * a.SYSTEM_COLUMNS, a.SYSTEM_COLUMNS):
        stages = _load_ages(m, memory, system, rows, row)
        if stages and top >= 0:
            top = _push_hidden(m, memory, system, stages, top, excluded, parallelism)
    return top


@helper
def note_arrivals(
    m: Machine, memory: Remembered, system: int, olds: Int64s, old: int, rows: Int64s, row: int
) -> int:
    """Begin a stage if a step of another system gave an empty queue a head. Gives the stages, or else 0."""
    stages, has_arrived, may_hide = _load_ages(m, memory, system, olds, old), False, False
    for queue in _queues(memory, system):
        register, empty = memory.queues[queue + a.QUEUE], memory.queues[queue + a.EMPTY]
        if field(m, olds, old, register) == empty and field(m, rows, row, register) != empty:
            memory.ages[memory.queues[queue + a.ID]] = stages + 1
            has_arrived, may_hide = True, may_hide or memory.queues[queue + a.HIDES] != 0
    return stages + 1 if has_arrived and (stages > 0 or may_hide) else 0


@helper
def keep_stages(
    m: Machine, memory: Remembered, system: int, stages: int, rows: Int64s, row: int, parallelism: int
) -> int:
    """Write the ages of the target in the registers, less the stages that add nothing. 0 clears them."""
    m.notes[a.PAIR_COUNT] = 0
    reason = _push_hidden(m, memory, system, stages, 0, 0, parallelism) if stages else e.DONE
    for queue in _queues(memory, system):
        if reason >= 0:
            age = memory.ages[memory.queues[queue + a.ID]] if stages else 0
            reason = store(m, rows, row, memory.queues[queue + a.AGE], age)
    return reason
