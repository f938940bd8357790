"""Recalling what a section of the schedule did, without walking its trees.

A section touches only some bits of a row. In all rows that agree on those it gives the same steps, and each
step flips the same bits. A record is [section, count, parts, masked row], and then for each step its target,
its flips and its parts. Records are a cache: when they are full, all are forgotten.
"""

from estelle.jit import helper, prefetch, wide, wrapped
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import MISSES, SECTION_MASK, USED, Batch, Recall, Table
from estelle.space.kernel.rows import GOLDEN_RATIO, copy_row, same_row

BUCKET_BITS = 16
RECORD_ROOM = 1 << 17
"""A record has at least four numbers, so half of the buckets stay empty."""
NO_SECTION = -1

_LAST_BUCKET = (1 << BUCKET_BITS) - 1
_COUNT, _PARTS, _KEY = 1, 2, 3
_ITSELF = 0


@helper
def _first_bucket(recall: Recall, table: Table, source: int, section: int) -> int:
    mixed = section
    for word in range(table.words):
        bits = table.rows[source * table.words + word] & recall.sections[section + SECTION_MASK + word]
        mixed = wrapped((mixed ^ mixed >> 29 ^ bits ^ bits >> 32) * GOLDEN_RATIO)
    return mixed >> (64 - BUCKET_BITS) & _LAST_BUCKET


@helper
def sections_from(recall: Recall, table: Table, first: int) -> range:
    return range(first, recall.section_count * (SECTION_MASK + table.words), SECTION_MASK + table.words)


@helper
def fetch_records(recall: Recall, table: Table, source: int) -> None:
    for section in sections_from(recall, table, wide(0)):
        prefetch(recall.records, recall.buckets[_first_bucket(recall, table, source, section)])


@helper
def look_for(recall: Recall, table: Table, source: int, section: int) -> int:
    """The position of a section's record for the source, or else ~bucket for where that belongs."""
    bucket = _first_bucket(recall, table, source, section)
    while recall.buckets[bucket]:
        record = wide(recall.buckets[bucket])
        difference = recall.records[record] ^ section
        for word in range(table.words):
            bits = table.rows[source * table.words + word] & recall.sections[section + SECTION_MASK + word]
            difference |= recall.records[record + _KEY + word] ^ bits
        if difference == 0:
            return record
        bucket = (bucket + 1) & _LAST_BUCKET
    return ~bucket


@helper
def note(recall: Recall, table: Table, batch: Batch, source: int, section: int, first: int, end: int) -> None:
    """Make a record of the entries that a section has just given, unless they are too many."""
    words, records, parts = table.words, recall.records, 1
    recall.counters[MISSES] += 1
    for entry in range(first, end):
        while parts < batch.parallelism and batch.steps[entry * batch.parallelism + parts] != e.NO_STEP:
            parts += 1
    length = _KEY + words + (end - first) * (1 + words + parts)
    if length >= RECORD_ROOM // 2:
        return
    if recall.counters[USED] + length > RECORD_ROOM:
        recall.counters[USED] = 0
        for bucket in range(1 << BUCKET_BITS):
            recall.buckets[bucket] = 0
    record = max(recall.counters[USED], 1)
    recall.buckets[~look_for(recall, table, source, section)] = record
    records[record], records[record + _COUNT], records[record + _PARTS] = section, end - first, parts
    for word in range(words):
        mask = recall.sections[section + SECTION_MASK + word]
        records[record + _KEY + word] = table.rows[source * words + word] & mask
    at = record + _KEY + words
    for entry in range(first, end):
        records[at] = min(batch.targets[entry], _ITSELF)
        for word in range(words):
            records[at + 1 + word] = batch.rows[entry * words + word] ^ table.rows[source * words + word]
        for part in range(parts):
            records[at + 1 + words + part] = batch.steps[entry * batch.parallelism + part]
        at += 1 + words + parts
    recall.counters[USED] = at


@helper
def replay(recall: Recall, table: Table, batch: Batch, source: int, record: int, first: int) -> int:
    """Add a record's steps to the batch, and give their end."""
    records, words, at = recall.records, table.words, record + _KEY + table.words
    end, parts = first + records[record + _COUNT], records[record + _PARTS]
    if end > batch.capacity:
        return e.BATCH_FULL
    for entry in range(first, end):
        batch.targets[entry] = source if records[at] == _ITSELF else records[at]
        for word in range(words):
            batch.rows[entry * words + word] = table.rows[source * words + word] ^ records[at + 1 + word]
        batch.steps[entry * batch.parallelism] = records[at + 1 + words]
        for part in range(1, batch.parallelism):
            step = records[at + 1 + words + part] if part < parts else e.NO_STEP
            batch.steps[entry * batch.parallelism + part] = step
        at += 1 + words + parts
    return end


@helper
def replay_jointly(recall: Recall, table: Table, batch: Batch, source: int, entry: int) -> tuple[int, int]:
    """Make one step of all the sections' own, which are firm and change different bits.

    Gives its end, and else a section that has no record. Gives neither if one has a choice or no edge.
    """
    records, words, part = recall.records, table.words, entry * batch.parallelism
    copy_row(table.rows, source * words, batch.rows, entry * words, words)
    for section in sections_from(recall, table, wide(0)):
        record = look_for(recall, table, source, section)
        if record < 0:
            return -1, section
        at = record + _KEY + words
        if records[record + _COUNT] == 0:
            continue
        if records[record + _COUNT] > 1 or records[at] == e.CUT or records[at] == e.FAILED:
            return -1, NO_SECTION
        for word in range(words):
            batch.rows[entry * words + word] ^= records[at + 1 + word]
        for own in range(records[record + _PARTS]):
            batch.steps[part + own] = records[at + 1 + words + own]
        part += records[record + _PARTS]
    for rest in range(part, (entry + 1) * batch.parallelism):
        batch.steps[rest] = e.NO_STEP
    is_same = same_row(table.rows, source * words, batch.rows, entry * words, words)
    batch.targets[entry] = source if is_same else e.UNNUMBERED
    return entry + (part > entry * batch.parallelism), NO_SECTION
