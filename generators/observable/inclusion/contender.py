"""A specification that is compared with others, by the cheapest search that can decide each question.

A bounded graph is part of the unbounded one, so what it shows is shown. That something is *not* shown is
believed only of a graph that nothing was cut from, or of the unbounded space, expanded on demand.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from estelle.graph.search import group
from estelle.runtime.instances import Place
from estelle.runtime.program import Program
from estelle.runtime.steps import Window
from estelle.space.search import Search
from estelle.space.space import Space
from estelle.space.timing import Timekeeper
from estelle.space.walks import Walk
from estelle.support.stops import Stopped
from estelle.support.watch import Watch
from fcce_generators.observable.actions import Action, actions_of
from fcce_generators.observable.clocks import Interval, Scale, Timers, seconds_a_unit
from fcce_generators.observable.exchange import ExchangeFollower, Rules
from fcce_generators.observable.inclusion.encoding import START, Codeword, Encoder
from fcce_generators.observable.inclusion.labelled_graph import LabelledGraph
from fcce_generators.observable.inclusion.priming import Priming
from fcce_generators.observable.inclusion.search import Answer, Effort, Gap, follow, gaps
from fcce_generators.observable.inclusion.ticking import TickingGraph
from fcce_generators.observable.interface import Interface, Tester
from fcce_generators.observable.labels import Label
from fcce_generators.observable.oracle import BUDGETS, Oracle
from fcce_generators.observable.prediction import Prediction, predict
from fcce_generators.observable.quiescence import on_cycles
from fcce_generators.observable.replay import Replay
from fcce_generators.options import MutationOptions

_WORK_A_CONFIGURATION = 100
_MOST_TICKING, _KEPT_GRAPHS = 500_000, 4
_FIRST_ROUNDS, _NEAR_ROUNDS = 40, 100
_SUSPECTS = 40
_ROOM = 4
"""Without bounds, so many configurations may be made for each of the lead's."""
_WORK_IN_STEP = 50
"""For each node of a lead that is matched step for step."""
_NEAREST = 2000
_SHORT = 200
"""A word of this length is quicker to predict than the graph is to explore."""
_BRIEF = 50
"""A brief effort is this part of a full one."""
_PATIENCE = 2
"""How often the unbounded space may use up the budget before it is taken to be too large to ask."""
_PREDICTIONS = {Answer.SHOWN: Prediction.SPARES, Answer.REFUTED: Prediction.FAILS}


class Probe(NamedTuple):
    """A sequence in the two forms in which another specification, in any process, is tried on it."""

    word: Codeword
    actions: Sequence[Action]

    @classmethod
    def of(cls, walk: Walk, encoder: Encoder) -> Probe:
        tester = encoder.tester
        if tester.gates:
            encoder.replay.prepare(np.unique(walk.targets[walk.targets >= 0]).tolist(), ())
        actions = actions_of(encoder.replay, walk.moves(), tester.blocks) if tester.can_run else ()
        return cls(encoder.word(walk), actions)


def _surveyed(space: Space, most: int, *, for_instances: bool = False) -> Space:
    """Explored only if that can bring more samples of inputs, or more instances."""
    Interface(space).known_inputs()
    inputs = space.program.inputs
    if inputs.partial or inputs.solved_choices or (for_instances and not space.program.is_static):
        Search(space, keep_edges=False).run(most)
    return space


def tester_for(
    programs: Sequence[Program], options: MutationOptions, watch: Watch | None, *, judges_times: bool
) -> Tester:
    """With the gates of all, and the inputs that any would try. Add a suite's own with `giving`."""
    spaces = [
        _surveyed(Priming().space(each, watch), options.budget, for_instances=bool(options.observe))
        for each in programs
    ]
    tester = replace(Tester.of(spaces, options.observe), sees_steps=options.weak, blocks=options.blocks)
    return replace(tester, judges_times=judges_times and tester.can_run)


