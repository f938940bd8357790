"""Driving the kernel: feed it the nodes that it wants, for as long as the budget lasts."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

from estelle.support.settings import Stopped
from generators.observable.inclusion import kernel as k
from generators.observable.inclusion.encoding import Walk, Word
from generators.observable.inclusion.labelled_graph import Behaviour, grown

_PAIR_TYPES: tuple[Any, ...] = (np.int32, np.int64, np.int32, np.int64, np.int64, *[np.int32] * 3, np.int64)
_LARGEST_MEMO = 1 << 18


class Answer(Enum):
    SHOWN = auto()
    REFUTED = auto()
    UNDECIDED = auto()


_ANSWERS = {k.SHOWN: Answer.SHOWN, k.REFUTED: Answer.REFUTED}


@dataclass(frozen=True)
class Effort:
    """Counts and not seconds, so that an answer is the same on every machine."""

    work: int
    """Nodes that the kernel may look at."""
    rounds: int = 0
    """Calls for more successors. With none, a node that is not expanded has no steps."""
    configurations: int = 0
    """That those calls may add."""
    depth: int = 0
    """Calls in a row that may bring no progress, as when hidden steps never end."""
    lockstep: bool = False


class _Run:
    def __init__(self, follower: Behaviour, effort: Effort) -> None:
        self.notes = follower.notes
        self.notes[[k.WORK, k.POSITION, k.POOLED, k.PAIRS]] = 0
        interface = follower.observer.interface
        self.job = k.Job(
            self.notes, effort.lockstep or interface.weak, effort.rounds > 0, interface.blocks, effort.work
        )
        self._follower, self._effort = follower, effort
        self._ceiling = len(follower.space.configurations) + effort.configurations
        self._rounds = self._stuck = self._position = 0
        follower.forget_wanted()
        if effort.rounds:  # What settled may spin, now that more of it is known.
            follower.nodes.spinning[:] = k.UNSEEN

    def feed(self) -> bool:
        """False if no more can be afforded."""
        effort, space, position = self._effort, self._follower.space, self.notes[k.POSITION]
        self._stuck = self._stuck + 1 if position == self._position else 0
        self._position, self._rounds = position, self._rounds + 1
        if self._rounds > effort.rounds or self._stuck > effort.depth:
            return False
        try:
            self._follower.expand_wanted()
        except Stopped:
            space.watch.poll()
            return False
        return len(space.configurations) <= self._ceiling


def follow(follower: Behaviour, word: Word, effort: Effort) -> Answer:
    run = _Run(follower, effort)
    follower.nodes.current[0], run.notes[k.SIZE] = k.ROOT, 1
    outcome = k.follow(follower.nodes, run.job, word)
    while outcome == k.HUNGRY and run.feed():
        outcome = k.follow(follower.nodes, run.job, word)
    return _ANSWERS.get(outcome, Answer.UNDECIDED)


@dataclass(frozen=True)
class Gap:
    """What the lead can do, and the follower cannot."""

    walk: Walk
    word: Word
    label: int
    """The one that was not matched."""


def include(lead: Behaviour, follower: Behaviour, effort: Effort, *, every_end: bool) -> Gap | Answer:
    """A shortest Gap if there is one. `every_end` also counts a deadlock, and hidden steps without end."""
    return next(gaps(lead, follower, effort, every_end=every_end))


def gaps(lead: Behaviour, follower: Behaviour, effort: Effort, *, every_end: bool) -> Iterator[Gap | Answer]:
    """Nearest first, and then how the search ended. The follower must be asked nothing else meanwhile."""
    run = _Run(follower, effort)
    pairs = k.Pairs(*(np.zeros(len(lead.nodes.first), kind) for kind in _PAIR_TYPES))
    pairs = pairs._replace(memo=np.zeros(min(_LARGEST_MEMO, 16 << len(pairs.nodes).bit_length()), np.int64))
    pairs.latest[:], pairs.nodes[0], pairs.sets[0], pairs.pool[:2] = -1, k.ROOT, 1, (1, k.ROOT)
    run.notes[[k.PAIRS, k.POOLED]] = 1, 2
    inputs = np.array([label for label in lead.inputs if label & k.KIND == k.INPUT], np.int64)
    while True:
        outcome = k.include(lead.nodes, follower.nodes, run.job, pairs, inputs, 1 + every_end)
        if outcome == k.CROWDED:
            follower.space.watch.poll()
            pairs = _roomier(
                pairs, int(run.notes[k.PAIRS]), int(run.notes[k.POOLED]) + len(follower.nodes.first)
            )
        elif outcome == k.REFUTED:
            yield _gap(lead, pairs, *run.notes[[k.POSITION, k.EDGE, k.LABEL]].tolist())
            run.notes[k.POSITION] += 1
        elif outcome != k.HUNGRY or not run.feed():
            yield _ANSWERS.get(outcome, Answer.UNDECIDED)
            return


def _roomier(pairs: k.Pairs, count: int, pooled: int) -> k.Pairs:
    if count == len(pairs.nodes):
        return pairs._replace(**{name: grown(getattr(pairs, name), 2 * count) for name in pairs._fields[:-3]})
    return pairs._replace(pool=grown(pairs.pool, 2 * pooled))


def _gap(lead: Behaviour, pairs: k.Pairs, pair: int, edge: int, label: int) -> Gap:
    is_end = label in (k.SILENCE, k.DEADLOCK)
    moves = [] if is_end else [(edge, label)]
    while pair:
        moves.append((int(pairs.edges[pair]), int(pairs.labels[pair])))
        pair = int(pairs.parents[pair])
    moves.reverse()
    return Gap(lead.walk(moves), np.array([each for _, each in moves] + [label] * is_end, np.int64), label)
