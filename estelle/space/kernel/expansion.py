"""From sources to the rows of their successors."""

from estelle.graph.digraph import Int64s
from estelle.jit import helper, wide
from estelle.jit.sharing import call_back
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import (
    EXPANDED,
    HORIZON,
    PAIR_COUNT,
    SECTION_START,
    SECTION_STOP,
    Batch,
    Machine,
    Recall,
    Remembered,
    Table,
)
from estelle.space.kernel.offers import find_leaf, follow, miss, push_offers, split
from estelle.space.kernel.recall import (
    NO_SECTION,
    foresee,
    look_for,
    next_section,
    note,
    replay,
    replay_jointly,
    sections_end,
)
from estelle.space.kernel.remembering import remember
from estelle.space.kernel.rows import change, copy_row, field, same_row, unpack
from estelle.space.kernel.selections import push_kept_offers


@helper
def _share_a_queue(m: Machine, count: int) -> bool:
    """Whether two parts push to one queue. A queue's register is marked by its sign meanwhile."""
    shared = False
    for marking in (True, False):
        for part in range(count):
            effect = m.parts[part]
            start = effect + e.ACTIONS + 2 * (m.trees[effect + e.WRITES] + m.trees[effect + e.POPS])
            for push in range(m.trees[effect + e.PUSHES]):
                register = m.trees[start + 2 * push]
                shared |= marking and m.registers[register] < 0
                if marking == (m.registers[register] >= 0):
                    m.registers[register] = ~m.registers[register]
    return shared


@helper
def _joint_leaf(m: Machine, count: int) -> int:
    """The leaf that has the outcomes of running the parts in every order."""
    node = m.joint_steps
    for part in range(count + 1):
        node = follow(m.trees, node, m.trees[m.parts[part] + e.STEP] - e.NO_STEP if part < count else 0)
        if node == 0:
            return miss(m, 0, 0, count)
    return find_leaf(m, node)


@helper
def _map_queues(m: Machine, rows: Int64s, row: int, action: int, count: int) -> int:
    """Carry out pops or pushes. Gives 0 if a map has no entry, FULL if a queue is, or else less."""
    for number in range(count):
        register, queue_map = m.trees[action + 2 * number], m.trees[action + 2 * number + 1]
        old = field(m, rows, row, register)
        mapped = follow(m.trees, queue_map, old)
        if mapped == 0:
            miss(m, 0, queue_map, old)
        if mapped >= e.FULL:
            return mapped
        change(m, rows, row, register, old, e.QUEUE_CODES - mapped)
    return e.QUEUE_CODES


@helper
def _apply(m: Machine, rows: Int64s, row: int, count: int, flags: int) -> int:
    """Change a row by the parts: all take their inputs before any outputs. Gives what `_map_queues` does."""
    trees, result = m.trees, e.QUEUE_CODES
    for part in range(count):
        effect = m.parts[part]
        action = effect + e.ACTIONS
        for _ in range(trees[effect + e.WRITES]):
            register, code = trees[action], trees[action + 1]
            change(m, rows, row, register, m.registers[register], code if code >= 0 else m.registers[~code])
            action += 2
        if _map_queues(m, rows, row, action, trees[effect + e.POPS]) == 0:
            return 0
    for part in range(count if flags & e.SENDS else 0):
        effect = m.parts[part]
        action = effect + e.ACTIONS + 2 * (trees[effect + e.WRITES] + trees[effect + e.POPS])
        result = _map_queues(m, rows, row, action, trees[effect + e.PUSHES])
        if result >= e.FULL:
            break
    return result


@helper
def _add_step(m: Machine, table: Table, batch: Batch, source: int, entry: int, count: int, flags: int) -> int:
    if entry == batch.capacity:
        return e.BATCH_FULL
    for part in range(batch.parallelism):
        step = m.trees[m.parts[part] + e.STEP] if part < count else e.NO_STEP
        batch.steps[entry * batch.parallelism + part] = step
    target = e.FAILED if flags & e.FAILS else e.CUT
    if not flags & (e.FAILS | e.IS_CUT):
        row, old_row = entry * table.words, source * table.words
        copy_row(table.rows, old_row, batch.rows, row, table.words)
        result = _apply(m, batch.rows, row, count, flags)
        if result == 0:
            return e.UNKNOWN_BRANCH
        if result != e.FULL:
            target = source if same_row(table.rows, old_row, batch.rows, row, table.words) else e.UNNUMBERED
    batch.targets[entry] = target
    return entry + 1


