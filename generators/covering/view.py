"""The graph as requirements see it: itself, or with configurations that look alike taken as one."""

import hashlib
from collections.abc import Hashable, Sequence
from functools import cache, cached_property

import numpy as np

from estelle.graph.digraph import Digraph, Int32s, Int64s
from estelle.runtime.instances import Instance, Kind, Place
from estelle.runtime.start import known_instances
from estelle.runtime.steps import Step
from estelle.runtime.values import spell, spell_step
from estelle.space.exploration import Graph
from estelle.support.diagnostics import OptionError, did_you_mean


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()


def _classes(*columns: Int64s | Int32s) -> tuple[Int32s, Int64s]:
    """Number the distinct rows in order of first appearance. Gives each row's number, and each first row."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        if int(numbers.max(initial=0)) * int(column.max(initial=0)) > 1 << 60:
            numbers = np.unique(numbers, return_inverse=True)[1]
        numbers = numbers * (int(column.max(initial=0)) + 1) + column
    _, firsts, numbers = np.unique(numbers, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts)).astype(np.int32)[numbers], np.sort(firsts)


class View:
    """The identity view, with a node for each configuration."""

    is_merged = False

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.digraph = graph.digraph
        self.edge_steps = graph.edge_steps
        """For each edge, an index into `space.steps`."""
        self.node_digest = cache(lambda node: digest(self.node_text(node)))
        self._step_text = cache(lambda step: spell_step(graph.space.steps[step]))

    @cached_property
    def nodes(self) -> Int32s:
        """The view's node for each configuration."""
        return np.arange(self.digraph.node_count, dtype=np.int32)

    @cached_property
    def edges(self) -> Int32s:
        return np.arange(len(self.digraph.targets), dtype=np.int32)

    def configuration(self, node: int) -> int:
        """The first configuration that a node stands for."""
        return node

    def real_edge(self, edge: int) -> int:
        return edge

    def node_text(self, node: int) -> str:
        return ", ".join(f"{name} = {text}" for name, text in self.shown(self.configuration(node)).items())

    def shown(self, configuration: int) -> dict[str, str]:
        return self.graph.space.configuration(configuration).describe()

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
        super().__init__(graph)
        space, real = graph.space, graph.digraph
        self._cells = _named_cells(known_instances(space.program), variables)
        changing = [place for place, slot in space.layout.slots.items() if slot.width]
        columns = [
            self._column(p) for p in changing if p.kind in (Kind.STATE, Kind.QUEUE) or p in self._cells
        ]
        self.nodes, self._configurations = _classes(np.zeros(real.node_count, np.int32), *columns)
        sources, targets = self.nodes[graph.edge_sources], self.nodes[real.targets]
        # What a step took from its queue or sent is data, which its name does not include.
        steps = _numbered([tuple((*f[:3], f.input, f.environment) for f in step) for step in space.steps])
        classes, firsts = _classes(sources, steps[graph.edge_steps], targets)
        order = np.argsort(sources[firsts], kind="stable")
        self.edges, self._real_edges = np.argsort(order).astype(np.int32)[classes], firsts[order]
        offsets = np.searchsorted(sources[self._real_edges], np.arange(len(self._configurations) + 1))
        initial_count = int(np.count_nonzero(self._configurations < real.initial_count))
        self.digraph = Digraph(offsets, targets[self._real_edges], initial_count)
        self.edge_steps = graph.edge_steps[self._real_edges]

    def _column(self, place: Place) -> Int64s:
        stored = self.graph.space.codes(place)[: self.graph.node_count]
        distinct, codes = np.unique(stored, return_inverse=True)
        if place.kind is not Kind.QUEUE:
            return codes
        queues = map(self.graph.space.layout.slot(place).decode, distinct.tolist())
        return _numbered([tuple(message[:2] for message in queue) for queue in queues])[codes]

    def configuration(self, node: int) -> int:
        return int(self._configurations[node])

    def real_edge(self, edge: int) -> int:
        return int(self._real_edges[edge])

    def shown(self, configuration: int) -> dict[str, str]:
        contents, shown = self.graph.space.configuration(configuration), {}
        for instance in contents.instances():
            shown[instance.name] = (instance.body.states or ["alive"])[contents.read(instance.state)]
            for cell in instance.cells:
                if cell in self._cells and cell.type:
                    shown[repr(cell)] = spell([contents.read(cell)], cell.type)
            for queue in instance.queues:
                names = (f"{m.port.name}.{m.interaction.name}" for m in contents.read(queue))
                shown[repr(queue)] = f"<{', '.join(name.removeprefix(f'{queue.name}.') for name in names)}>"
        return shown


def _numbered(keys: list[Hashable]) -> Int64s:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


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


def view_of(graph: Graph, names: Sequence[str]) -> View:
    return ControlView(graph, [name for name in names if name.lower() != "control"]) if names else View(graph)
