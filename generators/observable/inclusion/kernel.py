"""Trace inclusion: whether one labelled graph, the follower, can show a word, or all that the lead can.

The follower is tracked as the set of nodes that it could be at (the subset construction). The searches of
`antichain.py` and `simulation.py` pair each node of the lead with such sets. A lazy follower is expanded on
demand: the kernel lists the nodes that it wants, returns, and goes on from its `notes` when called again.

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
from estelle.jit import compiled_bare, helper, wide, wrapped

# A label is a hash, whose lowest bits tell its kind. A QUEUED input comes from a component's peers.
OUTPUT, INPUT, QUEUED, HIDDEN = range(4)
KIND = 3
FAILURE, SILENCE, DEADLOCK, TICK = 4, 8, 12, 20
WAIT = 16 | HIDDEN
"""Comes first in a step that needs a timer."""
NO_EDGE = -1

# The start, the node before the FAILURE of initialisation, that after every FAILURE, and that after a
# refusal which blocks.
ROOT, FAILING_START, WRECK, BLOCKED, FIRST_ODD = range(1, 11, 2)

# A node's flags. Nodes that are not configurations lie inside a step, between two of its labels.
EXPANDED, CONFIGURATION, STABLE, QUIESCENT, ON_CYCLE, DEADLOCKED, WANTED = (1 << bit for bit in range(7))

WORK, STAMP, WANTS, POSITION, SIZE, PAIRS, POOLED, LABEL, EDGE, FEEDS, NOTES = range(11)
SHOWN, REFUTED, HUNGRY, EXHAUSTED, CROWDED = range(5)
HEADING = 3
"""Before the members of a set: the halves of its signature, and its size."""
ANY_WIDTH = 1 << 31
NO_MOVE = -2


class Nodes(NamedTuple):
    first: Int32s
    middle: Int32s
    """A node's edges with a HIDDEN label come first, and the others from here on."""
    last: Int32s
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
    alias_count: int
    inputs: Int64s
    """Those that the lead may refuse."""
    input_count: int
    ends: int
    """The flags of the lead's nodes whose silence or deadlock must be matched."""
    races: bool
    """The lead is also given inputs where it is not quiescent."""
    waits_out: bool
    """DEADLOCKED then means silent for ever, and any other silence of the lead need not be matched."""
    widest: int = ANY_WIDTH
    """Pairs with larger sets are put off, as smaller sets may yet make them needless."""


class Sets(NamedTuple):
    """Of the follower's nodes. A set goes by where it starts in the pool, just after its HEADING."""

    pool: Int32s
    room: int
    """While no more of the pool is used, the sets of any move fit."""
    memo: Int64s
    """Keys and values, of which a later one may push out an earlier: sets recur, with many nodes."""
    memo_mask: int

    @classmethod
    def of(cls, follower: Nodes, pool: Int32s, memo: Int64s) -> Sets:
        return cls(pool, len(pool) - 4 * (len(follower.first) + 1), memo, len(memo) - 2)


@helper
def _admit(graph: Nodes, stamp: int, node: int, size: int) -> int:
    if node < 0:
        return size
    # No branch asks whether it is new, since none could be predicted.
    graph.following[size], is_new, graph.marks[node] = node, graph.marks[node] != stamp, stamp
    return int(size + is_new)


@helper
def _is_alias(job: Job, difference: int) -> bool:
    low, high = 0, job.alias_count
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if job.aliases[middle] < difference else (low, middle)
    return bool(low < job.alias_count and job.aliases[low] == difference)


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
def _may_wait(job: Job, after: int) -> bool:
    """Whether the follower may take a WAIT unseen, after this label of the lead."""
    return not job.is_played or after == WAIT


@helper
def _want(graph: Nodes, job: Job, node: int) -> bool:
    """Ask for its successors, and say whether they are still to come."""
    if not graph.flags[node] & (EXPANDED | WANTED):
        graph.flags[node], graph.wanted[job.notes[WANTS]] = WANTED, node
        job.notes[WANTS] += 1
    return not graph.flags[node] & EXPANDED


