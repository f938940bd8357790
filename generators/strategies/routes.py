"""The cheapest way from here to somewhere of interest, for a tester who can only send and wait."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from heapq import heappop, heappush
from itertools import count

from estelle.runtime.instances import Message
from estelle.space.space import ConfigurationId
from fcce.runner.behaviour import Behaviour, Reaction

_RACE = 1000
"""The cost of an input that has to overtake the implementation's own steps, which it seldom does."""
_MISS = 4

Place = tuple[ConfigurationId, Hashable]
"""A configuration, and whatever else the search remembers."""
Advance = Callable[[Hashable, Reaction], tuple[Hashable, bool] | None]
"""What is remembered after a step, and whether that step is a goal. None rules the step out."""


class Router:
    def __init__(self, behaviour: Behaviour, refusable: tuple[Message, ...] = ()) -> None:
        self._refusable = refusable
        self._behaviour = behaviour
        self.misses = Counter[tuple[ConfigurationId, int]]()
        """How often a step, by its source and number, was planned in vain."""

    def route(self, starts: Iterable[Place], advance: Advance, most: int) -> list[Reaction] | None:
        """None if no goal is among the `most` nearest places."""
        order = count()
        waiting: list[tuple[int, int, Place | None, tuple[Place, Reaction] | None]]
        waiting = [(0, next(order), place, None) for place in starts]
        entries: dict[Place, tuple[Place, Reaction] | None] = {}
        while waiting and len(entries) < most:
            cost, _, place, entry = heappop(waiting)
            if place is None:
                return _back_from(entry, entries)
            if place in entries:
                continue
            entries[place] = entry
            self._behaviour.space.watch.poll()
            reactions = self._behaviour.reactions(place[0], None)
            race = _RACE * any(reaction.is_firm for reaction in reactions)
            for reaction in reactions + self._behaviour.refusals(place[0], self._refusable):
                if reaction.arc.target >= 0 and (after := advance(place[1], reaction)):
                    target = None if after[1] else (reaction.arc.target, after[0])
                    price = (
                        1 + race * (not reaction.is_firm) + _MISS * self.misses[place[0], reaction.arc.number]
                    )
                    heappush(waiting, (cost + price, next(order), target, (place, reaction)))
        return None


def _back_from(
    entry: tuple[Place, Reaction] | None, entries: dict[Place, tuple[Place, Reaction] | None]
) -> list[Reaction]:
    route = []
    while entry:
        route.append(entry[1])
        entry = entries[entry[0]]
    return route[::-1]
