"""Successors on demand, for following sequences through a graph that may be infinite."""

from collections.abc import Iterable
from functools import cache

from estelle.runtime.instances import Message, Offer
from estelle.runtime.steps import Refusal, given, is_firm
from estelle.space.space import NodeId, Space, StepId
from estelle.space.walks import Arc
from fcce_generators.observable.interface import Interface, Tester
from fcce_generators.observable.labels import Label
from fcce_generators.observable.quiescence import is_unprompted, on_cycles

Lanes = tuple[tuple[Label, ...], ...]
"""Labels that keep their order within each lane, but not between lanes."""

_LONGEST_SETTLING = 1000
"""Firm steps in a row, after which a specification is taken never to rest."""


class Replay:
    """Remembers what it is asked, so a long sequence costs a dictionary look-up for each step."""

    def __init__(self, space: Space, tester: Tester | None = None) -> None:
        self.space = space
        self.interface = Interface(space, tester)
        self.initial = range(space.initial_count)
        self.shown = cache(self._shown)
        self.is_quiescent = cache(self._is_quiescent)
        self._arcs: dict[tuple[NodeId, Offer], list[Arc]] = {}

    def arcs(self, source: NodeId, offered: Offer = None) -> list[Arc]:
        """The steps from a configuration: those that take no input, and those that take an offered one."""
        if (source, offered) not in self._arcs:
            self.prepare([source], offered)
        return self._arcs[source, offered]

    def refusals(self, source: NodeId, offered: Offer) -> list[Arc]:
        """A step for each offered input at an open point that no step takes, not even one that fails."""
        gates, found = self.interface.gates, []
        for message in (each for each in offered or () if isinstance(each, Message)):
            is_open = message.port in gates and gates[message.port].is_open
            if is_open and not any(given(arc.step) for arc in self.arcs(source, (message,))):
                step = Refusal.of(message)
                found.append(Arc(self.space.forest.number(step), step, source))
        return found

    def prepare(self, sources: Iterable[NodeId], offered: Offer = None) -> None:
        """Find the arcs of many configurations at once, which is much quicker than one by one."""
        sources = [source for source in dict.fromkeys(sources) if (source, offered) not in self._arcs]
        if not sources:
            return
        offsets, targets, numbers = (array.tolist() for array in self.space.successors(sources, offered))
        steps = self.space.steps
        arcs = [Arc(number, steps[number], target) for number, target in zip(numbers, targets, strict=True)]
        for position, source in enumerate(sources):
            self._arcs[source, offered] = arcs[offsets[position] : offsets[position + 1]]

    def _shown(self, number: StepId) -> Lanes:
        """A lane for each firing that shows something: its input, and then its outputs."""
        step = self.space.steps[number]
        parts = [step] if isinstance(step, Refusal) else [(firing,) for firing in step]
        return tuple(lane for part in parts if (lane := tuple(self.interface.labels(part))))

    def inputs(self, number: StepId) -> list[Label]:
        return [label for lane in self.shown(number) for label in lane if label.is_input]

    def is_stable(self, source: NodeId) -> bool:
        return not any(is_firm(arc.step) for arc in self.arcs(source, ()))

    def _is_quiescent(self, source: NodeId) -> bool:
        successors: dict[NodeId, list[NodeId]] = {}
        pending = [source]
        while pending and len(successors) < _LONGEST_SETTLING:
            if (place := pending.pop()) not in successors:
                arcs = [arc for arc in self.arcs(place, ()) if is_unprompted(arc.step)]
                if not arcs or any(arc.target < 0 or self.shown(arc.number) for arc in arcs):
                    return self.is_stable(source)
                successors[place] = [arc.target for arc in arcs]
                pending += successors[place]
        return source in on_cycles(successors, only_closed=True)

    def way_to_rest(self, source: NodeId) -> list[Arc]:
        """The steps of one run that is left alone. It stops short of a loop, a cut or a failure."""
        seen, way = {source}, list[Arc]()
        while len(way) < _LONGEST_SETTLING:
            arcs = self.arcs(way[-1].target if way else source, ())
            onward = (arc for arc in arcs if is_unprompted(arc.step) and arc.target >= 0)
            if not (arc := next((arc for arc in onward if arc.target not in seen), None)):
                break
            way.append(arc)
            seen.add(arc.target)
        return way
