"""The cheapest way from here to somewhere of interest, for a tester who can only send and wait (Dijkstra)."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from heapq import heappop, heappush
from itertools import count
from random import Random

from estelle.runtime.instances import Message
from estelle.runtime.steps import given, is_firm
from estelle.space.space import NodeId, StepId
from estelle.space.walks import Arc
from fcce_generators.observable.replay import Replay

_RACE = 1000
"""The cost of an input that has to overtake the implementation's own steps, which it seldom does."""
_MISS = 1000
"""Of a step that was planned in vain before, so that any way without one is tried first."""

Place = tuple[NodeId, Hashable]
"""A configuration, and whatever else the search remembers."""
Route = list[tuple[NodeId, Arc]]
Advance = Callable[[Hashable, NodeId, Arc], tuple[Hashable, bool] | None]
"""What is remembered after a step, and whether that step is a goal. None rules the step out."""


class Router:
    def __init__(self, replay: Replay, refusable: tuple[Message, ...] = (), seed: int = 0) -> None:
        """The seed chooses among ways that cost the same."""
        self._replay, self._refusable, self._random = replay, refusable, Random(seed)
        self.misses = Counter[tuple[NodeId, StepId]]()
        """How often in a row a step was planned in vain."""
        self.visits, self.may_race = 0, True
        self.has_tried_all = False
        """The latest search found no goal, and left no place out."""
        self._is_firm = cache(lambda number: is_firm(replay.space.steps[number]))
        self._takes_several = cache(lambda number: len(given(replay.space.steps[number])) > 1)

    def route(self, starts: Iterable[Place], advance: Advance, most: int) -> Route | None:
        """None if no goal is among the `most` nearest places."""
        order, self.has_tried_all = count(), False
        waiting: list[tuple[int, float, int, Place | None, tuple[Place, Arc] | None]]
        waiting = [(0, 0, next(order), place, None) for place in starts]
        entries: dict[Place, tuple[Place, Arc] | None] = {}
        while waiting and len(entries) < most:
            cost, _, _, place, entry = heappop(waiting)
            if place is None:
                route = []
                while entry:
                    route.append((entry[0][0], entry[1]))
                    entry = entries[entry[0]]
                return route[::-1]
            if place in entries:
                continue
            entries[place], (source, memory) = entry, place
            self.visits += 1
            self._replay.space.watch.poll()
            arcs = self._replay.arcs(source)
            is_busy = any(self._is_firm(arc.number) for arc in arcs)
            for arc in arcs + self._replay.refusals(source, self._refusable):
                is_race = (is_busy and not self._is_firm(arc.number)) or self._takes_several(arc.number)
                if (
                    (self.may_race or not is_race)
                    and arc.target >= 0
                    and (after := advance(memory, source, arc))
                ):
                    price = 1 + _RACE * is_race + _MISS * self.misses[source, arc.number]
                    target = None if after[1] else (arc.target, after[0])
                    heappush(
                        waiting, (cost + price, self._random.random(), next(order), target, (place, arc))
                    )
        self.has_tried_all = not waiting
        return None
