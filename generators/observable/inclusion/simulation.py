"""Proving inclusion by a simulation, where the follower's sets are too many for an antichain.

Wherever the lead comes to rest, the follower commits to one node of its set. That is a game: a pair is *lost*
if some move has no answer but a pair that is lost, and whatever relied on it must then choose again. If the
first pair is never lost, inclusion holds. If it is, nothing follows.

A mutant is much like its original. So each pair has a *mirror*, the node that the follower would be at had it
taken the same edges as the lead, and that is chosen first.
"""

from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Int32s, Int64s
from estelle.jit import compiled_bare, helper
from fcce_generators.observable.inclusion import kernel as k
from fcce_generators.observable.inclusion.kernel import Job, Nodes, Sets

_MOST_WORK = 1 << 26
_WORK_A_PAIR, _WORK_A_LINK = 16, 4
_NONE = 0
"""Pairs and links are numbered from 1."""
_FIRST = 1
_NEEDLESS, _WAITING, _ANSWERED, _LOST = range(4)
_TOP, _PAIRS, _LINKS = range(3)


class _Game(NamedTuple):
    counts: Int64s
    nodes: Int32s
    """For each pair, as are the next six."""
    sets: Int32s
    mirrors: Int32s
    states: Int32s
    earlier: Int32s
    """The pair before it that has the same node."""
    below: Int32s
    """On the stack of those that wait."""
    links: Int32s
    """The latest from a pair that relies on it."""
    reliers: Int32s
    """For each link, as is the next."""
    older: Int32s
    latest: Int32s
    """For each node of the lead, a pair."""
    alone: Int32s
    """For each node of the follower, the set of it and all that hidden steps lead to."""


