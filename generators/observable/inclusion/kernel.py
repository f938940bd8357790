"""Trace inclusion: whether one labelled graph, the follower, can show a word, or all that the lead can.

The follower is tracked as the set of nodes that it could be at (the subset construction). A search pairs each
node of the lead with such sets, and keeps only an antichain of them, since a larger set can show all that a
smaller can. A lazy follower is expanded on demand: the kernel lists the nodes that it wants, returns, and
goes on from its `notes` when it is called again.

In *lockstep*, hidden steps must be matched too, name for name. That keeps the sets tiny, and it is enough
to prove that something can be shown, though not that it cannot. Where a search in lockstep is stuck
it makes a detour, and where that fails too, the lead's path is only a suspect.

The rules come as data: flags say which nodes are silent, and a table which outputs match.
"""

from typing import NamedTuple

from numpy import int8
from numpy.typing import NDArray

from estelle.graph.digraph import Int32s, Int64s
from estelle.graph.hashing import mixed
from estelle.jit import compiled, helper, wrapped

# A label is a hash, whose lowest bits tell its kind. A QUEUED input comes from a component's peers.
OUTPUT, INPUT, QUEUED, HIDDEN = range(4)
KIND = 3
FAILURE, SILENCE, DEADLOCK, TICK = 4, 8, 12, 20
WAIT = 16 | HIDDEN
"""Comes first in a step that needs a timer."""
NO_EDGE = -1

# The start, the node before the FAILURE of initialisation, that after every FAILURE, and that after a
# refusal which blocks.
ROOT, FAILING_START, WRECK, BLOCKED = range(1, 9, 2)

# A node's flags. Nodes that are not configurations lie inside a step, between two of its labels.
EXPANDED, CONFIGURATION, STABLE, QUIESCENT, ON_CYCLE, DEADLOCKED, WANTED = (1 << bit for bit in range(7))

WORK, STAMP, WANTS, POSITION, SIZE, PAIRS, POOLED, LABEL, EDGE, RESUME = range(10)
SHOWN, REFUTED, HUNGRY, EXHAUSTED, CROWDED = range(5)
ANY_WIDTH = 1 << 31
_WORK_A_PAIR = 8
_SIGNATURE = 24
"""Stands where a label would in a key of the memo."""


class Nodes(NamedTuple):
    first: Int64s
    last: Int64s
    flags: NDArray[int8]
    marks: Int64s
    current: Int32s
    following: Int32s
    wanted: Int32s
    labels: Int64s
    """Of the edges, as are the targets. A step that was cut has a negative one."""
    targets: Int32s


class Job(NamedTuple):
    notes: Int64s
    lockstep: bool
    lazy: bool
    blocks: bool
    most_work: int
    silent: int
    """The flags of the follower's nodes that can show silence."""
    is_played: bool
    """The follower's timers fire only where the lead waits for one."""
    aliases: Int64s
    """For each output of the lead that matches another of the follower's: their difference. Sorted."""
    ends: int
    """The flags of the lead's nodes whose silence or deadlock must be matched."""
    races: bool
    """The lead is also given inputs where it is not quiescent."""
    waits_out: bool
    """DEADLOCKED then means silent for ever, and any other silence of the lead need not be matched."""
    widest: int = ANY_WIDTH
    """Pairs with larger sets are put off, as smaller sets may yet make them needless."""


class Pairs(NamedTuple):
    """A node of the lead with a set of the follower's, and how the pair was reached."""

    nodes: Int32s
    sets: Int64s
    """Where each starts in the pool, just after its size."""
    parents: Int32s
    edges: Int64s
    labels: Int64s
    signatures: Int64s
    """A bit for each member of the set, by its hash. A set with a bit that another lacks is no part of it."""
    earlier: Int32s
    """The pair before it that has the same node."""
    is_done: NDArray[int8]
    latest: Int32s
    """For each node of the lead."""
    pool: Int32s
    memo: Int64s
    """Keys and values, of which a later one may push out an earlier: sets recur, with many nodes."""


