"""Whether one text does things only at the times that a specification allows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property
from itertools import accumulate, islice
from math import ceil, gcd
from typing import NamedTuple, Protocol

import numpy as np

from estelle.space.walks import Walk
from fcce_generators.observable.actions import Action, Send
from fcce_generators.observable.clocks import Interval
from fcce_generators.observable.inclusion import kernel
from fcce_generators.observable.inclusion.contender import Contender, TimedContender
from fcce_generators.observable.inclusion.labelled_graph import Hop
from fcce_generators.observable.inclusion.search import Answer, Gap, follow, gaps
from fcce_generators.observable.inclusion.ticking import TickingGraph
from fcce_generators.observable.inclusion.ways import ways_on
from fcce_generators.observable.prediction import Prediction

_TICKS_A_DELAY = 4
"""At least, so that a tick lies within the tolerance of a run."""
_MOST_TICKS_A_DELAY = 2_000
_SUSPECTS = 60


class TimedRuns(Protocol):
    """Real runs of a test against the text, which confirm what a search suspects."""

    def can_fail(self, actions: Sequence[Action]) -> bool:
        """Some run fails by a wrong time."""

    def only_fails(self, actions: Sequence[Action]) -> bool:
        """That comes soon, and no run that is tried passes."""


class Timing:
    def __init__(self, specification: Contender, other: Contender, runs: TimedRuns | None = None) -> None:
        """Without `runs`, no test is known to fail by a time."""
        self._specification, self._other, self.runs = specification, other, runs
        self.search = cache(self._search)

    @property
    def proves_conformance(self) -> bool:
        """Its times are judged, and `is_same` has left nothing to search."""
        return self._other.tester.judges_times and self._specification.program.is_timed and self.is_same

    @cached_property
    def is_same(self) -> bool:
        """Times are not judged, or it does only what the specification can, even with its timers seen.

        Seeing timers start, stop and fire keeps the sets small, so this is often the quickest proof of all.
        """
        if not (self._other.tester.judges_times and self._specification.program.has_delays):
            return True
        ours, effort = self._specification.timed.bounded, self._other.full
        for theirs in self._other.timed.ever_larger_graphs():
            if ours.is_identical(theirs):
                return True
            efforts = replace(effort, lockstep=True), effort
            if Answer.SHOWN not in (next(gaps(theirs, ours, each, is_specified=False)) for each in efforts):
                return False
        return theirs.is_whole

    @cached_property
    def _grids(self) -> list[Grid]:
        """Long ticks give the plainest offences. Only those within the tolerance prove that there is none."""
        pair = self._specification.timed, self._other.timed
        bounds = pair[0].delays | pair[1].delays or {1}
        unit, shortest = gcd(*bounds), min(pair[0].delays or bounds)
        ticks = [Fraction(unit), Fraction(unit, ceil(_TICKS_A_DELAY * unit / shortest))]
        if ticks[-1] < (finest := Fraction(max(bounds), _MOST_TICKS_A_DELAY)):
            ticks = [max(finest, Fraction(shortest, 2 * _TICKS_A_DELAY))]
        return [Grid(*pair, tick) for tick in dict.fromkeys(ticks)]

    def _search(self, *, races: bool) -> Suspects:
        """For what it may do at a wrong time, or at any."""
        found = Suspects([Answer.SHOWN])
        for grid in () if self.is_same else self._grids:
            found = Suspects(list(islice(grid.gaps(races=races), _SUSPECTS)), grid, found.grid)
            if not found.is_clear:
                break
        return found

    def kills(self, actions: Sequence[Action], prediction: Prediction) -> bool:
        """Whether a test that no run fails by the order of events is sure to fail by a time."""
        if not self.runs or self.is_same or prediction is Prediction.UNDECIDED:
            return False
        races = any(isinstance(action, Send) and action.is_racing for action in actions)
        if self.search(races=races).is_clear:
            return False
        return (self.runs.can_fail if prediction is Prediction.DEPARTS else self.runs.only_fails)(actions)

    @property
    def can_keep_to_any_plan(self) -> bool:
        """Whatever the specification can do for a tester who never races, it can do at the same times."""
        if (program := self._specification.program).has_delays and not program.is_timed:
            return False  # Its sequences may fire timers in an order that their times do not allow.
        return next(self._grids[-1].gaps(races=False, is_specified=True)) is Answer.SHOWN


class Grid:
    """Both texts with ticks of one length."""

    def __init__(self, specification: TimedContender, other: TimedContender, tick: Fraction) -> None:
        self._specification, self._other, self.tick = specification, other, tick

    @cached_property
    def ours(self) -> TickingGraph:
        return self._specification.ticking(self.tick, kernel.QUIESCENT | kernel.ON_CYCLE)

    @cached_property
    def _theirs(self) -> TickingGraph:
        return self._other.ticking(self.tick, kernel.QUIESCENT)

    def gaps(self, *, races: bool, is_specified: bool = False) -> Iterator[Gap | Answer]:
        """What only the other can do, or with `is_specified`, only the specification."""
        lead, follower = (self.ours, self._theirs) if is_specified else (self._theirs, self.ours)
        effort = replace(self._specification.full, races=races)
        is_rounded = any(bound % self.tick for bound in self._specification.delays | self._other.delays)
        alike = next(gaps(lead, follower, replace(effort, lockstep=True), is_specified=is_specified))
        rest = gaps(lead, follower, effort, is_specified=is_specified)
        for found in [alike] if alike is Answer.SHOWN else rest:
            yield Answer.UNDECIDED if found is Answer.SHOWN and (is_rounded or not lead.is_whole) else found

    def is_beyond_tolerance(self, gap: Gap) -> bool:
        """Whether a run's oracle rejects it for its times, once any silence has lasted as long as it can."""
        codes, oracle = gap.word.codes.tolist(), self._specification.oracle()
        if gap.label == kernel.TICK:
            longer = np.array(codes + [kernel.TICK] * (codes.count(kernel.TICK) + 1))
            follow(self._theirs, gap.word._replace(codes=longer), self._other.full)
            codes = [*longer[: self._theirs.notes[kernel.POSITION]].tolist(), kernel.SILENCE]
        ticks = accumulate(code == kernel.TICK for code in codes)
        for label, count in zip(map(gap.word.labels.get, codes), ticks, strict=True):
            now = float(count * self.tick) * self._specification.scale.seconds_a_unit
            if label and not oracle.accepts(label, Interval(now, now)):
                return not oracle.doubt and bool(oracle.objection or oracle.rests_on_time(label))
        return False


