"""A directed graph as plain arrays: all that tours, covers and paths need to know."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Flags = NDArray[np.bool_]


class Digraph(NamedTuple):
    """Node n's edges are numbered `offsets[n]` up to `offsets[n + 1]`. Loops and parallel edges occur.

    Nodes below `initial_count` are the initial ones, and every node can be reached from one of them.
    """

    offsets: Int64s
    targets: Int32s
    initial_count: int

    @property
    def node_count(self) -> int:
        return len(self.offsets) - 1

    def sources(self) -> Int32s:
        """The node that each edge leaves."""
        return np.repeat(np.arange(self.node_count, dtype=np.int32), np.diff(self.offsets))


def any_edge(flags: Flags, offsets: Int64s) -> Flags:
    """For each node, whether one of its edges has the flag."""
    return np.diff(np.append(0, np.cumsum(flags))[offsets]) > 0