@helper
def _admit(graph: Nodes, job: Job, node: int, size: int) -> int:
    if node < 0 or graph.marks[node] == job.notes[STAMP]:
        return size
    graph.marks[node], graph.following[size] = job.notes[STAMP], node
    return size + 1


@helper
def _is_alias(job: Job, difference: int) -> bool:
    low, high = 0, len(job.aliases)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if job.aliases[middle] < difference else (low, middle)
    return bool(low < len(job.aliases) and job.aliases[low] == difference)


@helper
def _staying(job: Job, label: int) -> int:
    """The flags of the nodes that stay where they are if they have no edge for the label."""
    if label & KIND == INPUT:
        return CONFIGURATION
    if label & KIND == QUEUED:  # It waits in a queue, and is as good as lost once nothing more has to happen.
        return STABLE
    return job.silent if label == SILENCE else DEADLOCKED if label == DEADLOCK else 0


@helper
def _is_seen(job: Job, label: int) -> bool:
    return job.lockstep or label & KIND != HIDDEN or (job.is_played and label == WAIT)


@helper
def _after(graph: Nodes, job: Job, nodes: Int32s, start: int, count: int, label: int, lockstep: bool) -> int:
    """Put where the label leads into `following`, marked. Gives its size, or -1 if nodes are wanted."""
    job.notes[STAMP] += 1
    size, stays = 0, label & KIND == HIDDEN and not lockstep
    for position in range(start, start + count):
        node, taken = nodes[position], False
        if not stays:
            for edge in range(graph.first[node], graph.last[node]):
                if graph.labels[edge] == label or _is_alias(job, label - graph.labels[edge]):
                    size, taken = _admit(graph, job, graph.targets[edge], size), True
        if stays or (not taken and graph.flags[node] & _staying(job, label)):
            size = _admit(graph, job, BLOCKED if job.blocks and label & KIND == INPUT else node, size)
    position, is_whole = 0, True
    while position < size:
        node = graph.following[position]
        position += 1
        if job.lazy and not graph.flags[node] & EXPANDED:
            is_whole = False
            if not graph.flags[node] & WANTED:
                graph.flags[node], graph.wanted[job.notes[WANTS]] = WANTED, node
                job.notes[WANTS] += 1
        if not lockstep:
            for edge in range(graph.first[node], graph.last[node]):
                is_held = job.is_played and graph.labels[edge] == WAIT and label != WAIT
                if graph.labels[edge] & KIND == HIDDEN and not is_held:
                    size = _admit(graph, job, graph.targets[edge], size)
    job.notes[WORK] += 1 + count + size
    return size if is_whole else -1


@compiled
def follow(graph: Nodes, job: Job, word: Int64s) -> int:
    """Go on from the label at POSITION, where the follower is at the first SIZE nodes of `current`."""
    notes = job.notes
    while notes[POSITION] < len(word):
        label = word[notes[POSITION]]
        if _is_seen(job, label) or notes[POSITION] == 0:
            size = _after(graph, job, graph.current, 0, notes[SIZE], label, job.lockstep)
            if size <= 0:
                return HUNGRY if size else REFUTED
            if notes[WORK] > job.most_work:
                return EXHAUSTED
            for position in range(size):
                graph.current[position] = graph.following[position]
            notes[SIZE] = size
        notes[POSITION] += 1
    return SHOWN


@helper
def _recall(pairs: Pairs, key: int) -> int:
    """What was last remembered under the key, or 0."""
    place = key & (len(pairs.memo) - 2)
    return pairs.memo[place + 1] if pairs.memo[place] == key else 0


@helper
def _remember(pairs: Pairs, key: int, value: int) -> int:
    place = key & (len(pairs.memo) - 2)
    pairs.memo[place], pairs.memo[place + 1] = key, value
    return value