class Suspects(NamedTuple):
    gaps: list[Gap | Answer]
    """The nearest, and then how the search ended, if it did."""
    grid: Grid | None = None
    cleared: Grid | None = None
    """A coarser one, which had no gap."""

    @property
    def is_clear(self) -> bool:
        return self.gaps == [Answer.SHOWN]

    @property
    def doubt(self) -> str:
        """Why no verdict follows, if none of them is an offence."""
        if self.gaps != [Answer.UNDECIDED]:
            return "the timers differ, though no run was found that shows it beyond the tolerance"
        if self.cleared:
            return f"the timers differ; they agree where inputs come at multiples of {self.cleared.tick}"
        return "the timers differ, and there are too many times to try"

    def offences(self) -> Iterator[Gap]:
        """Those that a run would reject for their times."""
        found = (each for each in self.gaps if isinstance(each, Gap))
        return filter(self.grid.is_beyond_tolerance, found) if self.grid else found

    def tests(self, offence: Gap) -> Iterator[tuple[Walk, list[Hop]]]:
        """Sequences of the specification that lead there and wait for an output, each with its path."""
        if self.grid:
            ways = ways_on(self.grid.ours, offence.word.codes[:-1].tolist())
            yield from ((self.grid.ours.walk(way), way) for way in ways)
