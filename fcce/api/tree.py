"""`tree`: the reachability tree, explored only as far as it is drawn."""

from collections.abc import Sequence

from estelle.space.search import Search
from fcce.findings import graph_of
from fcce.render.drawings import MOST_NODES
from fcce.render.drawings.tree import Tree
from fcce.specification import Specification
from fcce_generators.covering.view import View, view_of

_FIRST_INSTALMENT = 16


def tree(
    specification: Specification,
    *,
    root: int | None = None,
    depth: int | None = None,
    nodes: int = MOST_NODES,
    folded: bool = False,
    view: Sequence[str] = (),
) -> Tree:
    """Stops at about `nodes` nodes, links included; 0 is no limit.

    Only a `view`, selections and exact timeouts need the whole graph.
    """
    space = specification.space()
    if view or space.memory.current():
        return Tree(view_of(graph_of(space), view), root, depth, nodes, folded)
    search, wanted = Search(space), _FIRST_INSTALMENT + (root or 0)
    while True:
        drawn = Tree(View(search.run(wanted).graph()), root, depth, nodes, folded)
        if search.is_over or not drawn.excerpt.wanted:
            return drawn
        wanted = max(drawn.excerpt.wanted, 2 * wanted)
