"""Choosing a stubborn set for each source, between expanding it and inserting its successors.

The *proviso* keeps a step from being put off for ever around a cycle. A set is accepted only if one of its
edges leads to a configuration with a higher number, or to one that is *anchored*: known to reach a
configuration where nothing was left out. By induction from the highest number, every configuration then
reaches such a one. The test depends only on what came before in the numbering, not on how work is batched.
"""

from typing import NamedTuple

from estelle.graph.digraph import Int64s
from estelle.jit import compiled_bare, helper
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import EXPANDED, HORIZON, NODES, Batch, Machine, Remembered, Table
from estelle.space.kernel.expansion import expand
from estelle.space.kernel.insertion import insert, look_up, move_entry
from estelle.space.kernel.rows import field


class Dependencies(NamedTuple):
    """Sets of actors are bit masks."""

    actor_count: int
    ties: Int64s
    listeners: Int64s
    listener_count: int
    steps: Int64s
    chosen: Int64s
    """For each configuration: the actors whose edges it keeps, or 0 until that is decided; and ANCHORED."""
    needs: Int64s
    """For each actor, in the source in hand: the actors that it brings in."""
    edges: Int64s
    """For each actor, in the source in hand: how many edges it has."""


# A listener: in this control state, while this queue is empty, this actor needs these senders.
CONTROL, STATE, QUEUE, EMPTY, LISTENER, SENDERS, LISTENER_COLUMNS = range(7)
# A step: its actor, whom it needs as an edge and as a cut step, and whether a set may rest on it alone.
ACTOR, AS_EDGE, AS_CUT, SUFFICES, STEP_COLUMNS = range(5)
ANCHORED = 1 << 62
EVERYONE = ANCHORED - 1


@helper
def _actor(d: Dependencies, batch: Batch, entry: int) -> int:
    return d.steps[STEP_COLUMNS * batch.steps[entry * batch.parallelism] + ACTOR]


@helper
def _is_edge(target: int) -> bool:
    return target != e.CUT and target != e.FAILED


@helper
def _note_listeners(m: Machine, table: Table, d: Dependencies, source: int) -> None:
    for actor in range(d.actor_count):
        d.needs[actor], d.edges[actor] = d.ties[actor], 0
    row, rules = source * table.words, d.listeners
    for number in range(d.listener_count):
        at = number * LISTENER_COLUMNS
        listens = field(m, table.rows, row, rules[at + CONTROL]) == rules[at + STATE]
        if listens and field(m, table.rows, row, rules[at + QUEUE]) == rules[at + EMPTY]:
            d.needs[rules[at + LISTENER]] |= rules[at + SENDERS]


@helper
def _note_steps(d: Dependencies, batch: Batch, start: int, end: int) -> tuple[int, int]:
    """Gives the number of edges, and the actors that have one on which a set may rest."""
    total = sufficient = 0
    for entry in range(start, end):
        actor, target = _actor(d, batch, entry), batch.targets[entry]
        suffices = is_edge = _is_edge(target)
        for part in range(entry * batch.parallelism, (entry + 1) * batch.parallelism):
            if batch.steps[part] != e.NO_STEP and target != e.FAILED:
                at = STEP_COLUMNS * batch.steps[part]
                d.needs[actor] |= d.steps[at + (AS_EDGE if is_edge else AS_CUT)]
                suffices = suffices and d.steps[at + SUFFICES] != 0
        d.edges[actor] += is_edge
        total += is_edge
        sufficient |= 1 << actor if suffices else 0
    return total, sufficient


@helper
def _closure(d: Dependencies, seed: int, limit: int) -> tuple[int, int]:
    """The actors that one brings in, and their edges. It gives up once there are `limit` of those."""
    members, done, edges = 1 << seed, 0, 0
    while members != done and edges < limit:
        for actor in range(d.actor_count):
            if (members & ~done) >> actor & 1:
                members, done, edges = members | d.needs[actor], done | 1 << actor, edges + d.edges[actor]
    return members, edges


@helper
def _proviso(table: Table, batch: Batch, d: Dependencies, number: int, members: int) -> int:
    """The members if their edges lead on, with ANCHORED if to such a configuration; or else 0."""
    accepted = 0
    for entry in range(batch.ends[number], batch.ends[number + 1]):
        if batch.targets[entry] == e.UNNUMBERED and members >> _actor(d, batch, entry) & 1:
            target = look_up(table, batch.rows, entry * table.words)
            if target < 0 or target > batch.sources[number]:
                accepted = members
            elif d.chosen[target] & ANCHORED:
                return members | ANCHORED
    return accepted


@helper
def _choose(m: Machine, table: Table, batch: Batch, d: Dependencies, number: int) -> int:
    """Of the sets that each actor brings in, the first with the fewest edges that meets the proviso."""
    _note_listeners(m, table, d, batch.sources[number])
    fewest, sufficient = _note_steps(d, batch, batch.ends[number], batch.ends[number + 1])
    best = EVERYONE | ANCHORED
    for seed in range(d.actor_count):
        if sufficient >> seed & 1 and d.edges[seed] < fewest:
            members, edges = _closure(d, seed, fewest)
            accepted = _proviso(table, batch, d, number, members) if edges < fewest else 0
            if accepted:
                best, fewest = accepted, edges
    return best


@helper
def _decide(m: Machine, table: Table, batch: Batch, d: Dependencies, number: int) -> None:
    """A decision is kept, so that a source has the same steps whenever it is expanded again."""
    source = batch.sources[number]
    if d.chosen[source] & EVERYONE == 0:
        d.chosen[source] |= _choose(m, table, batch, d, number)
        elder = table.parents[source] if d.chosen[source] & ANCHORED else -1
        while elder >= 0 and not d.chosen[elder] & ANCHORED:
            d.chosen[elder] |= ANCHORED
            elder = table.parents[elder]


@helper
def _prune(m: Machine, table: Table, batch: Batch, d: Dependencies, first: int) -> None:
    """Drop the edges of actors that were not chosen, from the sources that were just expanded."""
    last = batch.progress[EXPANDED]
    for number in range(first, last):
        _decide(m, table, batch, d, number)
    kept = start = batch.ends[first]
    for number in range(first, last):
        members, end = d.chosen[batch.sources[number]], batch.ends[number + 1]
        for entry in range(start, end):
            if members >> _actor(d, batch, entry) & 1 or not _is_edge(batch.targets[entry]):
                move_entry(batch, entry, kept, table.words)
                kept += 1
        start, batch.ends[number + 1] = end, kept


@compiled_bare
def advance_stubbornly(
    machine: Machine, table: Table, batch: Batch, memory: Remembered | None, tables: Dependencies
) -> int:
    """Like `advance` with both stages."""
    progress = batch.progress
    while True:
        before = progress[EXPANDED]
        reason = expand(machine, table, batch, memory, None)
        _prune(machine, table, batch, tables, before)
        if insert(table, batch) == e.TABLE_FULL:
            return e.TABLE_FULL
        if reason != e.DONE or progress[EXPANDED] == before:
            return reason
        progress[HORIZON] = table.totals[NODES]
