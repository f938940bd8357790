"""Recalling what a section of the schedule did, without walking its trees.

A section touches only some bits of a row. In all rows that agree on those it gives the same steps, and each
step flips the same bits. A record is [section, count, parts, masked words], and then for each step its fate,
its flips and its parts. Records are a cache: when they are full, all are forgotten.
"""

from estelle.jit import helper, prefetch, wide, wrapped
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import MISSES, SECTION_BUCKET, SECTION_MASKS, USED, Batch, Recall, Table
from estelle.space.kernel.rows import GOLDEN_RATIO, copy_row, same_row, xor_rows

BUCKET_BITS = 16
RECORD_ROOM = 1 << 17
"""A record has at least four numbers, so half of the buckets stay empty."""
NO_SECTION = -1

_LAST_BUCKET = (1 << BUCKET_BITS) - 1
_COUNT, _PARTS, _KEY = 1, 2, 3
_ITSELF = 0


@helper
def is_narrow(recall: Recall, table: Table, batch: Batch) -> bool:
    """As in most large graphs. A call under this test is compiled by itself, without the loops."""
    return table.words == 1 and recall.key_words == 1 and batch.parallelism == 1 and recall.is_joint == 0


@helper
def next_section(recall: Recall, section: int) -> int:
    return section + SECTION_MASKS + 2 * recall.key_words


@helper
def sections_end(recall: Recall) -> int:
    return recall.section_count * (SECTION_MASKS + 2 * recall.key_words)


@helper
def _masked(recall: Recall, table: Table, source: int, section: int, word: int) -> int:
    pair = section + SECTION_MASKS + 2 * word
    return table.rows[source * table.words + recall.sections[pair]] & recall.sections[pair + 1]


@helper
def foresee(recall: Recall, table: Table, source: int) -> None:
    """Find the bucket of each section, and fetch all their records at once."""
    section = wide(0)
    for _ in range(recall.section_count):
        mixed = _masked(recall, table, source, section, wide(0))
        for word in range(1, recall.key_words):
            mixed = wrapped((mixed ^ mixed >> 32) * GOLDEN_RATIO)
            mixed ^= _masked(recall, table, source, section, word)
        mixed = wrapped((mixed ^ mixed >> 32 ^ section << 24) * GOLDEN_RATIO)
        bucket = recall.sections[section + SECTION_BUCKET] = mixed >> (64 - BUCKET_BITS) & _LAST_BUCKET
        prefetch(recall.records, recall.buckets[bucket] + _KEY)
        section = next_section(recall, section)


@helper
def look_for(recall: Recall, table: Table, source: int, section: int) -> int:
    """The position of a section's record for the source last foreseen, or ~bucket for where that belongs."""
    first = _masked(recall, table, source, section, wide(0))
    bucket = recall.sections[section + SECTION_BUCKET]
    while recall.buckets[bucket]:
        record = wide(recall.buckets[bucket])
        difference = recall.records[record] ^ section | recall.records[record + _KEY] ^ first
        for word in range(1, recall.key_words):
            difference |= recall.records[record + _KEY + word] ^ _masked(recall, table, source, section, word)
        if difference == 0:
            return record
        bucket = (bucket + 1) & _LAST_BUCKET
    return ~bucket


@helper
def note(recall: Recall, table: Table, batch: Batch, source: int, section: int, first: int, end: int) -> None:
    """Make a record of the entries that a section has just given, unless they are too many."""
    records, words, parts = recall.records, table.words, 1
    recall.counters[MISSES] += 1
    for entry in range(first, end):
        while parts < batch.parallelism and batch.steps[entry * batch.parallelism + parts] != e.NO_STEP:
            parts += 1
    length = _KEY + recall.key_words + (end - first) * (1 + words + parts)
    if length >= RECORD_ROOM // 2:
        return
    if recall.counters[USED] + length > RECORD_ROOM:
        recall.counters[USED] = 0
        for bucket in range(1 << BUCKET_BITS):
            recall.buckets[bucket] = 0
    record = max(recall.counters[USED], 1)
    recall.buckets[~look_for(recall, table, source, section)] = record
    records[record], records[record + _COUNT], records[record + _PARTS] = section, end - first, parts
    for word in range(recall.key_words):
        records[record + _KEY + word] = _masked(recall, table, source, section, word)
    at = record + _KEY + recall.key_words
    for entry in range(first, end):
        records[at] = min(batch.targets[entry], _ITSELF)
        xor_rows(table.rows, source * words, batch.rows, entry * words, records, at + 1, words)
        for part in range(parts):
            records[at + 1 + words + part] = batch.steps[entry * batch.parallelism + part]
        at += 1 + words + parts
    recall.counters[USED] = at


@helper
def replay(recall: Recall, table: Table, batch: Batch, source: int, record: int, first: int) -> int:
    """Add a record's steps to the batch, and give their end."""
    records, words, at = recall.records, table.words, record + _KEY + recall.key_words
    end, parts = first + records[record + _COUNT], records[record + _PARTS]
    if end > batch.capacity:
        return e.BATCH_FULL
    for entry in range(first, end):
        batch.targets[entry] = source if records[at] == _ITSELF else records[at]
        xor_rows(table.rows, source * words, records, at + 1, batch.rows, entry * words, words)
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
    records, words, section = recall.records, table.words, wide(0)
    row, part = entry * words, entry * batch.parallelism
    is_listed = batch.lists_steps or source < table.marked or batch.parallelism == 1
    copy_row(table.rows, source * words, batch.rows, row, words)
    while section < sections_end(recall):
        record = look_for(recall, table, source, section)
        if record < 0:
            return -1, section
        at = record + _KEY + recall.key_words
        if records[record + _COUNT]:
            if records[record + _COUNT] > 1 or records[at] == e.CUT or records[at] == e.FAILED:
                return -1, NO_SECTION
            xor_rows(batch.rows, row, records, at + 1, batch.rows, row, words)
            for own in range(records[record + _PARTS] if is_listed else 0):
                batch.steps[part + own] = records[at + 1 + words + own]
            part += records[record + _PARTS]
        section = next_section(recall, section)
    for rest in range(part, (entry + 1) * batch.parallelism):
        batch.steps[rest] = e.NO_STEP
    batch.targets[entry] = (
        source if same_row(table.rows, source * words, batch.rows, row, words) else e.UNNUMBERED
    )
    return entry + (part > entry * batch.parallelism), NO_SECTION
