"""From a formula of LTL to an automaton that accepts the runs on which it holds.

This is the tableau construction, with generalised Büchi acceptance on transitions (Couvreur, 1999). A state
is the set of formulas that the rest of the run must satisfy. Each is split into what must be true now and
what is left for later: `a until b` is `b`, or else `a` and `next (a until b)`. A run is accepted unless it
puts some `until` off for ever.
"""

from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from estelle.analysis.formulas import Composite, Formula
from estelle.graph.components import components
from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.support.stops import Cause, Stopped

Letter = int
"""What is so at one moment. Bit 2n says that proposition n is true, and bit 2n + 1 that it is false."""
MOST_PROPOSITIONS = 31
_TRUTHS = int("01" * MOST_PROPOSITIONS, 2)
_MOST_STATES, _MOST_WAYS, _MOST_PROMISES = 2000, 2000, 62
_TOO_LARGE = "the formula is too large for an automaton; split it into several properties"


class Form(IntEnum):
    LITERAL, AND, OR, NEXT, UNTIL, RELEASE = range(6)


class Normal(NamedTuple):
    """A formula in which only propositions are negated."""

    operator: Form
    operands: tuple[Normal, ...] = ()
    literal: Letter = 0


TRUE, FALSE = Normal(Form.AND), Normal(Form.OR)


def normal(
    formula: Formula, proposition: Callable[[Formula], int | None], *, negated: bool = False
) -> Normal:
    """`proposition` numbers the parts that are to be taken as a whole, and gives None for the others."""
    if (number := proposition(formula)) is not None:
        return Normal(Form.LITERAL, (), 1 << 2 * number + negated)
    assert isinstance(formula, Composite)
    word, (first, *others), _ = formula
    head = normal(first, proposition, negated=negated != (word in ("not", "implies")))
    parts = (head, *(normal(each, proposition, negated=negated) for each in others))
    match word, negated:
        case "not", _:
            return head
        case "next", _:
            return Normal(Form.NEXT, parts)
        case ("always", False) | ("eventually", True):
            return Normal(Form.RELEASE, (FALSE, head))
        case "always" | "eventually", _:
            return Normal(Form.UNTIL, (TRUE, head))
        case "until", _:
            return Normal(Form.RELEASE if negated else Form.UNTIL, parts)
        case "unless", _:  # `a unless b` is `b release (a or b)`.
            either = Normal(Form.AND if negated else Form.OR, parts)
            return Normal(Form.UNTIL if negated else Form.RELEASE, (parts[1], either))
    return Normal(Form.AND if (word == "and") != negated else Form.OR, parts)


def holds_for_ever(formula: Normal, letter: Letter) -> bool:
    """On the run that repeats one letter."""
    if formula.operator is Form.LITERAL:
        return bool(formula.literal & letter)
    if formula.operator in (Form.AND, Form.OR):
        return (all if formula.operator is Form.AND else any)(
            holds_for_ever(e, letter) for e in formula.operands
        )
    return holds_for_ever(formula.operands[-1], letter)


class _Way(NamedTuple):
    """One way to satisfy some formulas."""

    now: Letter = 0
    later: frozenset[Normal] = frozenset()
    put_off: frozenset[Normal] = frozenset()

    def covers(self, other: _Way) -> bool:
        return not self.now & ~other.now and self.later <= other.later and self.put_off <= other.put_off


def _simplest(ways: Iterable[_Way]) -> list[_Way]:
    kept: list[_Way] = []
    for way in sorted(dict.fromkeys(ways), key=lambda w: w.now.bit_count() + len(w.later) + len(w.put_off)):
        if not way.now >> 1 & way.now & _TRUTHS and not any(each.covers(way) for each in kept):
            kept.append(way)
        if len(kept) > _MOST_WAYS:
            raise Stopped(Cause.OTHER, _TOO_LARGE)
    return kept


def _both(ones: list[_Way], others: list[_Way]) -> list[_Way]:
    if len(ones) * len(others) > 20 * _MOST_WAYS:
        raise Stopped(Cause.OTHER, _TOO_LARGE)
    return _simplest(
        _Way(a.now | b.now, a.later | b.later, a.put_off | b.put_off) for a in ones for b in others
    )


def _ways_of(formula: Normal, known: Callable[[Normal], list[_Way]]) -> list[_Way]:
    operator, operands, literal = formula
    if operator is Form.LITERAL:
        return [_Way(literal)]
    if operator is Form.NEXT:
        return [_Way(0, frozenset(operands))]
    parts, itself = list(map(known, operands)), frozenset([formula])
    if operator is Form.AND:
        return reduce(_both, parts, [_Way()])
    if operator is Form.OR:
        return _simplest(way for ways in parts for way in ways)
    if operator is Form.UNTIL:
        return _simplest([*parts[1], *_both(parts[0], [_Way(0, itself, itself)])])
    return _both(parts[1], [*parts[0], _Way(0, itself)])


class Transitions(NamedTuple):
    """State q has those from `offsets[q]` up to `offsets[q + 1]`. State 0 is the first."""

    offsets: Int64s
    guards: Int64s
    """The bits that the letter must have."""
    targets: Int32s


class Automaton:
    """Raises Stopped if it would be too large."""

    def __init__(self, formula: Normal, poll: Callable[[], None]) -> None:
        known: Callable[[Normal], list[_Way]] = cache(lambda each: _ways_of(each, known))
        self.states = [frozenset([formula])]
        numbers, offsets, ways = {self.states[0]: 0}, [0], list[_Way]()
        for state in self.states:
            poll()
            ways += reduce(_both, map(known, sorted(state)), [_Way()])
            for way in ways[offsets[-1] :]:
                if numbers.setdefault(way.later, len(self.states)) == len(self.states):
                    self.states.append(way.later)
            offsets.append(len(ways))
            if len(self.states) > _MOST_STATES:
                raise Stopped(Cause.OTHER, _TOO_LARGE)
        promises = sorted({each for way in ways for each in way.put_off})
        if len(promises) > _MOST_PROMISES:
            raise Stopped(Cause.OTHER, _TOO_LARGE)
        self.transitions = Transitions(
            np.array(offsets, np.int64),
            np.array([way.now for way in ways], np.int64),
            np.array([numbers[way.later] for way in ways], np.int32),
        )
        self.done = numbers.get(frozenset(), -1)
        """The state in which nothing more is asked, if there is one."""
        kept = [sum(1 << n for n, each in enumerate(promises) if each not in way.put_off) for way in ways]
        self.marks, self.all_marks = np.array(kept, np.int64), (1 << len(promises)) - 1
        """An accepted cycle has each bit on one of its transitions."""

    def cycling(self) -> Flags:
        """For each transition, whether it can lie on an accepted cycle, other than that of `done`."""
        offsets, _, targets = self.transitions
        component = components(offsets, targets)[0]
        sources = np.repeat(component, np.diff(offsets))
        stays, met = (
            (component[targets] == sources) & (targets != self.done),
            np.zeros(len(component), np.int64),
        )
        np.bitwise_or.at(met, sources[stays], self.marks[stays])
        accepted: Flags = stays & (met[sources] == self.all_marks)
        return accepted
