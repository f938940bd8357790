"""Choosing inputs as a run goes: each leads towards the nearest requirement that is still wanted.

This is all of an online run, and it is how a test goes on once the implementation has left its plan. A step
that was planned in vain is avoided while any other way is left. So a requirement is given up only when every
way to it needs such a step, or a race, or when nothing shows that it was met.
"""

import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from math import inf

from estelle.runtime.steps import Refusal, given
from estelle.space.space import NodeId
from estelle.space.walks import Arc, Walk
from fcce.runner.coverage import Coverage, Excuse, Goal
from fcce.runner.plans import PlanFollower
from fcce.runner.session import Bench, Session
from fcce_generators.covering.requirements import OUTSIDE
from fcce_generators.observable.actions import Send, actions_of
from fcce_generators.observable.following import Link, Situation
from fcce_generators.strategies.routes import Route, Router

_SEARCH = 200_000
_SEARCH_OUTSIDE = 5_000
_TRIES_A_RETRY = 4
"""Tries for each of --retries: a try costs a few steps, not a whole test."""
_STEPS_A_TRY = 20
_VISITS_A_RETRY = 100_000
"""Once a run's searches have seen so many places, nothing gets a second try, and no race is planned."""

Monitors = tuple[Hashable, ...]


class Explorer:
    def __init__(self, bench: Bench, coverage: Coverage) -> None:
        self._bench = bench
        self._coverage = coverage
        self._feasible = coverage.goals()
        self._tries = Counter[Goal]()
        self._attempts = 0
        self._most_tries = 1 + _TRIES_A_RETRY * bench.options.retries
        self._wanted = set[Goal]()
        steps = coverage.graph.space.steps  # The criteria have added the refusals that they need.
        refusable = () if bench.options.blocks else tuple(s.message for s in steps if isinstance(s, Refusal))
        self._router = Router(bench.replay, refusable, bench.options.seed)
        self._arcs: dict[int, Arc] = {}
        self._advanced = cache(self._advance_all)
        self.steps_left: float = bench.options.steps
        self._deadline = inf
        self._bans = False
        """A step that has had all its tries is ruled out, or every test would try it again."""
        self.expects_output = False
        self._leaves_graph = bool(bench.replay.space.program.inputs.solved_choices) and all(
            subject.is_textual for subject in coverage.subjects
        )
        """The implementation picks values that the graph lacks, and later inputs follow from those."""

    def purpose(self, walk: Walk) -> set[Goal]:
        """The requirements that a test's plan meets."""
        monitors, goals = self._begin(walk.start)
        for source, arc in walk.moves():
            monitors, more, _ = self._advance(monitors, source, arc)
            goals |= more
        return goals & self._feasible

    def open(self, goals: Iterable[Goal] | None = None) -> set[Goal]:
        """Those, by default of all, that are neither covered nor given up."""
        lacking = filter(self._coverage.lacks, self._feasible if goals is None else goals)
        return {goal for goal in lacking if goal not in self._coverage.excuses}

    def sessions(self, goals: set[Goal] | None = None, excuse: Excuse = "declined") -> Iterator[Session]:
        """While more can be covered; credit each in turn. Goals with no way left get the excuse."""
        before, self._bans = None, goals is not None
        while before is None or (self.open(goals) and self._may_go_on and self._attempts > before):
            self._wanted, before = self.open(goals), self._attempts
            yield self._bench.session(self._explore)
        if self._bans and self._may_go_on and self._router.has_tried_all:
            self._coverage.excuses |= dict.fromkeys(self.open(goals), excuse)

    def soak(self, seconds: float) -> Iterator[Session]:
        """Cover what can be, and then go round all of that again and again, until the time is up."""
        self._deadline, self.steps_left = time.monotonic() + seconds, inf
        yield from self.sessions()
        before = None
        while self._may_go_on and (self._attempts != before or self._wanted):
            is_lap_over = self._attempts == before or not self._wanted
            self._wanted = self._feasible - self._coverage.excuses.keys() if is_lap_over else self._wanted
            before = self._attempts
            yield self._bench.session(self._explore)

    @property
    def _may_go_on(self) -> bool:
        return self.steps_left > 0 and time.monotonic() < self._deadline

    @property
    def _is_sparing(self) -> bool:
        is_costly = self._router.visits >= _VISITS_A_RETRY * self._bench.options.retries
        return self._bans and (is_costly or self.steps_left < _STEPS_A_TRY * len(self._wanted))

    @property
    def _allowed_tries(self) -> int:
        return 1 if self._is_sparing else self._most_tries

    def _explore(self, session: Session) -> None:
        """It steers by the simplest explanation of the events. Only scoring says what is certain."""
        oracle, since, anchor = session.oracle, 0, None
        monitors: Monitors = ()
        while self._may_go_on:
            session.settle()
            first, links = oracle.explanation(since)
            if first != anchor:
                first, links = oracle.explanation()
                monitors, met = self._begin(first.at)
                self._wanted -= met
            monitors = self._along(monitors, links)
            since, anchor = len(oracle.events), oracle.likeliest
            start = (anchor.at, monitors)
            most = _SEARCH_OUTSIDE if self._leaves_graph else _SEARCH
            self._router.may_race = not self._is_sparing
            route = self._router.route([start], self._towards_a_goal, most) if self._wanted else None
            if route is None:
                return
            self._try(session, monitors, route)

    def _try(self, session: Session, monitors: Monitors, route: Route) -> None:
        goals: frozenset[Goal] = frozenset()
        for source, arc in route:
            monitors, goals, _ = self._advance(monitors, source, arc)
        actions = actions_of(self._bench.replay, route, self._bench.options.blocks)
        self.expects_output |= any(not isinstance(each, Send) and each.output for each in actions)
        is_race = any(isinstance(action, Send) and action.is_racing for action in actions)
        is_last_resort = is_race or any((source, arc.number) in self._router.misses for source, arc in route)
        self._attempts += 1
        attempt, departure, is_done = PlanFollower(session, actions), None, False
        try:
            departure, is_done = attempt.follow(), True
        finally:
            self.steps_left -= 1 + attempt.done
            self._note_misses(route, attempt.sent if departure or not is_done else inf)
            excuse: Excuse = (
                "unforceable" if is_race else "declined" if departure else self._coverage.why_unseen
            )
            for goal in goals & self._wanted if is_last_resort or not departure else ():
                self._tries[goal] += 2 * _TRIES_A_RETRY if is_race else 1
                if self._tries[goal] >= self._allowed_tries:
                    self._give_up(goal, excuse, is_done)

    def _note_misses(self, route: Route, sent: float) -> None:
        """The route was left between the last input that was sent and the next. What came before worked."""
        inputs, misses = 0, self._router.misses
        for source, arc in route:
            inputs += len(given(arc.step))
            if inputs == sent or inputs - len(given(arc.step)) < sent < inputs:
                misses[source, arc.number] += 1
            elif inputs < sent and (source, arc.number) in misses:
                misses[source, arc.number] = 0

    def _give_up(self, goal: Goal, excuse: Excuse, is_allowed: bool) -> None:
        """One that lies behind a failure has no excuse."""
        self._wanted.remove(goal)
        if is_allowed:
            self._coverage.excuses[goal] = excuse
        else:
            self._feasible.discard(goal)

    def _begin(self, configuration: NodeId) -> tuple[Monitors, set[Goal]]:
        scorer = self._coverage.scorer
        start = scorer.starts[configuration][0]
        begun = [
            scorer.begin(subject.requirements, start, configuration) for subject in self._coverage.subjects
        ]
        goals = {(n, number) for n, (_, met) in enumerate(begun) for number in met}
        return tuple(state for state, _ in begun), goals

    def _along(self, monitors: Monitors, links: list[Link]) -> Monitors:
        for source, arc, _ in links:
            if arc:
                monitors, goals, _ = self._advance(monitors, source.at, arc)
                self._wanted -= goals
        return monitors

    def _towards_a_goal(self, monitors: Hashable, source: int, arc: Arc) -> tuple[Hashable, bool] | None:
        assert isinstance(monitors, tuple)
        if self._bans and self._router.misses[source, arc.number] >= self._allowed_tries:
            return None
        after, goals, is_in_graph = self._advance(monitors, source, arc)
        return (after, not goals.isdisjoint(self._wanted)) if is_in_graph or self._leaves_graph else None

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
