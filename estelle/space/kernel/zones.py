"""Timers as Berthomieu's state classes, so that the cost does not depend on the size of the delays.

A *zone* bounds the moments at which the running timers will expire. It is a difference-bound matrix in
canonical form: the entry (i, j) is the most by which moment i can come after moment j. Moment 0 is now, and
the others are the timers in the order of the schedule. The zone of timers that have all just started follows
from the configuration, and has the code 0.

The moment of a step is one more variable. `after[i]` is the most by which moment i can come after the step,
and `before[i]` the most by which it can come before. The next zone has that moment as its now.
"""

from estelle.graph.digraph import Int64s
from estelle.jit import helper
from estelle.space.kernel import arrays as a
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import Batch, Machine, Remembered
from estelle.space.kernel.offers import find_leaf
from estelle.space.kernel.records import CONTENT, draft, intern
from estelle.space.kernel.rows import store

FOR_EVER = 1 << 61

# The rows at the start of `matrices`, for the source's moments and then for the target's. The zone follows.
_AFTER, _BEFORE, _NEXT_AFTER, _NEXT_BEFORE, _ORIGIN, ROWS = range(6)


@helper
def plus(bound: int, other: int) -> int:
    return FOR_EVER if max(bound, other) == FOR_EVER else bound + other


@helper
def _row(memory: Remembered, which: int) -> int:
    return which * memory.timer_room


@helper
def _about(memory: Remembered, moment: int, column: int) -> int:
    return memory.steps[a.STEP_COLUMNS * memory.running[moment] + column]


@helper
def list_timers(m: Machine, memory: Remembered, base: int) -> int:
    """List the timers of the configuration in the registers, after `running[base]`. Gives a zone's size."""
    code, at, size = memory.timers, 0, 1
    while at < memory.timers_end:
        roots, at = code[at + 3 + m.registers[code[at + 1]]], code[at + 2]
        leaf = 0 if roots == e.DEAD else find_leaf(m, code[roots + 2])
        if leaf < 0:
            return leaf
        for member in range(leaf + 1, leaf + 1 + m.trees[leaf]):
            memory.running[base + size] = m.trees[m.trees[member] + e.STEP]
            timer = _about(memory, base + size, a.TIMER)
            # The choices that one timer's transition makes lie together.
            size += timer != 0 and (size == 1 or timer != _about(memory, base + size - 1, a.TIMER))
            if size == memory.timer_room:
                return e.TIMERS_FULL
    return size


@helper
def load_zone(m: Machine, memory: Remembered, size: int) -> None:
    """Copy the zone of the source in the registers into `matrices`."""
    zone, record = _row(memory, ROWS), m.registers[memory.zone]
    for i in range(size):
        most = _about(memory, i, a.MOST) if i else 0
        for j in range(size):
            just_started = plus(most, -_about(memory, j, a.LEAST) if j else 0) if i != j else 0
            memory.matrices[zone + i * size + j] = (
                memory.records[record + CONTENT + i * size + j] if record else just_started
            )


@helper
def mark_restarts(memory: Remembered, batch: Batch, entry: int) -> None:
    """Give the timers that a step fires, and the instances that it creates, a new stamp in `marks`."""
    memory.counters[a.STAMP] += 1
    for part in range(entry * batch.parallelism, (entry + 1) * batch.parallelism):
        if batch.steps[part] != e.NO_STEP:
            at = memory.steps[a.STEP_COLUMNS * batch.steps[part] + a.RESTARTS]
            while memory.restarts[at]:
                memory.marks[memory.restarts[at]], at = memory.counters[a.STAMP], at + 1


@helper
def _is_marked(memory: Remembered, moment: int, column: int) -> bool:
    return memory.marks[_about(memory, moment, column)] == memory.counters[a.STAMP]