@helper
def _step(graph: Nodes, job: Job, nodes: Int32s, start: int, count: int, label: int, lockstep: bool) -> int:
    """Put where the label leads at once into `following`, marked, and give its size."""
    stamp = job.notes[STAMP] = job.notes[STAMP] + 1
    size, is_hidden, staying = 0, label & KIND == HIDDEN, _staying(job, label)
    for position in range(start, start + count):
        node, taken = nodes[position], False
        if lockstep or not is_hidden:
            middle = graph.middle[node]
            first, end = (graph.first[node], middle) if is_hidden else (middle, graph.last[node])
            for edge in range(first, end):
                if graph.labels[edge] == label or (
                    job.alias_count and _is_alias(job, label - graph.labels[edge])
                ):
                    size, taken = _admit(graph, stamp, graph.targets[edge], size), True
        if (is_hidden and not lockstep) or (staying and not taken and graph.flags[node] & staying):
            size = _admit(graph, stamp, BLOCKED if job.blocks and label & KIND == INPUT else node, size)
    job.notes[WORK] += 1 + count
    return size


@helper
def _close(graph: Nodes, job: Job, size: int, label: int, lockstep: bool) -> int:
    """Add where hidden steps lead from `following`. Gives its size, or -1 if nodes are wanted."""
    stamp, may_wait, position, is_whole = job.notes[STAMP], _may_wait(job, label), 0, True
    while position < size:
        node = graph.following[position]
        position += 1
        if job.lazy and _want(graph, job, node):
            is_whole = False
        if is_whole and not lockstep:
            for edge in range(graph.first[node], graph.middle[node]):
                if may_wait or graph.labels[edge] != WAIT:
                    size = _admit(graph, stamp, graph.targets[edge], size)
    job.notes[WORK] += size
    return size if is_whole else -1


@compiled_bare
def want_beyond(graph: Nodes, job: Job, first_edge: int, end: int) -> None:
    """Want the nodes that these edges lead to unseen, which a search would come back for next."""
    for edge in range(first_edge, end):
        label = graph.labels[edge]
        if label & KIND == HIDDEN and (label != WAIT or _may_wait(job, HIDDEN)) and graph.targets[edge] >= 0:
            _want(graph, job, graph.targets[edge])


@compiled_bare
def follow(graph: Nodes, job: Job, word: Int64s, length: int) -> int:
    """Go on from the label at POSITION, where the follower is at the first SIZE nodes of `current`."""
    notes = job.notes
    while notes[POSITION] < length:
        label = word[notes[POSITION]]
        if _is_seen(job, label) or notes[POSITION] == 0:
            size = _step(graph, job, graph.current, 0, notes[SIZE], label, job.lockstep)
            size = _close(graph, job, size, label, job.lockstep)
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
def recall(sets: Sets, key: int) -> int:
    """What was last remembered under the key, or 0."""
    place = key & sets.memo_mask
    return sets.memo[place + 1] if sets.memo[place] == key else 0


@helper
def remember(sets: Sets, key: int, value: int) -> int:
    place = key & sets.memo_mask
    sets.memo[place], sets.memo[place + 1] = key, value
    return value


@helper
def _pooled(graph: Nodes, job: Job, sets: Sets, size: int) -> int:
    """The set of the nodes in `following`."""
    content = signature = 0
    for position in range(size):
        bits = mixed(graph.following[position] + 1, -1)
        content, signature = content + bits, signature | wrapped(1 << (bits & 63))
    known = recall(sets, wrapped(content))
    if not known:
        known = remember(sets, wrapped(content), job.notes[POOLED] + HEADING)
        sets.pool[known - 3], sets.pool[known - 2] = signature >> 32, wrapped(signature << 32) >> 32
        sets.pool[known - 1], job.notes[POOLED] = size, known + size
        for position in range(size):
            sets.pool[known + position] = graph.following[position]
    return known


