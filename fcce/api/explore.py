"""`explore`: the size of a graph, and what is wrong in it."""

from estelle.space.search import Search
from fcce.findings import Analysis, analyse
from fcce.specification import Specification


def explore(specification: Specification) -> Analysis:
    """Search the whole graph, without keeping its edges."""
    return analyse(Search(specification.space(), keep_edges=False).run().exploration())