@helper
def can_happen(memory: Remembered, size: int, is_urgent: bool) -> bool:
    """Whether the marked step has a moment: not before now or its own timers, and not after any timer.

    Where something firm is enabled it is not after now either.
    """
    matrices, zone = memory.matrices, _row(memory, ROWS)
    after, before = _row(memory, _AFTER), _row(memory, _BEFORE)
    for i in range(size):
        matrices[after + i], matrices[before + i] = (
            matrices[zone + i * size],
            matrices[zone + i] if is_urgent else FOR_EVER,
        )
    for timer in range(1, size):
        is_fired = _is_marked(memory, timer, a.TIMER)
        for i in range(size):
            matrices[before + i] = min(matrices[before + i], matrices[zone + timer * size + i])
            if is_fired:
                matrices[after + i] = min(matrices[after + i], matrices[zone + i * size + timer])
    is_possible = True
    for i in range(size):
        is_possible &= plus(matrices[after + i], matrices[before + i]) >= 0
    return is_possible


@helper
def _runs_on(memory: Remembered, moment: int) -> bool:
    return not (_is_marked(memory, moment, a.TIMER) or _is_marked(memory, moment, a.OWNER))


@helper
def keep_bounds(
    m: Machine, memory: Remembered, base: int, size: int, rows: Int64s, row: int, only_running: bool
) -> int:
    """Write the bounds of the listed timers into a target, for those that can vary."""
    for moment in range(base + 1, base + size):
        if _about(memory, moment, a.KEEPER):
            code = _about(memory, moment, a.KEPT_CODE) if not only_running or _runs_on(memory, moment) else 0
            if store(m, rows, row, _about(memory, moment, a.KEEPER), code) < 0:
                return e.SLOT_FULL
    return e.DONE


@helper
def _match_timers(m: Machine, memory: Remembered, size: int, next_size: int, rows: Int64s, row: int) -> None:
    """Find which of the source's timers each of the target's continues, and its distances from the step."""
    matrices, base = memory.matrices, memory.timer_room
    origins, after, before = _row(memory, _ORIGIN), _row(memory, _NEXT_AFTER), _row(memory, _NEXT_BEFORE)
    matrices[origins] = matrices[after] = matrices[before] = 0
    for old in range(1, size):
        if _about(memory, old, a.KEEPER):
            store(m, rows, row, _about(memory, old, a.KEEPER), 0)
    for new in range(1, next_size):
        origin = 0
        for old in range(1, size):
            if _about(memory, old, a.TIMER) == _about(memory, base + new, a.TIMER) and _runs_on(memory, old):
                origin = old
        matrices[origins + new] = origin
        matrices[after + new] = (
            matrices[_row(memory, _AFTER) + origin] if origin else _about(memory, base + new, a.MOST)
        )
        matrices[before + new] = (
            matrices[_row(memory, _BEFORE) + origin] if origin else -_about(memory, base + new, a.LEAST)
        )


@helper
def write_zone(m: Machine, memory: Remembered, size: int, rows: Int64s, row: int) -> int:
    """Give the target in the registers its zone, after a step that `can_happen`."""
    matrices, base, zone = memory.matrices, memory.timer_room, _row(memory, ROWS)
    origins, after, before = _row(memory, _ORIGIN), _row(memory, _NEXT_AFTER), _row(memory, _NEXT_BEFORE)
    next_size = list_timers(m, memory, base)
    start = draft(memory, next_size * next_size) if next_size > 0 else next_size
    if start < 0:
        return start
    _match_timers(m, memory, size, next_size, rows, row)
    is_fresh = True
    for i in range(next_size):
        for j in range(next_size):
            bound = loosest = plus(matrices[after + i], matrices[before + j]) if i != j else 0
            if matrices[origins + i] and matrices[origins + j]:
                bound = min(bound, matrices[zone + matrices[origins + i] * size + matrices[origins + j]])
            memory.records[start + i * next_size + j] = bound
            is_fresh &= bound == loosest
        if i:
            is_fresh &= matrices[after + i] == _about(memory, base + i, a.MOST)
            is_fresh &= matrices[before + i] == -_about(memory, base + i, a.LEAST)
    if keep_bounds(m, memory, base, next_size, rows, row, False) < 0:
        return e.SLOT_FULL
    return store(m, rows, row, memory.zone, 0 if is_fresh else intern(memory, next_size * next_size))
