"""One of the paths that fit a trace."""

from collections.abc import Iterator

from generators.observable.following import Fit, Layer, Link, Node


def one_path(fit: Fit, node: Node) -> Iterator[Link]:
    for layer in fit.layers:
        links = _through(layer, node)
        yield from links
        node = links[-1].target


def _through(layer: Layer, node: Node) -> list[Link]:
    """The fewest hidden links, and then a shown one. A Fit has no dead ends, so there is one."""
    shown = {link.source: link for link in reversed(layer.shown)}
    hidden: dict[Node, list[Link]] = {}
    for link in layer.hidden:
        hidden.setdefault(link.source, []).append(link)
    paths: dict[Node, list[Link]] = {node: []}
    waiting = [node]
    for node in waiting:
        if node in shown:
            break
        for link in hidden.get(node, ()):
            if link.target not in paths:
                paths[link.target] = [*paths[node], link]
                waiting.append(link.target)
    return [*paths[node], shown[node]]
