"""Interning runs of integers, such as zones, so that one number stands for each.

A record is [length, stamp, content...], and is known by its position. To intern one, write its content at
`draft` and call `intern`.
"""

from estelle.jit import helper
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import INDEXED, USED, Remembered
from estelle.space.kernel.rows import hash_row, same_row

LENGTH, SEEN, CONTENT = range(3)


@helper
def draft(memory: Remembered, length: int) -> int:
    """Where to write the content of the next record, or RECORDS_FULL."""
    start = memory.counters[USED] + CONTENT
    return start if start + length <= memory.record_room else e.RECORDS_FULL


@helper
def _index(memory: Remembered, record: int) -> int:
    """The first record that is equal to this one. If there is none, it goes into the buckets."""
    records, mask = memory.records, memory.record_room // 2 - 1
    length = records[record + LENGTH]
    bucket = hash_row(records, record + CONTENT, length) & mask
    while memory.buckets[bucket]:
        other = memory.buckets[bucket]
        if records[other + LENGTH] == length and same_row(
            records, other + CONTENT, records, record + CONTENT, length
        ):
            return other
        bucket = (bucket + 1) & mask
    memory.buckets[bucket] = record
    return record


@helper
def intern(memory: Remembered, length: int) -> int:
    """The position of the record that has the drafted content."""
    counters, fresh = memory.counters, memory.counters[USED]
    memory.records[fresh + LENGTH], memory.records[fresh + SEEN] = length, 0
    while True:  # After Python has made more room, the buckets are filled anew.
        record = counters[INDEXED]
        found = _index(memory, record)
        if found != record:
            return found
        counters[INDEXED] = record + CONTENT + memory.records[record + LENGTH]
        if record == fresh:
            counters[USED] = counters[INDEXED]
            return fresh
