"""A reachability tree, or its folded graph, for Graphviz."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fcce.drawings import labels
from fcce.drawings.labels import AMBER, BLUE, FAINT, INK, RED, Label, cell, finished, text, wrapped
from fcce.drawings.outline import Branch, Node
from fcce.wording import spell_contents

if TYPE_CHECKING:
    from fcce.drawings.tree import Tree

_MOST_ROWS = 16


class TreePicture:
    """Ids, for pages: a configuration is `c7`, and what a branch adds starts with `c7-2`."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        first, *others = [*tree.contents.values()] or [{}]
        self._constant = {n: v for n, v in first.items() if others and all(o.get(n) == v for o in others)}
        notes = [*tree.summary(), *self._legend()]
        layout = {"rankdir": "TB", "nodesep": "0.35"} if tree.folded else {"rankdir": "LR", "ordering": "out"}
        self.dot = labels.new_graph(tree.title, notes, **{"nodesep": "0.1", "ranksep": "0.3"} | layout)
        for node in tree.nodes.values():
            self.dot.node(f"c{node.number}", finished(self._card(node)), id=f"c{node.number}")
        for node in tree.nodes.values():
            self._add_branches(node)

    def _legend(self) -> Iterator[str]:
        tree = self._tree
        kinds = {branch.kind for branch in tree.branches}
        link = next((branch.target for branch in tree.branches if branch.kind == "duplicate"), None)
        keys = {
            "bold: what the step changed": "new" in kinds and not tree.folded,
            f"↑c{link}: the same as c{link}, which is drawn once": link is not None and not tree.folded,
            "dashed: an input from the environment": any(branch.from_outside for branch in tree.branches),
            "?: input, !: output": not tree.points.is_closed,
            "<…>: a queue, left out when empty": any(
                "<>" in each.values() for each in tree.contents.values()
            ),
            "cut: a bound stops the step": "cut" in kinds,
        }
        yield "; ".join(key for key, applies in keys.items() if applies)
        if constant := {name: value for name, value in self._constant.items() if value != "<>"}:
            yield f"the same in every node: {spell_contents(constant)}"

    def _card(self, node: Node) -> Label:
        color, fill = labels.LINE, labels.PAPER
        if any(mark.startswith("deadlock") for mark in node.marks):
            color, fill = RED, labels.PALE_RED
        elif node.is_frontier or node.marks:
            color, fill = AMBER, labels.PALE_AMBER
        elif node.number < self._tree.graph.space.initial_count:
            color, fill = BLUE, labels.PALE_BLUE
        is_initial = node.number < self._tree.graph.space.initial_count
        marks = ", ".join([*["start"] * is_initial, *node.marks, *["frontier …"] * node.is_frontier])
        heading = [cell(text(f"c{node.number}  ", bold=True)), cell(text(marks, color), "right")]
        rows = self._rows(node)
        return labels.card(labels.table([heading]), [labels.table(rows)] if rows else [], color, fill)

    def _rows(self, node: Node) -> list[list[Label]]:
        tree = self._tree
        contents = tree.contents[node.number]
        before = contents if node.parent is None or tree.folded else tree.contents[node.parent]
        changed = {name for name, value in contents.items() if before.get(name) != value}
        names = [
            n for n, value in contents.items() if n in changed or (n not in self._constant and value != "<>")
        ]
        kept = set(sorted(names, key=lambda name: name not in changed)[:_MOST_ROWS])
        rows = [
            [
                cell(text(f"{name}  ", FAINT), valign="top"),
                cell(
                    labels.stack(
                        wrapped(contents[name], BLUE if name in changed else INK, bold=name in changed)
                    )
                ),
            ]
            for name in names
            if name in kept
        ]
        more = [[cell(text(f"and {len(names) - len(kept):,} more", FAINT), colspan=2)]]
        return rows + more * (len(names) > len(kept))

    def _add_branches(self, node: Node) -> None:
        """In a folded graph, steps with the same ends share an arrow."""
        arrows: dict[tuple[str, bool], list[tuple[str, Branch]]] = {}
        for place, branch in enumerate(node.branches):
            name = f"c{node.number}-{place}"
            arrows.setdefault((self._end(name, branch), branch.from_outside), []).append((name, branch))
        for (end, is_dashed), members in arrows.items():
            lines = [line for _, branch in members for line in self._step_label(branch)]
            style = {"style": "dashed"} if is_dashed else {}
            style |= {"color": RED} if members[0][1].kind == "fails" else {}
            style |= {} if self._tree.folded else {"tailport": "e", "headport": "w"}
            label = finished(labels.table([[cell(labels.stack(lines), cellpadding=2)]]))
            self.dot.edge(f"c{node.number}", end, label, id="_".join(name for name, _ in members), **style)

    def _end(self, name: str, branch: Branch) -> str:
        if branch.kind == "new" or (branch.kind == "duplicate" and self._tree.folded):
            return f"c{branch.target}"
        if branch.kind == "fails":
            cause = labels.stack(wrapped(branch.failure, RED))
            label = labels.card(text("fails", RED, bold=True), [cause], RED, labels.PALE_RED)
        else:
            words = text("cut", FAINT) if branch.kind == "cut" else text(f"↑c{branch.target}", bold=True)
            label = labels.stack([words], cellpadding=3)
        self.dot.node(name, finished(label), id=f"{name}-end")
        return name

    def _step_label(self, branch: Branch) -> list[Label]:
        fired, *exchange = self._tree.step_lines(branch)
        color = {"fails": RED, "cut": FAINT}.get(branch.kind, INK)
        return [*wrapped(fired, color), *(line for each in exchange[:6] for line in wrapped(each, FAINT))] + [
            text("…", FAINT)
        ] * (len(exchange) > 6)
