"""A reachability tree, or its folded graph, for Graphviz."""

from collections.abc import Iterator
from itertools import pairwise

from fcce.render.drawings import labels
from fcce.render.drawings.excerpt import Branch, Excerpt, TreeNode
from fcce.render.drawings.labels import AMBER, BLUE, FAINT, INK, RED, Label, cell, finished, text, wrapped
from fcce.wording import spell_contents

_MOST_ROWS = 16
_STRAIGHT = "1000"
_DASHED = {"shape": "box", "style": "dashed,rounded", "margin": "0.03,0", "width": "0", "height": "0"}
_TREE_LAYOUT = {"rankdir": "LR", "splines": "line", "nodesep": "0.08", "ranksep": "0.15"}
_FOLDED_LAYOUT = {"nodesep": "0.35", "ranksep": "0.3"}


class TreePicture:
    """The report finds elements by id: `c7` is a configuration, and `c7-2...` are parts of a branch."""

    def __init__(self, excerpt: Excerpt, folded: bool, summary: list[str]) -> None:
        self._excerpt, self._folded = excerpt, folded
        self._components = excerpt.graph.space.program.settings.components
        first, *others = [*excerpt.contents.values()] or [{}]
        self._constant = {n: v for n, v in first.items() if others and all(o.get(n) == v for o in others)}
        subject = f"{', '.join(self._components)} in {excerpt.name}" if self._components else excerpt.name
        kind, layout = ("graph", _FOLDED_LAYOUT) if folded else ("tree", _TREE_LAYOUT)
        self.dot = labels.new_graph(
            f"Reachability {kind} of {subject}", [*summary, *self._legend()], **layout
        )
        for node in excerpt.nodes.values():
            self.dot.node(f"c{node.number}", finished(self._card(node)), id=f"c{node.number}")
        for node in excerpt.nodes.values():
            (self._add_arrows if folded else self._add_twigs)(node)

    def _legend(self) -> Iterator[str]:
        excerpt = self._excerpt
        values = {value for contents in excerpt.contents.values() for value in contents.values()}
        kinds = {branch.kind for branch in excerpt.branches}
        link = next((branch.target for branch in excerpt.branches if branch.kind == "duplicate"), None)
        keys = {
            "bold: what the step changed": "new" in kinds and not self._folded,
            f"↑c{link}: the same as c{link}, which is drawn once": link is not None and not self._folded,
            "dashed: an input from the environment": any(branch.from_outside for branch in excerpt.branches),
            "?p.x: an input at p, !p.x: an output": not excerpt.interface.is_closed,
            "<…>: a queue, left out when empty": "<>" in values,
            "?: undefined": any("?" in value for value in values),
            "cut: a bound stops the step": "cut" in kinds,
        }
        used = [key for key, applies in keys.items() if applies]
        yield from ("  ·  ".join(used[first : first + 3]) for first in range(0, len(used), 3))
        if constant := {name: value for name, value in self._constant.items() if value != "<>"}:
            yield f"the same in every node: {spell_contents(constant)}"

    def _card(self, node: TreeNode) -> Label:
        color, fill = labels.LINE, labels.PAPER
        marks = [*node.marks, "frontier …"] if node.is_frontier else node.marks
        is_initial = node.number < self._excerpt.graph.space.initial_count
        if any(mark.startswith("deadlock") for mark in marks):
            color, fill = RED, labels.PALE_RED
        elif marks:
            color, fill = AMBER, labels.PALE_AMBER
        elif is_initial:
            color, fill = BLUE, labels.PALE_BLUE
        remark = ", ".join(["start", *marks] if is_initial else marks)
        heading = [cell(text(f"c{node.number}  ", bold=True)), cell(text(remark, color), "right")]
        rows = self._rows(node)
        return labels.card(labels.table([heading]), [labels.table(rows)] if rows else [], color, fill)

    def _rows(self, node: TreeNode) -> list[list[Label]]:
        excerpt = self._excerpt
        contents = excerpt.contents[node.number]
        before = contents if node.parent is None or self._folded else excerpt.contents[node.parent]
        changed = {name for name, value in contents.items() if before.get(name) != value}
        names = [
            n for n, value in contents.items() if n in changed or (n not in self._constant and value != "<>")
        ]
        kept = set(sorted(names, key=lambda name: name not in changed)[:_MOST_ROWS])
        rows = []
        for name in filter(kept.__contains__, names):
            value = wrapped(contents[name], BLUE if name in changed else INK, bold=name in changed)
            rows.append(
                [cell(text(f"{self._short(name)}  ", FAINT), valign="top"), cell(labels.stack(value))]
            )
        if len(names) > len(kept):
            rows.append([cell(text(f"and {len(names) - len(kept):,} more", FAINT), colspan=2)])
        return rows

    def _short(self, name: str) -> str:
        """The title names a single component, so its variables need not."""
        prefix = (self._components[0] if len(self._components) == 1 else self._excerpt.name).lower()
        if name.lower() == prefix:
            return "state"
        return name[len(prefix) + 1 :] if name.lower().startswith(f"{prefix}.") else name

    def _add_twigs(self, node: TreeNode) -> None:
        """Steps branch off one trunk, each with its name on its own arrow."""
        names = [f"c{node.number}-{place}" for place in range(len(node.branches))]
        with self.dot.subgraph(graph_attr={"rank": "same"}) as trunk:
            for name in names:
                trunk.node(f"{name}-fork", "", shape="point", width="0.01")
            for upper, lower in pairwise(names):
                trunk.edge(f"{upper}-fork", f"{lower}-fork", dir="none")
        if names:
            self.dot.edge(f"c{node.number}", f"{names[0]}-fork", dir="none", weight=_STRAIGHT)
        for name, branch in zip(names, node.branches, strict=True):
            style = _style(branch) | {"weight": _STRAIGHT}
            self.dot.node(name, self._step_label([branch]), id=name, **_DASHED if branch.from_outside else {})
            self.dot.edge(f"{name}-fork", name, id=f"{name}-in", dir="none", **style)
            self.dot.edge(name, self._end(name, branch), id=f"{name}-out", **style)

    def _add_arrows(self, node: TreeNode) -> None:
        """Steps with the same ends share an arrow."""
        arrows: dict[tuple[str, bool], dict[str, Branch]] = {}
        for place, branch in enumerate(node.branches):
            name = f"c{node.number}-{place}"
            arrows.setdefault((self._end(name, branch), branch.from_outside), {})[name] = branch
        for (end, _), members in arrows.items():
            branches = list(members.values())
            label = self._step_label(branches)
            self.dot.edge(f"c{node.number}", end, label, id="_".join(members), **_style(branches[0]))

    def _end(self, name: str, branch: Branch) -> str:
        if branch.kind == "new" or (branch.kind == "duplicate" and self._folded):
            return f"c{branch.target}"
        if branch.kind == "fails":
            cause = labels.stack(wrapped(branch.failure, RED))
            label = labels.card(text("fails", RED, bold=True), [cause], RED, labels.PALE_RED)
        else:
            words = text("cut", FAINT) if branch.kind == "cut" else text(f"↑c{branch.target}", bold=True)
            label = labels.stack([words], cellpadding=3)
        self.dot.node(f"{name}-end", finished(label), id=f"{name}-end")
        return f"{name}-end"

    def _step_label(self, branches: list[Branch]) -> str:
        lines = []
        for branch in branches:
            fired, *exchange = self._excerpt.step_lines(branch)
            lines += wrapped(fired, {"fails": RED, "cut": FAINT}.get(branch.kind, INK))
            lines += [line for message in exchange for line in wrapped(message, FAINT)]
        if len(lines) > _MOST_ROWS:
            lines[_MOST_ROWS:] = [text("…", FAINT)]
        return finished(labels.stack([labels.stack(lines)], cellpadding=2))


def _style(branch: Branch) -> dict[str, str]:
    return {
        "style": "dashed" if branch.from_outside else "solid",
        "color": RED if branch.kind == "fails" else labels.LINE,
    }
