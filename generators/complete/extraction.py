"""The Mealy machine that a tester sees, who gives one input at a time and then waits for silence."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple, NoReturn

from estelle.space.kernel.encoding import CUT
from estelle.space.walks import Walk
from estelle.support.diagnostics import OptionError
from estelle.support.stops import Cause, Stopped
from fcce_generators.complete.machine import Mealy, Word
from fcce_generators.observable.exchange import ExchangeFollower, Rules
from fcce_generators.observable.following import Front
from fcce_generators.observable.labels import SILENCE, Label, values_match
from fcce_generators.observable.replay import Replay
from fcce_generators.options import Options

_INPUTS_SHOWN = 12
_OUTPUTS_SHOWN = 12

Outputs = tuple[Label, ...]


class Response(NamedTuple):
    outputs: Outputs
    rest: Front
    """Where the specification can be in the silence that follows."""


class _Unfit(Exception):
    """The response is not one thing. The message says what it is."""


class _Undefined(Exception):
    """The response is not known. The message says why."""


class Extraction:
    def __init__(self, replay: Replay, options: Options) -> None:
        self._replay, self._options = replay, options
        self._follower = ExchangeFollower(replay, Rules(options.blocks, is_patient=True), options.max_hidden)
        self._respond = cache(self._response)
        self.inputs = replay.interface.known_inputs()
        self.left_out: dict[Label, str] = {}
        """Inputs whose response is somewhere undefined, with the reason."""
        try:
            self._opening = self._listen(self._follower.start())
        except (_Unfit, _Undefined) as reason:
            _does_not_apply(f"at the start, {reason}")
        while not (machine := self._machine()):
            self.inputs = [label for label in self.inputs if label not in self.left_out]
        self.machine = machine

    def walk(self, word: Word) -> Walk:
        """A sequence from the first initial configuration that gives these inputs."""
        response = self._opening
        labels = [*response.outputs, SILENCE]
        for symbol in word:
            response = self._respond(response.rest, self.inputs[symbol])
            labels += [self.inputs[symbol], *response.outputs, SILENCE]
        return self._follower.walk(self._follower.follow(labels, 0))

    def _machine(self) -> Mealy | None:
        """The minimal one, or None if an input had to be left out."""
        if not self.inputs:
            reasons = (f"{self._spell([label])}: {why}" for label, why in self.left_out.items())
            _does_not_apply(f"no input has a response everywhere ({next(reasons, 'there are none')})")
        targets, answers = list[list[int]](), list[list[Outputs]]()
        numbers, words, level = {self._opening.rest: 0}, {self._opening.rest: Word()}, [self._opening.rest]
        while level:
            self._prepare(level, len(numbers))
            states, level = level, []
            for state in states:
                if not (responses := self._responses(state, words[state])):
                    return None
                for symbol, (_, rest) in enumerate(responses):
                    if rest not in numbers:
                        numbers[rest], words[rest] = len(numbers), (*words[state][-_INPUTS_SHOWN:], symbol)
                        level.append(rest)
                targets.append([numbers[response.rest] for response in responses])
                answers.append([response.outputs for response in responses])
        return self._telling_states_apart(targets, answers)

    def _telling_states_apart(self, targets: list[list[int]], answers: list[list[Outputs]]) -> Mealy | None:
        """Answers that one implementation could give alike count as one. States must still differ then."""
        columns = list(zip(*answers, strict=True))
        exact = [{answer: number for number, answer in enumerate(dict.fromkeys(each))} for each in columns]
        classes = [_confusable(list(numbers)) for numbers in exact]

        def minimal(tables: list[dict[Outputs, int]]) -> Mealy:
            outputs = [[table[each] for table, each in zip(tables, row, strict=True)] for row in answers]
            return Mealy(targets, outputs).minimal()

        machine = minimal(classes)
        if classes == exact or len(machine.states) == len(minimal(exact).states):
            return machine
        vague = next(n for n, (one, other) in enumerate(zip(classes, exact, strict=True)) if one != other)
        why = "some states differ only in an undefined value in its answers, or in the order of points"
        self.left_out[self.inputs[vague]] = why
        return None

    def _prepare(self, level: list[Front], known: int) -> None:
        if known * len(self.inputs) > self._options.limit:
            size = f"{len(self.inputs):,} inputs in at least {known:,} states"
            raise Stopped(Cause.WORDS, f"a complete suite would have to try {size}")
        self._replay.space.watch.activity = f"finding what a tester sees: {known:,} states"
        places = sorted({place for front in level for place in front.places})
        offers = [(message,) for message in map(self._replay.interface.message, self.inputs) if message]
        for offered in offers:
            self._replay.prepare(places, offered)
        arcs = (arc for offered in offers for place in places for arc in self._replay.arcs(place, offered))
        self._replay.prepare(sorted({arc.target for arc in arcs if arc.target >= 0}), ())

    def _responses(self, state: Front, word: Word) -> list[Response]:
        responses = []
        for symbol, label in enumerate(self.inputs):
            try:
                responses.append(self._respond(state, label))
            except _Undefined as reason:
                self.left_out[label] = str(reason)
            except _Unfit as reason:
                given = self._spell([self.inputs[each] for each in (*word[-_INPUTS_SHOWN:], symbol)])
                _does_not_apply(f"after {'... ' if len(word) > _INPUTS_SHOWN else ''}{given}, {reason}")
        return responses if len(responses) == len(self.inputs) else []

    def _response(self, state: Front, label: Label) -> Response:
        response = self._listen(self._follower.after(state, label).after)
        if any(node.waiting for node in response.rest.nodes):
            message = self._replay.interface.message(label)
            is_open = message and self._replay.interface.gates[message.port].is_open
            raise _Undefined(
                "some state does not take it" if is_open else "it can find the one before it still queued"
            )
        return response

    def _listen(self, front: Front) -> Response:
        """Hear the outputs up to the next silence, of which there must be only one way."""
        follower, heard, seen = self._follower, list[Label](), set[Front]()
        while front not in seen and len(seen) < follower.budget:
            seen.add(front)
            closure, possible = follower.closure(front), follower.observations(front)
            for _, step, target in closure.blocked:
                names = " and ".join(firing.name for firing in step)
                raise _Undefined(f"it can lead to {names}, which {'is cut' if target == CUT else 'fails'}")
            if not closure.is_complete:
                raise _Unfit(f"more than {follower.budget:,} configurations follow without an input")
            if len(possible) > 1:
                raise self._ambiguous(front, heard, possible)
            front = follower.after(front, possible[0]).after
            if possible[0] == SILENCE:
                return Response(tuple(heard), front)
            heard.append(possible[0])
        raise _Unfit("it never comes to rest")

    def _ambiguous(self, front: Front, heard: list[Label], possible: list[Label]) -> _Unfit:
        def answer(label: Label) -> str:
            outputs, here = list(heard), front
            while label != SILENCE and len(outputs) < len(heard) + _OUTPUTS_SHOWN:
                outputs.append(label)
                here = self._follower.after(here, label).after
                label = (self._follower.observations(here) or [SILENCE])[-1]
            return self._spell(outputs) or "nothing"

        one, other = map(answer, sorted(possible, key=lambda label: label != SILENCE)[:2])
        is_timed = any(each.delay for each in self._replay.space.program.specification.transitions)
        remark = " (a delayed transition may fire at any time, or never)" if is_timed else ""
        return _Unfit(f"the behaviour is not deterministic: it may give {one} or {other}{remark}")

    def _spell(self, labels: Sequence[Label]) -> str:
        return " ".join(map(self._replay.interface.spell, labels))


def _confusable(answers: list[Outputs]) -> dict[Outputs, int]:
    """A number for each answer, which is the same for those that one observation could match."""
    by_point = [tuple(sorted(answer, key=lambda label: label.point)) for answer in answers]
    firsts: dict[Outputs, int] = {}
    numbers = [firsts.setdefault(each, number) for number, each in enumerate(by_point)]
    vague = [n for n, answer in enumerate(answers) if any(None in label.values for label in answer)]
    for one, other in product(vague, range(len(answers))):
        if len(by_point[one]) == len(by_point[other]) and all(
            map(_overlap, by_point[one], by_point[other], strict=True)
        ):
            kept, dropped = sorted((numbers[one], numbers[other]))
            numbers = [kept if number == dropped else number for number in numbers]
    return dict(zip(answers, numbers, strict=True))


def _overlap(one: Label, other: Label) -> bool:
    """Whether some output matches both."""
    filled = [b if a is None else a for a, b in zip(one.values, other.values, strict=False)]
    return one[:-1] == other[:-1] and values_match(filled, other.values)


def _does_not_apply(reason: str) -> NoReturn:
    raise OptionError("complete", f"it does not apply: {reason}")