class Contender:
    """Raises Stopped only if the watch says so."""

    def __init__(
        self,
        program: Program,
        tester: Tester,
        watch: Watch | None,
        budget: int,
        most: int | None = None,
        priming: Priming | None = None,
    ) -> None:
        """`most` is how many configurations within the bounds to explore, if not the whole budget."""
        self.program, self.tester, self.watch = program, tester, watch
        self._priming = priming or Priming()
        self.budget, self.most = budget, min(budget, most or budget)
        self._is_explored = False
        self._twin: Contender | None = None
        """One that has the same whole graphs, and may know them already."""
        work = _WORK_A_CONFIGURATION * budget
        self.full, self.brief = Effort(work), Effort(work // _BRIEF)
        self.lazy = Effort(work, max(_FIRST_ROUNDS, budget // 100), budget // 10, max(20, budget // 5000))
        self._patience = _PATIENCE

    @cached_property
    def _encoder(self) -> Encoder:
        return self._new_encoder(is_bounded=True)

    def _new_encoder(self, *, is_bounded: bool) -> Encoder:
        return self._priming.encoder(self._space(is_bounded=is_bounded), self.tester)

    def _space(self, *, is_bounded: bool = True) -> Space:
        return self._priming.space(self.program, self.watch, is_bounded=is_bounded)

    def learnt(self, most: int) -> list[Encoder]:
        """The trees and labels of so many configurations, or of those that the watch allows."""
        encoders = [self._new_encoder(is_bounded=is_bounded) for is_bounded in (True, False)]
        with suppress(Stopped):
            # Instances from beyond the bounds would be in the schedule of every later space.
            for each in encoders if self.program.is_static else encoders[:1]:
                LabelledGraph(each).explore(most)
        return encoders

    @cached_property
    def bounded(self) -> LabelledGraph:
        self._is_explored = True
        return self._twin.bounded if self._twin else LabelledGraph(self._encoder).explore(self.most)

    @property
    def is_cramped(self) -> bool:
        """The budget would have allowed more of its graph than was explored."""
        return self._is_explored and self.most < self.budget and not self.bounded.is_whole

    def patient(self) -> LabelledGraph:
        """Enough of the bounded graph for a tester who never races. That is often a small part."""
        return self.bounded if self._is_explored else self._patient

    @cached_property
    def _patient(self) -> LabelledGraph:
        return LabelledGraph(self._encoder).explore_patiently(self.most)

    def ever_larger_graphs(self) -> Iterator[LabelledGraph]:
        if not self._is_explored and self.most > 10 * _NEAREST:
            yield self._nearest
        yield self.bounded

    @cached_property
    def _nearest(self) -> LabelledGraph:
        return self._twin._nearest if self._twin else LabelledGraph(self._encoder).explore(_NEAREST)

    def is_identical(self, other: Contender) -> bool:
        """Their whole graphs are. Most that differ do so near the start."""
        if not self.bounded.is_whole or (
            self.bounded.size > 2 * _NEAREST and not self._nearest.equals(other._nearest)
        ):
            return False
        return self.bounded.is_identical(other.bounded)

    @cached_property
    def unbounded(self) -> LabelledGraph:
        return LabelledGraph(self._new_encoder(is_bounded=False))

    def _follower(self, replay: Replay, rules: Rules) -> ExchangeFollower:
        """It gives up on hidden steps before the oracle of a run does."""
        return ExchangeFollower(replay, rules, min(max(BUDGETS[0], self.budget // 75), BUDGETS[1]))

    @cached_property
    def judge(self) -> ExchangeFollower:
        """It as the specification of a run. Its space is its own, so that it can serve any number of runs."""
        replay = Replay(self._space(is_bounded=False), self.tester)
        return self._follower(replay, Rules(self.tester.blocks, is_patient=self.tester.waits_out))

    @cached_property
    def played(self) -> ExchangeFollower:
        """It as the implementation."""
        rules = Rules(self.tester.blocks, is_patient=True, is_played=True)
        return self._follower(self.unbounded.encoder.replay, rules)

    @cached_property
    def planner(self) -> ExchangeFollower:
        """It within its bounds, where the sequences of a suite lie."""
        return self._follower(Replay(self._space(), self.tester), Rules(is_patient=True))

    @cached_property
    def timed(self) -> TimedContender:
        if self._twin:
            return self._twin.timed
        program = self.program.with_settings(replace(self.program.settings, timeouts="exact"))
        timed = TimedContender(
            program, replace(self.tester, sees_timers=True), self.watch, self.budget, self.most, self._priming
        )
        if self.program.is_timed:  # What Python has taught the space then serves both.
            timed._encoder = Encoder(self._encoder.space, timed.tester)
        return timed

    def warm_up(self) -> None:
        """Have the machine code made and cached, so that no time limit has to allow for that."""
        start = LabelledGraph(self._encoder)
        follow(self.unbounded, Codeword(np.array([START], np.int64), {}), replace(self.lazy, rounds=1))
        next(gaps(start.explore(1), start, Effort(0), is_specified=True))
        on_cycles({0: [0]}, only_closed=True)
        group(np.zeros(1, np.int32), 1)

    def anew(self, inputs: Iterable[Label] = ()) -> Contender:
        """One whose answers do not depend on what this one was asked before, and that may get more inputs."""
        twin = Contender(
            self.program, self.tester.giving(inputs), self.watch, self.budget, self.most, self._priming
        )
        if "surveyed" in vars(self):
            twin.surveyed = self.surveyed
        if twin.tester == self.tester:
            twin._twin = self
        return twin

    @cached_property
    def surveyed(self) -> Space:
        """With the values that it would try by itself, which are then known to its splitter."""
        return _surveyed(self._space(), self.most)

    def samples(self) -> list[Label]:
        return Interface(self.surveyed, self.tester).known_inputs()

    def fails(self, probe: Probe, specification: Contender) -> Prediction:
        """The kernel finds the few tests that it may fail, and the rules of a run decide those."""
        answer = self.shows(probe.word)
        if answer is Answer.REFUTED and not self.tester.can_run and self.program.inputs.solved_choices:
            return Prediction.UNDECIDED  # It might show the same with a value that it did not try.
        if self.tester.can_run and answer is not Answer.SHOWN:
            return predict(probe.actions, specification.judge, self.played)
        return _PREDICTIONS.get(answer, Prediction.UNDECIDED)

    def shows(self, word: Codeword) -> Answer:
        """Whether, given the same inputs and with no bounds in its way, it can show all that is expected."""
        if self.tester.can_run and len(word.codes) < _SHORT and not self._is_explored:
            is_shown = follow(self.unbounded, word, replace(self.lazy, lockstep=True)) is Answer.SHOWN
            return Answer.SHOWN if is_shown else Answer.UNDECIDED
        rounds = 0 if self._is_explored else _FIRST_ROUNDS + self.most // 2000 - self.unbounded.rounds
        if rounds > 0:
            # Most words that are refuted are so within a few steps, and then no graph is needed.
            effort = Effort(self.brief.work, rounds, self.most // 20, self.lazy.depth // 2)
            if (answer := self._unbounded_shows(word, effort)) is not Answer.UNDECIDED:
                return answer
        bounded = self.bounded
        linear = Effort(self.full.work + 16 * len(word.codes), lockstep=True)
        if follow(bounded, word, linear) is Answer.SHOWN:
            return Answer.SHOWN
        answer = follow(bounded, word, replace(linear, lockstep=False))
        is_exact = bounded.is_exact and not bounded.space.stopped_starting
        if answer is Answer.SHOWN or is_exact or self.tester.can_run:
            return answer if answer is Answer.SHOWN or is_exact else Answer.UNDECIDED
        answer = self._unbounded_shows_patiently(word)
        if answer is not Answer.UNDECIDED:
            return answer
        is_shown = follow(self.unbounded, word, replace(self.lazy, lockstep=True)) is Answer.SHOWN
        return Answer.SHOWN if is_shown else answer

    def _unbounded_shows_patiently(self, word: Codeword) -> Answer:
        effort = self.lazy if self._patience > 0 else replace(self.lazy, rounds=1, configurations=0)
        answer = self._unbounded_shows(word, effort)
        self._patience -= answer is Answer.UNDECIDED
        return answer

    def _unbounded_shows(self, word: Codeword, effort: Effort) -> Answer:
        answer = follow(self.unbounded, word, effort)
        is_unsure = answer is Answer.REFUTED and self.unbounded.space.stopped_starting
        return Answer.UNDECIDED if is_unsure else answer

    def matches(self, lead: LabelledGraph, *, is_specified: bool) -> Gap | Answer:
        """Whether it can show all that the lead's graph does. A Gap that is given is certain."""

        def search(follower: LabelledGraph, effort: Effort) -> Iterator[Gap | Answer]:
            return gaps(lead, follower, effort, is_specified=is_specified)

        def candidates() -> Iterator[Gap | Answer]:
            """What the bounded graph cannot show: by a brief search, the suspects, and a full search."""
            yield (first := next(search(bounded, self.brief)))
            for suspect in list(islice(search(bounded, lockstep), _SUSPECTS)):
                if isinstance(suspect, Gap) and follow(bounded, suspect.word, self.brief) is Answer.REFUTED:
                    yield suspect
            yield next(search(bounded, self.full)) if first is Answer.UNDECIDED else first

        if not (self._is_explored or lead.size < 2 * _NEAREST or self.unbounded.space.stopped_starting):
            # Most gaps lie near the start, and then no whole graph is needed.
            near = replace(self.lazy, work=self.brief.work, rounds=_NEAR_ROUNDS, configurations=lead.size)
            if (found := next(search(self.unbounded, near))) is not Answer.UNDECIDED:
                return found
        bounded, lockstep = self.bounded, replace(self.full, lockstep=True)
        if next(search(bounded, lockstep)) is Answer.SHOWN:
            return Answer.SHOWN
        for found in candidates():
            if found is Answer.SHOWN or (isinstance(found, Gap) and bounded.is_exact):
                return found
            if isinstance(found, Gap):
                answer = self._unbounded_shows_patiently(found.word)
                if answer is not Answer.SHOWN:
                    return found if answer is Answer.REFUTED else answer
        if self.unbounded.space.stopped_starting or (found is Answer.UNDECIDED and bounded.is_whole):
            return Answer.UNDECIDED
        roomy = replace(
            self.lazy, configurations=max(self.lazy.configurations, _ROOM * lead.size - self.unbounded.size)
        )
        if not bounded.cuts_hidden_steps:  # Then they are unlikely to go on for ever.
            direct = replace(roomy, lockstep=True, work=_WORK_IN_STEP * lead.size)
            if not bounded.is_whole and next(search(self.unbounded, direct)) is Answer.SHOWN:
                return Answer.SHOWN
            return next(search(self.unbounded, roomy))
        found = next(search(self.unbounded, replace(roomy, lockstep=True)))
        return found if isinstance(found, Answer) else next(search(self.unbounded, self.lazy))


class TimedContender(Contender):
    """With exact timeouts, and a tester who sees timers start and stop."""

    @cached_property
    def _running(self) -> list[dict[Place, Window]]:
        graph = self.bounded
        return Timekeeper(graph.space).all_running(range(min(graph.exploration.expanded, _MOST_TICKING)))

    @cached_property
    def delays(self) -> set[int]:
        """The bounds that its timers have, other than 0 and `*`."""
        return {bound for timers in self._running for window in timers.values() for bound in window if bound}

    @cached_property
    def ticking(self) -> Callable[[Fraction, int], TickingGraph]:
        """Gives its graph for the length of a tick, and the flags of the nodes in which time passes."""
        encoder = Encoder(self.bounded.space, replace(self.tester, sees_timers=False, waits_out=False))
        most = min(self.budget, _MOST_TICKING)
        return lru_cache(_KEPT_GRAPHS)(
            lambda tick, idle: TickingGraph(encoder).unfold(self.bounded, self._running, tick, idle, most)
        )

    @cached_property
    def scale(self) -> Scale:
        return Scale(seconds_a_unit(self.program.specification) or 1)

    @cached_property
    def oracle(self) -> Callable[[], Oracle]:
        """Gives that of a new run on a virtual clock."""
        whole = self.program.with_settings(replace(self.program.settings, timeouts="any", inputs="any"))
        replay = Replay(self._priming.space(whole, self.watch, is_bounded=False), self.tester)
        followers = cache(partial(ExchangeFollower, replay, Rules(self.tester.blocks)))
        return partial(Oracle, followers, Timers(replay, self.scale), Interval(0, 0), 0)
