"""Searches that go deep in place of wide, for graphs that do not fit: the members of a swarm."""

from collections.abc import Iterable
from contextlib import suppress
from random import Random

import numpy as np

from estelle.graph.digraph import Int32s, Int64s
from estelle.graph.search import breadth_first
from estelle.space.search import Search
from estelle.space.space import Space
from estelle.support.stops import Cause, Stop, Stopped

_DEPTHS, _LEAST_WIDTH = (128, 512, 2048, 8192), 4
_DESCENTS = 4
"""The beam is so narrow that a member can go down to its depth this often."""
_RARITY_WEIGHT, _COUNTERS = 10, 1 << 20
_BIASES = (1.0, 3.0, 6.0, 6.0)
"""How much a member prefers some transitions to others: the deviation of their weights' logarithms."""


class Excursion(Search):
    """What is known when only some nodes were expanded, as a search that has stopped.

    The nodes are numbered anew, the expanded ones first and the nearest of those first. So findings and
    properties are read off it as off any other search, with the shortest trails that lie within it.
    """

    def __init__(self, space: Space, expanded: Iterable[Int32s], why: Stop) -> None:
        super().__init__(space)
        starts = np.arange(space.initial_count, dtype=np.int32)
        sources = np.unique(np.concatenate([starts, *expanded]))
        offsets, targets, _ = space.successors(sources)
        lengths = np.zeros(len(space.nodes), np.int64)
        lengths[sources] = np.diff(offsets)
        ends = np.append(0, np.cumsum(lengths))
        _, edges, order = breadth_first(ends, np.maximum(targets, 0), starts.astype(np.int64))
        order = order[order >= 0]
        is_expanded = np.isin(order, sources, kind="table")
        order = np.concatenate([order[is_expanded], order[~is_expanded]])
        numbers = np.full(len(space.nodes), -1, np.int32)
        numbers[order] = np.arange(len(order))
        parents = numbers[np.searchsorted(ends, edges[order], side="right") - 1]
        parents[: len(starts)] = -1
        space.keep_only(order)
        self.expanded, self.stopped = int(is_expanded.sum()), why
        self._pieces = [space.successors(np.arange(self.expanded, dtype=np.int32))]
        space.nodes.parents[:] = parents


def dive(space: Space, seed: int, most: int) -> list[Int32s]:
    """A beam search that backtracks, with a random depth and taste. Gives the nodes that it expanded.

    Every other seed also prefers nodes with a value that has been rare so far, which drives counters up.
    """
    random = np.random.default_rng(seed)
    deepest, width = int(random.choice(_DEPTHS)), _LEAST_WIDTH
    tastes, rarity = _Tastes(space, seed, random.choice(_BIASES)), _Rarity(space) if seed % 2 == 0 else None
    passed_over = [(0, np.arange(space.initial_count, dtype=np.int32))]
    expanded: list[Int32s] = []
    try:
        while passed_over and len(space.nodes) < most:
            depth, nodes = passed_over.pop()
            if len(nodes) > width:
                passed_over.append((depth, nodes[width:]))
            known, beam = len(space.nodes), nodes[:width]
            _, targets, steps = space.successors(beam)
            expanded.append(beam)
            fresh, firsts = np.unique(np.maximum(targets, known - 1), return_index=True)
            fresh, firsts = fresh[fresh >= known], firsts[fresh >= known]
            liking = tastes.of(steps[firsts]) + random.gumbel(size=len(fresh))
            liking += rarity.of(fresh) if rarity and len(fresh) else 0
            width = max(_LEAST_WIDTH, most * len(beam) // (_DESCENTS * deepest * (len(fresh) + len(beam))))
            if depth < deepest and len(fresh):
                passed_over.append((depth + 1, fresh[np.argsort(-liking, kind="stable")]))
            elif depth == deepest and passed_over:  # Go on from anywhere, not from just above the bound.
                del passed_over[int(random.integers(len(passed_over))) + 1 :]
    except Stopped as stopped:
        if stopped.stop.cause is not Cause.MEMORY:
            raise
        space.watch.wind_up()
    return expanded


def surroundings(space: Space, nodes: Int32s, most: int) -> list[Int32s]:
    """The nodes and ever more layers beyond them, to about `most` nodes in all. Shortcuts may lie there."""
    layers = [nodes]
    with suppress(Stopped):
        space.successors(nodes)
        fresh, ceiling = (
            np.setdiff1d(np.arange(len(space.nodes), dtype=np.int32), nodes),
            len(space.nodes) + most,
        )
        while len(fresh) and len(space.nodes) + len(fresh) < ceiling:
            known = len(space.nodes)
            space.successors(fresh)
            layers.append(fresh)
            fresh = np.arange(known, len(space.nodes), dtype=np.int32)
    return layers


class _Tastes:
    """A random weight for each transition. All instances of a body share it."""

    def __init__(self, space: Space, seed: int, bias: float) -> None:
        self._space, self._seed, self._bias = space, seed, bias
        self._weights = np.zeros(0)

    def of(self, steps: Int32s | Int64s) -> np.ndarray:
        if fresh := self._space.steps[len(self._weights) :]:
            weights = (
                sum(Random(f"{self._seed} {f.transition.name}").gauss() for f in step) for step in fresh
            )
            self._weights = np.append(self._weights, self._bias * np.fromiter(weights, float))
        return self._weights[steps]


class _Rarity:
    """Counts how often each slot has held each value, in a table that is indexed by a hash."""

    def __init__(self, space: Space) -> None:
        self._space, self._counts = space, np.zeros(_COUNTERS, np.int64)

    def of(self, nodes: Int32s) -> np.ndarray:
        """Higher for a node whose rarest value is rarer."""
        layout = self._space.layout
        words, shifts, masks = layout.fields[layout.packed].T
        codes = self._space.nodes.rows[nodes][:, words] >> shifts & masks
        places = (codes + layout.packed * 40_503) % _COUNTERS
        np.add.at(self._counts, places, 1)
        rarity: np.ndarray = -_RARITY_WEIGHT * np.log(self._counts[places].min(axis=1, initial=1 << 62))
        return rarity
