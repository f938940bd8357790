"""What every criterion is: numbered requirements, a monitor that scores them, and a problem to solve."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from estelle.graph.digraph import Flags
from estelle.runtime.facts import Observed
from estelle.runtime.start import Start
from estelle.runtime.steps import Firing, Step
from estelle.space.exploration import Graph
from fcce_generators.covering.problems import Problem
from fcce_generators.covering.product import Seen as Seen
from fcce_generators.options import Options
from fcce_generators.sequences.allowance import Allowance
from fcce_generators.sequences.paths import Extent

OUTSIDE = -1
"""The number of a configuration or an edge that the explored graph does not have."""


class Requirement(NamedTuple):
    id: str
    """Made from its content, so that it survives unrelated edits."""
    text: str
    lines: tuple[int, ...] = ()


class Move(NamedTuple):
    step: Step
    edge: int = OUTSIDE
    target: int = OUTSIDE


class Requirements(ABC):
    """One criterion's requirements on one graph, numbered below `count`.

    `begin` and `advance` are a deterministic monitor that says what any run meets. `problem` says the
    same of the whole graph at once, for the generator.
    """

    count: int
    extent = Extent.EXACT
    """If it is not exact, `count` is only how far counting got, and nothing else may be asked."""
    watches_guards = False
    """Guards meet requirements too, even where nothing fires: see `at_guards`."""
    is_memoryless = False
    """What a move meets does not depend on the moves before it, and the monitor's state is always None."""

    def __init__(self, graph: Graph, options: Options) -> None:
        self.graph = graph
        self.options = options
        self.notes: list[str] = []

    @abstractmethod
    def describe(self, number: int) -> Requirement: ...

    @abstractmethod
    def begin(self, start: Start, configuration: int) -> Seen: ...

    @abstractmethod
    def advance(self, state: Hashable, move: Move) -> Seen: ...

    def essence(self, firing: Firing) -> Firing | None:
        """The part of a firing that the monitor looks at, if any. Equal parts share one reaction."""
        return firing

    def at_guards(self, state: Hashable, probes: Step) -> Collection[int]:
        """What is met by guards that are evaluated while the monitor is in this state."""
        return ()

    @abstractmethod
    def problem(self) -> Problem: ...

    def least_cost(self, wanted: Flags, allowance: Allowance) -> int:
        """A lower bound on the cost of meeting these, if one is known that the problem does not give."""
        return 0

    def doubts(self, number: int) -> list[str]:
        """Why a requirement that the graph cannot meet may be feasible all the same."""
        return self.graph.gaps()


@dataclass(frozen=True)
class Criterion:
    name: str
    summary: str
    requirements: Callable[[Graph, Options], Requirements]
    is_textual: bool = False
    """Its requirements come from the text, so the search may stop once all are met."""
    observes: Observed = Observed.NOTHING
    """The facts that it needs the program to note."""