@helper
def _after_with_detour(graph: Nodes, job: Job, pool: Int32s, start: int, label: int) -> int:
    """Where lockstep leads nowhere, take hidden steps freely, and then try the label again."""
    count = pool[start - 1]
    for attempt in range(3):
        size = _after(
            graph, job, pool, start, count, HIDDEN if attempt == 1 else label, job.lockstep and attempt == 0
        )
        if attempt == 1 and size > 0:
            start, count = job.notes[POOLED], size
            for position in range(size):
                pool[start + position] = graph.following[position]
        elif size != 0 or not job.lockstep:
            break
    return size


@helper
def _set_after(graph: Nodes, job: Job, pairs: Pairs, nodes: int, label: int) -> int:
    """The set where the label leads, or 0 for none, or -1 if nodes are wanted."""
    known = _recall(pairs, mixed(nodes, label))
    if known:
        return known
    size = _after_with_detour(graph, job, pairs.pool, nodes, label)
    if size <= 0:
        return size
    content = 0
    for position in range(size):
        content += mixed(graph.following[position] + 1, -1)
    known = _recall(pairs, content)
    if not known:
        known = _remember(pairs, content, job.notes[POOLED] + 1)
        pairs.pool[known - 1], job.notes[POOLED] = size, known + size
        for position in range(size):
            pairs.pool[known + position] = graph.following[position]
    return _remember(pairs, mixed(nodes, label), known)


@helper
def _is_part(graph: Nodes, job: Job, pairs: Pairs, part: int, whole: int) -> bool:
    pool = pairs.pool
    if part == whole or pool[part - 1] > pool[whole - 1]:
        return part == whole
    known = _recall(pairs, mixed(-part, whole))
    if not known:
        job.notes[STAMP] += 1
        job.notes[WORK] += pool[whole - 1]
        for position in range(whole, whole + pool[whole - 1]):
            graph.marks[pool[position]] = job.notes[STAMP]
        position = part
        while position < part + pool[part - 1] and graph.marks[pool[position]] == job.notes[STAMP]:
            position += 1
        known = _remember(pairs, mixed(-part, whole), 1 if position == part + pool[part - 1] else -1)
    return known > 0


@helper
def _signature(pairs: Pairs, nodes: int) -> int:
    signature = _recall(pairs, mixed(nodes, _SIGNATURE))
    if not signature:
        for position in range(nodes, nodes + pairs.pool[nodes - 1]):
            signature |= wrapped(1 << (mixed(pairs.pool[position], 1) & 63))
    return _remember(pairs, mixed(nodes, _SIGNATURE), signature)


@helper
def _add(graph: Nodes, job: Job, pairs: Pairs, node: int, nodes: int) -> bool:
    """Pair the lead's node with the set, unless it has a part of that. Drop the sets that it is part of."""
    notes, pair, later, signature = job.notes, pairs.latest[node], -1, _signature(pairs, nodes)
    while pair >= 0:
        other, own = pairs.sets[pair], pairs.signatures[pair]
        if not own & ~signature and _is_part(graph, job, pairs, other, nodes):
            return False
        notes[WORK] += 1
        if job.widest < ANY_WIDTH and not signature & ~own and _is_part(graph, job, pairs, nodes, other):
            pairs.is_done[pair] = True
            if later < 0:
                pairs.latest[node] = pairs.earlier[pair]
            else:
                pairs.earlier[later] = pairs.earlier[pair]
        else:
            later = pair
        pair = pairs.earlier[pair]
    pair = notes[PAIRS]
    pairs.nodes[pair], pairs.sets[pair], pairs.signatures[pair] = node, nodes, signature
    pairs.earlier[pair], pairs.latest[node] = pairs.latest[node], pair
    notes[PAIRS] += 1
    notes[WORK] += _WORK_A_PAIR
    return True


