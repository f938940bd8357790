"""Walks through a specification, a step at a time, with no graph behind them."""

from dataclasses import dataclass, field
from random import Random

from estelle.runtime.start import Start
from estelle.runtime.steps import Step
from estelle.space.space import ConfigurationId
from estelle.support.diagnostics import Diagnostic
from generators.observable.replay import Arc, Replay


@dataclass
class Walk:
    replay: Replay
    start: Start
    origin: ConfigurationId
    arcs: list[Arc] = field(default_factory=list)
    failed: Step | None = None
    """The failing step that ended it."""
    is_deadlocked: bool = False
    _groups: dict[ConfigurationId, list[list[Arc]]] = field(default_factory=dict, repr=False)

    @property
    def here(self) -> ConfigurationId:
        return self.arcs[-1].target if self.arcs else self.origin

    @property
    def outcome(self) -> int:
        """Which of the outcomes of initialisation that give its origin it began with."""
        starts = (start for start, number in self.replay.space.starts if number == self.origin)
        return next(number for number, start in enumerate(starts) if start is self.start)

    @property
    def enabled(self) -> list[Arc]:
        """Those that would fail too."""
        return self.replay.arcs(self.here)

    @property
    def failure(self) -> Diagnostic | None:
        return failure_of(self.failed or ())

    def take(self, arc: Arc) -> None:
        self.failed = None if arc.target >= 0 else arc.step
        if not self.failed:
            self.arcs.append(arc)

    def draw(self, random: Random) -> Arc | None:
        """Transitions are drawn first and then their choices, so that one with many values is no likelier."""
        if (here := self.here) not in self._groups:
            self._groups[here] = _by_transitions(self.enabled)
        return random.choice(random.choice(self._groups[here])) if self._groups[here] else None

    def wander(self, steps: int, random: Random) -> None:
        """Take so many random steps, unless a deadlock or a failing step comes first."""
        for _ in range(steps):
            self.replay.space.watch.poll()
            if arc := self.draw(random):
                self.take(arc)
            self.is_deadlocked = arc is None
            if self.is_deadlocked or self.failed:
                return


def _by_transitions(arcs: list[Arc]) -> list[list[Arc]]:
    groups: dict[object, list[Arc]] = {}
    for arc in arcs:
        groups.setdefault(tuple([firing[:2] for firing in arc.step]), []).append(arc)
    return list(groups.values())


def failure_of(step: Step) -> Diagnostic | None:
    return next((firing.failure for firing in step if firing.failure), None)
