"""Two specifications, told apart by what is observed of them.

    interface = Contender.interface_of(old_program, new_program)
    old, new = Contender(old_program, interface), Contender(new_program, interface)
    new.shows(word)       # of a Walk in any Space of the old one: Observer(space, interface).word(walk)
    compare(old, new)

A bounded graph is part of the unbounded one, so what it shows is shown. That something is *not* shown is
believed only of a graph that nothing was cut from, or of the unbounded space, expanded on demand.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import cached_property
from itertools import islice

import numpy as np

from estelle.runtime.program import Program
from estelle.space.search import Search
from estelle.space.space import Space
from estelle.support.watch import Watch
from generators.observable.inclusion.encoding import Interface, Observer, Walk, Word
from generators.observable.inclusion.labelled_graph import Behaviour
from generators.observable.inclusion.search import Answer, Effort, Gap, follow, gaps, include
from generators.observable.interface import Event
from generators.options import MUTATION_BUDGET

_WORK_A_CONFIGURATION = 100
_FIRST_ROUNDS = 40
_SUSPECTS = 40
_BRIEF = 50
"""A brief effort is this part of a full one."""
_PATIENCE = 2
"""How often the unbounded space may use up the budget before it is taken to be too large to ask."""


class Verdict(StrEnum):
    KILLED = auto()
    LIVE = auto()
    EQUIVALENT = auto()
    EXTENDING = auto()
    UNKNOWN = auto()


def _space(program: Program, watch: Watch | None, **changes: int | None) -> Space:
    """Stubborn sets would leave out orders of steps that can be observed."""
    reductions = tuple(name for name in program.settings.reductions if name != "stubborn")
    settings = replace(program.settings, reductions=reductions, **changes)  # type: ignore[arg-type]
    space = Space(program.with_settings(settings), watch)
    space.watch.poll()
    return space


def _surveyed(program: Program, watch: Watch | None, most: int, *, for_instances: bool = False) -> Space:
    """Explored only if that can bring more samples of inputs, or more instances."""
    space = _space(program, watch)
    Interface.of(space)
    if space.program.inputs.sampled or (for_instances and not program.is_static):
        Search(space, keep_edges=False).run(most)
    return space


class Contender:
    """One specification behind an interface. Raises Stopped only if the watch says so."""

    def __init__(
        self,
        program: Program,
        interface: Interface,
        watch: Watch | None = None,
        budget: int = MUTATION_BUDGET,
        most: int | None = None,
    ) -> None:
        """`most` is how many configurations within the bounds to explore, if not the whole budget."""
        self.program, self.interface, self.watch = program, interface, watch
        self.budget, self.most = budget, min(budget, most or budget)
        self._is_explored = False
        work = _WORK_A_CONFIGURATION * budget
        self._known = Effort(work)
        self._lazy = Effort(work, max(_FIRST_ROUNDS, budget // 100), budget // 10, max(20, budget // 5000))
        self._patience = _PATIENCE

    @staticmethod
    def interface_of(
        *programs: Program,
        observe: Sequence[str] = (),
        weak: bool = False,
        watch: Watch | None = None,
        budget: int = MUTATION_BUDGET,
    ) -> Interface:
        """The gates of all, and the inputs that any would try. Add a suite's own with `giving`."""
        spaces = [_surveyed(program, watch, budget, for_instances=bool(observe)) for program in programs]
        return Interface.of(*spaces, observe=observe, weak=weak)

    @cached_property
    def bounded(self) -> Behaviour:
        self._is_explored = True
        return Behaviour(_space(self.program, self.watch), self.interface).explore(self.most)

    @cached_property
    def unbounded(self) -> Behaviour:
        return Behaviour(
            _space(self.program, self.watch, queue_bound=None, max_instances=None), self.interface
        )

    def warm_up(self) -> None:
        """Have the machine code made and cached, so that no time limit has to allow for that."""
        start = Behaviour(_space(self.program, self.watch), self.interface)
        follow(start, np.zeros(0, np.int64), self._known)
        include(start.explore(1), start, Effort(0), every_end=False)

    def anew(self, inputs: Iterable[Event] = ()) -> "Contender":
        """One whose answers do not depend on what this one was asked before, and that may get more inputs."""
        twin = Contender(self.program, self.interface.giving(inputs), self.watch, self.budget, self.most)
        if twin.interface == self.interface and self._is_explored:
            twin.bounded, twin._is_explored = self.bounded, True
        return twin

    def samples(self) -> list[Event]:
        """The inputs that it would try by itself."""
        return Observer(_surveyed(self.program, self.watch, self.most), self.interface).known_inputs()

    def shows(self, word: Word) -> Answer:
        """Whether, given the same inputs and with no bounds in its way, it can show all that is expected."""
        if (
            not self._is_explored
            and (rounds := _FIRST_ROUNDS + self.most // 2000 - self.unbounded.rounds) > 0
        ):
            # Most words that are refuted are so within a few steps, and then no graph is needed.
            effort = Effort(self._known.work // _BRIEF, rounds, self.most // 20, self._lazy.depth // 2)
            if (answer := self._unbounded_shows(word, effort)) is not Answer.UNDECIDED:
                return answer
        bounded = self.bounded
        linear = Effort(self._known.work + 16 * len(word), lockstep=True)
        if follow(bounded, word, linear) is Answer.SHOWN:
            return Answer.SHOWN
        answer = follow(bounded, word, replace(linear, lockstep=False))
        if answer is Answer.SHOWN or (bounded.is_exact and not bounded.space.stopped_starting):
            return answer
        answer = self._unbounded_shows_patiently(word)
        if answer is not Answer.UNDECIDED:
            return answer
        is_shown = follow(self.unbounded, word, replace(self._lazy, lockstep=True)) is Answer.SHOWN
        return Answer.SHOWN if is_shown else answer

    def _unbounded_shows_patiently(self, word: Word) -> Answer:
        effort = self._lazy if self._patience > 0 else replace(self._lazy, rounds=1, configurations=0)
        answer = self._unbounded_shows(word, effort)
        self._patience -= answer is Answer.UNDECIDED
        return answer

    def _unbounded_shows(self, word: Word, effort: Effort) -> Answer:
        answer = follow(self.unbounded, word, effort)
        is_unsure = answer is Answer.REFUTED and self.unbounded.space.stopped_starting
        return Answer.UNDECIDED if is_unsure else answer

    def matches(self, lead: Behaviour, *, every_end: bool = False) -> Gap | Answer:
        """Whether it can show all that the lead's graph does. A Gap that is given is certain."""
        bounded, lockstep = self.bounded, replace(self._known, lockstep=True)
        suspects = list(islice(gaps(lead, bounded, lockstep, every_end=every_end), _SUSPECTS))
        if suspects[0] is Answer.SHOWN:
            return Answer.SHOWN
        for found in self._candidates(lead, suspects, every_end):
            if found is Answer.SHOWN or (isinstance(found, Gap) and bounded.is_exact):
                return found
            if isinstance(found, Gap):
                answer = self._unbounded_shows_patiently(found.word)
                if answer is not Answer.SHOWN:
                    return found if answer is Answer.REFUTED else answer
        if self.unbounded.space.stopped_starting or (found is Answer.UNDECIDED and bounded.is_whole):
            return Answer.UNDECIDED
        if (
            include(lead, self.unbounded, replace(self._lazy, lockstep=True), every_end=every_end)
            is Answer.SHOWN
        ):
            return Answer.SHOWN
        return include(lead, self.unbounded, self._lazy, every_end=every_end)

    def _candidates(
        self, lead: Behaviour, suspects: list[Gap | Answer], every_end: bool
    ) -> Iterator[Gap | Answer]:
        """What the bounded graph cannot show: by a brief search, from the suspects, and by a full search."""
        bounded, brief = self.bounded, Effort(self._known.work // _BRIEF)
        yield (first := include(lead, bounded, brief, every_end=every_end))
        for suspect in suspects:
            if isinstance(suspect, Gap) and follow(bounded, suspect.word, brief) is Answer.REFUTED:
                yield suspect
        yield include(lead, bounded, self._known, every_end=every_end) if first is Answer.UNDECIDED else first


@dataclass(frozen=True)
class Comparison:
    verdict: Verdict
    """Never KILLED."""
    doubts: tuple[str, ...] = ()
    """Why it is UNKNOWN, or else the bounds within which it holds."""
    witness: Walk | None = None
    """If LIVE, a sequence of the original that the other cannot show. If EXTENDING, the other way round."""
    observer: Observer | None = None
    """Of the Space that the witness is in."""
    label: int = 0
    """What was not matched: an input, an output, FAILURE, SILENCE or DEADLOCK."""


def compare(original: Contender, other: Contender) -> Comparison:
    """Both must have the same interface. The original's graph is kept, so it can be used for many others."""
    samples = other.samples() if _samples_inputs(original) else []
    if not set(samples) <= set(original.interface.inputs):
        other = other.anew(samples)
    original = original.anew(samples)
    ours, theirs = original.bounded, other.bounded
    if not ours.is_identical(theirs):
        missing = other.matches(ours)
        if isinstance(missing, Gap):
            return Comparison(Verdict.LIVE, (), missing.walk, ours.observer, missing.label)
        if missing is Answer.UNDECIDED or not ours.is_whole:
            return _unknown(original, ours)
        extra = original.matches(theirs, every_end=True)
        if isinstance(extra, Gap):
            return Comparison(Verdict.EXTENDING, _bounds(original), extra.walk, theirs.observer, extra.label)
        if extra is Answer.UNDECIDED or not theirs.is_whole:
            return _unknown(other, theirs)
    return Comparison(Verdict.EQUIVALENT, _bounds(original, other))


def _samples_inputs(contender: Contender) -> bool:
    behaviour = contender.bounded
    if not behaviour.space.program.inputs.sampled:
        behaviour.observer.known_inputs()
    return behaviour.space.program.inputs.sampled


def _bounds(*contenders: Contender) -> tuple[str, ...]:
    graphs = [contender.bounded for contender in contenders]
    cuts = [f"with {graph.exploration.bounds}" for graph in graphs if graph.is_cut]
    return (*cuts[:1], *["with sampled inputs"] * _samples_inputs(contenders[0]))


def _unknown(contender: Contender, lead: Behaviour) -> Comparison:
    if not lead.is_whole:
        reason = lead.exploration.stopped or f"there are more than {contender.most:,} configurations"
    else:
        reason = "there are too many hidden steps to try them all"
    return Comparison(Verdict.UNKNOWN, (reason,))
