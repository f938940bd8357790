"""The search that decides inclusion, and finds what refutes it.

Of the sets that a node of the lead is paired with, it keeps only an antichain, since a larger set can show
all that a smaller can.
"""

from typing import NamedTuple

from numpy import int8
from numpy.typing import NDArray

from estelle.graph.digraph import Int32s, Int64s
from estelle.graph.hashing import mixed
from estelle.jit import compiled_bare, helper, prefetch
from fcce_generators.observable.inclusion import kernel as k
from fcce_generators.observable.inclusion.kernel import Job, Nodes, Sets

_WORK_A_PAIR = 8


class Pairs(NamedTuple):
    """A node of the lead with a set of the follower's, and how the pair was reached."""

    nodes: Int32s
    sets: Int64s
    parents: Int32s
    edges: Int64s
    labels: Int64s
    signatures: Int64s
    earlier: Int32s
    """The pair before it that has the same node."""
    is_done: NDArray[int8]
    answered: Int32s
    """How many of its first moves need not be tried again."""
    latest: Int32s
    """For each node of the lead."""
    room: int


@helper
def _is_part(graph: Nodes, job: Job, sets: Sets, part: int, whole: int) -> bool:
    pool = sets.pool
    if part == whole or pool[part - 1] > pool[whole - 1]:
        return part == whole
    known = k.recall(sets, mixed(-part, whole))
    if not known:
        job.notes[k.STAMP] += 1
        job.notes[k.WORK] += pool[whole - 1]
        for position in range(whole, whole + pool[whole - 1]):
            graph.marks[pool[position]] = job.notes[k.STAMP]
        position = part
        while position < part + pool[part - 1] and graph.marks[pool[position]] == job.notes[k.STAMP]:
            position += 1
        known = k.remember(sets, mixed(-part, whole), 1 if position == part + pool[part - 1] else -1)
    return known > 0


@helper
def _add(graph: Nodes, job: Job, sets: Sets, pairs: Pairs, node: int, nodes: int) -> bool:
    """Pair the lead's node with the set, unless it has a part of that. Drop the sets that it is part of."""
    notes, pair, later = job.notes, pairs.latest[node], -1
    if pair >= 0 and pairs.sets[pair] == nodes:
        return False
    signature = k.signature_of(sets, nodes)
    while pair >= 0:
        other, own = pairs.sets[pair], pairs.signatures[pair]
        if not own & ~signature and _is_part(graph, job, sets, other, nodes):
            return False
        notes[k.WORK] += 1
        if job.widest < k.ANY_WIDTH and not signature & ~own and _is_part(graph, job, sets, nodes, other):
            pairs.is_done[pair] = True
            if later < 0:
                pairs.latest[node] = pairs.earlier[pair]
            else:
                pairs.earlier[later] = pairs.earlier[pair]
        else:
            later = pair
        pair = pairs.earlier[pair]
    pair = notes[k.PAIRS]
    pairs.nodes[pair], pairs.sets[pair], pairs.signatures[pair] = node, nodes, signature
    pairs.earlier[pair], pairs.latest[node] = pairs.latest[node], pair
    notes[k.PAIRS] += 1
    notes[k.WORK] += _WORK_A_PAIR
    return True


@helper
def _foresee(lead: Nodes, sets: Sets, pairs: Pairs, pair: int) -> None:
    """Fetch what the pair's moves will look up."""
    for edge in range(lead.first[pairs.nodes[pair]], lead.last[pairs.nodes[pair]]):
        prefetch(sets.memo, mixed(pairs.sets[pair], lead.labels[edge]) & sets.memo_mask)
        prefetch(pairs.latest, lead.targets[edge])


@helper
def _visit(lead: Nodes, graph: Nodes, job: Job, sets: Sets, pairs: Pairs, pair: int) -> int:
    notes, node, outcome = job.notes, pairs.nodes[pair], k.SHOWN
    first, end = k.moves(lead, job, node)
    for move in range(first + pairs.answered[pair], end):
        if outcome == k.SHOWN:
            pairs.answered[pair] = move - first
        edge, label, target = k.move_of(lead, job, node, move)
        if target < 0:
            continue
        if notes[k.PAIRS] == pairs.room or job.notes[k.POOLED] > sets.room:
            return k.CROWDED
        nodes = k.answer(lead, graph, job, sets, node, pairs.sets[pair], label)
        if nodes == 0:
            notes[k.LABEL], notes[k.EDGE], pairs.answered[pair] = label, edge, move + 1 - first
            return k.REFUTED
        if nodes < 0:
            outcome = outcome if nodes == k.NO_MOVE else k.HUNGRY
        elif move >= 0 and _add(graph, job, sets, pairs, target, nodes):
            added = notes[k.PAIRS] - 1
            pairs.parents[added], pairs.edges[added], pairs.labels[added] = pair, edge, label
    return outcome


@compiled_bare
def include(lead: Nodes, graph: Nodes, job: Job, sets: Sets, pairs: Pairs) -> int:
    """Breadth-first from the pair at POSITION, which is left at the one that REFUTED, by LABEL and EDGE."""
    notes = job.notes
    pair, end, hungry = notes[k.POSITION], notes[k.PAIRS], -1
    while pair < (notes[k.PAIRS] if hungry < 0 else end):
        outcome = k.EXHAUSTED if notes[k.WORK] > job.most_work else k.SHOWN
        if outcome == k.SHOWN and not pairs.is_done[pair] and sets.pool[pairs.sets[pair] - 1] <= job.widest:
            _foresee(lead, sets, pairs, min(pair + 1, notes[k.PAIRS] - 1))
            outcome = _visit(lead, graph, job, sets, pairs, pair)
            pairs.is_done[pair] |= outcome == k.SHOWN
        if outcome == k.HUNGRY and hungry < 0:
            # The pairs that are waiting go on, so that all that they want is expanded at once.
            hungry, end = pair, notes[k.PAIRS]
        elif outcome not in (k.SHOWN, k.HUNGRY):
            notes[k.POSITION] = pair if outcome == k.REFUTED or hungry < 0 else hungry
            return outcome
        pair += 1
    notes[k.POSITION] = hungry
    return k.SHOWN if hungry < 0 else k.HUNGRY
