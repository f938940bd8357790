"""The graph as requirements see it: its configurations, or with those that look alike taken as one."""

import hashlib
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from estelle.graph.digraph import Int32s, Int64s
from estelle.graph.quotient import Quotient, classes, numbered, quotient
from estelle.runtime.instances import Instance, Kind, Place
from estelle.runtime.start import known_instances
from estelle.runtime.steps import Step, untimed
from estelle.runtime.values import spell, spell_step
from estelle.space.exploration import Graph
from estelle.space.returns import returns
from estelle.support.diagnostics import OptionError, did_you_mean


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()


class View:
    """The plain view, with a node for each configuration."""

    is_merged = False

    def __init__(self, graph: Graph, merged: Quotient | None = None) -> None:
        self.graph = graph
        self._quotient = merged = merged or graph.configurations
        self.digraph = merged.digraph if merged else graph.digraph
        self.edge_steps = graph.edge_steps[merged.first_edges] if merged else graph.edge_steps
        """For each edge, an index into `space.steps`."""
        self.node_digest = cache(lambda node: digest(self.node_text(node)))
        self._step_text = cache(lambda step: spell_step(graph.space.steps[step]))

    @cached_property
    def nodes(self) -> Int32s:
        """The view's node for each of the graph's."""
        return self._quotient.nodes if self._quotient else np.arange(self.digraph.node_count, dtype=np.int32)

    @cached_property
    def edges(self) -> Int32s:
        return self._quotient.edges if self._quotient else np.arange(len(self.edge_steps), dtype=np.int32)

    def configuration(self, node: int) -> int:
        """The first configuration that a node stands for."""
        return self.graph.space.number(self._quotient.first_nodes[node]) if self._quotient else node

    def node(self, configuration: int) -> int:
        return int(self.nodes[self.graph.first_node(configuration)])

    def real_edge(self, edge: int) -> int:
        """The first of the graph's that it stands for."""
        return int(self._quotient.first_edges[edge]) if self._quotient else edge

    def node_text(self, node: int) -> str:
        return ", ".join(f"{name} = {text}" for name, text in self.shown(self.configuration(node)).items())

    def shown(self, configuration: int) -> dict[str, str]:
        return self.graph.space.configuration(self.graph.first_node(configuration)).describe()

    def step(self, edge: int) -> Step:
        return self.graph.space.steps[int(self.edge_steps[edge])]

    def step_text(self, edge: int) -> str:
        return self._step_text(int(self.edge_steps[edge]))

    def ends(self, edge: int) -> tuple[int, int]:
        real = self.real_edge(edge)
        return int(self.nodes[self.graph.edge_sources[real]]), int(self.digraph.targets[edge])

    def edge_digest(self, edge: int) -> str:
        source, target = self.ends(edge)
        return digest(f"{self.node_digest(source)} {self.step_text(edge)} {self.node_digest(target)}")


class ControlView(View):
    """The quotient by control states, the names of queued interactions, and the given variables."""

    is_merged = True

    def __init__(self, graph: Graph, variables: list[str]) -> None:
        space = graph.space
        self._cells = _named_cells(known_instances(space.program), variables)
        shown = [p for p in space.layout.changing() if p.kind in (Kind.STATE, Kind.QUEUE) or p in self._cells]
        nodes, _ = classes(np.zeros(graph.node_count, np.int32), *(_column(graph, place) for place in shown))
        # What a step took from its queue or sent is data, which its name does not include.
        steps = numbered(tuple((*f[:3], f.input, f.environment) for f in step) for step in space.steps)
        super().__init__(graph, quotient(graph.digraph, nodes, steps[graph.edge_steps]))

    def shown(self, configuration: int) -> dict[str, str]:
        contents, shown = self.graph.space.configuration(self.graph.first_node(configuration)), {}
        for instance in contents.instances():
            shown[instance.name] = (instance.body.states or ["alive"])[contents.read(instance.state)]
            for cell in instance.cells:
                if cell in self._cells and cell.type:
                    shown[repr(cell)] = spell([contents.read(cell)], cell.type)
            for queue in instance.queues:
                names = (f"{m.port.name}.{m.interaction.name}" for m in contents.read(queue))
                shown[repr(queue)] = f"<{', '.join(name.removeprefix(f'{queue.name}.') for name in names)}>"
        return shown


def _column(graph: Graph, place: Place) -> Int64s:
    distinct, codes = np.unique(graph.space.codes(place)[: graph.node_count], return_inverse=True)
    if place.kind is not Kind.QUEUE:
        return codes
    queues = map(graph.space.layout.slot(place).decode, distinct.tolist())
    return numbered(tuple(message[:2] for message in queue) for queue in queues)[codes]


def _named_cells(instances: list[Instance], wanted: list[str]) -> set[Place]:
    """The cells of these variables. A name may be prefixed by its instance (indices optional) or body."""
    cells: dict[str, list[Place]] = {}
    for instance in instances:
        unindexed = ".".join(part.partition("[")[0].partition("#")[0] for part in instance.name.split("."))
        for cell in instance.cells:
            ends = [end for end, character in enumerate(f"{cell.name}.") if character in ".["]
            for prefix in {f"{instance.name}.", f"{unindexed}.", f"{instance.body.name}.", ""}:
                for end in ends:
                    cells.setdefault(f"{prefix}{cell.name[:end]}".lower(), []).append(cell)
    for name in wanted:
        if name.lower() not in cells:
            raise OptionError("view", f"there is no variable {name}", did_you_mean(name, cells))
    return {cell for name in wanted for cell in cells[name.lower()]}


def with_returns_merged(graph: Graph) -> View:
    """The plain view, but a configuration that differs from a start only in dead values is that start."""
    nodes, origins = returns(graph.space, graph.node_count)
    numbers = graph.space.numbers(np.arange(graph.node_count)).copy()
    if (numbers[nodes] == origins).all():
        return View(graph)
    numbers[nodes] = origins
    steps = numbered(map(untimed, graph.space.steps))
    return View(graph, quotient(graph.digraph, classes(numbers)[0], steps[graph.edge_steps]))


def view_of(graph: Graph, names: Sequence[str]) -> View:
    return ControlView(graph, [name for name in names if name.lower() != "control"]) if names else View(graph)
