"""Walking through a specification a step at a time, by hand or at random, with no graph behind it."""

from dataclasses import dataclass, field
from random import Random

from estelle.runtime.start import Start
from estelle.runtime.steps import failure_of
from estelle.runtime.values import spell_step
from estelle.space.space import NodeId
from estelle.space.walks import Arc, Walk
from fcce_generators.observable.replay import Replay
from fcce_generators.strategies.drawing import ValueDrawer


@dataclass
class Walker:
    replay: Replay
    id: str
    start: Start
    origin: NodeId
    arcs: list[Arc] = field(default_factory=list)
    failed: Arc | None = None
    """The failing step that ended it."""
    is_deadlocked: bool = False
    _groups: dict[NodeId, list[list[Arc]]] = field(default_factory=dict, repr=False)

    @property
    def here(self) -> NodeId:
        return self.arcs[-1].target if self.arcs else self.origin

    @property
    def enabled(self) -> list[Arc]:
        """The steps that can be taken here, including those that would fail."""
        return self.replay.arcs(self.here)

    @property
    def printed(self) -> str:
        """What its `write` statements printed."""
        arcs = [*self.arcs, self.failed] if self.failed else self.arcs
        return "".join(
            [*self.start.journal.printed, *(firing.printed for arc in arcs for firing in arc.step)]
        )

    @property
    def ending(self) -> str | None:
        """What cut it short."""
        if self.failed and (failure := failure_of(self.failed.step)):
            return f"{spell_step(self.failed.step)} fails at line {failure.span.line}: {failure.message}"
        return "deadlock" if self.is_deadlocked else None

    def walk(self) -> Walk:
        starts = (start for start, number in self.replay.space.starts if number == self.origin)
        outcome = next(number for number, start in enumerate(starts) if start is self.start)
        return Walk.of(self.replay.space, self.origin, self.arcs, self.id, outcome)

    def draw(self, random: Random) -> Arc | None:
        """Transitions are drawn first and then their choices, so that one with many values is no likelier."""
        if (here := self.here) not in self._groups:
            groups: dict[object, list[Arc]] = {}
            for arc in self.enabled:
                groups.setdefault(tuple([firing[:2] for firing in arc.step]), []).append(arc)
            self._groups[here] = list(groups.values())
        return random.choice(random.choice(self._groups[here])) if self._groups[here] else None

    def wander(self, steps: int, random: Random) -> None:
        """Take so many random steps, unless a deadlock or a failing step comes first."""
        drawer = ValueDrawer(self.replay, random)
        for _ in range(steps):
            self.replay.space.watch.poll()
            arc = self.draw(random)
            if arc is None or arc.target < 0:
                self.failed, self.is_deadlocked = arc, arc is None
                return
            self.arcs.append(drawer.like(arc, self.here))
