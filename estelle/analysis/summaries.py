"""Transfer functions of reaching definitions: what a piece of code kills and generates, on any branch."""

from collections.abc import Iterable
from typing import NamedTuple

from estelle.analysis.regions import EVERY_CELL, Holder, Mask, Site
from estelle.model.code import Block, Statement
from estelle.model.machines import Transition

type Live[Definer] = dict[Holder, dict[Definer | None, Mask]]
"""By variable, the cells in which each definition may be live. None stands for the definitions from before
the code, and a variable that is left out has only those."""
_UNTOUCHED = {None: EVERY_CELL}


class Use(NamedTuple):
    site: Site
    decides: bool
    """It is in a predicate or a guard."""
    holder: Holder
    cells: Mask


Event = Use | tuple[Statement, bool | int] | Transition | Block
"""A use, a branch, the start of a transition's block, or a `goto` to the end of a block."""


def survivors[Definer](before: Live[Definer], holder: Holder, cells: Mask) -> dict[Definer | None, Mask]:
    earlier = before[holder].items() if holder in before else _UNTOUCHED.items()
    return {site: mask & cells for site, mask in earlier if mask & cells}


def _united[Definer](
    first: dict[Definer | None, Mask], second: dict[Definer | None, Mask]
) -> dict[Definer | None, Mask]:
    return first | {site: mask | first.get(site, 0) for site, mask in second.items()}


def following[Definer](before: Live[Definer], later: Live[Definer]) -> Live[Definer]:
    """What is live after both, for the variables that `later` has."""
    return {
        holder: _united(
            {site: mask for site, mask in sites.items() if site is not None},
            survivors(before, holder, sites.get(None, 0)),
        )
        for holder, sites in later.items()
    }


def either[Definer](first: Live[Definer], second: Live[Definer]) -> Live[Definer]:
    return {
        holder: _united(*(survivors(side, holder, EVERY_CELL) for side in (first, second)))
        for holder in first | second
    }


class Summary(NamedTuple):
    events: dict[Event, Live[Site]]
    """What is live at each event; at a use, only in the variable that is used."""
    exit: Live[Site]
    sources: frozenset[Use] = frozenset()
    """The uses that an expression's value is computed from."""

    def or_else(self, other: Summary) -> Summary:
        events = dict(self.events)
        for event, live in other.events.items():
            events[event] = either(events[event], live) if event in events else live
        return Summary(events, either(self.exit, other.exit), self.sources | other.sources)

    def perhaps(self) -> Summary:
        return self.or_else(NOTHING)

    def repeated(self) -> Summary:
        """A loop of any number of turns. One earlier turn already gives the fixed point."""
        return in_turn(Summary({}, either(self.exit, {})), self).perhaps()


NOTHING = Summary({}, {})


def passing(event: Event) -> Summary:
    return Summary({event: {event.holder: {None: EVERY_CELL}} if isinstance(event, Use) else {}}, {})


def in_turn(*summaries: Summary) -> Summary:
    events: dict[Event, Live[Site]] = {}
    live: Live[Site] = {}
    for summary in summaries:
        for event, own in summary.events.items():
            here = following(live, own) if isinstance(event, Use) else live | following(live, own)
            events[event] = either(events[event], here) if event in events else here
        live |= following(live, summary.exit)
    return Summary(events, live, frozenset[Use]().union(*(summary.sources for summary in summaries)))


def any_of(summaries: Iterable[Summary]) -> Summary:
    whole, *others = list(summaries) or [NOTHING]
    for other in others:
        whole = whole.or_else(other)
    return whole
