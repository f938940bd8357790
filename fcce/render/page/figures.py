"""Drawings as parts of a page."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

from markupsafe import Markup

from estelle.support.diagnostics import InputError
from fcce.render.drawings import NO_DOT, has_dot
from fcce.render.drawings.architecture import Architecture
from fcce.render.drawings.drawing import Drawing
from fcce.render.drawings.machines import Machines
from fcce.render.drawings.tree import Tree
from fcce.render.page.configurations import shortened
from fcce.render.page.evidence import Evidence

_MOST_FOLDED_STEPS = 80
_MOST_DRAWN_LINES = 300
"""Of a drawing's text. Graphviz needs many seconds for more."""


class Figure(NamedTuple):
    title: str
    svg: Markup | None
    text: str = ""
    reason: str = ""
    """Why the text is shown in place of the picture."""


def figures(evidence: Evidence, tree: Tree) -> Iterator[Figure]:
    untaken = {
        f"c{node.number}-{place}"
        for node in tree.nodes.values()
        for place, branch in enumerate(node.branches)
        if branch.edge is not None and not evidence.edges.covered[branch.edge]
    }
    yield _figure("Tree", tree, untaken)
    if not tree.frontier and len(tree.branches) <= _MOST_FOLDED_STEPS:
        yield _figure("Folded graph", Tree(tree.excerpt.view, folded=True), untaken)
    model = evidence.specification.model
    if len(model.bodies) > 1 and tree.nodes:
        yield _figure("Architecture", Architecture(evidence.specification))
    if any(body.states for body in model.bodies):
        yield _figure("State machines", Machines(evidence.specification))


def _figure(title: str, drawing: Drawing, untaken: Collection[str] = ()) -> Figure:
    text = str(drawing)
    if not has_dot():
        return Figure(title, None, text, NO_DOT)
    if not isinstance(drawing, Tree) and text.count("\n") > _MOST_DRAWN_LINES:
        return Figure(title, None, text, "it is too large for the page; `fcce draw` makes its picture")
    try:
        return Figure(title, _inlined(drawing.render("svg"), untaken))
    except InputError as error:
        return Figure(title, None, text, str(error))


def _inlined(svg: bytes, untaken: Collection[str]) -> Markup:
    """Without ids, which several drawings would share, and without Graphviz's tips."""
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [child for child in element if not child.tag.endswith("}title")]
        name = element.attrib.pop("id", "")
        if name[:1] == "c" and name[1:2].isdigit():
            element.set("data-name", name)
            if name[1:].isdigit():
                element.attrib |= {"role": "button", "tabindex": "-1", "aria-label": name}
            branches = {"-".join(part.split("-")[:2]) for part in name.split("_")}
            if any(branch in untaken for branch in branches) and not name.endswith("-end"):
                element.set("class", f"{element.get('class')} untaken")
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def node_details(evidence: Evidence, tree: Tree) -> dict[int, dict[str, Any]]:
    """What the page shows when a configuration is clicked."""
    nodes = {node["number"]: node for node in tree.data()["nodes"]}
    for number, node in tree.nodes.items():
        del nodes[number]["contents"]
        evidence.configurations.add(evidence.model.graph.space, number)
        for step, branch in zip(nodes[number]["steps"], node.branches, strict=True):
            step["step"] = shortened(step["step"])
            step["line"] = next((firing.transition.span.line for firing in branch.step), None)
            step["untaken"] = branch.edge is not None and not evidence.edges.covered[branch.edge]
    return nodes
