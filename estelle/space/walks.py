"""A sequence of steps through a Space: a test, a shortest way to a finding, a simulated run or a witness."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Int32s
from estelle.runtime.steps import Step, failure_of
from estelle.space.space import NodeId, Space, StepId
from estelle.support.diagnostics import Diagnostic


class Arc(NamedTuple):
    """A step with where it leads."""

    number: StepId
    step: Step
    target: NodeId
    """Or CUT, or FAILED."""


class Walk(NamedTuple):
    """Arrays, since a tour can have millions of steps. A step may be a Refusal, and the last one may fail."""

    space: Space
    start: NodeId
    """Or FAILED, where initialisation fails."""
    steps: Int32s
    """Indices into `space.steps`."""
    targets: Int32s
    id: str = ""
    outcome: int = 0
    """Which of the outcomes of initialisation that give `start` is meant."""

    @classmethod
    def of(cls, space: Space, start: int, arcs: Iterable[Arc], id: str = "", outcome: int = 0) -> Walk:
        pairs = np.array([(arc.number, arc.target) for arc in arcs], np.int32).reshape(-1, 2)
        return cls(space, start, pairs[:, 0], pairs[:, 1], id, outcome)

    def arcs(self, most: int | None = None) -> Iterator[Arc]:
        numbers = self.steps[:most].tolist()
        return map(
            Arc,
            numbers,
            map(self.space.steps.__getitem__, numbers),
            self.targets[:most].tolist(),
            strict=True,
        )

    def moves(self) -> Iterator[tuple[NodeId, Arc]]:
        """Each arc with its source."""
        return zip([self.start, *self.targets.tolist()], self.arcs(), strict=False)

    @property
    def configurations(self) -> Int32s:
        """The number of the configuration that each step leads to. `start` is its own."""
        return self.space.numbers(self.targets)

    @property
    def end(self) -> NodeId:
        return int(self.targets[-1]) if len(self.targets) else self.start

    @property
    def cost(self) -> int:
        """Its steps, and one for starting."""
        return len(self.steps) + 1

    @property
    def failure(self) -> Diagnostic | None:
        if self.start < 0:
            return next(iter(self.space.failed_starts), None)
        return failure_of(self.space.steps[self.steps[-1]]) if self.end < 0 else None
