"""`tree`: the reachability tree, explored only as far as it is drawn."""

from collections.abc import Sequence

from estelle.space.search import Search
from fcce.findings import graph_of
from fcce.render.drawings import MOST_NODES
from fcce.render.drawings.outline import Excerpt
from fcce.render.drawings.tree import Tree, tree_of
from fcce.specification import Specification
from generators.covering.view import View, view_of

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
    """About so many `nodes`, links included; 0 is all. Only a view makes it explore the whole graph."""
    if view:
        return tree_of(view_of(graph_of(specification), view), root, depth, nodes, folded)
    search, wanted = Search(specification.space()), _FIRST_INSTALMENT + (root or 0)
    while True:
        graph = search.run(wanted).graph()
        if search.is_over:
            return tree_of(View(graph), root, depth, nodes, folded)
        outline = Excerpt(View(graph), root, depth, nodes)
        if not outline.wanted:
            return Tree(outline, folded=folded)
        wanted = max(outline.wanted, 2 * wanted)
