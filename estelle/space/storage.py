"""The owners of the kernel's table and batches: they allocate, and the kernel fills."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import numpy as np

from estelle.graph.digraph import Int32s, Int64s
from estelle.jit import compiled_bare
from estelle.jit.sharing import exchange
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import EXPANDED, HORIZON, INSERTED, NODES, Batch, Table
from estelle.space.kernel.insertion import RING, rehash

MAX_CONFIGURATIONS = 1 << 30
_MAX_LOAD = 0.7
_SMALL_BYTES = 1 << 25
_SPARE_WORDS = 1 << 28
_FEW = 1 << 17
_REHASH_SLICE, _FETCH_SLICE = 1 << 17, 1 << 20
_PAGE = 1024
"""In elements of four bytes."""


class NodeTable:
    def __init__(self, limit: int, afford: Callable[[int], None]) -> None:
        self.limit = min(limit or MAX_CONFIGURATIONS, MAX_CONFIGURATIONS)
        self.totals = np.zeros(3, np.int64)
        self.first_sources = np.zeros((0, 3), np.int32)
        self._afford = afford
        self._step_count, self._marked = 0, MAX_CONFIGURATIONS
        self._rows = np.zeros((1, 1), np.int64)
        self._parents = np.zeros(1, np.int32)
        self._exits = np.zeros(1, np.int32)
        self._buckets = np.zeros(1 << 10, np.int32)
        self._needs_rehash = False
        self.table = self._as_table()

    def __len__(self) -> int:
        return int(self.totals[NODES])

    @property
    def rows(self) -> Int64s:
        return self._rows[: len(self)]

    @property
    def parents(self) -> Int32s:
        """Where each was first reached from."""
        return self._parents[: len(self)]

    @property
    def exits(self) -> Int32s:
        """Meaningful only for those that were expanded."""
        return self._exits[: len(self)]

    def widen(self, words: int) -> None:
        """Give every row more words, all zero. That changes no hash."""
        capacity = min(_generous(len(self) + 1, words), self.limit)
        self._rows, rows = np.zeros((capacity, words), np.int64), self.rows
        self.rows[:, : rows.shape[1]] = rows
        self.table = self._as_table()

    def touch(self, more: int) -> None:
        """Fetch the pages of so many more nodes, which other threads may be writing."""
        for each in (self._rows, self._parents, self._exits):
            _fetch_pages(each[len(self) : len(self) + more].reshape(-1).view(np.int32))

    def restart(self, rows: Int64s) -> None:
        """With only these nodes, and nothing known of their steps."""
        self._rows[: len(rows)] = rows
        self.totals[:] = len(rows), 0, 0
        self.first_sources[:], self._marked = -1, MAX_CONFIGURATIONS
        self._clear_buckets(1 << (2 * len(rows) + 1024).bit_length())
        self.table = self._as_table()

    def drop_buckets(self) -> None:
        """Their memory is free until nodes are looked up again."""
        self._clear_buckets(len(self._buckets))
        self.table = self._as_table()

    def reserve(self, more: int, step_count: int) -> None:
        """Make room for so many more configurations, and for marks on that many steps."""
        count = len(self)
        needed = min(count + more, self.limit)
        grown = needed > self._capacity
        if grown:
            capacity = min(_generous(needed, self._rows.shape[1]), self.limit)
            self._check(self.rows.nbytes)
            self._rows = _grown(self._rows, count, capacity)
            self._parents = _grown(self._parents, count, capacity)
            self._exits = _grown(self._exits, count, capacity)
        if needed > _MAX_LOAD * len(self._buckets):
            size = 1 << int(needed / _MAX_LOAD).bit_length()
            # Growing faster saves rehashing, while the table is too small for its size to matter.
            size *= 2 if size * self._buckets.itemsize < _SMALL_BYTES else 1
            self._check((size - len(self._buckets)) * self._buckets.itemsize)
            self._clear_buckets(size)
            grown = True
        if step_count > len(self.first_sources):
            self.first_sources = np.concatenate([self.first_sources, np.full((step_count, 3), -1, np.int32)])
            grown = True
        if step_count > self._step_count:
            grown |= self._marked < MAX_CONFIGURATIONS
            self._step_count, self._marked = step_count, MAX_CONFIGURATIONS
        if grown:
            self.table = self._as_table()

    def review_marks(self) -> None:
        """Spare the kernel from marking each part of a wide step, if all have their marks."""
        firsts = self.first_sources[: self._step_count, 0]
        if self._marked == MAX_CONFIGURATIONS and len(firsts) and firsts.min() >= 0:
            self._marked = int(firsts.max())
            self.table = self._as_table()

    @property
    def room(self) -> int:
        """How many more fit without growing."""
        return min(self._capacity, int(_MAX_LOAD * len(self._buckets))) - len(self)

    @property
    def _capacity(self) -> int:
        return min(len(self._rows), len(self._parents))

    def rehash(self, helpers: Executor | None) -> None:
        """Fill the buckets, if they are new."""
        if self._needs_rehash and len(self):
            firsts = range(0, len(self), _REHASH_SLICE)
            if helpers and len(firsts) > 1:
                # The pages come first, or else all threads would fetch each at once.
                pieces = np.array_split(self._buckets, 1 + len(self._buckets) // _FETCH_SLICE)
                list(helpers.map(_fetch_pages, pieces))
                list(helpers.map(self._rehash_from, firsts))
            else:
                for first in firsts:
                    self._rehash_from(first)
        self._needs_rehash = False

    def _rehash_from(self, first: int) -> None:
        rehash(self.table, np.empty(RING, np.int64), first, min(first + _REHASH_SLICE, len(self)))

    def _check(self, more_bytes: int) -> None:
        if more_bytes > _SMALL_BYTES:
            self._afford(more_bytes)

    def _clear_buckets(self, size: int) -> None:
        self._buckets = np.zeros(size, np.int32)
        self._needs_rehash = True

    def _as_table(self) -> Table:
        return Table(
            self._rows.reshape(-1),
            self._rows.shape[1],
            self._buckets,
            len(self._buckets).bit_length() - 1,
            self._parents,
            self._exits,
            self.first_sources.reshape(-1),
            self._marked,
            self.limit,
            self.totals,
        )


def _fetch_pages(array: Int32s) -> None:
    _rewrite(array, len(array))


@compiled_bare
def _rewrite(array: Int32s, length: int) -> None:
    """An element of each page. None is changed."""
    for place in range(0, length, _PAGE):
        exchange(array, place, 0, 0)


def _generous(needed: int, words: int) -> int:
    """Pages that are never written cost nothing, and spare capacity saves copying."""
    return max(2 * needed, min(64 * needed if needed < _FEW else _SPARE_WORDS, _SPARE_WORDS // words))


def _grown(array: np.ndarray, count: int, capacity: int) -> np.ndarray:
    larger = np.empty((capacity, *array.shape[1:]), array.dtype)
    larger[:count] = array[:count]
    return larger


def padded(array: np.ndarray, length: int) -> np.ndarray:
    longer = np.zeros(length, array.dtype)
    longer[: len(array)] = array
    return longer


def unshared(array: np.ndarray) -> Any:
    """A copy that shares no cache line with what another thread writes."""
    margin = 16
    roomy = np.empty(len(array) + 2 * margin, array.dtype)
    roomy[margin:-margin] = array
    return roomy[margin:-margin]


def new_batch(capacity: int, words: int, parallelism: int) -> Batch:
    return Batch(
        sources=np.zeros(0, np.int32),
        source_count=0,
        ends=np.zeros(capacity + 1, np.int64),
        capacity=capacity,
        rows=np.empty(capacity * words, np.int64),
        pending=np.empty(capacity, np.int32),
        hashes=np.empty(capacity, np.int64),
        targets=np.empty(capacity, np.int32),
        steps=np.full(capacity * parallelism, e.NO_STEP, np.int32),
        parallelism=parallelism,
        lists_steps=True,
        progress=np.zeros(3, np.int64),
    )


def restarted(batch: Batch, sources: Int32s, horizon: int, lists_steps: bool = True) -> Batch:
    """The batch emptied, with as many of the sources as it can hold."""
    batch.progress[EXPANDED] = batch.progress[INSERTED] = 0
    batch.progress[HORIZON] = horizon
    return batch._replace(
        sources=sources, source_count=min(len(sources), batch.capacity), lists_steps=lists_steps
    )
