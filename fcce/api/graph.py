"""`graph`: the whole reachability graph, to walk, draw or export."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
lazy import networkx

from estelle.space.findings import Findings
from fcce.files import PathLike, replacing
from fcce.findings import Finding, caveats, failures, graph_of, stop_reason
from fcce.render.drawings import MOST_NODES
from fcce.render.drawings.excerpt import step_lines
from fcce.render.drawings.tree import Tree, require_configuration
from fcce.results import Result
from fcce.specification import Specification
from fcce.wording import counted
from fcce_generators.covering.view import View, view_of
from fcce_generators.observable.interface import Interface

_EDGES_A_PIECE = 1 << 16


class Edge(NamedTuple):
    source: int
    target: int
    step: str
    """What fired, with its choices, and what it took from the outside and gave to it."""
    environment: bool
    """It needs an input from the outside."""


class ReachabilityGraph(Result):
    """Configurations go by their numbers. In a view, each stands for all the later ones that look like it."""

    def __init__(self, view: View) -> None:
        self._view, self._graph = view, view.graph
        self.name = self._graph.space.program.specification.name
        self.configuration_count = view.digraph.node_count
        self.edge_count = len(view.digraph.targets)
        self.initial = [view.configuration(node) for node in range(view.digraph.initial_count)]
        self._interface = Interface(self._graph.space)
        super().__init__(
            open_points=self._interface.names, caveats=caveats(self._graph), stop=stop_reason(self._graph)
        )
        self._label = cache(self._spell)

    def _spell(self, number: int) -> str:
        return " ".join(step_lines(self._graph.space.steps[number], self._interface, self._view))

    def _node(self, configuration: int) -> int:
        require_configuration(self._graph, configuration)
        return self._view.node(configuration)

    def _first(self, nodes: np.ndarray) -> list[int]:
        return list(map(self._view.configuration, np.unique(self._view.nodes[nodes]).tolist()))

    @property
    def deadlocks(self) -> list[int]:
        return self._first(Findings(self._graph).deadlocks)

    @property
    def errors(self) -> list[Finding]:
        """Failing steps, one for each line. They are no edges."""
        return failures(self._graph)

    @property
    def frontier(self) -> list[int]:
        """The configurations whose steps are not all known."""
        return self._first(np.arange(self._graph.expanded, self._graph.node_count))

    def configuration(self, number: int) -> dict[str, str]:
        """The text of each control state, variable and queue."""
        return self._view.shown(self._view.configuration(self._node(number)))

    def edges(self, source: int | None = None) -> Iterator[Edge]:
        """All of them, or those that leave one configuration."""
        view = self._view
        node = None if source is None else self._node(source)
        for edge in range(self.edge_count) if node is None else range(*view.digraph.offsets[node : node + 2]):
            start, end = map(view.configuration, view.ends(edge))
            label = self._label(int(view.edge_steps[edge]))
            yield Edge(start, end, label, any(firing.input for firing in view.step(edge)))

    def tree(
        self,
        *,
        root: int | None = None,
        depth: int | None = None,
        nodes: int = MOST_NODES,
        folded: bool = False,
    ) -> Tree:
        return Tree(self._view, root, depth, nodes, folded)

    def to_networkx(self) -> networkx.MultiDiGraph:
        """Nodes have `contents`, `initial`, `deadlock` and `frontier`; edges, `step` and `environment`."""
        exported = networkx.MultiDiGraph(name=self.name, partial=self.partial)
        marks = {
            "initial": set(self.initial),
            "deadlock": set(self.deadlocks),
            "frontier": set(self.frontier),
        }
        for number in map(self._view.configuration, range(self.configuration_count)):
            flags = {mark: number in numbers for mark, numbers in marks.items()}
            exported.add_node(number, contents=self._view.shown(number), **flags)
        for edge in self.edges():
            exported.add_edge(edge.source, edge.target, step=edge.step, environment=edge.environment)
        return exported

    def aut_pieces(self) -> Iterator[str]:
        """Aldebaran allows one initial state, so several are reached from an extra, last state.

        A step that nothing outside can see is `tau`. In a closed system that would be all, so none is.
        """
        steps, is_open = self._graph.space.steps, not self._interface.is_closed
        digraph, count = self._view.digraph, self.configuration_count
        if digraph.initial_count == 1:
            yield f"des (0,{self.edge_count},{count})\n"
        else:
            yield f"des ({count},{self.edge_count + digraph.initial_count},{count + 1})\n"
            yield from (
                f'({count},"{"tau" if is_open else "initialize"}",{node})\n'
                for node in range(digraph.initial_count)
            )

        @cache
        def middle(step: int) -> str:
            if is_open and not self._interface.labels(steps[step]):
                return ',"tau",'
            return ',"{}",'.format(self._label(step).replace('"', "#34"))  # The format has no escapes.

        columns = digraph.sources(), self._view.edge_steps, digraph.targets
        for first in range(0, self.edge_count, _EDGES_A_PIECE):
            edges = zip(*(column[first : first + _EDGES_A_PIECE].tolist() for column in columns), strict=True)
            yield "".join([f"({source}{middle(step)}{target})\n" for source, step, target in edges])

    def save_aut(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.writelines(self.aut_pieces())

    def data(self) -> dict[str, Any]:
        return {
            "specification": self.name,
            "configurations": self.configuration_count,
            "edges": self.edge_count,
        }

    def __repr__(self) -> str:
        size = f"{counted(self.configuration_count, 'configuration')}, {counted(self.edge_count, 'edge')}"
        return f"<graph of {self.name}: {size}{', partial' if self.partial else ''}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return self.tree()._repr_mimebundle_() | {"text/plain": repr(self)}


def graph(specification: Specification, *, view: Sequence[str] = ()) -> ReachabilityGraph:
    """The whole graph, or as much as the limits allow. `view` is as in Options."""
    return ReachabilityGraph(view_of(graph_of(specification.space()), view))