@helper
def signature_of(sets: Sets, nodes: int) -> int:
    """A bit for each member, by its hash. A set with a bit that another lacks is no part of it."""
    return wide(sets.pool[nodes - 3]) << 32 | wide(sets.pool[nodes - 2]) & 0xFFFFFFFF


@helper
def set_after(graph: Nodes, job: Job, sets: Sets, nodes: int, label: int) -> int:
    """The set where the label leads, or 0 for none, or -1 if nodes are wanted.

    Where lockstep leads nowhere, hidden steps are taken freely, and then the label is tried again.
    """
    known, source = recall(sets, mixed(nodes, label)), nodes
    if known > 0 or known == ~job.notes[FEEDS]:
        return max(known, -1)
    for attempt in range(3):
        tried, lockstep = HIDDEN if attempt == 1 else label, job.lockstep and attempt == 0
        size = _step(graph, job, sets.pool, source, sets.pool[source - 1], tried, lockstep)
        size = _close(graph, job, size, tried, lockstep)
        known = _pooled(graph, job, sets, size) if size > 0 else size
        if attempt == 1 and known > 0:
            source = known
        elif known != 0 or not job.lockstep:
            break
    remember(sets, mixed(nodes, label), known if known >= 0 else ~job.notes[FEEDS])
    return known


@helper
def _takes(graph: Nodes, node: int, label: int) -> bool:
    edge = graph.first[node]
    while edge < graph.last[node] and graph.labels[edge] != label:
        edge += 1
    return bool(edge < graph.last[node])


@helper
def _is_excused(lead: Nodes, job: Job, node: int) -> bool:
    """Its silence need not be matched."""
    return bool(job.waits_out and not lead.flags[node] & DEADLOCKED)


@helper
def moves(lead: Nodes, job: Job, node: int) -> tuple[int, int]:
    """The range of a node's moves: its silence and deadlock, its edges from 0 on, and inputs to refuse."""
    refuses = lead.flags[node] & (QUIESCENT if job.waits_out else CONFIGURATION)
    degree = lead.last[node] - lead.first[node]
    return int(_is_excused(lead, job, node)) - 2, degree + (job.input_count if refuses else 0)


@helper
def move_of(lead: Nodes, job: Job, node: int, move: int) -> tuple[int, int, int]:
    """Its edge, label and target. That is negative if the lead does not make the move."""
    flags, degree, edge = lead.flags[node], lead.last[node] - lead.first[node], NO_EDGE
    if move < 0:
        label = SILENCE if move == -2 else DEADLOCK
        target = node if flags & job.ends & (QUIESCENT if move == -2 else DEADLOCKED) else -1
    elif move < degree:
        edge = lead.first[node] + move
        label, target = lead.labels[edge], lead.targets[edge]
    else:
        label = job.inputs[move - degree]
        target = -1 if _takes(lead, node, label) else BLOCKED if job.blocks else node
    is_race = label & KIND in (INPUT, QUEUED) and not flags & QUIESCENT  # So is a step's second input.
    return edge, label, -1 if is_race and not job.races else target


@helper
def answer(lead: Nodes, graph: Nodes, job: Job, sets: Sets, node: int, nodes: int, label: int) -> int:
    """As `set_after`, for a move of the lead's node. NO_MOVE if it follows a silence that was refuted."""
    is_awaited = label & KIND in (INPUT, QUEUED) or (job.waits_out and label == WAIT)
    first = 0 if is_awaited and lead.flags[node] & QUIESCENT else 1  # Silence comes first.
    for turn in range(first, 2 if _is_seen(job, label) or node == ROOT else 1):
        after = set_after(graph, job, sets, nodes, label if turn else SILENCE)
        nodes = after if after or turn else nodes if _is_excused(lead, job, node) else NO_MOVE
        if nodes <= 0:
            break
    return nodes
