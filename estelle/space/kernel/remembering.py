"""From the configurations that a source leads to, to nodes: each gets its selections and its zone."""

from estelle.jit import helper
from estelle.space.kernel import arrays as a
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import Batch, Machine, Remembered, Table
from estelle.space.kernel.insertion import move_entry
from estelle.space.kernel.rows import same_row, unpack
from estelle.space.kernel.selections import keep_stages, note_arrivals
from estelle.space.kernel.zones import (
    can_happen,
    keep_bounds,
    list_timers,
    load_zone,
    mark_restarts,
    write_zone,
)


@helper
def _complete(
    m: Machine, table: Table, batch: Batch, memory: Remembered, source: int, entry: int, size: int
) -> int:
    """Write the memory of an entry's target. `size` is that of the source's zone."""
    old, row, is_unpacked = source * table.words, entry * table.words, memory.timers_end > 0
    if is_unpacked:
        reason = keep_bounds(m, memory, 0, size, batch.rows, row, True)
        unpack(m, batch.rows, row)
        reason = write_zone(m, memory, size, batch.rows, row) if reason == e.DONE else reason
        if reason < 0:
            return reason
    mover = memory.steps[a.STEP_COLUMNS * batch.steps[entry * batch.parallelism] + a.SYSTEM]
    for system in range(0, memory.system_count * a.SYSTEM_COLUMNS, a.SYSTEM_COLUMNS):
        has_moved = memory.systems[system + a.ID] == mover
        stages = 0 if has_moved else note_arrivals(m, memory, system, table.rows, old, batch.rows, row)
        if stages and not is_unpacked:
            unpack(m, batch.rows, row)
            is_unpacked = True
        if has_moved or stages:
            reason = keep_stages(m, memory, system, stages, batch.rows, row, batch.parallelism)
            if reason < 0:
                return reason
    batch.targets[entry] = source if same_row(table.rows, old, batch.rows, row, table.words) else e.UNNUMBERED
    return e.DONE


@helper
def remember(
    m: Machine,
    table: Table,
    batch: Batch,
    memory: Remembered,
    source: int,
    first: int,
    end: int,
    is_urgent: bool,
) -> int:
    """Drop the source's steps that its zone rules out, and complete the others. Gives their new end.

    What is remembered must not depend on the inputs that happen to be offered, so none is looked at. If the
    kernel has to come back meanwhile, Python restores OFFERED once it has learnt what was missing.
    """
    offered, m.registers[memory.offered] = m.registers[memory.offered], memory.some_input
    size = list_timers(m, memory, 0)
    if size < 0:
        return size
    load_zone(m, memory, size)
    kept = first
    for entry in range(first, end):
        mark_restarts(memory, batch, entry)
        if can_happen(memory, size, is_urgent):
            if batch.targets[entry] != e.CUT and batch.targets[entry] != e.FAILED:
                reason = _complete(m, table, batch, memory, source, entry, size)
                if reason < 0:
                    return reason
            move_entry(batch, entry, kept, table.words)
            kept += 1
    m.registers[memory.offered] = offered
    return kept
