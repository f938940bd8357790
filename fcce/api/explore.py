"""`explore`: the size of a graph, and what is wrong in it."""

from estelle.space.search import Search
from fcce.findings import Analysis, analyse
from fcce.specification import Specification


def explore(specification: Specification) -> Analysis:
    """Search the whole graph, without keeping its edges."""
    space = specification.space(properties=specification.stated("final"))
    return analyse(Search(space, keep_edges=False).run().exploration())
