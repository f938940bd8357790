"""From the rows of successors to their numbers."""

from estelle.jit import helper, prefetch
from estelle.space.digraph import Int64s
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import CONFIGURATIONS, CUTS, EDGES, EXPANDED, INSERTED, Batch, Table

_LOOKAHEAD = 24
_ODD_MULTIPLIER = 0x2545F4914F6CDD1D
_GOLDEN_RATIO = -0x61C8864680B583EB
_ENTRY_MASK = (1 << 31) - 1


# Most rows are a word or two, for which a loop's vectorised set-up would cost more than its work.
@helper
def copy_row(rows: Int64s, row: int, others: Int64s, other: int, words: int) -> None:
    others[other], others[other + words - 1] = rows[row], rows[row + words - 1]
    for word in range(1, words - 1):
        others[other + word] = rows[row + word]


@helper
def same_row(rows: Int64s, row: int, others: Int64s, other: int, words: int) -> bool:
    difference = rows[row] ^ others[other] | rows[row + words - 1] ^ others[other + words - 1]
    for word in range(1, words - 1):
        difference |= rows[row + word] ^ others[other + word]
    return bool(difference == 0)


@helper
def _hash(rows: Int64s, row: int, words: int) -> int:
    mixed = 0
    for word in range(words):
        mixed = (mixed ^ rows[row + word]) * _GOLDEN_RATIO
        mixed = (mixed ^ (mixed >> 32 & 0xFFFFFFFF)) * _ODD_MULTIPLIER
        mixed ^= mixed >> 29 & 0x7FFFFFFFF
    return mixed


@helper
def _find(table: Table, rows: Int64s, row: int, mixed: int) -> tuple[int, int]:
    """The bucket where the row is or belongs, and what that holds or should hold above the number."""
    mask = (1 << table.bucket_bits) - 1
    bucket, tag = mixed & mask, mixed >> 33 & _ENTRY_MASK & ~mask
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
    """The number of the configuration that has this row, or -1."""
    bucket, tag = _find(table, rows, row, _hash(rows, row, table.words))
    return table.buckets[bucket] - tag - 1 if table.buckets[bucket] else -1


@helper
def _number(table: Table, batch: Batch, entry: int, source: int) -> int:
    bucket, tag = _find(table, batch.rows, entry * table.words, batch.hashes[entry])
    if table.buckets[bucket]:
        return table.buckets[bucket] - tag - 1
    number = table.totals[CONFIGURATIONS]
    if number == table.limit:
        return e.UNNUMBERED
    copy_row(batch.rows, entry * table.words, table.rows, number * table.words, table.words)
    table.buckets[bucket], table.parents[number] = tag + number + 1, source
    table.totals[CONFIGURATIONS] = number + 1
    return number


@helper
def _look_ahead(table: Table, batch: Batch, entry: int, end: int) -> None:
    """Fetch a bucket that will be needed soon, and the row that an earlier one points to."""
    mask = (1 << table.bucket_bits) - 1
    if entry + _LOOKAHEAD < end:
        prefetch(table.buckets, batch.hashes[entry + _LOOKAHEAD] & mask)
        nearer = table.buckets[batch.hashes[entry + _LOOKAHEAD // 3] & mask]
        prefetch(table.rows, ((nearer & mask) - 1) * table.words)


@helper
def _insert_one(table: Table, batch: Batch, number: int, batch_end: int) -> bool:
    source, start, end = batch.sources[number], batch.ends[number], batch.ends[number + 1]
    lowest, edges, cuts, complete = _ENTRY_MASK, 0, 0, True
    for entry in range(start, end):
        _look_ahead(table, batch, entry, batch_end)
        target = batch.targets[entry]
        if target == e.UNNUMBERED:
            target = batch.targets[entry] = _number(table, batch, entry, source)
            if target == e.UNNUMBERED:
                batch.ends[number + 1], complete = entry, False
                break
        edges, cuts = edges + (target >= 0), cuts + (target == e.CUT)
        lowest = target if 0 <= target < lowest and target != source else lowest
        for part in range(entry * batch.parallelism, (entry + 1) * batch.parallelism):
            mark = 3 * batch.steps[part] - (target if target < 0 else 0)
            if mark >= 0 and table.first_sources[mark] < 0:
                table.first_sources[mark] = source
    if lowest == _ENTRY_MASK:
        lowest = e.DEADLOCKED if start == end else e.STALLED if cuts == end - start else e.CONFINED
    table.exits[source] = lowest
    table.totals[EDGES] += edges
    table.totals[CUTS] += cuts
    return complete


@helper
def insert(table: Table, batch: Batch) -> int:
    """At the table's limit, the source in hand keeps the steps that it has so far."""
    first, last = batch.progress[INSERTED], batch.progress[EXPANDED]
    end = batch.ends[last]
    for entry in range(batch.ends[first], end):
        unnumbered = batch.targets[entry] == e.UNNUMBERED
        batch.hashes[entry] = _hash(batch.rows, entry * table.words, table.words) if unnumbered else 0
    for number in range(first, last):
        if not _insert_one(table, batch, number, end):
            batch.progress[INSERTED] = number + 1
            return e.TABLE_FULL
    batch.progress[INSERTED] = last
    return e.DONE


@helper
def rehash(table: Table, batch: Batch) -> None:
    """Fill empty buckets from the rows. The batch's hashes serve as a ring for looking ahead."""
    count, mask = table.totals[CONFIGURATIONS], (1 << table.bucket_bits) - 1
    for number in range(-_LOOKAHEAD, count):
        ring = (number + _LOOKAHEAD) % _LOOKAHEAD
        if number >= 0:
            bucket, tag = _find(table, table.rows, number * table.words, batch.hashes[ring])
            table.buckets[bucket] = tag + number + 1
        if number + _LOOKAHEAD < count:
            batch.hashes[ring] = _hash(table.rows, (number + _LOOKAHEAD) * table.words, table.words)
            prefetch(table.buckets, batch.hashes[ring] & mask)
