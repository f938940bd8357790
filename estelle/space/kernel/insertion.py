"""From the rows of successors to their numbers."""

from estelle.graph.digraph import Int64s
from estelle.jit import helper, prefetch
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import CUTS, EDGES, EXPANDED, INSERTED, NODES, Batch, Table
from estelle.space.kernel.rows import copy_row, hash_row, same_row

_LOOKAHEAD = 48
_ENTRY_MASK = (1 << 31) - 1


@helper
def _tag(mixed: int, mask: int) -> int:
    return mixed >> 33 & _ENTRY_MASK & ~mask


@helper
def _find(table: Table, rows: Int64s, row: int, mixed: int) -> tuple[int, int]:
    """The bucket where the row is or belongs, and what that holds or should hold above the number."""
    mask = (1 << table.bucket_bits) - 1
    bucket, tag = mixed & mask, _tag(mixed, mask)
    while table.buckets[bucket]:
        entry = table.buckets[bucket]
        if entry & ~mask == tag and same_row(
            table.rows, ((entry & mask) - 1) * table.words, rows, row, table.words
        ):
            break
        bucket = (bucket + 1) & mask
    return bucket, tag


@helper
def look_up(table: Table, rows: Int64s, row: int) -> int:
    """The number of the node that has this row, or -1."""
    bucket, tag = _find(table, rows, row, hash_row(rows, row, table.words))
    return table.buckets[bucket] - tag - 1 if table.buckets[bucket] else -1


@helper
def move_entry(batch: Batch, entry: int, to: int, words: int) -> None:
    """For closing the gaps that steps leave when they are dropped from a batch."""
    copy_row(batch.rows, entry * words, batch.rows, to * words, words)
    for part in range(batch.parallelism):
        batch.steps[to * batch.parallelism + part] = batch.steps[entry * batch.parallelism + part]
    batch.targets[to] = batch.targets[entry]


@helper
def _number_all(table: Table, batch: Batch, start: int, end: int) -> int:
    """Give the entries their targets. Gives how far it got, which is short of the end at the limit."""
    waiting, mask, words = 0, (1 << table.bucket_bits) - 1, table.words
    for entry in range(start, end):
        batch.pending[waiting], batch.hashes[waiting] = entry, hash_row(batch.rows, entry * words, words)
        waiting += batch.targets[entry] == e.UNNUMBERED
    for turn in range(waiting):
        # Fetch a bucket that will be needed soon, and the row that an earlier one leads to.
        if turn + _LOOKAHEAD < waiting:
            prefetch(table.buckets, batch.hashes[turn + _LOOKAHEAD] & mask)
            mixed = batch.hashes[turn + _LOOKAHEAD // 3]
            likely = table.buckets[mixed & mask] ^ _tag(mixed, mask)
            prefetch(table.rows, (likely - 1) * words * (likely <= mask))
        entry = batch.pending[turn]
        bucket, tag = _find(table, batch.rows, entry * words, batch.hashes[turn])
        if table.buckets[bucket] == 0:
            number = table.totals[NODES]
            if number == table.limit:
                return entry
            copy_row(batch.rows, entry * words, table.rows, number * words, words)
            table.buckets[bucket], table.totals[NODES] = tag + number + 1, number + 1
        batch.targets[entry] = table.buckets[bucket] - tag - 1
    return end


@helper
def _record(table: Table, batch: Batch, source: int, start: int, end: int, newest: int) -> int:
    """Note what a source's steps tell. `newest` is the first node that has no parent yet."""
    lowest, blocked, cuts = _ENTRY_MASK, 0, 0
    for entry in range(start, end):
        target = batch.targets[entry]
        table.parents[newest] = source
        newest += target == newest
        blocked, cuts = blocked + (target < 0), cuts + (target == e.CUT)
        lowest = min(lowest, target if (target >= 0) & (target != source) else _ENTRY_MASK)
        for part in range(entry * batch.parallelism, (entry + 1) * batch.parallelism):
            mark = 3 * batch.steps[part] - min(target, 0)
            if mark >= 0 and table.first_sources[mark] < 0:
                table.first_sources[mark] = source
    if lowest == _ENTRY_MASK:
        lowest = e.DEADLOCKED if start == end else e.STALLED if cuts == end - start else e.CONFINED
    table.exits[source] = lowest
    table.totals[EDGES] += end - start - blocked
    table.totals[CUTS] += cuts
    return newest


@helper
def insert(table: Table, batch: Batch) -> int:
    """At the table's limit, the source in hand keeps the steps that it has so far."""
    first, last = batch.progress[INSERTED], batch.progress[EXPANDED]
    newest = table.totals[NODES]
    reached = _number_all(table, batch, batch.ends[first], batch.ends[last])
    for number in range(first, last):
        start, end = batch.ends[number], batch.ends[number + 1]
        newest = _record(table, batch, batch.sources[number], start, min(end, reached), newest)
        if end > reached:
            batch.ends[number + 1], batch.progress[INSERTED] = reached, number + 1
            return e.TABLE_FULL
    batch.progress[INSERTED] = last
    return e.DONE


@helper
def rehash(table: Table, batch: Batch) -> None:
    """Fill empty buckets from the rows. The batch's hashes serve as a ring for looking ahead."""
    count, mask = table.totals[NODES], (1 << table.bucket_bits) - 1
    for number in range(-_LOOKAHEAD, count):
        ring = (number + _LOOKAHEAD) % _LOOKAHEAD
        if number >= 0:
            bucket, tag = _find(table, table.rows, number * table.words, batch.hashes[ring])
            table.buckets[bucket] = tag + number + 1
        if number + _LOOKAHEAD < count:
            batch.hashes[ring] = hash_row(table.rows, (number + _LOOKAHEAD) * table.words, table.words)
            prefetch(table.buckets, batch.hashes[ring] & mask)
