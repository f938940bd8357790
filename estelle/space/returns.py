"""Returns to the start: nodes that differ from an initial one only in dead values, or in their memory."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from estelle.analysis.dead_values import stale_cells
from estelle.graph.digraph import Int32s, Int64s
from estelle.graph.quotient import row_classes
from estelle.runtime.instances import Kind
from estelle.space.space import Space

_SLICE = 1 << 16


def _agreeing(rows: Int64s, row: Int64s, mask: Int64s) -> Int64s:
    """The rows that have its masked bits. A word at a time, since the first few rule out most."""
    first, *others = np.flatnonzero(mask).tolist() or [0]
    found = np.flatnonzero(rows[:, first] & mask[first] == row[first] & mask[first])
    for word in others:
        found = found[(rows[found, word] ^ row[word]) & mask[word] == 0]
    return found


def returns(space: Space, count: int) -> tuple[Int64s, Int32s]:
    """Those of the first `count` nodes that are returns and not initial, each with its initial node."""
    layout, stale = space.layout, cache(stale_cells)
    changing, starts = layout.changing(), space.nodes.rows[: space.initial_count]
    memory = layout.pack({slot: slot.mask for slot in layout.memory})
    variables = memory | layout.pack({s: s.mask for place, s in changing.items() if place.kind is Kind.CELL})

    @cache
    def ignored(start: int) -> Int64s:
        """The analysis takes a while, so it is run only once some node has this one's control states."""
        configuration = space.configuration(start)
        states = ((each, configuration.read(each.state)) for each in configuration.instances())
        dead = (each.cells[offset] for each, state in states for offset in stale(each.body)[None][state])
        return memory | layout.pack(
            {changing[cell]: changing[cell].mask for cell in dead if cell in changing}
        )

    def found() -> Iterator[tuple[Int64s, Int64s]]:
        for start in row_classes(starts & ~variables)[1].tolist() if variables.any() and len(starts) else ():
            for first in range(len(starts), count, _SLICE):
                rows = space.nodes.rows[first : min(first + _SLICE, count)]
                alike = _agreeing(rows, starts[start], ~variables)
                if len(alike) and len(starts) == 1:
                    alike = _agreeing(rows, starts[start], ~ignored(start))
                if len(alike) and ignored(start).any():
                    kinds, firsts = row_classes(np.concatenate([starts, rows[alike]]) & ~ignored(start))
                    origins = firsts[kinds[len(starts) :]]
                    yield first + alike[origins < len(starts)], origins[origins < len(starts)]

    nodes, origins = np.concatenate([np.zeros((2, 0), np.int64), *map(np.stack, found())], axis=1)
    return nodes, origins.astype(np.int32)
