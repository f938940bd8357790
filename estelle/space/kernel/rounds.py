"""Breadth-first search on several threads, which numbers the nodes just as one thread would.

A round takes the next sources, in chunks, through three phases. No phase starts before the last has ended.

1. *Expand* each chunk. Its rows lie in the table's own array, beyond the nodes, so an entry has a provisional
   number. Those rise in the order in which one thread would have met the entries.
2. *Claim*: look each row up. For a new one, the bucket ends up with the lowest provisional number.
3. *Number*: each chunk knows by now how many new nodes come before its own, and moves those into place.

The other entries read their targets from the buckets as the next round begins. A thread takes its own chunks
first and then any that are left, so one that has lost its core holds up little.
"""

from typing import NamedTuple

from estelle.graph.digraph import Int64s
from estelle.jit import compiled_bare, helper, prefetch
from estelle.jit.sharing import exchange, from_place, give_way, read_shared
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import EXPANDED, HORIZON, USED, Batch, Machine, Recall, Remembered, Table
from estelle.space.kernel.expansion import expand
from estelle.space.kernel.insertion import LOOKAHEAD, fetch_ahead, list_pending, record, tag_of
from estelle.space.kernel.recall import is_narrow
from estelle.space.kernel.rows import copy_row, same_row


class Rounds(NamedTuple):
    control: Int64s
    chunks: Int64s
    """CHUNK_COLUMNS numbers for each, which begin with its batch's `progress`."""
    chunk_count: int
    displaced: Int64s
    """For each claiming chunk, how many claims it took from each other chunk."""
    pool: int
    """The first provisional number. No node may reach it."""
    end: int
    """The first source that is not to be expanded."""
    least_frontier: int
    records_used: int


# In `control`. What threads wait on is a cache line away from the rest.
PHASE, FINISHED, NEXT_SOURCE, KNOWN, WIDTH, ROUNDS_LEFT, HAS_MISSED, CONTROL_SIZE = (
    0,
    16,
    32,
    33,
    34,
    35,
    36,
    48,
)
TAKEN, FIRST, COUNT, REASON, CLAIMS, LATE, FIRST_NEW, FOREIGN, CHUNK_COLUMNS = 3, 4, 5, 6, 7, 8, 9, 10, 16
_EXPAND, _CLAIM, _NUMBER, _PHASES = range(4)
FIRST_PHASE, _OVER = _NUMBER, -1
_SPINS = 200


@helper
def _batch_of(pool: Batch, rounds: Rounds, chunk: int, words: int) -> Batch:
    first = chunk * pool.capacity
    return Batch(
        from_place(pool.sources, first + chunk),
        pool.capacity + 1,
        from_place(pool.ends, first + chunk),
        pool.capacity,
        from_place(pool.rows, first * words),
        from_place(pool.pending, first),
        from_place(pool.hashes, first),
        from_place(pool.targets, first),
        from_place(pool.steps, first * pool.parallelism),
        pool.parallelism,
        pool.lists_steps,
        from_place(rounds.chunks, chunk * CHUNK_COLUMNS),
    )


@helper
def _conclude(table: Table, batch: Batch) -> None:
    """Finish the chunk's last round. Entries that met a provisional number have kept its bucket."""
    own, mask = batch.progress, (1 << table.bucket_bits) - 1
    for turn in range(own[LATE]):
        prefetch(table.buckets, batch.hashes[min(turn + LOOKAHEAD, own[LATE])] & mask)
        batch.targets[batch.pending[turn]] = (table.buckets[batch.hashes[turn]] & mask) - 1
    newest = own[FIRST_NEW]
    for number in range(own[EXPANDED]):
        start, end = batch.ends[number], batch.ends[number + 1]
        newest = record(table, batch, batch.sources[number], start, end, newest, own[FOREIGN])
    own[LATE] = 0


