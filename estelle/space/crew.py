"""The threads that run rounds of a search together. `kernel/rounds.py` has the method."""

from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any

import numpy as np

from estelle.space.kernel import rounds as r
from estelle.space.kernel.arrays import (
    CUTS,
    EDGES,
    EXPANDED,
    INSERTED,
    NODES,
    USED,
    Batch,
    Machine,
    Remembered,
)
from estelle.space.space import Space
from estelle.space.storage import new_batch, unshared

CHUNK_ENTRIES = 1 << 13
"""A chunk of this size stays in a core's own cache."""
LEAST_FRONTIER = 1024
_CHUNKS_A_THREAD = 4
_ROUNDS_A_SHIFT = 100


class Crew:
    def __init__(self, space: Space, helpers: Executor, threads: int, *, keeps_edges: bool) -> None:
        """With `keeps_edges`, a shift is one larger round, since the next would overwrite its edges."""
        self._space, self._helpers, self._threads = space, helpers, threads
        self._entries, self._most_rounds = (
            (2 * CHUNK_ENTRIES, 1) if keeps_edges else (CHUNK_ENTRIES, _ROUNDS_A_SHIFT)
        )
        self._chunk_count = threads * _CHUNKS_A_THREAD
        self._width = max(1, self._entries // 16)
        self._pool: Batch | None = None
        self._chunks = np.zeros(0, np.int64)
        self._growth = 0
        """The nodes that the last shift added."""
        self.has_missed = False
        """The last shift ended at a source that needs Python."""

    def shift(self, first: int, end: int) -> int:
        """Expand sources from `first`, for some rounds. Gives how many."""
        space, nodes, count = self._space, self._space.nodes, self._chunk_count
        machine, memory = space.ready()
        words, parallelism = space.layout.words, space.parallelism
        capacity = max(self._entries // (1 + (words + parallelism // 2) // 4), min(self._entries, 256))
        least = 3 * count * capacity
        more = max(least, nodes.room)
        if len(nodes) + more > nodes.limit:
            self.has_missed = True
            return 0
        space.reserve(more, self._helpers)
        table, pool_start = nodes.table, len(nodes) + more - count * capacity
        pool = self._pool_for(capacity, parallelism)._replace(rows=table.rows[pool_start * words :])
        control, self._chunks = (
            np.zeros(r.CONTROL_SIZE, np.int64),
            np.zeros(count * r.CHUNK_COLUMNS, np.int64),
        )
        control[[r.PHASE, r.NEXT_SOURCE, r.KNOWN]] = r.FIRST_PHASE, first, len(nodes)
        control[[r.WIDTH, r.ROUNDS_LEFT]] = min(self._width, capacity), self._most_rounds
        self._chunks[r.TAKEN :: r.CHUNK_COLUMNS] = r.FIRST_PHASE
        used = int(memory.counters[USED]) if memory else 0
        displaced = np.zeros(count**2, np.int64)
        rounds = r.Rounds(control, self._chunks, count, displaced, pool_start, end, LEAST_FRONTIER, used)
        tables = [
            table._replace(totals=np.zeros(16, np.int64), first_sources=table.first_sources.copy())
            for _ in range(self._threads)
        ]
        own, *others = (
            (
                _private(machine)._replace(teacher=space.teacher.address(number)),
                each,
                pool,
                memory and _private_memory(memory),
                space.sections.recall(number) if space.sections else None,
                rounds,
                number * _CHUNKS_A_THREAD,
            )
            for number, each in enumerate(tables)
        )
        soon = min(self._growth, 2 * (len(nodes) - first))

        def help_out(arguments: tuple[Any, ...]) -> None:
            """A page that is first met within a round would hold up every thread."""
            if arguments is others[-1]:
                nodes.touch(soon)
            r.take_part(*arguments)

        helping = [self._helpers.submit(help_out, arguments) for arguments in others]
        r.take_part(*own)
        for each in helping:
            each.result()
        self._growth, nodes.totals[NODES] = int(control[r.KNOWN]) - len(nodes), control[r.KNOWN]
        nodes.totals[[EDGES, CUTS]] += sum(each.totals[[EDGES, CUTS]] for each in tables)
        table.first_sources[:] = np.minimum.reduce(
            [each.first_sources.view(np.uint32) for each in tables]
        ).view(np.int32)
        self._width, self.has_missed = int(control[r.WIDTH]), bool(control[r.HAS_MISSED])
        return int(control[r.NEXT_SOURCE]) - first

    def batches(self) -> Iterator[Batch]:
        """The edges of the last round, as far as `Space.collect` needs them."""
        pool = self._pool
        assert pool
        for chunk, progress in enumerate(self._chunks.reshape(-1, r.CHUNK_COLUMNS)):
            progress[INSERTED], first = progress[EXPANDED], chunk * pool.capacity
            yield pool._replace(
                ends=pool.ends[first + chunk :],
                targets=pool.targets[first:],
                steps=pool.steps[first * pool.parallelism :],
                progress=progress,
            )

    def _pool_for(self, capacity: int, parallelism: int) -> Batch:
        """The arrays of all the chunks, end to end."""
        if not self._pool or (self._pool.capacity, self._pool.parallelism) != (capacity, parallelism):
            size = self._chunk_count * (capacity + 1)
            self._pool = new_batch(size, 0, parallelism)._replace(
                sources=np.zeros(size, np.int32), capacity=capacity
            )
        return self._pool


def _private(machine: Machine) -> Machine:
    scratch = ("schedule", "registers", "unpacked", "offers", "pairs", "parts", "notes")
    return machine._replace(**{name: unshared(getattr(machine, name)) for name in scratch})


def _private_memory(memory: Remembered) -> Remembered:
    scratch = ("ages", "timers", "running", "marks", "matrices", "records", "buckets", "counters")
    return memory._replace(**{name: unshared(getattr(memory, name)) for name in scratch})
