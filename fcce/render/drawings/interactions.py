"""The interaction graphs: which transition can trigger, enable or feed which."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from graphviz import Digraph

from estelle.analysis.code_names import short_name
from estelle.model.machines import Body, Transition
from fcce.render.drawings import labels
from fcce.render.drawings.drawing import Drawing
from fcce.render.drawings.labels import AMBER, BLUE, FAINT, finished, text, wrapped
from fcce.specification import Specification
from fcce_generators.criteria.dataflow.influence import Relation, influences

_LOOKS: dict[Relation, tuple[str, str, str]] = {
    "triggers": (BLUE, "solid", "solid: one outputs what the other's when takes"),
    "enables": (AMBER, "dashed", "dashed: one sets a variable that the other's guard reads"),
    "feeds": (FAINT, "dotted", "dotted: one sets a variable that the other's block uses"),
}


def _full_name(transition: Transition) -> str:
    name = short_name(transition)
    return name if "#" in name else f"{transition.body.name}.{name}"


class Interactions(Drawing):
    """With bodies, only the arrows that begin or end in one of them."""

    def __init__(
        self, specification: Specification, bodies: Sequence[Body] = (), only: Relation | None = None
    ) -> None:
        self.name = specification.name
        self._relations = [only] if only else list(_LOOKS)
        self.influences = {
            each: means
            for each, means in influences(specification.space()).items()
            if each.relation in self._relations
            and (not bodies or each.source.body in bodies or each.target.body in bodies)
        }

    def lines(self) -> Iterator[str]:
        for (source, relation, target), means in self.influences.items():
            yield f"{_full_name(source)} {relation} {_full_name(target)} by {', '.join(means)}"
        if not self.influences:
            yield f"no transition {' or '.join(self._relations)} another"

    def data(self) -> dict[str, Any]:
        arrows = [
            {"from": _full_name(source), "relation": relation, "to": _full_name(target), "by": means}
            for (source, relation, target), means in self.influences.items()
        ]
        return {"specification": self.name, "interactions": arrows}

    def dot(self) -> Digraph:
        legend = [f"{relation}, {_LOOKS[relation][2]}" for relation in self._relations]
        legend.append("each transition that leads into an oval acts on each that the oval points to")
        title = f"Interactions between the transitions of {self.name}"
        dot = labels.new_graph(title, legend, nodesep="0.3", ranksep="0.45")
        ends = dict.fromkeys(end for each in self.influences for end in (each.source, each.target))
        ids = {transition: f"t{number}" for number, transition in enumerate(ends)}
        for transition, node in ids.items():
            name = [text(short_name(transition), bold=True), text(transition.body.name, FAINT, size=9)]
            dot.node(node, finished(labels.card(labels.stack(name, "center"), [])))
        for number, ((relation, means, targets), sources) in enumerate(self._bundles().items()):
            color, style, _ = _LOOKS[relation]
            label = finished(labels.stack(wrapped(", ".join(means), color, 24), "center"))
            dot.node(hub := f"h{number}", label, shape="ellipse", color=color, margin="0.02", height="0.3")
            for source in sources:
                dot.edge(ids[source], hub, color=color, style=style, arrowhead="none")
            for target in targets:
                dot.edge(hub, ids[target], color=color, style=style)
        return dot

    def _bundles(self) -> dict[tuple[Relation, tuple[str, ...], tuple[Transition, ...]], list[Transition]]:
        """Sources that reach the same targets by the same means share one set of arrows."""
        reached = defaultdict(list)
        for (source, relation, target), means in self.influences.items():
            reached[source, relation, tuple(means)].append(target)
        bundles = defaultdict(list)
        for (source, relation, shared), targets in reached.items():
            bundles[relation, shared, tuple(targets)].append(source)
        return bundles


triggers, enables, feeds = (partial(Interactions, only=relation) for relation in _LOOKS)
