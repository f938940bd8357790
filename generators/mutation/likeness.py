"""Mutants that act alike, so that one trial serves them all.

A search sees only what transitions do in the configurations that it meets, and each of those is a *mix* of
values that it has stored. If another mutant's transitions do the same in every mix, the same search of that
one would go the same way.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from estelle.model.machines import Body, Transition
from estelle.runtime.chooser import Chooser, each_way
from estelle.runtime.firing import Outcome
from estelle.runtime.instances import OFFERED, SOME_INPUT, Instance, Kind, Message, Place, Value
from estelle.runtime.program import Program
from estelle.runtime.run import ENDLESS
from estelle.runtime.start import known_instances, runs
from estelle.runtime.steps import failure_of
from estelle.space.initial import initial_outcomes
from estelle.space.memo.slots import Layout
from estelle.space.schedule import attempts
from estelle.support.watch import Watch

_MOST_RUNS = 500
"""Of one transition, over all mixes."""
_KEPT = 50

_Values = Callable[[Place], Iterable[Value]]
_Key = tuple[Body, str]


class _Untold(Exception):
    """It is too dear to tell whether they act alike."""


def _stored(layouts: Sequence[Layout], place: Place) -> Iterable[Value]:
    """What the place has held, and perhaps more. For a queue, its heads."""
    if place is OFFERED:
        return None, SOME_INPUT
    if place.kind is Kind.QUEUE:
        return dict.fromkeys(each[0] if each else None for layout in layouts for each in layout.values(place))
    # More would take too many runs anyway.
    values = dict.fromkeys(
        each for layout in layouts for each in islice(layout.values(place), _MOST_RUNS + 1)
    )
    if place.kind is Kind.HEAP or (place.is_structural and len(values) > 1):
        raise _Untold  # A mix of these may be no heap or structure at all.
    return values


class _Mix:
    """A configuration that picks each value as it is asked for."""

    def __init__(self, values: _Values, chooser: Chooser) -> None:
        self._values, self._chooser, self._picked = values, chooser, dict[Place, Value]()

    def read(self, place: Place) -> Value:
        if place not in self._picked:
            self._picked[place] = self._chooser.choose(partial(self._values, place))
        return self._picked[place]

    def head(self, queue: Place) -> Message | None:
        message: Message | None = self.read(queue)
        return message


class Conduct:
    """What a program's transitions do. That stays true when its model is revised again."""

    def __init__(self, program: Program, watch: Watch) -> None:
        self._settings, self._watch = program.settings, watch
        self._program = program.with_settings(replace(program.settings, timeouts="any"))
        self._transitions = {(each.body, each.name): each for each in program.specification.transitions}
        # A mix could give a primitive what it never gets, and the others look beyond one transition.
        is_involved = program.primitive_routines or program.inputs.needs_solver or program.stale_cells
        self.is_plain = program.is_static and not is_involved

    @cached_property
    def start(self) -> object:
        """All else that a search depends on."""
        outcomes, stopped = initial_outcomes(self._program, self._watch)
        starts = [(start.contents, start.failure) for start in outcomes]
        return self._settings, self._program.assumptions(), starts, stopped

    def instances(self) -> list[Instance]:
        return [each for each in known_instances(self._program) if runs(each, self._program)]

    def differences(self, other: Conduct) -> list[_Key]:
        """The transitions that the two do not share."""
        ours, theirs = self._transitions, other._transitions
        return [key for key in ours | theirs if ours.get(key) is not theirs.get(key)]

    def is_like(self, precedent: _Precedent[Any]) -> bool:
        other, start, instances, values, _ = precedent
        if not self.is_plain or self._program.root is not other._program.root:
            return False
        pairs = ((each, key) for key in self.differences(other) for each in instances if each.body is key[0])
        try:
            return all(self._agrees(other, *pair, values) for pair in pairs) and self.start == start
        except _Untold:
            return False

    def _agrees(self, other: Conduct, instance: Instance, key: _Key, values: _Values) -> bool:
        budget = iter(range(_MOST_RUNS))
        for chooser in each_way():
            mix = _Mix(values, chooser)
            both = (
                each._outcomes(instance, each._transitions.get(key), mix, budget) for each in (self, other)
            )
            for ours, theirs in zip_longest(*both):
                if not (ours and theirs) or self._shown(ours) != other._shown(theirs):
                    return False
                written = {} if failure_of(ours.step) else ours.store.written | theirs.store.written
                if any(ours.store.read(place) != theirs.store.read(place) for place in written):
                    return False
            _spend(budget)
        return True

    def _outcomes(
        self, instance: Instance, transition: Transition | None, mix: _Mix, budget: Iterator[int]
    ) -> Iterator[Outcome]:
        if transition and (transition.sources is None or mix.read(instance.state) in transition.sources):
            for attempt in attempts(self._program, instance, transition):
                for outcome in attempt.outcomes(self._program, mix):
                    _spend(budget)
                    failure = failure_of(outcome.step) if outcome else None
                    # Samples depend on the text, and an endless loop is too dear to run in every mix.
                    if self._program.inputs.partial or (failure and failure.message == ENDLESS):
                        raise _Untold
                    yield from filter(None, [outcome])

    def _shown(self, outcome: Outcome) -> object:
        """All that it does but write, and all that decides when it may. Of a failure, only that it is one."""
        (firing,), store, _ = outcome
        transition, program = firing.transition, self._program
        timer = (
            bool(transition.delay),
            transition in program.varying_delays,
            transition in program.choosing_clauses,
        )
        choices = [(each.name, each.cells) for each in firing.choices]
        parts = firing._asdict() | {"transition": None, "choices": choices, "failure": bool(firing.failure)}
        return transition.priority, timer, parts, store.popped, store.appended


def _spend(budget: Iterator[int]) -> None:
    if next(budget, None) is None:
        raise _Untold


class _Precedent[Result](NamedTuple):
    conduct: Conduct
    start: object
    instances: list[Instance]
    values: _Values
    result: Result


class Precedents[Result]:
    """The results of the original's own search, and of the latest others."""

    def __init__(self, original: Conduct) -> None:
        self._original = original
        self._own: list[_Precedent[Result]] = []
        self._latest = deque[tuple[list[_Key], _Precedent[Result]]](maxlen=_KEPT)

    def find(self, conduct: Conduct) -> Result | None:
        changes = self._original.differences(conduct)
        kin = [*self._own, *(each for theirs, each in self._latest if theirs == changes)]
        return next((each.result for each in kin if conduct.is_like(each)), None)

    def add(self, conduct: Conduct, layouts: Sequence[Layout], result: Result) -> None:
        """With the layouts of all the spaces that were searched."""
        if not conduct.is_plain:
            return
        precedent = _Precedent(
            conduct, conduct.start, conduct.instances(), cache(partial(_stored, layouts)), result
        )
        if (changes := self._original.differences(conduct)) or self._own:
            self._latest.append((changes, precedent))
        else:
            self._own.append(precedent)
