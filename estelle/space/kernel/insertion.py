"""From the rows of successors to their numbers."""

from estelle.graph.digraph import Int64s
from estelle.jit import compiled_bare, helper, prefetch
from estelle.jit.sharing import exchange
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import CUTS, EDGES, EXPANDED, INSERTED, NODES, Batch, Table
from estelle.space.kernel.rows import copy_row, hash_row, same_row

LOOKAHEAD, RING = 48, 64
_ENTRY_MASK = (1 << 31) - 1


@helper
def tag_of(mixed: int, mask: int) -> int:
    return mixed >> 33 & _ENTRY_MASK & ~mask


@helper
def find(table: Table, rows: Int64s, row: int, mixed: int) -> tuple[int, int]:
    """The bucket where the row is or belongs, and what that holds or should hold above the number."""
    mask = (1 << table.bucket_bits) - 1
    bucket, tag = mixed & mask, tag_of(mixed, mask)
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
    bucket, tag = find(table, rows, row, hash_row(rows, row, table.words))
    return table.buckets[bucket] - tag - 1 if table.buckets[bucket] else -1


@helper
def move_entry(batch: Batch, entry: int, to: int, words: int) -> None:
    """For closing the gaps that steps leave when they are dropped from a batch."""
    copy_row(batch.rows, entry * words, batch.rows, to * words, words)
    for part in range(batch.parallelism):
        batch.steps[to * batch.parallelism + part] = batch.steps[entry * batch.parallelism + part]
    batch.targets[to] = batch.targets[entry]


@helper
def list_pending(table: Table, batch: Batch, start: int, end: int) -> int:
    """Hash the entries that have no target yet, and count them."""
    waiting, words = 0, table.words
    for entry in range(start, end):
        batch.pending[waiting], batch.hashes[waiting] = entry, hash_row(batch.rows, entry * words, words)
        waiting += batch.targets[entry] == e.UNNUMBERED
    return waiting


@helper
def fetch_ahead(table: Table, batch: Batch, turn: int, waiting: int) -> None:
    """Fetch a bucket that will be needed soon, and the row that an earlier one leads to."""
    if turn + LOOKAHEAD < waiting:
        mask = (1 << table.bucket_bits) - 1
        prefetch(table.buckets, batch.hashes[turn + LOOKAHEAD] & mask)
        mixed = batch.hashes[turn + LOOKAHEAD // 3]
        likely = table.buckets[mixed & mask] ^ tag_of(mixed, mask)
        prefetch(table.rows, (likely - 1) * table.words * (likely <= mask))


@helper
def _number_all(table: Table, batch: Batch, start: int, end: int) -> int:
    """Give the entries their targets. Gives how far it got, which is short of the end at the limit."""
    waiting, words = list_pending(table, batch, start, end), table.words
    for turn in range(waiting):
        fetch_ahead(table, batch, turn, waiting)
        entry = batch.pending[turn]
        bucket, tag = find(table, batch.rows, entry * words, batch.hashes[turn])
        if table.buckets[bucket] == 0:
            number = table.totals[NODES]
            if number == table.limit:
                return entry
            copy_row(batch.rows, entry * words, table.rows, number * words, words)
            table.buckets[bucket], table.totals[NODES] = tag + number + 1, number + 1
        batch.targets[entry] = table.buckets[bucket] - tag - 1
    return end


@helper
def record(table: Table, batch: Batch, source: int, start: int, end: int, newest: int, foreign: int) -> int:
    """Note what a source's steps tell. The nodes from `newest` up to `foreign` have no parent yet."""
    lowest, blocked, cuts = _ENTRY_MASK, 0, 0
    for entry in range(start, end):
        target = batch.targets[entry]
        if newest < foreign:
            table.parents[newest] = source
            newest += target == newest
        blocked, cuts = blocked + (target < 0), cuts + (target == e.CUT)
        lowest = min(lowest, target if (target >= 0) & (target != source) else _ENTRY_MASK)
        parts = batch.parallelism if batch.parallelism == 1 or target < 0 or source < table.marked else 0
        for part in range(entry * batch.parallelism, entry * batch.parallelism + parts):
            mark = 3 * batch.steps[part] - min(target, 0)
            if mark >= 0 and table.first_sources[mark] & 0xFFFFFFFF > source:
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
    while last > first and batch.sources[last - 1] >= table.totals[NODES] > 0:  # It ran ahead in vain.
        last = batch.progress[EXPANDED] = last - 1
    for number in range(first, last):
        start, end = batch.ends[number], batch.ends[number + 1]
        newest = record(
            table, batch, batch.sources[number], start, min(end, reached), newest, table.totals[NODES]
        )
        if end > reached:
            batch.ends[number + 1], batch.progress[INSERTED] = reached, number + 1
            return e.TABLE_FULL
    batch.progress[INSERTED] = last
    return e.DONE


@compiled_bare
def rehash(table: Table, ring: Int64s, first: int, end: int) -> None:
    """Put some nodes into buckets that lack them. Other threads may do so with other nodes."""
    mask = (1 << table.bucket_bits) - 1
    for number in range(first - RING, end):
        if number >= first:
            mixed = ring[number % RING]
            bucket = mixed & mask
            while table.buckets[bucket] or exchange(
                table.buckets, bucket, 0, tag_of(mixed, mask) + number + 1
            ):
                bucket = (bucket + 1) & mask
        if number + RING < end:
            mixed = ring[(number + RING) % RING] = hash_row(
                table.rows, (number + RING) * table.words, table.words
            )
            prefetch(table.buckets, mixed & mask)
