"""Evaluating a predicate on rows of the table.

The predicate is a branching program over decision trees, one for each atom. Most rows agree with an earlier
one in all that those trees read, so that part of the row is first looked up in a small cache.
"""

from typing import NamedTuple

from numpy import uint8
from numpy.typing import NDArray

from estelle.graph.digraph import Int64s
from estelle.jit import compiled_bare, helper
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import Machine, Table
from estelle.space.kernel.offers import find_leaf
from estelle.space.kernel.rows import copy_row, hash_row, same_row, unpack


class Predicate(NamedTuple):
    branches: Int64s
    """For each atom: the root of its tree, and where to go on each of its three answers. ~n ends with n."""
    start: int
    mask: Int64s
    """The bits of a row that the trees have read."""
    cache: Int64s
    """Entries of an answer plus one, and then a masked row. After the last comes room for one more row."""
    entries: int
    progress: Int64s


@helper
def _answer(m: Machine, p: Predicate) -> int:
    at = p.start
    while at >= 0:
        leaf = find_leaf(m, p.branches[at])
        if leaf < 0:
            return leaf
        at = p.branches[at + 1 + m.trees[leaf]]
    return ~at


@compiled_bare
def evaluate(m: Machine, table: Table, p: Predicate, first: int, end: int, answers: NDArray[uint8]) -> int:
    """For the nodes from `first`, going on at `progress`."""
    words, spare = table.words, p.entries * (table.words + 1)
    for node in range(p.progress[0], end):
        for word in range(words):
            p.cache[spare + word] = table.rows[node * words + word] & p.mask[word]
        entry = (hash_row(p.cache, spare, words) & (p.entries - 1)) * (words + 1)
        if p.cache[entry] == 0 or not same_row(p.cache, entry + 1, p.cache, spare, words):
            unpack(m, table.rows, node * words)
            answer = _answer(m, p)
            if answer < 0:
                p.progress[0] = node
                return answer
            p.cache[entry] = answer + 1
            copy_row(p.cache, spare, p.cache, entry + 1, words)
        answers[node - first] = p.cache[entry] - 1
    return e.DONE
