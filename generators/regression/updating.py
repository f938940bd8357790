"""A sequence of the old specification as one of the new: the same inputs, and what now comes of them."""

from collections.abc import Hashable, Mapping
from functools import cache

from estelle.model.machines import Transition
from estelle.runtime.instances import Message
from estelle.runtime.steps import Step
from estelle.runtime.values import spell
from estelle.space.space import ConfigurationId
from generators.observable.inclusion.encoding import Observer, Walk, inputs_of
from generators.observable.inclusion.kernel import HIDDEN, KIND
from generators.observable.replay import Arc, Replay

_MAX_SETTLING = 1000
"""Firm steps in a row, after which a specification is taken never to rest."""


class Updater:
    """Both observers have one interface. Of the steps that are possible, it takes the most like the old."""

    def __init__(self, old: Observer, new: Observer, partners: Mapping[Transition, Transition]) -> None:
        self._old, self._new, self._partners = old, new, partners
        self._old_replay, self._replay = Replay(old.space), Replay(new.space)
        self._likest = cache(self._find_likest)
        self._given = cache(self._translate)

    def updated(self, walk: Walk) -> Walk:
        """It ends before a step that fails."""
        result, source = Walk(self._start(walk.start), []), walk.start
        for step, target in walk.moves:
            given = self._given(step)
            if given and (_is_stable(self._old_replay, source) or not self._likest(_end(result), step)):
                self._settle(result)
            if arc := self._likest(_end(result), step):
                result.moves.append((arc.step, arc.target))
            elif not all(self._give(result, message) for message in given):
                return result
            source = target
        if source >= 0 and _is_stable(self._old_replay, source):
            self._settle(result)
        return result

    def _start(self, start: ConfigurationId) -> ConfigurationId:
        was = self._old.space.configuration(start).describe().items() if start >= 0 else {}.items()

        def likeness(number: ConfigurationId) -> tuple[int, bool]:
            return len(was & self._new.space.configuration(number).describe().items()), number == start

        return max(self._replay.initial, key=likeness)

    def _translate(self, step: Step) -> tuple[Message, ...]:
        return tuple(filter(None, (self._new.message(self._old.event(each)) for each in inputs_of(step))))

    def _find_likest(self, place: ConfigurationId, step: Step) -> Arc | None:
        given, labels = self._given(step), self._old.labels(step)
        fired = {(firing.instance.name.lower(), self._partners.get(firing.transition)) for firing in step}

        def likeness(arc: Arc) -> tuple[bool, bool, bool]:
            shows_same = labels[0] & KIND != HIDDEN and self._new.labels(arc.step) == labels
            fires_same = {(firing.instance.name.lower(), firing.transition) for firing in arc.step} == fired
            return shows_same, fires_same, fires_same and _choices(arc.step) == _choices(step)

        arcs = (arc for arc in self._replay.arcs(place, given) if set(inputs_of(arc.step)) == set(given))
        best = max((arc for arc in arcs if arc.target >= 0), key=likeness, default=None)
        return best if best and (given or any(likeness(best))) else None

    def _give(self, walk: Walk, message: Message) -> bool:
        """Whether the sequence can go on."""
        place, offered = _end(walk), (message,)
        taking = [arc for arc in self._replay.arcs(place, offered) if arc.target >= 0 and inputs_of(arc.step)]
        arcs = taking or self._replay.refusals(place, offered)
        walk.moves.extend((arc.step, arc.target) for arc in arcs[:1])
        return bool(taking or (arcs and not self._new.interface.blocks))

    def _settle(self, walk: Walk) -> None:
        seen = {place := _end(walk)}
        while len(seen) <= _MAX_SETTLING:
            firm = (arc for arc in self._replay.arcs(place, ()) if any(firing.firm for firing in arc.step))
            if not (arc := next((arc for arc in firm if arc.target >= 0 and arc.target not in seen), None)):
                return
            walk.moves.append((arc.step, arc.target))
            seen.add(place := arc.target)


def _end(walk: Walk) -> ConfigurationId:
    return walk.moves[-1][1] if walk.moves else walk.start


def _is_stable(replay: Replay, place: ConfigurationId) -> bool:
    return not any(firing.firm for arc in replay.arcs(place, ()) for firing in arc.step)


def _choices(step: Step) -> Hashable:
    return tuple(spell(choice.cells, choice.type).lower() for firing in step for choice in firing.choices)
