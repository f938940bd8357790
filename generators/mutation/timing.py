"""Whether one text does things only at the times that a specification allows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from math import ceil, gcd
from typing import Protocol

from fcce_generators.observable.actions import Action, actions_of
from fcce_generators.observable.inclusion import kernel
from fcce_generators.observable.inclusion.contender import Contender
from fcce_generators.observable.inclusion.labelled_graph import Move
from fcce_generators.observable.inclusion.search import Answer, Gap, gaps
from fcce_generators.observable.inclusion.ticking import TickingGraph
from fcce_generators.observable.inclusion.ways import ways_on
from fcce_generators.observable.prediction import Prediction

_TICKS_A_DELAY = 4
"""At least, so that a tick lies within the tolerance of a run."""
_MOST_TICKS_A_DELAY = 2_000
_REHEARSED = 6


class TimedRuns(Protocol):
    """Real runs of a test against the text, which confirm what a search suspects."""

    def can_fail(self, actions: Sequence[Action]) -> bool:
        """Some run fails by a wrong time."""

    def only_fails(self, actions: Sequence[Action]) -> bool:
        """That comes soon, and no run that is tried passes."""


class Timing:
    def __init__(self, specification: Contender, other: Contender, runs: TimedRuns | None = None) -> None:
        """Without `runs`, no wrong time is confirmed."""
        self._specification, self._other, self.runs = specification, other, runs

    @cached_property
    def is_same(self) -> bool:
        """It starts, stops and fires timers only as the specification does, or times are not judged."""
        if not (self._other.tester.judges_times and self._specification.program.has_delays):
            return True
        ours, effort = self._specification.timed.bounded, replace(self._other.full, lockstep=True)
        for theirs in self._other.timed.ever_larger_graphs():
            if ours.is_identical(theirs):
                return True
            searches = (gaps(theirs, ours, each, is_specified=False) for each in (effort, self._other.brief))
            if Answer.SHOWN not in map(next, searches):
                return False
        return theirs.is_whole

    @cached_property
    def _tick(self) -> Fraction:
        """It divides every bound, unless that makes too many."""
        own, others = (each.timed.delays for each in (self._specification, self._other))
        bounds = own | others or {1}
        unit, shortest = gcd(*bounds), min(own or bounds)
        tick = Fraction(unit, ceil(_TICKS_A_DELAY * unit / shortest))
        finest = Fraction(max(bounds), _MOST_TICKS_A_DELAY)
        return tick if tick >= finest else max(finest, Fraction(shortest, 2 * _TICKS_A_DELAY))

    @cached_property
    def ours(self) -> TickingGraph:
        return self._specification.timed.ticking(self._tick, kernel.QUIESCENT | kernel.ON_CYCLE)

    @cached_property
    def _theirs(self) -> TickingGraph:
        return self._other.timed.ticking(self._tick, kernel.QUIESCENT)

    def offences(self, *, races: bool) -> Iterator[Gap | Answer]:
        """What it may do at a wrong time, or at any, and then how the search ended."""
        if self.is_same:
            return iter([Answer.SHOWN])
        return self._gaps(self._theirs, self.ours, races=races, is_specified=False)

    def is_about_time(self, offence: Gap | Answer) -> bool:
        return (
            isinstance(offence, Gap) and self._specification.judge.follow(offence.word.shown).refused is None
        )

    def failing_tests(self, offences: Iterable[Gap | Answer]) -> Iterator[tuple[Gap, list[Move]]]:
        """Paths of `ours` that lead to an offence and wait for an output, and that some run fails by time."""
        timed = (each for each in offences if isinstance(each, Gap) and self.is_about_time(each))
        tests = ((gap, way) for gap in timed for way in ways_on(self.ours, gap.word.codes[:-1].tolist()))
        for gap, way in islice(tests, _REHEARSED if self.runs else 0):
            actions = actions_of(
                self.ours.encoder.replay, self.ours.walk(way).moves(), self.ours.tester.blocks
            )
            if self.runs and self.runs.can_fail(actions):
                yield gap, way

    def kills(self, actions: Sequence[Action], prediction: Prediction) -> bool:
        """Whether a test that no run fails by the order of events is sure to fail by a time."""
        if not self.runs or self.is_same or prediction is Prediction.UNDECIDED:
            return False
        return (self.runs.can_fail if prediction is Prediction.DEPARTS else self.runs.only_fails)(actions)

    @property
    def can_keep_to_any_plan(self) -> bool:
        """Whatever the specification can do for a tester who never races, it can do at the same times."""
        if (program := self._specification.program).has_delays and not program.is_timed:
            return False  # Its sequences may fire timers in an order that their times do not allow.
        return next(self._gaps(self.ours, self._theirs, races=False, is_specified=True)) is Answer.SHOWN

    def _gaps(
        self, lead: TickingGraph, follower: TickingGraph, *, races: bool, is_specified: bool
    ) -> Iterator[Gap | Answer]:
        effort = replace(self._specification.full, races=races)
        bounds = self._specification.timed.delays | self._other.timed.delays
        is_proof = lead.is_whole and not any(bound % self._tick for bound in bounds)
        searches = (
            gaps(lead, follower, replace(effort, lockstep=each), is_specified=is_specified)
            for each in (True, False)
        )
        is_alike = next(next(searches)) is Answer.SHOWN
        for found in [Answer.SHOWN] if is_alike else next(searches):
            yield Answer.UNDECIDED if found is Answer.SHOWN and not is_proof else found
