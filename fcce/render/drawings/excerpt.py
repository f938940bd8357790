"""The part of a graph that a tree shows: breadth-first from its roots, until there are enough nodes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from estelle.runtime.steps import Step
from estelle.runtime.values import spell_step
from estelle.space.findings import Findings
from estelle.space.kernel.encoding import FAILED
from estelle.space.timing import Timekeeper
from fcce.wording import SELECTED_EARLIER, spell_window
from fcce_generators.covering.view import View
from fcce_generators.observable.interface import Interface

_OVERRUN = 20
"""How far the limit on nodes may be passed, so that the last configuration shows all its steps."""


def step_lines(step: Step, interface: Interface, view: View) -> list[str]:
    """A step's label: its transitions, then the inputs and outputs that a tester sees."""
    if interface.is_closed:
        return [spell_step(step)]
    lines = [spell_step(step, with_input=False)]
    lines += [f"?{interface.spell_message(message)}" for message in interface.inputs(step)]
    if not view.is_merged:  # A merged edge stands for steps whose outputs may differ.
        lines += [f"!{interface.spell_message(message)}" for message in interface.outputs(step)]
    return lines


class Branch(NamedTuple):
    kind: Literal["new", "duplicate", "cut", "fails"]
    step: Step
    target: int | None = None
    """The number of a configuration."""
    edge: int | None = None
    """In the view."""
    is_early: bool = False
    """An arrival has hidden it, and it was selected before that."""

    @property
    def from_outside(self) -> bool:
        return any(firing.input for firing in self.step)

    @property
    def failure(self) -> str:
        failures = (firing.failure for firing in self.step)
        return next((f"line {each.span.line}: {each.message}" for each in failures if each), "")


@dataclass
class TreeNode:
    number: int
    """Of the configuration. In a view, of the first that looks like this."""
    depth: int = 0
    parent: int | None = None
    branches: list[Branch] = field(default_factory=list)
    is_frontier: bool = True
    """It may have steps that are not among its branches."""
    marks: list[str] = field(default_factory=list)


class Excerpt:
    """The nodes and branches that both the text and the picture of a tree are made from."""

    def __init__(self, view: View, root: int | None, depth: int | None, most_nodes: int) -> None:
        self.view, self.graph = view, view.graph
        self.name = self.graph.space.program.specification.name
        self.interface = Interface(self.graph.space)
        self._timekeeper = Timekeeper(self.graph.space)
        self.wanted = 0
        """How many configurations the search must expand to fill the drawing, or 0 if it has enough."""
        self._blocked_places = view.nodes[self.graph.blocked.sources]
        self._unexpanded = set(np.unique(view.nodes[self.graph.expanded :]).tolist())
        self._room = most_nodes or 1 << 62
        starts = range(view.digraph.initial_count) if root is None else [view.node(root)]
        self.roots = [view.configuration(start) for start in starts[: self._room]]
        self.omitted_roots = len(starts) - len(self.roots)
        self.nodes = {number: TreeNode(number) for number in self.roots}
        self._room -= len(self.roots)
        self._waiting = list(self.nodes.values())
        for node in self._waiting:  # It grows as nodes are expanded.
            self._expand(node, has_room=self._room > 0 and node.depth != depth)
        self.branches = [branch for node in self.nodes.values() for branch in node.branches]

    @cached_property
    def contents(self) -> dict[int, dict[str, str]]:
        return {number: self.view.shown(number) for number in self.nodes}

    def step_lines(self, branch: Branch) -> list[str]:
        fired, *exchange = step_lines(branch.step, self.interface, self.view)
        timed = branch.step if self.graph.space.program.is_timed else ()
        remarks = [f"delay {spell_window(f.delay)}" for f in timed if f.delay and not f.input]
        remarks += [SELECTED_EARLIER] if branch.is_early else []
        return [fired, *(f"[{remark}]" for remark in remarks), *exchange]

    def _expand(self, node: TreeNode, has_room: bool) -> None:
        place = self.view.node(node.number)
        is_known = place not in self._unexpanded
        if not is_known:
            self.wanted = max(self.wanted, node.number + 1)
        most = self._room + _OVERRUN if has_room else 0
        steps = list(islice(self._steps(place), most + 1))
        node.is_frontier = len(steps) > most or not is_known
        node.branches = [self._attached(branch, node) for branch in steps[:most]]
        node.marks = [
            mark if firsts[place] == node.number else f"{mark} in c{firsts[place]}"
            for mark, firsts in self._marked.items()
            if place in firsts
        ]
        self._room -= len(node.branches)

    def _steps(self, place: int) -> Iterator[Branch]:
        view, graph = self.view, self.graph
        for edge in range(*view.digraph.offsets[place : place + 2]):
            target = view.configuration(int(view.digraph.targets[edge]))
            real = view.real_edge(edge)
            is_early = (
                graph.space.remembers
                and not view.is_merged
                and self._timekeeper.is_early(graph.edge_sources[real], graph.edge_steps[real])
            )
            yield Branch("duplicate", view.step(edge), target, edge, is_early)
        mine, seen = self._blocked_places == place, set()
        for fate, number in np.unique([graph.blocked.fates[mine], graph.blocked.steps[mine]], axis=1).T:
            branch = Branch("fails" if fate == FAILED else "cut", graph.space.steps[number])
            if (look := (spell_step(branch.step), branch.failure)) not in seen:
                seen.add(look)
                yield branch

    def _attached(self, branch: Branch, parent: TreeNode) -> Branch:
        if branch.target is None or branch.target in self.nodes:
            return branch
        self.nodes[branch.target] = child = TreeNode(branch.target, parent.depth + 1, parent.number)
        self._waiting.append(child)
        return branch._replace(kind="new")

    @cached_property
    def _marked(self) -> dict[str, dict[int, int]]:
        """For each mark, the first configuration that has it in each node of the view."""
        findings, numbers = Findings(self.graph), self.graph.space.numbers
        marked = {
            "deadlock": findings.deadlocks,
            "possible deadlock": findings.possible_deadlocks,
            "stalled": findings.stalled,
        }
        return {
            mark: dict(zip(self.view.nodes[nodes[::-1]].tolist(), numbers(nodes[::-1]).tolist(), strict=True))
            for mark, nodes in marked.items()
        }