@helper
def _expand(
    m: Machine, table: Table, batch: Batch, memory: Remembered | None, recall: Recall | None, rounds: Rounds
) -> None:
    own = batch.progress
    for number in range(own[COUNT] + 1):
        batch.sources[number] = own[FIRST] + number
    own[EXPANDED], own[HORIZON] = 0, own[FIRST] + own[COUNT]
    own[REASON] = expand(m, table, batch, memory, recall)
    if memory is not None:  # noqa: SIM102 - Numba drops only a branch that stands alone.
        if memory.counters[USED] != rounds.records_used:
            own[EXPANDED], own[REASON] = 0, e.UNKNOWN_BRANCH  # Other threads do not know a new zone.


@helper
def _claim(table: Table, batch: Batch, rounds: Rounds, chunk: int) -> None:
    words, mask, base = table.words, (1 << table.bucket_bits) - 1, rounds.pool + chunk * batch.capacity
    waiting, late, claims = list_pending(table, batch, 0, batch.ends[batch.progress[EXPANDED]]), 0, 0
    for turn in range(waiting):
        fetch_ahead(table, batch, turn, waiting)
        entry, bucket, tag = batch.pending[turn], batch.hashes[turn] & mask, tag_of(batch.hashes[turn], mask)
        while True:
            held = read_shared(table.buckets, bucket)
            number = (held & mask) - 1
            if held and not (
                held & ~mask == tag and same_row(table.rows, number * words, batch.rows, entry * words, words)
            ):
                bucket = (bucket + 1) & mask
            elif held and number < base + entry:
                break
            elif exchange(table.buckets, bucket, held, tag + base + entry + 1) == held:
                if held:
                    rounds.displaced[
                        chunk * rounds.chunk_count + (number - rounds.pool) // batch.capacity
                    ] += 1
                number, claims = base + entry, claims + 1
                break
        batch.targets[entry], batch.pending[late], batch.hashes[late] = number, entry, bucket
        late += number >= rounds.pool
    batch.progress[LATE], batch.progress[CLAIMS] = late, claims


@helper
def _number(table: Table, batch: Batch, rounds: Rounds, chunk: int) -> None:
    """Most entries met a claim of their own chunk, and have their targets after this."""
    own, mask, base = batch.progress, (1 << table.bucket_bits) - 1, rounds.pool + chunk * batch.capacity
    fresh, late, count = own[FIRST_NEW], 0, own[LATE]
    for turn in range(count):
        prefetch(table.buckets, batch.hashes[min(turn + LOOKAHEAD, count)] & mask)
        entry, bucket = batch.pending[turn], batch.hashes[turn]
        held = table.buckets[bucket]
        number = (held & mask) - 1
        if number == base + entry:
            copy_row(batch.rows, entry * table.words, table.rows, fresh * table.words, table.words)
            table.buckets[bucket], number, fresh = (held & ~mask) + fresh + 1, fresh, fresh + 1
        batch.targets[entry], batch.pending[late], batch.hashes[late] = number, entry, bucket
        late += number >= rounds.pool
    own[LATE] = late