@helper
def _add_offer(
    m: Machine, table: Table, batch: Batch, source: int, entry: int, offer: int
) -> tuple[int, int]:
    """Add the steps that an offer makes. Gives the next entry, and the flags of all its parts."""
    if offer >= 0:  # The usual case, which compiles to far less.
        m.parts[0], flags = offer, m.trees[offer + e.FLAGS]
        return _add_step(m, table, batch, source, entry, 1, flags), flags
    count, flags = split(m, offer, batch.parallelism), 0
    for part in range(count):
        flags |= m.trees[m.parts[part] + e.FLAGS]
    leaf, own_flags = 0, flags
    if not flags & (e.FAILS | e.IS_CUT) and (
        flags & e.RESTRUCTURES or (flags & e.SENDS and _share_a_queue(m, count))
    ):
        leaf, count = _joint_leaf(m, count), 1
        if leaf < 0:
            return leaf, flags
    for order in range(m.trees[leaf] if leaf else 1):
        if leaf:
            m.parts[0] = m.trees[leaf + 1 + order]
            own_flags = m.trees[m.parts[0] + e.FLAGS]
        entry = _add_step(m, table, batch, source, entry, count, own_flags)
        if entry < 0:
            break
    return entry, flags


@helper
def _expand_one(
    m: Machine,
    table: Table,
    batch: Batch,
    memory: Remembered | None,
    source: int,
    first: int,
    span: tuple[int, int],
) -> int:
    """By a span of the schedule.

    Steps that are held back are first left out, and the source is done again if nothing holds them.
    """
    unpack(m, table.rows, source * table.words)
    excluded = m.held_back
    while True:
        m.notes[PAIR_COUNT] = 0
        count = push_offers(m, span[0], span[1], 0, excluded, None, 0)
        if memory is not None:
            count = push_kept_offers(
                m, memory, table.rows, source * table.words, count, excluded, batch.parallelism
            )
        if count < 0:
            return count
        entry, every_flag, holding = first, 0, 0
        for position in range(count):
            entry, flags = _add_offer(m, table, batch, source, entry, m.offers[position])
            if entry < 0:
                return entry
            every_flag |= flags
            if excluded and flags & e.FIRM:
                is_edge = batch.targets[entry - 1] != e.CUT and batch.targets[entry - 1] != e.FAILED
                holding |= e.TAKES_INPUT | e.TIMED * is_edge
        if excluded & holding == excluded:
            break
        excluded &= holding
    if entry - first > m.max_branching:
        return e.TOO_MANY_STEPS
    if memory is not None:
        return remember(m, table, batch, memory, source, first, entry, every_flag & e.FIRM != 0)
    return entry


@helper
def _replay_in_turn(
    recall: Recall, table: Table, batch: Batch, source: int, entry: int, section: int
) -> tuple[int, int]:
    """From this section on. Gives the next entry, and the first section that has no record."""
    while section < sections_end(recall):
        record = look_for(recall, table, source, section)
        if record < 0:
            return entry, section
        entry = replay(recall, table, batch, source, record, entry)
        if entry < 0:
            break
        section = next_section(recall, section)
    return entry, NO_SECTION


@helper
def _recall_one(m: Machine, table: Table, batch: Batch, recall: Recall, source: int, first: int) -> int:
    """The same steps as `_expand_one` gives, which runs only for the sections that have no record."""
    entry, section = first, wide(0)
    if first == batch.capacity:
        return e.BATCH_FULL
    foresee(recall, table, source)
    for attempt in range(recall.section_count + 1):
        if recall.is_joint:
            entry, section = replay_jointly(recall, table, batch, source, first)
            if entry >= 0:
                return entry
            entry, section = first, section if attempt < recall.section_count else NO_SECTION
        else:
            entry, section = _replay_in_turn(recall, table, batch, source, entry, section)
            if section == NO_SECTION:
                break
        span = wide(0), m.schedule_end
        if section != NO_SECTION:
            span = recall.sections[section + SECTION_START], recall.sections[section + SECTION_STOP]
        end = _expand_one(m, table, batch, None, source, entry, span)
        if end < 0 or section == NO_SECTION:
            return end
        note(recall, table, batch, source, section, entry, end)
        entry, section = end, next_section(recall, section)
    return e.TOO_MANY_STEPS if entry - first > m.max_branching else entry


@helper
def expand(m: Machine, table: Table, batch: Batch, memory: Remembered | None, recall: Recall | None) -> int:
    number = batch.progress[EXPANDED]
    while number < batch.source_count and batch.sources[number] < batch.progress[HORIZON]:
        source, first = wide(batch.sources[number]), batch.ends[number]
        if recall is not None:
            end = _recall_one(m, table, batch, recall, source, first)
        else:
            end = _expand_one(m, table, batch, memory, source, first, (wide(0), m.schedule_end))
        if end >= 0:
            number += 1
            batch.ends[number], batch.progress[EXPANDED] = end, number
        elif end != e.UNKNOWN_BRANCH or memory is not None or not call_back(m.teacher, m.notes):
            return end
    return e.DONE
