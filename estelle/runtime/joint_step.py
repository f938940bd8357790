"""Transitions that fire in one step, where the order in which they run can matter."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from estelle.runtime.chooser import Chooser
from estelle.runtime.facts import Turn
from estelle.runtime.firing import Attempt, Outcome, Trial
from estelle.runtime.program import Program
from estelle.runtime.steps import Firing
from estelle.runtime.store import Reader, Store


class _Progress(NamedTuple):
    store: Store
    done: dict[int, Firing]


class Together(NamedTuple):
    """Firings that are each possible alone in the source configuration."""

    firings: tuple[Firing, ...]

    def outcomes(self, program: Program, source: Reader) -> Iterator[Outcome | None]:
        """One outcome for each distinct target, or a single one if some order is cut or fails."""
        members = [self._find(firing, program, source) for firing in self.firings]
        start = Store(source, program.settings.queue_bound)
        start.popped = {queue for _, alone in members for queue in alone.store.popped}
        writers = Counter(queue for _, alone in members for queue in alone.store.appended)
        restructured = any(alone.store.restructured for _, alone in members)
        entangled = [
            restructured or any(writers[q] > 1 for q in alone.store.appended) for _, alone in members
        ]
        level = [_Progress(start, {})]
        while len(level[0].done) < len(members):
            # Orders that have run the same members to the same effect go on as one.
            distinct: dict[Hashable, _Progress] = {}
            for progress in level:
                waiting = [number for number in range(len(members)) if number not in progress.done]
                for number in [number for number in waiting if not entangled[number]][:1] or waiting:
                    attempt, alone = members[number]
                    outcome = Trial(program, attempt, progress.store.copy(), Chooser(alone.picks)).outcome()
                    assert outcome
                    (firing,) = outcome.step
                    if firing.facts:
                        firing = firing._replace(facts=(Turn(len(progress.done)), *firing.facts))
                    done = {**progress.done, number: firing}
                    changes = frozenset(outcome.store.changes().items())
                    distinct.setdefault(
                        (frozenset(done), changes, outcome.store.cut), _Progress(outcome.store, done)
                    )
                    yield None
            level = list(distinct.values())
        outcomes = [
            Outcome(tuple(done[number] for number in range(len(members))), store) for store, done in level
        ]
        yield from [outcome for outcome in outcomes if outcome.store.cut][:1] or outcomes

    @staticmethod
    def _find(firing: Firing, program: Program, source: Reader) -> tuple[Attempt, Outcome]:
        """The way of choosing that gives this firing."""
        chosen = tuple(choice.cells[0] for choice in firing.choices[: len(firing.transition.choices)])
        attempt = Attempt(firing.instance, firing.transition, chosen)
        outcomes = attempt.outcomes(program, source)
        return attempt, next(outcome for outcome in outcomes if outcome and outcome.step == (firing,))
