"""Proving, for all values, that one text can do whatever another does, where wide values are kept.

Both are run on the same traced numbers, from the start and then from each pair of states that this leads to.
A state holds terms, which are renamed so that it recurs. It forgets the conditions on them, and so stands for
more configurations than can be reached. That can make a proof fail, but not succeed.

It applies where one instance moves, and only on an input or a timer, as a protocol's endpoint does. No step
then hides or joins another, so the schedule plays no part.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from estelle.runtime import links
from estelle.runtime.instances import Message, Place, Value
from estelle.runtime.splitting import MOST_PATHS, choices_of, unknowns_of
from estelle.runtime.steps import Firing
from estelle.runtime.unknowns import Overlay, WithHead, mapped
from estelle.space.space import Space
from estelle.symbolic.paths import PathFinder, PathTape
from estelle.symbolic.terms import CONSTANT, VARIABLE, Evaluation, Term, constant, term, variable
from estelle.symbolic.tracing import FLOOR_DIVIDE, LESS, REMAINDER, Traced

_MOST_STATES, _MOST_INPUTS = 200, 200
_DEEPEST_TERM = 8
"""A deeper one gives way to a variable, so that a number which is counted up does not grow for ever."""

Changes = dict[Place, Value]
"""Since the start."""


class _Unproved(Exception):
    pass


class _Move(NamedTuple):
    name: Hashable
    """Of its transition, with the listed `any` values and the delay. None for a refusal."""
    shown: tuple[Value, ...] | None
    """The points, names and values of its outputs. None if it fails."""
    changes: Changes


class _Endpoint:
    def __init__(self, space: Space) -> None:
        program = space.program
        has_one_start = space.initial_count == 1 and not space.failed_starts
        if not (has_one_start and program.is_static) or program.settings.components:
            raise _Unproved
        self.program = program.with_settings(replace(program.settings, timeouts="any"))
        self.start = start = space.configuration(0)
        movers = [each for each in start.instances() if each.body.transitions]
        if len(movers) != 1 or any(map(start.head, movers[0].queues)):
            raise _Unproved
        self._instance = movers[0]
        self.inputs = dict(islice(self._inputs(), _MOST_INPUTS))
        if len(self.inputs) == _MOST_INPUTS or self.program.assumptions():
            raise _Unproved

    def _inputs(self) -> Iterator[tuple[Hashable, Message]]:
        """With OPEN cells, each under a name that the other text has for it too."""
        for port in self._instance.ports:
            gate, far = links.route(self.start, port, self.program.settings.closed)
            for interaction in port.type.interactions(sent=False) if isinstance(far, links.Outside) else ():
                for row in self.program.inputs.rows(interaction, {}):
                    message = Message(port, interaction, row)
                    name = repr(gate).lower(), interaction.name.lower(), row, *unknowns_of(message).variables
                    yield name, message

    def moves(self, changes: Changes, given: Hashable, tape: PathTape) -> tuple[list[_Move], bool]:
        """On an input, or with None on none. Also says whether other values of a choice may give others."""
        if message := self.inputs.get(given):
            message = message._replace(cells=unknowns_of(message).traced(tape))
        reader, moves, chooses = WithHead(Overlay(self.start, changes, tape), message), [], False
        attempts = self.program.splitter.attempts(reader, self._instance, message and message.interaction)
        for attempt in attempts:
            name = attempt.transition.name.lower()
            choices = choices_of(attempt, (1, *name.encode()))  # Its namesake gets the same variables.
            chooses |= bool(choices.variables)
            outcomes = attempt._replace(values=choices.traced(tape)).outcomes(self.program, reader)
            for (firing,), store, _ in filter(None, outcomes):
                if store.appended or (firing.firm and not message):
                    raise _Unproved
                moves.append(
                    _Move((name, attempt.values, firing.delay), _shown(firing), changes | store.written)
                )
        return moves, chooses


def _shown(firing: Firing) -> tuple[Value, ...] | None:
    parts = (
        (repr(gate).lower(), sent.interaction.name.lower(), *sent.cells)
        for sent, _, gate in firing.outputs
        if gate
    )
    return None if firing.failure else tuple(chain.from_iterable(parts))


def _are_alike(one: _Move, other: _Move) -> bool:
    """To a tester. Comparing traced numbers forks the path, so any values that differ are found."""
    if one.shown is None or other.shown is None:
        return one.shown is other.shown
    return len(one.shown) == len(other.shown) and all(
        a == b for a, b in zip(one.shown, other.shown, strict=True) if not _is_one_term(a, b)
    )


def _is_one_term(one: Value, other: Value) -> bool:
    return isinstance(one, Traced) and isinstance(other, Traced) and one.register is other.register


class _Pair:
    """A state of each text, with the variables named in the order in which they occur."""

    def __init__(self, lead: Changes, follower: Changes, values: Evaluation) -> None:
        self._old_values, self._renamed = values, dict[Term, Term]()
        self._bounds: dict[Term, tuple[int, int]] = {}
        self.values: dict[Term, int] = {}
        """One way to meet the `conditions`."""
        self.states = [
            {place: mapped(state[place], self._kept) for place in sorted(state, key=repr)}
            for state in (lead, follower)
        ]
        terms = (
            frozenset((p, mapped(value, lambda n: n.register)) for p, value in s.items()) for s in self.states
        )
        self.key = (*terms, frozenset(self._bounds.items()))

    @property
    def conditions(self) -> list[Term]:
        """That each number lies within its bounds, which traced runs take for granted."""
        pairs = (
            ((constant(low - 1), part), (part, constant(high + 1)))
            for part, (low, high) in self._bounds.items()
        )
        return [term(LESS, *pair) for pair in chain.from_iterable(pairs)]

    def _kept(self, number: Traced) -> Value:
        if number.low == number.high:
            return number.value
        if not _is_plain(number.register):
            self._rename(number.register, number.low, number.high)
        part = self._rebuilt(number.register)
        return Traced(
            number.tape, part, number.value, *self._bounds.setdefault(part, (number.low, number.high))
        )

    def _rename(self, part: Term, low: int, high: int) -> None:
        if part not in self._renamed:
            fresh = self._renamed[part] = variable((-1, len(self.values)), low, high)
            self.values[fresh] = self._old_values[part]

    def _rebuilt(self, part: Term) -> Term:
        if part.operation == VARIABLE:
            self._rename(part, *part.operands[1:])
        if part in self._renamed or part.operation == CONSTANT:
            return self._renamed.get(part, part)
        return term(part.operation, *map(self._rebuilt, part.operands))


def _is_plain(part: Term, depth: int = _DEEPEST_TERM) -> bool:
    """It is not too deep, and has a value whatever its variables are."""
    if part.operation in (CONSTANT, VARIABLE):
        return True
    may_fail = part.operation in (FLOOR_DIVIDE, REMAINDER) and bool(part.operands[1].variables)
    return depth > 0 and not may_fail and all(_is_plain(each, depth - 1) for each in part.operands)


def always_follows(lead: Space, follower: Space, *, blocks: bool) -> bool:
    """Whether it is proved that the follower can show all that the lead can, at the same times."""
    try:
        ends = _Endpoint(lead), _Endpoint(follower)
        if ends[0].inputs.keys() != ends[1].inputs.keys():
            return False
        pairs = [_Pair({}, {}, Evaluation())]
        seen = {pairs[0].key}
        for pair, given in ((each, given) for each in pairs for given in (None, *ends[0].inputs)):
            follower.watch.poll()
            finder = PathFinder(
                partial(_answers, ends, pair, given, blocks), MOST_PATHS, pair.conditions, pair.values
            )
            for course in chain([finder.attempt(pair.values)], finder.further_courses()):
                for reached in course.effect:
                    pairs += [reached] * (reached.key not in seen)
                    seen.add(reached.key)
            if not finder.is_complete or len(pairs) > _MOST_STATES:
                return False
    except _Unproved:
        return False
    return True


def _answers(
    ends: tuple[_Endpoint, _Endpoint], pair: _Pair, given: Hashable, blocks: bool, tape: PathTape
) -> list[_Pair]:
    """Where each move of the lead leads, with one of the follower's that is alike."""
    states = [
        {place: Overlay(end.start, state, tape).read(place) for place in state}
        for end, state in zip(ends, pair.states, strict=True)
    ]
    (ours, _), (theirs, chooses) = (
        end.moves(state, given, tape) for end, state in zip(ends, states, strict=True)
    )
    if not given and {move.name for move in ours} != {move.name for move in theirs}:
        raise _Unproved  # Only the same timers, in every pair, are sure to keep the same times.
    refusals = [_Move(None, (), state) for state in states]
    reached = []
    for move in ours or refusals[:1]:
        # A follower that takes nothing may yet have to, with other values of its choice.
        options = theirs or ([] if ours and chooses else refusals[1:])
        if blocks:
            options = [each for each in options if bool(each.name) == bool(move.name)]
        ordered = sorted(
            (each for each in options if given or each.name == move.name),
            key=lambda each: each.name != move.name,
        )
        if not (answer := next((each for each in ordered if _are_alike(move, each)), None)):
            raise _Unproved
        reached += [(move.changes, answer.changes)] * (move.shown is not None)
    return [_Pair(*changes, tape.values) for changes in reached]
