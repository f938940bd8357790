"""The Mealy machine that a tester sees, who gives one input at a time and then waits for silence."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple, NoReturn

from estelle.runtime.instances import Message
from estelle.space.kernel.encoding import CUT
from estelle.space.space import ConfigurationId
from estelle.support.diagnostics import InputError
from estelle.support.settings import Stopped
from generators.complete.machine import Machine, Word
from generators.observable.replay import Arc, Replay
from generators.options import MAX_HIDDEN, Options

_INPUTS_SHOWN = 12
Outputs = tuple[Message, ...]
Belief = frozenset[ConfigurationId]
"""The configurations in which the specification may be resting."""


class Response(NamedTuple):
    outputs: Outputs
    rests: Belief
    arcs: list[Arc]
    """The shortest way to one of them."""


class _Unfit(Exception):
    """The response is not one thing. The message says what it is."""


class _Undefined(Exception):
    """The response is not known. The message says why."""


class Extraction:
    def __init__(self, replay: Replay, inputs: Sequence[Message], options: Options) -> None:
        self._replay = replay
        self._options = options
        self._respond = cache(self._response)
        self.inputs = list(inputs)
        self.left_out: dict[Message, str] = {}
        """Inputs whose response is somewhere undefined, with the reason."""
        try:
            self._openings = [self._settle([], start) for start in replay.initial]
            opening = self._agreed(self._openings)
        except (_Unfit, _Undefined) as reason:
            _does_not_apply(f"at the start, {reason}")
        while not (machine := self._machine(opening.rests)):
            self.inputs = [message for message in self.inputs if message not in self.left_out]
        self.machine = machine.minimal()

    def arcs(self, word: Word) -> Iterator[Arc]:
        """A sequence from the first initial configuration that gives these inputs."""
        arcs, place = self._openings[0].arcs, 0
        yield from arcs
        for symbol in word:
            place = arcs[-1].target if arcs else place
            yield from (arcs := self._respond(place, self.inputs[symbol]).arcs)

    def _machine(self, start: Belief) -> Machine | None:
        """None if an input had to be left out."""
        if not self.inputs:
            reasons = (f"{self._spell([each], '?')}: {why}" for each, why in self.left_out.items())
            _does_not_apply(f"no input has a response everywhere ({next(reasons, 'there are none')})")
        machine, answers = Machine([], []), dict[Outputs, int]()
        numbers, words, level = {start: 0}, {start: Word()}, [start]
        while level:
            self._prepare(level, len(numbers))
            beliefs, level = level, []
            for belief in beliefs:
                if not (responses := self._responses(belief, words[belief])):
                    return None
                for symbol, response in enumerate(responses):
                    if response.rests not in numbers:
                        numbers[response.rests], words[response.rests] = (
                            len(numbers),
                            _last(words[belief], symbol),
                        )
                        level.append(response.rests)
                machine.targets.append([numbers[response.rests] for response in responses])
                machine.outputs.append([answers.setdefault(each.outputs, len(answers)) for each in responses])
        return machine

    def _prepare(self, level: list[Belief], known: int) -> None:
        if known * len(self.inputs) > self._options.limit:
            size = f"{len(self.inputs):,} inputs in at least {known:,} states"
            raise Stopped(
                f"--complete would have to try {size}; raise --limit, or shrink --const or --domain"
            )
        self._replay.space.watch.activity = f"finding what a tester sees: {known:,} states"
        places = sorted({place for belief in level for place in belief})
        for message in self.inputs:
            self._replay.space.watch.poll()
            self._replay.prepare(places, (message,))
        arcs = (
            arc for message in self.inputs for place in places for arc in self._replay.arcs(place, (message,))
        )
        self._replay.prepare(sorted({arc.target for arc in arcs if arc.target >= 0}), ())

    def _responses(self, belief: Belief, word: Word) -> list[Response]:
        responses = []
        for symbol, message in enumerate(self.inputs):
            try:
                responses.append(self._agreed([self._respond(place, message) for place in sorted(belief)]))
            except _Undefined as reason:
                self.left_out[message] = str(reason)
            except _Unfit as reason:
                given = self._spell([self.inputs[each] for each in (*word[-_INPUTS_SHOWN:], symbol)], "?")
                _does_not_apply(f"after {'... ' * (len(word) > _INPUTS_SHOWN)}{given}, {reason}")
        return responses if len(responses) == len(self.inputs) else []

    def _response(self, place: ConfigurationId, message: Message) -> Response:
        arcs = [arc for arc in self._replay.arcs(place, (message,)) if any(f.input for f in arc.step)]
        if arcs:
            return self._agreed([self._settle([arc], self._target(arc)) for arc in arcs])
        if not (refusals := self._replay.refusals(place, (message,))):
            raise _Undefined("it can find the one before it still queued")
        if self._options.unspecified == "block":
            raise _Undefined("some state does not take it")
        return self._settle(refusals, place)

    def _target(self, arc: Arc) -> ConfigurationId:
        if arc.target < 0:
            names = " and ".join(firing.name for firing in arc.step)
            raise _Undefined(f"it can lead to {names}, which {'is cut' if arc.target == CUT else 'fails'}")
        return arc.target

    def _settle(self, first: list[Arc], start: ConfigurationId) -> Response:
        """Follow every step that needs no input. A timeout need not happen, so a rest may come before it."""
        outputs_of = self._replay.points.outputs
        outputs = {start: tuple(message for arc in first for message in outputs_of(arc.step))}
        arrivals: dict[ConfigurationId, tuple[ConfigurationId, Arc]] = {}
        rests = []
        for place in (queue := [start]):
            self._replay.space.watch.poll()
            arcs = self._replay.arcs(place, ())
            if not any(firing.firm for arc in arcs for firing in arc.step):
                rests.append(place)
                self._require_same(outputs[rests[0]], outputs[place])
            for arc in arcs:
                sent = (*outputs[place], *outputs_of(arc.step))
                if self._target(arc) not in outputs:
                    outputs[arc.target], arrivals[arc.target] = sent, (place, arc)
                    queue.append(arc.target)
                self._require_same(outputs[arc.target], sent)
            if len(queue) > MAX_HIDDEN:
                raise _Unfit(f"more than {MAX_HIDDEN:,} configurations follow without an input")
        if not rests:
            raise _Unfit("it never comes to rest")
        way, place = [], rests[0]
        while place != start:
            place, arc = arrivals[place]
            way.append(arc)
        return Response(outputs[rests[0]], frozenset(rests), first + way[::-1])

    def _agreed(self, responses: list[Response]) -> Response:
        first, *others = responses
        for other in others:
            self._require_same(first.outputs, other.outputs)
        return (
            first._replace(rests=first.rests.union(*(other.rests for other in others))) if others else first
        )

    def _require_same(self, outputs: Outputs, others: Outputs) -> None:
        if outputs != others:
            one, other = (self._spell(each, "!") or "nothing" for each in (outputs, others))
            is_timed = any(each.delay for each in self._replay.space.program.specification.transitions)
            remark = " (a delayed transition may fire at any time, or never)" * is_timed
            raise _Unfit(f"the behaviour is not deterministic: it may give {one} or {other}{remark}")

    def _spell(self, messages: Sequence[Message], mark: str) -> str:
        return " ".join(mark + self._replay.points.spell(message) for message in messages)


def _last(word: Word, symbol: int) -> Word:
    """As much of the longer word as a message needs."""
    return (*word[-_INPUTS_SHOWN:], symbol)


def _does_not_apply(reason: str) -> NoReturn:
    raise InputError(f"--complete does not apply: {reason}")
