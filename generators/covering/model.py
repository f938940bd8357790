"""The coverage model: a graph, explored as far as some criteria need, with their requirements."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from estelle.graph.digraph import Flags
from estelle.space.search import Search
from estelle.space.space import Space
from estelle.support.diagnostics import OptionError, did_you_mean
from estelle.support.stops import INTERRUPTED, Cause, Stopped
from fcce_generators.covering.problems import Problem
from fcce_generators.covering.requirements import Criterion, Requirements
from fcce_generators.options import PURPOSES, Options
from fcce_generators.sequences.paths import Extent

FIRST_INSTALMENT = 50_000
"""A graph this small is always explored whole, as that gives the shortest suites."""
_GROWTH = 4
SALVAGED = 5_000
"""The configurations that are kept after one of these stops: a suite for millions takes too much."""
_NO_ROOM_FOR_A_SUITE = Cause.INTERRUPT, Cause.TIME, Cause.MEMORY


class Status(IntEnum):
    COVERED, MISSED, INFEASIBLE, UNKNOWN, EXCLUDED = range(5)


class Subject:
    """One criterion on the graph."""

    def __init__(self, criterion: Criterion, requirements: Requirements) -> None:
        self.name = criterion.name
        self.sees_only_names = criterion.is_textual and not criterion.observes and self.name != PURPOSES
        """The names of the transitions that fired tell what was met."""
        self.requirements = requirements
        self.is_textual = criterion.is_textual
        self.with_races: Subject | None = None
        """The same criterion with inputs at any time. It decides what this graph does not reach."""

    @cached_property
    def problem(self) -> Problem:
        self.require_countable()
        return self.requirements.problem()

    @cached_property
    def feasible(self) -> Flags:
        return self.problem.feasible()

    @cached_property
    def excluded(self) -> Flags:
        count = self.requirements.count
        unwanted = {name.lower() for name in self.requirements.options.exclude}
        if not unwanted:
            return np.zeros(count, np.bool_)
        return np.array([name.lower() in unwanted for name in self.ids(range(count))], np.bool_)

    @cached_property
    def racing_numbers(self) -> dict[int, int]:
        """For each requirement that is not feasible here, its number with races."""
        if not (other := self.with_races):
            return {}
        theirs = {name: number for number, name in enumerate(other.ids(range(other.requirements.count)))}
        own = np.flatnonzero(~self.feasible).tolist()
        return {n: theirs[name] for n, name in zip(own, self.ids(own), strict=True) if name in theirs}

    @property
    def races(self) -> dict[int, int]:
        """The part of `racing_numbers` that a race can meet."""
        other = self.with_races
        return {
            n: m
            for n, m in self.racing_numbers.items()
            if other and other.feasible[m] and not self.excluded[n]
        }

    def _doubts(self, number: int) -> list[str]:
        if self.with_races and number in self.racing_numbers:
            return self.with_races.requirements.doubts(self.racing_numbers[number])
        return self.requirements.doubts(number)

    def ids(self, numbers: Iterable[int]) -> Iterator[str]:
        return (self.requirements.describe(number).id for number in numbers)

    def require_countable(self) -> None:
        count, extent = self.requirements.count, self.requirements.extent
        if extent is Extent.INFINITE:
            raise OptionError("max_length", f"without it {self.name} is infinite, as the graph has a cycle")
        if extent is not Extent.EXACT:
            raise Stopped(Cause.PATHS, f"{self.name} has {extent.value} {count:,} requirements")

    def statuses(self, covered: Flags) -> NDArray[np.int8]:
        """A Status for each requirement."""
        statuses = np.full(len(covered), Status.MISSED, np.int8)
        for number in np.flatnonzero(~self.feasible).tolist():
            statuses[number] = Status.UNKNOWN if self._doubts(number) else Status.INFEASIBLE
        statuses[list(self.races)] = Status.MISSED
        statuses[covered] = Status.COVERED
        statuses[self.excluded] = Status.EXCLUDED
        return statuses

    def reason(self, number: int, status: Status) -> str:
        if status is Status.UNKNOWN:
            return "not reached " + ", ".join(self._doubts(number))
        if status is Status.INFEASIBLE:
            return " ".join(["no sequence can meet it", *self.requirements.graph.conditions()])
        return "set aside" if status is Status.EXCLUDED else ""


def _salvaged(search: Search) -> Search:
    space, stop = search.space, search.stopped
    if not stop or len(space.nodes) <= SALVAGED:
        return search
    space.watch.limits = replace(space.watch.limits, configurations=SALVAGED)
    small = Search(Space(space.program, space.watch)).run()
    kept = f"only the first {SALVAGED:,} configurations were kept"
    small.stopped = stop._replace(detail=f"interrupted, so {kept}" if stop == INTERRUPTED else kept)
    return small


class CoverageModel:
    def __init__(
        self, space: Space, criteria: Sequence[Criterion], options: Options, *, salvages: bool = False
    ) -> None:
        """Ctrl-C during the search raises Stopped. With `salvages`, it leaves a small graph, as limits do."""
        self.options = options
        self.with_races: CoverageModel | None = None
        search = Search(space)
        may_stop = all(criterion.is_textual for criterion in criteria)
        instalment = FIRST_INSTALMENT
        while True:
            search = search.run(instalment) if may_stop else search.run()
            if search.stopped:
                space.watch.wind_up()
            if search.stopped == INTERRUPTED and not salvages:
                raise Stopped(Cause.INTERRUPT)
            if salvages and search.stopped and search.stopped.cause in _NO_ROOM_FOR_A_SUITE:
                search = _salvaged(search)
            self.graph = search.graph()
            self.subjects = [Subject(each, each.requirements(self.graph, options)) for each in criteria]
            if search.is_over or self._all_are_feasible():
                break
            instalment *= _GROWTH
        self.stopped = None if may_stop and self._all_are_feasible() else search.stopped
        """Why the requirements, or what is known of them, are incomplete."""
        self._require_known_exclusions()

    @property
    def may_need_races(self) -> list[Subject]:
        return [
            each for each in self.subjects if each.is_textual and not (each.feasible | each.excluded).all()
        ]

    def _all_are_feasible(self) -> bool:
        if self.options.per_instance and not self.graph.space.program.is_static:
            return False  # Instances that are still to be created would bring requirements of their own.
        return all((subject.feasible | subject.excluded).all() for subject in self.subjects)

    def _require_known_exclusions(self) -> None:
        if not self.options.exclude:
            return
        for subject in self.subjects:
            subject.require_countable()
        known = {name.lower() for s in self.subjects for name in s.ids(np.flatnonzero(s.excluded).tolist())}
        for name in self.options.exclude:
            if name.lower() not in known:
                some = (each for s in self.subjects for each in s.ids(range(min(s.requirements.count, 2000))))
                raise OptionError("exclude", f"no requirement has the id {name}", did_you_mean(name, some))
