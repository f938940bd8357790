"""A sequence of the old specification as one of the new: the same inputs, and what now comes of them."""

from collections.abc import Hashable, Mapping
from functools import cache

from estelle.model.machines import Transition
from estelle.runtime.instances import Message
from estelle.runtime.steps import Step, given
from estelle.runtime.values import spell
from estelle.space.space import NodeId, StepId
from estelle.space.walks import Arc, Walk
from fcce_generators.observable.labels import Sign
from fcce_generators.observable.replay import Replay


class Updater:
    """Both replays have one tester. Of the steps that are possible, it takes the most like the old."""

    def __init__(
        self, old: Replay, new: Replay, partners: Mapping[Transition, Transition], blocks: bool
    ) -> None:
        self._old, self._new, self._partners, self._blocks = old, new, partners, blocks
        self._likest = cache(self._find_likest)

    def updated(self, walk: Walk) -> Walk:
        """It ends before a step that fails."""
        start, arcs = self._start(walk.start), list[Arc]()

        def here() -> NodeId:
            return arcs[-1].target if arcs else start

        for source, (number, step, _) in walk.moves():
            inputs = self._translated(step)
            if inputs and (self._old.is_stable(source) or not self._likest(here(), number)):
                arcs += self._new.way_to_rest(here())
            if likest := self._likest(here(), number):
                arcs.append(likest)
                continue
            for message in inputs:
                taking = [
                    arc for arc in self._new.arcs(here(), (message,)) if arc.target >= 0 and given(arc.step)
                ]
                arcs += (found := taking or self._new.refusals(here(), (message,)))[:1]
                if not found or (self._blocks and not taking):
                    return Walk.of(self._new.space, start, arcs, walk.id)
        if walk.end >= 0 and self._old.is_stable(walk.end):
            arcs += self._new.way_to_rest(here())
        return Walk.of(self._new.space, start, arcs, walk.id)

    def _start(self, start: NodeId) -> NodeId:
        was = self._old.space.configuration(start).describe().items() if start >= 0 else {}.items()

        def likeness(number: NodeId) -> tuple[int, bool]:
            return len(was & self._new.space.configuration(number).describe().items()), number == start

        return max(self._new.initial, key=likeness)

    def _translated(self, step: Step) -> tuple[Message, ...]:
        labels = (self._old.interface.label(Sign.INPUT, message) for message in given(step))
        return tuple(filter(None, map(self._new.interface.message, labels)))

    def _find_likest(self, place: NodeId, number: StepId) -> Arc | None:
        step, shown = self._old.space.steps[number], self._old.shown(number)
        inputs = self._translated(step)
        fired = {(firing.instance.name.lower(), self._partners.get(firing.transition)) for firing in step}

        def likeness(arc: Arc) -> tuple[bool, bool, bool]:
            shows_same = bool(shown) and self._new.shown(arc.number) == shown
            fires_same = {(firing.instance.name.lower(), firing.transition) for firing in arc.step} == fired
            return shows_same, fires_same, fires_same and _choices(arc.step) == _choices(step)

        arcs = (arc for arc in self._new.arcs(place, inputs) if set(given(arc.step)) == set(inputs))
        best = max((arc for arc in arcs if arc.target >= 0), key=likeness, default=None)
        return best if best and (inputs or any(likeness(best))) else None


def _choices(step: Step) -> Hashable:
    return tuple(spell(choice.cells, choice.type).lower() for firing in step for choice in firing.choices)
