"""Each body's state machine, as it is written. A transition that keeps its state is listed inside it."""

from collections.abc import Iterator, Sequence
from typing import Any

from graphviz import Digraph

from estelle.analysis.reach import reachable
from estelle.model import code
from estelle.model.machines import Body, Transition
from fcce.render.drawings import labels
from fcce.render.drawings.drawing import Drawing
from fcce.render.drawings.labels import BLUE, FAINT, Label, finished, text, wrapped
from fcce.specification import Specification

_ANY_STATE = "any state"
_CONDITIONS = ("any", "when", "provided", "delay", "priority")


def _conditions(transition: Transition) -> list[str]:
    return [transition.clauses[word].phrase for word in _CONDITIONS if word in transition.clauses]


def _outputs(transition: Transition) -> list[str]:
    outputs = (node for node in reachable([transition]) if isinstance(node, code.Output))
    return list(dict.fromkeys(f"{node.point.span.phrase}.{node.interaction.name}" for node in outputs))


def _arrows(transition: Transition) -> list[tuple[str, str]]:
    states, target = transition.body.states, transition.target
    sources = [states[n] for n in transition.sources or ()] or [states[0] if len(states) == 1 else _ANY_STATE]
    return [(source, source if target is None else states[target]) for source in sources]


def _initial_states(body: Body) -> list[str]:
    return list(dict.fromkeys(body.states[t.target] for t in body.initializers if t.target is not None))


def _label(transition: Transition) -> Label:
    conditions = (line for clause in _conditions(transition) for line in wrapped(clause, FAINT))
    outputs = (line for output in _outputs(transition) for line in wrapped(f"output {output}", BLUE))
    return labels.stack([text(transition.name, bold=True), *conditions, *outputs])


class Machines(Drawing):
    def __init__(self, specification: Specification, bodies: Sequence[Body] = ()) -> None:
        self.name = specification.name
        self.bodies = bodies or [
            body for body in specification.model.bodies if body.transitions or body.states
        ]

    def lines(self) -> Iterator[str]:
        for body in self.bodies:
            starts = " or ".join(_initial_states(body))
            yield body.name + (starts and f", which starts in {starts}")
            for transition in body.transitions:
                words = [*_conditions(transition), *(f"output {output}" for output in _outputs(transition))]
                for source, target in _arrows(transition):
                    arrow = f"{source} → {'same' if target == _ANY_STATE else target}"
                    parts = [arrow, *words] if body.states else words
                    yield f"  {transition.name}: {'; '.join(parts)}".rstrip(": ")
        if not self.bodies:
            yield "no body has states or transitions"

    def data(self) -> dict[str, Any]:
        machines = [
            {
                "body": body.name,
                "states": body.states,
                "initial": _initial_states(body),
                "transitions": [
                    {
                        "name": t.name,
                        "line": t.span.line,
                        "from": None if t.sources is None else [body.states[n] for n in t.sources],
                        "to": None if t.target is None else body.states[t.target],
                        "clauses": _conditions(t),
                        "outputs": _outputs(t),
                    }
                    for t in body.transitions
                ],
            }
            for body in self.bodies
        ]
        return {"specification": self.name, "machines": machines}

    def dot(self) -> Digraph:
        legend = "a transition that keeps its state is listed inside it"
        title = f"State machine{'' if len(self.bodies) == 1 else 's'} of {self.name}"
        dot = labels.new_graph(title, [legend], rankdir="LR", nodesep="0.4", ranksep="0.3")
        for number, body in reversed(list(enumerate(self.bodies))):  # Graphviz stacks them upwards.
            with dot.subgraph(name=f"cluster_{number}") as cluster:
                heading = finished(text(body.name, bold=True, size=13))
                cluster.attr(label=heading, style="rounded", color=labels.LINE, margin="14")
                _add_machine(cluster, body, f"b{number}")
        return dot


def _add_machine(dot: Digraph, body: Body, prefix: str) -> None:
    arrows: dict[tuple[str, str], list[Label]] = {}
    for transition in body.transitions:
        for arrow in _arrows(transition):
            arrows.setdefault(arrow, []).append(_label(transition))
    states = dict.fromkeys([*body.states, *(source for source, _ in arrows)] or [_ANY_STATE])
    ids = {state: f"{prefix}_{number}" for number, state in enumerate(states)}
    initial = _initial_states(body)
    for state in states:
        name = state if body.states else "(no states)"
        heading = text(name, FAINT) if state == _ANY_STATE else text(name, bold=True, size=13)
        colors = (BLUE, labels.PALE_BLUE) if state in initial else ()
        dot.node(ids[state], finished(labels.card(heading, arrows.pop((state, state), []), *colors)))
    for state in initial:
        dot.node(prefix, "", shape="point", width="0.12", color=BLUE)
        dot.edge(prefix, ids[state], color=BLUE)
    for (source, target), transitions in arrows.items():
        dot.edge(ids[source], ids[target], finished(labels.stack(transitions, cellpadding=3)), color=FAINT)
