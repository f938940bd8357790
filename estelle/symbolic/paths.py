"""Finding every path through some code by concolic execution.

The code is run on traced numbers. For each test on its path, the solver finds values that go the same way up
to that test and then the other way, and the code is run on those. Further values lie at both sides of each
test's boundary.
"""

import sys
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count, islice
from types import CodeType
from typing import Any, NamedTuple

from estelle.symbolic.solver import GaveUp, solve
from estelle.symbolic.terms import AND, NOT, Evaluation, Term, Values, condition, constant, in_order, term
from estelle.symbolic.tracing import ADD, EQUAL, LESS, Number, Operation, Tape, Traced

FEW_VALUES = 256
"""Where code needs the exact value of a number, as an index does, all are tried if there are no more."""
_SOME_VALUES = 24
_SITE_FRAMES = 12
_TURNS = 8
"""A test that a loop repeats counts as a new one so many times."""
_HOPELESS = 3
"""The questions that the solver may give up on, before no more are asked."""


class Decision(NamedTuple):
    test: Term
    holds: bool
    site: Hashable
    """Where the code asked, and how often it had done so before."""
    span: tuple[int, int] | None = None
    """If the code took a number's exact value, the values that it could have had."""

    @property
    def condition(self) -> Term:
        return condition(self.test, self.holds)


class PathTape(Tape):
    def __init__(self, values: Values) -> None:
        super().__init__()
        self.decisions: list[Decision] = []
        self.values = Evaluation(values)
        self._numbers: dict[Term, Traced] = {}
        self._visits = Counter[Hashable]()

    def number(self, part: Term, bounds: tuple[int, int] | None = None) -> Traced:
        """A variable, or a term that another tape made, within the bounds that it had there."""
        if part not in self._numbers:
            self._numbers[part] = Traced(self, part, self.values[part], *(bounds or part.operands[1:]))
        return self._numbers[part]

    def release(self, number: Traced) -> Number:
        return number if number.low < number.high else number.value

    def _constant(self, value: int) -> Term:
        return constant(value)

    def _note_computation(self, operation: Operation) -> Term:
        return term(*operation)

    def _note_test(self, operation: Operation, holds: bool) -> None:
        self.decisions.append(Decision(term(*operation), holds, self._site()))

    def _note_pin(self, number: Traced) -> None:
        test = term(EQUAL, number.register, constant(number.value))
        self.decisions.append(Decision(test, True, self._site(), (number.low, number.high)))

    def _site(self) -> Hashable:
        """The instructions under way, up to the innermost one of generated code."""
        frame, site = sys._getframe(3), list[Hashable]()
        while len(site) < _SITE_FRAMES and frame.f_back:
            site.append((id(frame.f_code), _position(frame.f_code, frame.f_lasti)))
            if frame.f_code.co_filename.startswith("<"):
                break
            frame = frame.f_back
        self._visits[key := tuple(site)] += 1
        return key, min(self._visits[key], _TURNS)


@dataclass(eq=False)
class Course[Effect]:
    """One run: its values, the path that they took, and what the code gave."""

    values: Values
    decisions: list[Decision]
    effect: Effect

    @property
    def conditions(self) -> tuple[Term, ...]:
        return tuple(decision.condition for decision in self.decisions)

    @property
    def ways(self) -> set[Hashable]:
        """The way that it went at each site."""
        return {(decision.site, decision.holds) for decision in self.decisions}


@dataclass(eq=False)
class _Fork:
    """A node of the tree of paths. It has a child for each decision that was seen there."""

    children: dict[tuple[Term, bool], _Fork] = field(default_factory=dict)


class _Goal(NamedTuple):
    course: Course[Any]
    depth: int
    fork: _Fork
    span: tuple[int, int] | None
    """The values to find one of, at a fork that takes an exact value."""