@helper
def _takes(graph: Nodes, node: int, label: int) -> bool:
    edge = graph.first[node]
    while edge < graph.last[node] and graph.labels[edge] != label:
        edge += 1
    return bool(edge < graph.last[node])


@helper
def _visit(lead: Nodes, graph: Nodes, job: Job, pairs: Pairs, inputs: Int64s, pair: int) -> int:
    """Try the node's silence, its deadlock, each of its edges, and then each input that it refuses."""
    notes, node, outcome = job.notes, pairs.nodes[pair], SHOWN
    flags, degree = lead.flags[node], lead.last[node] - lead.first[node]
    first, notes[RESUME] = notes[RESUME] if pair == notes[POSITION] else 0, 0
    is_excused = job.waits_out and not flags & DEADLOCKED
    refuses = flags & (QUIESCENT if job.waits_out else CONFIGURATION)
    for move in range(max(first, int(is_excused)) - 2, degree + (len(inputs) if refuses else 0)):
        edge, target = NO_EDGE, node
        if move < 0:
            label = SILENCE if move == -2 else DEADLOCK
            target = node if flags & job.ends & (QUIESCENT if move == -2 else DEADLOCKED) else -1
        elif move < degree:
            edge = lead.first[node] + move
            label, target = lead.labels[edge], lead.targets[edge]
        else:
            label = inputs[move - degree]
            target = -1 if _takes(lead, node, label) else BLOCKED if job.blocks else node
        is_given = label & KIND in (INPUT, QUEUED)  # A step's second input is a race too.
        if target < 0 or (is_given and not (job.races or flags & QUIESCENT)):
            continue
        if notes[PAIRS] == len(pairs.nodes) or notes[POOLED] + 2 * len(graph.marks) + 2 >= len(pairs.pool):
            return CROWDED
        nodes = pairs.sets[pair]
        if flags & QUIESCENT and (is_given or (job.waits_out and label == WAIT)):  # Silence comes first.
            nodes = _set_after(graph, job, pairs, nodes, SILENCE)
            if nodes == 0 and not is_excused:
                continue  # The first move has reported that.
            nodes = nodes or pairs.sets[pair]
        if nodes > 0 and (_is_seen(job, label) or node == ROOT):
            nodes = _set_after(graph, job, pairs, nodes, label)
        if nodes == 0:
            notes[LABEL], notes[EDGE], notes[RESUME] = label, edge, move + 3
            return REFUTED
        if nodes < 0:
            outcome = HUNGRY
        elif move >= 0 and _add(graph, job, pairs, target, nodes):
            added = notes[PAIRS] - 1
            pairs.parents[added], pairs.edges[added], pairs.labels[added] = pair, edge, label
    return outcome


@compiled
def include(lead: Nodes, graph: Nodes, job: Job, pairs: Pairs, inputs: Int64s) -> int:
    """Breadth-first from the pair at POSITION, which is left at the one that REFUTED, by LABEL and EDGE."""
    notes = job.notes
    pair, end, hungry = notes[POSITION], notes[PAIRS], -1
    while pair < (notes[PAIRS] if hungry < 0 else end):
        outcome = EXHAUSTED if notes[WORK] > job.most_work else SHOWN
        if outcome == SHOWN and not pairs.is_done[pair] and pairs.pool[pairs.sets[pair] - 1] <= job.widest:
            outcome = _visit(lead, graph, job, pairs, inputs, pair)
            pairs.is_done[pair] |= outcome == SHOWN
        if outcome == HUNGRY and hungry < 0:
            # The pairs that are waiting go on, so that all that they want is expanded at once.
            hungry, end = pair, notes[PAIRS]
        elif outcome not in (SHOWN, HUNGRY):
            notes[POSITION] = pair if outcome == REFUTED or hungry < 0 else hungry
            return outcome
        pair += 1
    notes[POSITION] = hungry
    return SHOWN if hungry < 0 else HUNGRY