def simulates(lead: Nodes, follower: Nodes, job: Job, memo_size: int) -> bool:
    """The follower must be explored. Another search may be under way on it."""
    work, notes = min(job.most_work, _MOST_WORK), np.zeros_like(job.notes)
    notes[k.STAMP] = job.notes[k.STAMP]
    pairs, links = (
        np.zeros((7, work // _WORK_A_PAIR + 2), np.int32),
        np.zeros((2, work // _WORK_A_LINK + 2), np.int32),
    )
    by_node = (np.zeros(len(each.first), np.int32) for each in (lead, follower))
    game = _Game(np.zeros(3, np.int64), *pairs, *links, *by_node)
    sets = Sets.of(
        follower, np.zeros(work // 2 + 8 * len(follower.first), np.int32), np.zeros(memo_size, np.int64)
    )
    has_won = _play(lead, follower, job._replace(notes=notes, most_work=work), sets, game)
    job.notes[k.STAMP] = notes[k.STAMP]
    return has_won


@helper
def _alone(graph: Nodes, job: Job, sets: Sets, game: _Game, node: int) -> int:
    if not game.alone[node]:
        start = job.notes[k.POOLED] + k.HEADING
        sets.pool[start - 1], sets.pool[start], job.notes[k.POOLED] = 1, node, start + 1
        game.alone[node] = k.set_after(graph, job, sets, start, k.HIDDEN)
    return int(game.alone[node])


@helper
def _wait(game: _Game, pair: int) -> None:
    game.states[pair], game.below[pair], game.counts[_TOP] = _WAITING, game.counts[_TOP], pair


@helper
def _new_pair(job: Job, game: _Game, node: int, nodes: int, mirror: int) -> int:
    pair = game.counts[_PAIRS] = game.counts[_PAIRS] + 1
    game.nodes[pair], game.sets[pair], game.mirrors[pair] = node, nodes, mirror
    game.earlier[pair], game.latest[node] = game.latest[node], pair
    job.notes[k.WORK] += _WORK_A_PAIR
    return int(pair)


@helper
def _mirrored(lead: Nodes, graph: Nodes, node: int, edge: int, mirror: int) -> int:
    """Where the mirror's edge leads that has the same label, and as many like it before. Or it stays."""
    before, target = 0, mirror
    for other in range(lead.first[node], edge):
        before += lead.labels[other] == lead.labels[edge]
    for other in range(graph.first[mirror], graph.last[mirror] if edge != k.NO_EDGE else 0):
        if before >= 0 and graph.labels[other] == lead.labels[edge] and graph.targets[other] >= 0:
            before, target = before - 1, graph.targets[other]
    return target


@helper
def _uncommitted(job: Job, game: _Game, node: int, nodes: int, mirror: int) -> int:
    """The pair of the node and the whole set, unless that is lost."""
    pair = game.latest[node]
    while pair and game.sets[pair] != nodes:
        pair = game.earlier[pair]
    if not pair:
        return _new_pair(job, game, node, nodes, mirror)
    return _NONE if game.states[pair] == _LOST else pair


@helper
def _committed(graph: Nodes, job: Job, sets: Sets, game: _Game, node: int, nodes: int, mirror: int) -> int:
    """A pair of the node and a silent member that is not lost: the mirror, an old choice, or else any."""
    stamp = job.notes[k.STAMP] = job.notes[k.STAMP] + 1
    for position in range(nodes, nodes + sets.pool[nodes - 1]):
        if graph.flags[sets.pool[position]] & job.silent:
            graph.marks[sets.pool[position]] = stamp
    pair, old = game.latest[node], _NONE
    while pair:
        if game.states[pair] == _LOST:
            graph.marks[game.mirrors[pair]] = 0
        elif graph.marks[game.mirrors[pair]] == stamp:
            old = pair
            if game.mirrors[pair] == mirror:
                return int(pair)
        pair = game.earlier[pair]
    position = nodes
    while not old and graph.marks[mirror] != stamp and position < nodes + sets.pool[nodes - 1]:
        mirror, position = sets.pool[position], position + 1
    if graph.marks[mirror] != stamp:
        return old
    return _new_pair(job, game, node, _alone(graph, job, sets, game, mirror), mirror)


@helper
def _rely(game: _Game, pair: int, on: int) -> None:
    if on != pair and game.reliers[game.links[on]] != pair:
        link = game.counts[_LINKS] = game.counts[_LINKS] + 1
        game.reliers[link], game.older[link], game.links[on] = pair, game.links[on], link
    if game.states[on] == _NEEDLESS:
        _wait(game, on)


@helper
def _is_needed(game: _Game, pair: int) -> bool:
    link = game.links[pair]
    while link and game.states[game.reliers[link]] == _LOST:
        link = game.older[link]
    return bool(link != _NONE or pair == _FIRST)


@helper
def _lose(game: _Game, pair: int) -> None:
    game.states[pair], link = _LOST, game.links[pair]
    while link:
        if game.states[game.reliers[link]] == _ANSWERED:
            _wait(game, game.reliers[link])
        link = game.older[link]


@compiled_bare
def _play(lead: Nodes, graph: Nodes, job: Job, sets: Sets, game: _Game) -> bool:
    """Whether the follower wins, within the work that is allowed."""
    _wait(game, _new_pair(job, game, k.ROOT, _alone(graph, job, sets, game, k.ROOT), k.ROOT))
    while game.counts[_TOP] and game.states[_FIRST] != _LOST:
        pair = game.counts[_TOP]
        node, game.counts[_TOP] = game.nodes[pair], game.below[pair]
        game.states[pair] = _ANSWERED if _is_needed(game, pair) else _NEEDLESS
        first, move = k.moves(lead, job, node)
        while move > first and game.states[pair] == _ANSWERED:
            move -= 1  # So hidden steps end up on top of the stack, which takes far fewer pairs.
            edge, label, target = k.move_of(lead, job, node, move)
            job.notes[k.WORK] += _WORK_A_LINK * (target >= 0)
            if job.notes[k.WORK] > job.most_work or job.notes[k.POOLED] > sets.room:
                return False
            nodes = (
                k.answer(lead, graph, job, sets, node, game.sets[pair], label) if target >= 0 else k.NO_MOVE
            )
            on = _NONE if nodes == 0 else pair
            if nodes > 0 and move >= 0:
                mirror = _mirrored(lead, graph, node, edge, game.mirrors[pair])
                if lead.flags[target] & k.QUIESCENT:
                    on = _committed(graph, job, sets, game, target, nodes, mirror)
                else:
                    on = _uncommitted(job, game, target, nodes, mirror)
            if on:
                _rely(game, pair, on)
            else:
                _lose(game, pair)
    return bool(game.states[_FIRST] != _LOST)
