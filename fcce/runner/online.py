"""Testing with no suite: each next input leads towards the nearest requirement that is still uncovered."""

from collections import Counter
from collections.abc import Hashable
from functools import cache

import numpy as np

from estelle.runtime.steps import Refusal
from estelle.space.space import NodeId
from estelle.space.walks import Arc
from fcce.runner.coverage import Coverage
from fcce.runner.plans import PlanFollower
from fcce.runner.session import Bench, Session
from generators.covering.requirements import OUTSIDE
from generators.observable.actions import Send, actions_of
from generators.observable.following import Link, Situation
from generators.strategies.routes import Route, Router

_SEARCH = 200_000
_TRIES_A_RETRY = 4
"""Online tries for each of --retries: a try costs a few steps, not a whole test."""

Goal = tuple[int, int]
"""A criterion and one of its requirements."""
Monitors = tuple[Hashable, ...]


class Explorer:
    def __init__(self, bench: Bench, coverage: Coverage) -> None:
        self._bench = bench
        self._coverage = coverage
        self._tries = Counter[Goal]()
        self._tried_before: int | None = None
        self._most_tries = 1 + _TRIES_A_RETRY * bench.options.retries
        self._wanted = self._uncovered()
        steps = coverage.graph.space.steps  # The criteria have added the refusals that they need.
        refusable = () if bench.options.blocks else tuple(s.message for s in steps if isinstance(s, Refusal))
        self._router = Router(bench.replay, refusable)
        self._arcs: dict[int, Arc] = {}
        self._advanced = cache(self._advance_all)
        self.steps_left = bench.options.steps

    def has_more(self) -> bool:
        """Whether another session could cover more. Credit the last session first."""
        self._wanted = self._uncovered()
        if self._tried_before is None:
            return True
        return bool(self._wanted) and self.steps_left > 0 and self._tries.total() > self._tried_before

    def session(self) -> Session:
        self._tried_before = self._tries.total()
        return self._bench.session(self._explore)

    @property
    def is_cut_short(self) -> bool:
        return self.steps_left <= 0 and bool(self._uncovered())

    def _uncovered(self) -> set[Goal]:
        pairs = enumerate(zip(self._coverage.subjects, self._coverage.covered, strict=True))
        flags = [(n, subject.feasible & ~subject.excluded & ~covered) for n, (subject, covered) in pairs]
        goals = ((n, number) for n, wanted in flags for number in np.flatnonzero(wanted).tolist())
        return {goal for goal in goals if self._tries[goal] < self._most_tries}

    def _explore(self, session: Session) -> None:
        """It steers by the simplest explanation of the events. Only scoring says what is certain."""
        oracle, since, anchor = session.oracle, 0, None
        monitors: Monitors = ()
        while self.steps_left > 0:
            session.settle()
            first, links = oracle.explanation(since)
            if first != anchor:
                first, links = oracle.explanation()
                monitors = self._begin(first.at)
            monitors = self._along(monitors, links)
            since, anchor = len(oracle.events), oracle.likeliest
            start = (anchor.at, monitors)
            route = self._router.route([start], self._towards_a_goal, _SEARCH) if self._wanted else None
            if route is None:
                return
            self._try(session, monitors, route)

    def _try(self, session: Session, monitors: Monitors, route: Route) -> None:
        goals: frozenset[Goal] = frozenset()
        for source, arc in route:
            monitors, goals, _ = self._advance(monitors, source, arc)
        actions = actions_of(self._bench.replay, route, self._bench.options.blocks)
        is_race = any(isinstance(action, Send) and action.is_racing for action in actions)
        for goal in goals & self._wanted:
            self._tries[goal] += 2 * _TRIES_A_RETRY if is_race else 1
            if self._tries[goal] >= self._most_tries:
                self._wanted.remove(goal)
        attempt = PlanFollower(session, actions)
        try:
            if attempt.follow():
                self._router.misses.update((source, arc.number) for source, arc in route)
        finally:
            self.steps_left -= 1 + attempt.done

    def _begin(self, configuration: NodeId) -> Monitors:
        scorer = self._coverage.scorer
        start = scorer.starts[configuration][0]
        begun = [
            scorer.begin(subject.requirements, start, configuration) for subject in self._coverage.subjects
        ]
        self._wanted -= {(n, number) for n, (_, met) in enumerate(begun) for number in met}
        return tuple(state for state, _ in begun)

    def _along(self, monitors: Monitors, links: list[Link]) -> Monitors:
        for source, arc, _ in links:
            if arc:
                monitors, goals, _ = self._advance(monitors, source.at, arc)
                self._wanted -= goals
        return monitors

    def _towards_a_goal(self, monitors: Hashable, source: int, arc: Arc) -> tuple[Hashable, bool] | None:
        assert isinstance(monitors, tuple)
        after, goals, is_in_graph = self._advance(monitors, source, arc)
        return (after, not goals.isdisjoint(self._wanted)) if is_in_graph else None

    def _advance(self, monitors: Monitors, source: int, arc: Arc) -> tuple[Monitors, frozenset[Goal], bool]:
        self._arcs[arc.number] = arc  # A step is slow to hash, so the cache goes by numbers.
        return self._advanced(monitors, source, arc.number, arc.target)

    def _advance_all(
        self, monitors: Monitors, source: int, number: int, target: int
    ) -> tuple[Monitors, frozenset[Goal], bool]:
        scorer, link = self._coverage.scorer, Link(Situation(source), self._arcs[number], Situation(target))
        pairs = zip(self._coverage.subjects, monitors, strict=True)
        seen = [scorer.advance(subject.requirements, state, link) for subject, state in pairs]
        goals = frozenset((n, each) for n, (_, met) in enumerate(seen) for each in met)
        return tuple(state for state, _ in seen), goals, scorer.locator.configuration(target) != OUTSIDE
