"""Sequences of a graph as flat arrays, and the solution to a covering problem."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from estelle.graph.digraph import Digraph, Flags, Int32s, Int64s

_SLICE = 1 << 16


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence i leaves the initial node `starts[i]` by `edges[offsets[i] : offsets[i + 1]]`."""

    starts: Int32s
    offsets: Int64s
    edges: Int32s

    @classmethod
    def of(cls, sequences: Iterable[tuple[int, Sequence[int] | Int32s]]) -> Self:
        pairs = list(sequences)
        return cls(
            np.array([start for start, _ in pairs], np.int32),
            np.cumsum([0, *(len(edges) for _, edges in pairs)], dtype=np.int64),
            np.fromiter(chain.from_iterable(edges for _, edges in pairs), np.int32),
        )

    @classmethod
    def joined(cls, batches: Iterable[Sequences]) -> Self:
        parts: list[Sequences] = [cls.of([]), *batches]
        return cls(
            np.concatenate([part.starts for part in parts]),
            np.concatenate([[0], *(part.lengths for part in parts)]).cumsum(),
            np.concatenate([part.edges for part in parts]),
        )

    @classmethod
    def from_moves(cls, graph: Digraph, moves: Int32s) -> Self:
        """The inverse of `moves`. It takes over their memory, as a tour can be the largest array of all."""
        places, starts, size = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)], 0
        for first in range(0, len(moves), _SLICE):
            some = moves[first : first + _SLICE]
            found = np.flatnonzero(some >= len(graph.targets))
            places.append(size + found - np.arange(len(found)))
            starts.append(some[found] - len(graph.targets))
            moves[size : size + len(some) - len(found)] = np.delete(some, found)
            size += len(some) - len(found)
        return cls(np.concatenate(starts), np.concatenate([*places, [size]]), moves[:size])

    def moves(self, graph: Digraph) -> Int32s:
        """All sequences end to end, where a start at node n is written as the edge count plus n."""
        return np.insert(self.edges, self.offsets[:-1], self.starts + len(graph.targets))

    def subset(self, kept: Flags) -> Sequences:
        if kept.all():
            return self
        offsets = np.append(0, np.cumsum(self.lengths[kept]))
        return Sequences(self.starts[kept], offsets, self.edges[np.repeat(kept, self.lengths)])

    @property
    def lengths(self) -> Int64s:
        return np.diff(self.offsets)

    @property
    def cost(self) -> int:
        """Steps plus sequences."""
        return len(self.edges) + len(self.starts)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: int) -> tuple[int, Int32s]:
        index = range(len(self))[index]
        return int(self.starts[index]), self.edges[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[tuple[int, Int32s]]:
        return (self[index] for index in range(len(self)))


class Solution(NamedTuple):
    sequences: Sequences
    lower_bound: int
    """No sequences that meet the same goals cost less."""
