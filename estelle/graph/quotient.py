"""A graph in which nodes that look alike are taken as one."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Digraph, Int32s, Int64s


def classes(*columns: Int64s | Int32s) -> tuple[Int32s, Int64s]:
    """Number the distinct rows in order of first appearance. Gives each row's number, and each first row."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        if int(numbers.max(initial=0)) * int(column.max(initial=0)) > 1 << 60:
            numbers = np.unique(numbers, return_inverse=True)[1]
        numbers = numbers * (int(column.max(initial=0)) + 1) + column
    _, firsts, numbers = np.unique(numbers, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts)).astype(np.int32)[numbers], np.sort(firsts)


def numbered(keys: Iterable[Hashable]) -> Int64s:
    """The same for any values."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def row_classes(rows: Int64s) -> tuple[Int32s, Int64s]:
    """The same for rows of any 64-bit words."""
    return classes(*(np.unique(column, return_inverse=True)[1] for column in rows.T))


class Quotient(NamedTuple):
    digraph: Digraph
    nodes: Int32s
    """Its node for each node of the finer graph."""
    edges: Int32s
    first_nodes: Int64s
    """For each of its nodes, the first of the finer graph that it stands for."""
    first_edges: Int64s


def quotient(finer: Digraph, nodes: Int32s, labels: Int64s | Int32s) -> Quotient:
    """`nodes` are classes in order of first appearance. Edges are one if their ends and their labels are."""
    first_nodes = np.unique(nodes, return_index=True)[1]
    sources, targets = nodes[finer.sources()], nodes[finer.targets]
    edges, firsts = classes(sources, labels, targets)
    order = np.argsort(sources[firsts], kind="stable")
    first_edges = firsts[order]
    offsets = np.searchsorted(sources[first_edges], np.arange(len(first_nodes) + 1))
    digraph = Digraph(offsets, targets[first_edges], int(np.count_nonzero(first_nodes < finer.initial_count)))
    return Quotient(digraph, nodes, np.argsort(order).astype(np.int32)[edges], first_nodes, first_edges)