@helper
def _keep_prefix(pool: Batch, rounds: Rounds) -> None:
    """After expanding: drop the chunks that follow one which stopped short, and size the next round's."""
    control, is_whole, fullest = rounds.control, True, 1
    for chunk in range(rounds.chunk_count):
        own = from_place(rounds.chunks, chunk * CHUNK_COLUMNS)
        if own[EXPANDED]:
            entries = pool.ends[chunk * (pool.capacity + 1) + own[EXPANDED]]
            fullest = max(fullest, entries * control[WIDTH] // own[EXPANDED])
        own[EXPANDED] *= is_whole
        control[NEXT_SOURCE] += own[EXPANDED]
        if is_whole and own[REASON] != e.DONE:
            is_whole = False
            control[HAS_MISSED] = own[REASON] != e.BATCH_FULL or own[EXPANDED] == 0
    fitting = control[WIDTH] * pool.capacity * 3 // 4 // fullest
    control[WIDTH] = max(1, min(fitting, 2 * control[WIDTH], pool.capacity))


@helper
def _count_new(rounds: Rounds) -> None:
    """After claiming: say which numbers each chunk's new nodes get."""
    for chunk in range(rounds.chunk_count):
        own = from_place(rounds.chunks, chunk * CHUNK_COLUMNS)
        for other in range(chunk):
            own[CLAIMS] -= rounds.displaced[other * rounds.chunk_count + chunk]
            rounds.displaced[other * rounds.chunk_count + chunk] = 0
        own[FIRST_NEW] = rounds.control[KNOWN]
        own[FOREIGN] = rounds.control[KNOWN] = own[FIRST_NEW] + own[CLAIMS]


@helper
def _deal(pool: Batch, rounds: Rounds) -> None:
    """Share out the next sources, or mark that the chunks are only to be concluded."""
    control, count = rounds.control, rounds.chunk_count
    frontier = min(control[KNOWN], rounds.end) - control[NEXT_SOURCE]
    has_room = control[KNOWN] + count * pool.capacity <= rounds.pool
    goes_on = has_room and frontier >= rounds.least_frontier and not control[HAS_MISSED]
    control[ROUNDS_LEFT] = control[ROUNDS_LEFT] - 1 if goes_on else -1
    total = min(frontier, count * control[WIDTH])
    for chunk in range(count):
        own = from_place(rounds.chunks, chunk * CHUNK_COLUMNS)
        own[FIRST] = control[NEXT_SOURCE] + total * chunk // count
        own[COUNT] = total * (chunk + 1) // count - total * chunk // count


@helper
def _end_phase(pool: Batch, rounds: Rounds, phase: int) -> None:
    """The thread that finishes the last chunk does this, alone."""
    following = phase + 1
    if phase % _PHASES == _NUMBER:
        _deal(pool, rounds)
    elif phase % _PHASES == _CLAIM:
        _count_new(rounds)
    elif rounds.control[ROUNDS_LEFT] >= 0:
        _keep_prefix(pool, rounds)
    else:
        following = _OVER
    rounds.control[FINISHED] = 0
    exchange(rounds.control, PHASE, phase, following)


@compiled_bare
def take_part(
    m: Machine,
    table: Table,
    pool: Batch,
    memory: Remembered | None,
    recall: Recall | None,
    rounds: Rounds,
    home: int,
) -> None:
    """Each thread has its own machine, memory, recall and totals, and starts at its `home` chunk.

    The phase starts as an empty one of numbering.
    """
    if recall is not None:  # noqa: SIM102
        if is_narrow(recall, table, pool):
            return _take_part(m, table, pool, memory, recall, rounds, home)
    return _take_part(m, table, pool, memory, recall, rounds, home)


@helper
def _take_part(
    m: Machine,
    table: Table,
    pool: Batch,
    memory: Remembered | None,
    recall: Recall | None,
    rounds: Rounds,
    home: int,
) -> None:
    control, seen, spins = rounds.control, _OVER, 0
    while True:
        phase = read_shared(control, PHASE)
        if phase == _OVER:
            return
        if phase == seen:
            spins += 1
            if spins > _SPINS:
                give_way()
            continue
        seen, spins = phase, 0
        for turn in range(rounds.chunk_count):
            chunk = home + turn if home + turn < rounds.chunk_count else rounds.chunk_count - 1 - turn
            batch = _batch_of(pool, rounds, chunk, table.words)
            if (
                read_shared(batch.progress, TAKEN) != phase
                or exchange(batch.progress, TAKEN, phase, phase + 1) != phase
            ):
                continue
            if phase % _PHASES == _CLAIM:
                _claim(table, batch, rounds, chunk)
            elif phase % _PHASES == _NUMBER:
                _number(table, batch, rounds, chunk)
            else:
                _conclude(table, batch)
                if control[ROUNDS_LEFT] >= 0:
                    _expand(m, table, batch, memory, recall, rounds)
            finished = read_shared(control, FINISHED)
            while exchange(control, FINISHED, finished, finished + 1) != finished:
                finished = read_shared(control, FINISHED)
            if finished + 1 == rounds.chunk_count:
                _end_phase(pool, rounds, phase)
