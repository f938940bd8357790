"""The reachability tree, in which a configuration that was seen before is a link."""

from collections.abc import Iterator
from typing import Any

from graphviz import Digraph

from estelle.space.exploration import Graph
from estelle.support.diagnostics import InputError
from estelle.support.stops import Cause, Stopped
from fcce.findings import caveats, changes, stop_reason
from fcce.render.drawings import MOST_NODES
from fcce.render.drawings.drawing import Drawing
from fcce.render.drawings.excerpt import Branch, Excerpt, TreeNode
from fcce.render.drawings.tree_picture import TreePicture
from fcce.wording import counted, spell_contents, spell_stop
from fcce_generators.covering.view import View

_MOST_INDENTS = 40


class Tree(Drawing):
    def __init__(
        self,
        view: View,
        root: int | None = None,
        depth: int | None = None,
        nodes: int = MOST_NODES,
        folded: bool = False,
    ) -> None:
        if root is not None:
            require_configuration(view.graph, root)
        self.excerpt = excerpt = Excerpt(view, root, depth, nodes)
        self.graph, self.nodes, self.branches = view.graph, excerpt.nodes, excerpt.branches
        self.folded = folded
        self.frontier = [node.number for node in self.nodes.values() if node.is_frontier]
        # A limit of the search matters only if it kept something out of the drawing.
        is_short = excerpt.wanted or needs_whole_graph(view) or self.graph.space.stopped_starting
        self.stop = stop_reason(self.graph) if is_short else None
        self.open_points, self.caveats = excerpt.interface.names, caveats(self.graph)
        self.failed_starts = [f"line {d.span.line}: {d.message}" for d in self.graph.space.failed_starts]

    @property
    def contents(self) -> dict[int, dict[str, str]]:
        return self.excerpt.contents

    @property
    def has_failures(self) -> bool:
        return bool(self.failed_starts) or any(branch.kind == "fails" for branch in self.branches)

    def summary(self) -> list[str]:
        """Notes on how much is shown, and on why that is not the whole graph."""
        edges = sum(branch.edge is not None for branch in self.branches)
        size = f"{counted(len(self.nodes), 'configuration')} and {counted(edges, 'edge')}"
        is_whole = len(self.nodes) == self.excerpt.view.digraph.node_count and not self.graph.is_partial
        if self.frontier:
            size += f"; {len(self.frontier):,} on the frontier: go on with --from c{self.frontier[0]}"
        elif is_whole:
            size += ": the whole graph"
        notes = [size]
        if omitted := self.excerpt.omitted_roots:
            notes.append(f"not shown: {counted(omitted, 'more initial configuration')}")
        if self.excerpt.view.is_merged:
            notes.append("a node stands for all that look alike in the view, and is named for the first")
        notes += [f"initialisation fails at {failure}" for failure in dict.fromkeys(self.failed_starts)]
        notes += caveats(self.graph, with_cut=is_whole)
        return [*notes, f"PARTIAL: {self.stopped}"] if self.stop else notes

    def dot(self) -> Digraph:
        return TreePicture(self.excerpt, self.folded, self.summary()).dot

    def lines(self) -> Iterator[str]:
        yield from self._folded_lines() if self.folded else self._tree_lines()
        yield ""
        yield from self.summary()

    def _folded_lines(self) -> Iterator[str]:
        for node in self.nodes.values():
            yield self._node_text(node, {})
            yield from (f"  {self._arrow(b)} {self._end(b, '')}" for b in node.branches)

    def _tree_lines(self) -> Iterator[str]:
        roots = list(self.excerpt.roots)
        for root in roots:
            yield self._node_text(self.nodes[root], {})
            waiting = self._below(self.nodes[root], "")
            while waiting:
                indent, is_last, parent, branch = waiting.pop()
                twig = ("└" if is_last else "├") + ("╌" if branch.from_outside else "─")
                start = f"{indent}{twig} {self._arrow(branch)}"
                if branch.kind != "new" or branch.target is None:
                    yield f"{start} {self._end(branch, '↑')}"
                elif len(indent) == 3 * _MOST_INDENTS and self.nodes[branch.target].branches:
                    roots.append(branch.target)
                    yield f"{start} ↓c{branch.target}"
                else:
                    child = self.nodes[branch.target]
                    yield f"{start} {self._node_text(child, self.contents[parent])}"
                    waiting += self._below(child, indent + ("   " if is_last else "│  "))

    @staticmethod
    def _below(node: TreeNode, indent: str) -> list[tuple[str, bool, int, Branch]]:
        return [(indent, not place, node.number, branch) for place, branch in enumerate(node.branches[::-1])]

    def _arrow(self, branch: Branch) -> str:
        return f"{' '.join(self.excerpt.step_lines(branch))} →"

    @staticmethod
    def _end(branch: Branch, link: str) -> str:
        if branch.target is not None:
            return f"{link}c{branch.target}"
        return f"FAILS at {branch.failure}" if branch.kind == "fails" else "cut"

    def _node_text(self, node: TreeNode, before: dict[str, str]) -> str:
        marks = [*node.marks, "frontier"] if node.is_frontier else node.marks
        heading = " ".join([f"c{node.number}", *(f"[{mark}]" for mark in marks)])
        return f"{heading}  {spell_contents(changes(before, self.contents[node.number]))}".rstrip()

    def data(self) -> dict[str, Any]:
        return {
            "specification": self.excerpt.name,
            "roots": self.excerpt.roots,
            "nodes": [self._node_data(node) for node in self.nodes.values()],
            "frontier": self.frontier,
            "notes": self.summary(),
        }

    def _node_data(self, node: TreeNode) -> dict[str, Any]:
        steps = [
            {
                "step": " ".join(self.excerpt.step_lines(branch)),
                "kind": branch.kind,
                "target": branch.target,
                "environment": branch.from_outside,
                "early": branch.is_early,
                "failure": branch.failure or None,
            }
            for branch in node.branches
        ]
        place = {"number": node.number, "depth": node.depth, "parent": node.parent}
        state = {
            "contents": self.contents[node.number],
            "marks": node.marks,
            "frontier": node.is_frontier,
        }
        return place | state | {"steps": steps}


def needs_whole_graph(view: View) -> bool:
    """Whether a node of the view can gain edges from nodes of the graph that are met much later."""
    return view.is_merged or view.graph.space.memory.current() is not None


def require_configuration(graph: Graph, number: int) -> None:
    count = graph.configuration_count
    if number >= count and (stop := stop_reason(graph)):
        raise Stopped(Cause.OTHER, f"the search did not get to c{number}: {spell_stop(stop)}")
    if not 0 <= number < count:
        raise InputError(f"there is no c{number}: the graph has {counted(count, 'configuration')}, from c0")