class PathFinder[Effect]:
    def __init__(
        self,
        run: Callable[[PathTape], Effect],
        most_paths: int,
        given: Sequence[Term] = (),
        preferred: Values | None = None,
    ) -> None:
        """All values must meet the `given` conditions, and keep the `preferred` ones where they can."""
        self._run, self._most, self._given, self._preferred = run, most_paths, given, preferred
        self.paths: dict[_Fork, list[Course[Effect]]] = {}
        """The courses of each path, by its end."""
        self.landmarks: set[Course[Effect]] = set()
        """The courses of the seeds, and those at boundaries."""
        self._root, self._tried = _Fork(), dict[frozenset[tuple[Term, int]], Course[Effect]]()
        self._goals: list[tuple[int, int, _Goal]] = []
        self._order, self._ways = count(), set[Hashable]()
        self._failures, self._is_cut = 0, False

    @property
    def is_complete(self) -> bool:
        """Every value goes one of the ways that were found."""
        return not (self._goals or self._failures or self._is_cut)

    @property
    def representatives(self) -> list[Course[Effect]]:
        """The landmarks, and the first course of each path that has none."""
        return [
            each
            for path in self.paths.values()
            for each in [c for c in path if c in self.landmarks] or path[:1]
        ]

    def explore(self, seeds: Iterable[Values], weight: Callable[[Effect], int]) -> None:
        """Find the paths, and then values at both sides of each test's boundary.

        There the other tests go as on the weightiest path that has it, if they can, so that this one decides.
        """
        self.landmarks.update(map(self.attempt, seeds))
        deque(self.further_courses(), 0)
        self.landmarks.update(self._boundary_courses(weight))

    def vary(self, variables_of: Callable[[Effect], frozenset[Term]], preferred: Values) -> None:
        """Give a second value to some variables, on each path where those have but one so far."""
        for path in list(self.paths.values()):
            courses = [each for each in path if each in self.landmarks] or path[:1]
            first = courses[0]
            alike = [
                v
                for v in in_order(variables_of(first.effect))
                if len({each.values[v] for each in courses}) == 1
            ]
            same = term(AND, *(term(EQUAL, each, constant(first.values[each])) for each in alike))
            with suppress(GaveUp):
                if alike and (found := solve([term(NOT, same)], first.conditions, preferred)):
                    self.landmarks.update([first, self.attempt({**first.values, **found})])

    def attempt(self, values: Values) -> Course[Effect]:
        if (key := frozenset(values.items())) in self._tried:
            return self._tried[key]
        effect = self._run(tape := PathTape(values))
        course, fork = Course(values, tape.decisions, effect), self._root
        self._tried[key] = course
        self._ways |= course.ways
        for depth, decision in enumerate(course.decisions):
            if decision[:2] not in fork.children:
                fork.children[decision[:2]] = _Fork()
                self._add_goals(_Goal(course, depth, fork, None), decision)
            fork = fork.children[decision[:2]]
        self.paths.setdefault(fork, []).append(course)
        return course

    def _add_goals(self, goal: _Goal, decision: Decision) -> None:
        """Ways that no path has gone come first, and exact values last."""
        if not decision.span:
            is_known = (decision.site, not decision.holds) in self._ways
            heappush(self._goals, (is_known, next(self._order), goal))
            return
        value, known = _pinned(decision.test), [_pinned(test) for test, _ in goal.fork.children]
        low = max((each + 1 for each in known if each < value), default=decision.span[0])
        high = min((each - 1 for each in known if each > value), default=decision.span[1])
        for span in ((low, value - 1), (value + 1, high)):
            if span[0] <= span[1]:
                heappush(self._goals, (2, next(self._order), goal._replace(span=span)))

    def further_courses(self) -> Iterator[Course[Effect]]:
        """One for each path that the attempts so far have not taken, while the budget lasts."""
        while self._goals and len(self.paths) < self._most and self._failures < _HOPELESS:
            course, depth, fork, span = heappop(self._goals)[2]
            decision = course.decisions[depth]
            if not (span and decision.span):
                goals = [] if len(fork.children) > 1 else [condition(decision.test, not decision.holds)]
            elif any(span[0] <= _pinned(test) <= span[1] for test, _ in fork.children):
                goals = []
            elif decision.span[1] - decision.span[0] >= FEW_VALUES and len(fork.children) >= _SOME_VALUES:
                goals, self._is_cut = [], True
            else:
                number = decision.test.operands[0]
                goals = [term(LESS, constant(span[0] - 1), number), term(LESS, number, constant(span[1] + 1))]
            try:
                if goals and (found := self._solve(goals, course, course.decisions[:depth])):
                    yield self.attempt(found)
            except GaveUp:
                self._failures += 1
        while self._goals and not (goal := self._goals[0][2]).span and len(goal.fork.children) > 1:
            heappop(self._goals)

    def _solve(self, goals: list[Term], course: Course[Any], kept: list[Decision]) -> Values | None:
        found = solve(goals, [*self._given, *(decision.condition for decision in kept)], self._preferred)
        return None if found is None else {**course.values, **found}

    def _boundary_courses(self, weight: Callable[[Effect], int]) -> Iterator[Course[Effect]]:
        firsts = sorted(
            (courses[0] for courses in self.paths.values()),
            key=lambda t: (-weight(t.effect), -len(t.decisions)),
        )
        homes = {
            d.test: (course, depth)
            for course in reversed(firsts)
            for depth, d in enumerate(course.decisions)
            if not d.span
        }
        for test, (course, depth) in list(homes.items())[: self._most]:
            before, after = course.decisions[:depth], course.decisions[depth + 1 :]
            for edge in _edges(test):
                try:
                    found = self._solve([edge], course, before + after) or self._solve([edge], course, before)
                except GaveUp:
                    return
                if found:
                    yield self.attempt(found)


@lru_cache(maxsize=1 << 12)
def _position(code: CodeType, offset: int) -> Hashable:
    """In the source. The offset itself changes once Python has specialised the instruction."""
    return next(islice(code.co_positions(), offset // 2, None))


def _pinned(test: Term) -> int:
    value: int = test.operands[1].operands[0]
    return value


def _edges(test: Term) -> list[Term]:
    """Equations that put a comparison's two sides next to each other."""
    left, right = test.operands
    edges = [term(EQUAL, term(ADD, left, constant(1)), right), term(EQUAL, left, right)]
    return edges if test.operation == LESS else [*edges, term(EQUAL, left, term(ADD, right, constant(1)))]
