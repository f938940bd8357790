"""The instances that initialisation creates, with their points and links.

A point in its channel's first role is at the bottom of its instance and one in the second at the top, so
users stand above their providers, as layers do.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from graphviz import Digraph

from estelle.model.machines import Body
from estelle.runtime.instances import Instance, Port
from estelle.runtime.links import Outside
from estelle.runtime.program import Program
from estelle.runtime.start import Start, is_component, require_components, starts
from estelle.support.diagnostics import InputError, SourceError
from fcce.render.drawings import labels
from fcce.render.drawings.drawing import Drawing
from fcce.render.drawings.labels import BLUE, FAINT, Label, cell, finished, text
from fcce.specification import Specification


class Binding(NamedTuple):
    kind: Literal["connect", "attach", "open"]
    point: Port
    other: Port | None


def _is_below(port: Port) -> bool:
    return port.type.role == port.type.channel.roles[0]


def _first_start(program: Program) -> tuple[Start, bool]:
    """The first outcome of initialisation that works, and whether there are later ones."""
    outcomes, failures = starts(program), []
    for start in outcomes:
        if not start.failure:
            return start, next(outcomes, None) is not None
        failures.append(start.failure)
    raise SourceError(failures[0]) if failures else InputError("no alternative of initialize is enabled")


class Architecture(Drawing):
    def __init__(self, specification: Specification, bodies: Sequence[Body] = ()) -> None:
        """Instances of `bodies`, and components, stand out."""
        program = specification.with_settings(components=()).program()
        start, has_others = _first_start(program)
        program.settings = specification.settings
        require_components(program)
        self.name, self._contents, self._root = specification.name, start.contents, program.root
        self.instances = list(self._family(program.root))
        self._picked = {i for i in self.instances if i.body in bodies or is_component(i, program)}
        self.links = list(self._links())
        used = {instance.body for instance in self.instances}
        absent = ", ".join(body.name for body in specification.model.bodies if body not in used)
        notes = {
            "as the first outcome of initialisation leaves it": has_others,
            "as it starts: transitions change it": not program.is_static,
            f"bodies with no instance at the start: {absent}": absent,
        }
        self.notes = [note for note, applies in notes.items() if applies]
        ports = [port for instance in self.instances for port in instance.ports]
        self._ids = {thing: f"n{number}" for number, thing in enumerate([*self.instances, *ports])}

    def _children(self, instance: Instance) -> Sequence[Instance]:
        return instance.children(lambda brood: self._contents.get(brood, ()))

    def _family(self, instance: Instance) -> Iterator[Instance]:
        yield instance
        for child in self._children(instance):
            yield from self._family(child)

    def _links(self) -> Iterator[Binding]:
        seen = set()
        for port in (port for instance in self.instances for port in instance.ports):
            seen.add(port)
            peer = self._contents.get(port.peer)
            if isinstance(peer, Outside):
                yield Binding("open", port, None)
            elif peer and peer not in seen:
                yield Binding("connect", port, peer)
            if inner := self._contents.get(port.down):
                yield Binding("attach", port, inner)

    @staticmethod
    def _description(instance: Instance) -> str:
        body = instance.body
        words = [body.name if instance.parent else "specification", body.header.module_class]
        return ", ".join(filter(None, [*words, "external" if body.external else ""]))

    def lines(self) -> Iterator[str]:
        for instance in self.instances:
            indent = "  " * (len(instance.lineage()) - 1)
            yield f"{indent}{instance.name}: {self._description(instance)}"
            yield from (
                f"{indent}  ip {p.name}: {p.type.channel.name}({p.type.role})" for p in instance.ports
            )
        yield from (
            f"{kind} {point}" + (f" to {other}" if other else "") for kind, point, other in self.links
        )
        yield from self.notes

    def data(self) -> dict[str, Any]:
        instances = [
            {
                "name": each.name,
                "parent": each.parent and each.parent.name,
                "body": each.body.name,
                "class": each.body.header.module_class,
                "points": [
                    {"name": p.name, "channel": p.type.channel.name, "role": p.type.role} for p in each.ports
                ],
            }
            for each in self.instances
        ]
        links = [{"kind": kind, "points": [repr(end) for end in ends if end]} for kind, *ends in self.links]
        return {"specification": self.name, "instances": instances, "links": links, "notes": self.notes}

    def dot(self) -> Digraph:
        keys = {"connect": "solid: connected", "attach": "dotted: attached", "open": "dashed: open"}
        legend = "; ".join(keys[kind] for kind in keys if any(link.kind == kind for link in self.links))
        dot = labels.new_graph(
            f"Architecture of {self.name}", [*self.notes, legend], nodesep="0.5", ranksep="0.4"
        )
        root = self._root
        for instance in [root] if root.ports or root.body.transitions else self._children(root) or [root]:
            self._add_instance(dot, instance)
        for link in self.links:
            self._add_link(dot, link)
        return dot

    def _heading(self, instance: Instance, align: str) -> Label:
        return labels.stack(
            [text(instance.name, bold=True, size=13), text(self._description(instance), FAINT)], align
        )

    def _point(self, port: Port) -> Label:
        look = {"border": 1, "bgcolor": "white", "color": labels.LINE, "cellpadding": 3}
        return cell(text(f" {port.name} "), "center", port=self._ids[port], **look)

    def _add_instance(self, dot: Digraph, instance: Instance) -> None:
        color, fill = (BLUE, labels.PALE_BLUE) if instance in self._picked else (labels.LINE, labels.PAPER)
        if not self._children(instance):
            sides = (
                [self._point(p) for p in instance.ports if _is_below(p) is below] for below in (False, True)
            )
            top, bottom = ([cell(labels.table([side], cellspacing=4))] if side else [] for side in sides)
            rows = [top, [cell(self._heading(instance, "center"), "center", cellpadding=6)], bottom]
            label = labels.table(
                filter(None, rows), border=1, color=color, bgcolor=fill, style="rounded", cellpadding=2
            )
            dot.node(self._ids[instance], finished(label))
            return
        with dot.subgraph(name=f"cluster_{self._ids[instance]}") as cluster:
            cluster.attr(label="", style="rounded", color=color, margin="14")
            # Links go round a node, but through a cluster's own label.
            cluster.node(self._ids[instance], finished(self._heading(instance, "left")))
            for port in instance.ports:
                cluster.node(self._ids[port], finished(labels.table([[self._point(port)]])))
            for child in self._children(instance):
                self._add_instance(cluster, child)

    def _end(self, port: Port) -> str:
        if self._children(port.instance):
            return self._ids[port]
        return f"{self._ids[port.instance]}:{self._ids[port]}:{'s' if _is_below(port) else 'n'}"

    def _add_link(self, dot: Digraph, link: Binding) -> None:
        kind, point, other = link
        ends = [self._end(point), self._end(other) if other else f"outside_{self._ids[point]}"]
        if not other:
            dot.node(ends[1], finished(labels.stack([text("environment", BLUE)], cellpadding=3)))
        upper, lower = ends if _is_below(point) != (kind == "attach") else ends[::-1]
        label = None if kind == "attach" else finished(text(f" {point.type.channel.name} ", FAINT))
        style = {"connect": "solid", "attach": "dotted", "open": "dashed"}[kind]
        dot.edge(upper, lower, label, style=style, dir="none", color=FAINT, penwidth="1.4")
