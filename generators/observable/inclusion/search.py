"""Driving the kernel: feed it the nodes that it wants, for as long as the budget lasts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np

from estelle.space.storage import padded
from estelle.space.walks import Walk
from estelle.support.stops import Stopped
from fcce_generators.observable.inclusion import kernel as k
from fcce_generators.observable.inclusion.antichain import Pairs, include
from fcce_generators.observable.inclusion.encoding import Codeword
from fcce_generators.observable.inclusion.labelled_graph import Hop, LabelledGraph
from fcce_generators.observable.inclusion.simulation import simulates
from fcce_generators.observable.labels import Label, matches

_PAIR_TYPES: dict[str, Any] = {
    **dict.fromkeys(("nodes", "parents", "earlier", "answered"), np.int32),
    **dict.fromkeys(("sets", "edges", "labels", "signatures"), np.int64),
    "is_done": np.int8,
}
_LARGEST_MEMO = 1 << 18
_LEVELS_A_FEED = 8
_BREADTH_FIRST = 500_000
"""After so much work a simulation is tried, and then the smallest sets first. Both end far sooner."""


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
    races: bool = True
    """Inputs are also given where the lead is not quiescent."""
    is_patient: bool = False
    """A cycle of hidden steps that can be left is no silence, though no run could wait to see that."""


class _Feeder:
    def __init__(
        self,
        follower: LabelledGraph,
        effort: Effort,
        labels: dict[int, Label],
        is_specified: bool,
        inputs: Sequence[int] = (),
    ) -> None:
        """`labels` are the lead's, and `is_specified` says that the lead is the specification."""
        self.notes, tester = follower.notes, follower.tester
        self.notes[[k.WORK, k.POSITION, k.POOLED, k.PAIRS]] = 0
        self._follower, self._effort, self._labels, self._is_specified = (
            follower,
            effort,
            labels,
            is_specified,
        )
        self.job = k.Job(
            notes=self.notes,
            lockstep=effort.lockstep or tester.sees_steps,
            lazy=effort.rounds > 0,
            blocks=tester.blocks,
            most_work=effort.work,
            silent=k.QUIESCENT
            | (k.ON_CYCLE if tester.can_run and not (is_specified or effort.is_patient) else 0),
            is_played=tester.can_run and is_specified and not follower.shows_time,
            **self._aliases(),
            inputs=np.array(inputs, np.int64),
            input_count=len(inputs),
            ends=k.QUIESCENT
            | (0 if is_specified or (tester.can_run and not tester.waits_out) else k.DEADLOCKED),
            races=effort.races,
            waits_out=tester.waits_out,
        )
        self._ceiling = len(follower.space.nodes) + effort.configurations
        self._rounds = self._stuck = self._position = 0
        follower.forget_wanted()

    def _aliases(self) -> dict[str, Any]:
        specified, seen = self._labels, self._follower.encoder.labels
        if not self._is_specified:
            specified, seen = seen, specified
        patterns = [
            (code, label) for code, label in specified.items() if None in label.values and not label.is_input
        ]
        pairs = [
            (a, b)
            for a, pattern in patterns
            for b, label in seen.items()
            if a != b and matches(label, pattern)
        ]
        first, second = np.array(pairs, np.int64).reshape(-1, 2).T
        aliases = np.sort(first - second if self._is_specified else second - first)
        return {"aliases": aliases, "alias_count": len(aliases)}

    @property
    def _may_go_on(self) -> bool:
        return self._rounds < self._effort.rounds and self._stuck <= self._effort.depth

    def feed(self) -> bool:
        """Expand the wanted nodes, and some hidden steps beyond. False if no more can be afforded."""
        follower = self._follower
        nodes, known = follower.space.nodes, len(follower.encoder.labels)
        if self.notes[k.POSITION] != self._position:
            self._position, self._stuck = self.notes[k.POSITION], 0
        if not self._may_go_on:
            return False
        for _ in range(_LEVELS_A_FEED):
            self._rounds, self._stuck, edges = self._rounds + 1, self._stuck + 1, follower.edge_count
            try:
                follower.expand_wanted()
            except Stopped:
                follower.space.watch.poll()
                return False
            if not self.job.lockstep:
                k.want_beyond(follower.nodes, self.job, edges, follower.edge_count)
            if not (self.notes[k.WANTS] and self._may_go_on and len(nodes) <= self._ceiling):
                break
        self.notes[k.FEEDS] += 1
        if len(follower.encoder.labels) > known:
            self.job = self.job._replace(**self._aliases())
        return len(nodes) <= self._ceiling


def follow(follower: LabelledGraph, word: Codeword, effort: Effort) -> Answer:
    run = _Feeder(follower, effort, word.labels, word.is_specified)
    follower.nodes.current[0], run.notes[k.SIZE] = k.ROOT, 1
    outcome = k.follow(follower.nodes, run.job, word.codes, len(word.codes))
    while outcome == k.HUNGRY and run.feed():
        outcome = k.follow(follower.nodes, run.job, word.codes, len(word.codes))
    if outcome == k.REFUTED and follower.mark_cycles():  # It can be silent in more places than was known.
        return follow(follower, word, effort)
    return _ANSWERS.get(outcome, Answer.UNDECIDED)


@dataclass(frozen=True)
class Gap:
    """What the lead can do, and the follower cannot."""

    lead: LabelledGraph
    moves: list[Hop]
    is_specified: bool

    @property
    def label(self) -> int:
        """The one that was not matched."""
        return self.moves[-1].label

    @cached_property
    def walk(self) -> Walk:
        return self.lead.walk(self.moves[:-1] if self.label in (k.SILENCE, k.DEADLOCK) else self.moves)

    @cached_property
    def word(self) -> Codeword:
        return _word(self.lead, self.moves, self.is_specified)


def gaps(
    lead: LabelledGraph,
    follower: LabelledGraph,
    effort: Effort,
    *,
    is_specified: bool,
    after: Sequence[Hop] = (),
) -> Iterator[Gap | Answer]:
    """Near ones first, and then how the search ended. The follower must be asked nothing else meanwhile.

    With `after`, only those whose path begins with these moves, which the follower must be able to show.
    """
    if after and follow(follower, _word(lead, after, is_specified), effort) is not Answer.SHOWN:
        yield Answer.UNDECIDED
        return
    first = follower.nodes.current[: follower.notes[k.SIZE]] if after else np.array([k.ROOT])
    inputs = [label for label in lead.inputs if label & k.KIND == k.INPUT]
    run = _Feeder(follower, effort, lead.encoder.labels, is_specified, inputs)
    size, pool = lead.node_count, np.append([0, 0, len(first)], first).astype(np.int32)
    columns = {name: np.zeros(size, kind) for name, kind in _PAIR_TYPES.items()}
    pairs = Pairs(**columns, latest=np.full(size, -1, np.int32), room=size)
    pairs.nodes[0], pairs.sets[0] = after[-1].target if after else k.ROOT, k.HEADING
    run.notes[[k.PAIRS, k.POOLED]] = 1, len(pool)
    memo = np.zeros(min(_LARGEST_MEMO, 16 << size.bit_length()), np.int64)
    may_simulate = not (effort.races or after)
    if not (effort.rounds or effort.lockstep):
        run.job = run.job._replace(most_work=min(effort.work, _BREADTH_FIRST))
    while True:
        outcome = include(lead.nodes, follower.nodes, run.job, k.Sets.of(follower.nodes, pool, memo), pairs)
        count = int(run.notes[k.PAIRS])
        follower.space.watch.poll()
        if outcome == k.CROWDED and count == pairs.room:
            columns = {name: padded(getattr(pairs, name), 2 * count) for name in _PAIR_TYPES}
            pairs = pairs._replace(**columns, room=2 * count)
        elif outcome == k.CROWDED:
            pool = padded(pool, 2 * int(run.notes[k.POOLED]) + 6 * len(follower.nodes.first))
        elif outcome == k.REFUTED and follower.mark_cycles():
            yield from gaps(lead, follower, effort, is_specified=is_specified, after=after)
            return
        elif outcome == k.REFUTED:
            moves = _moves(pairs, *run.notes[[k.POSITION, k.EDGE, k.LABEL]].tolist())
            may_simulate = False
            yield Gap(lead, [*after, *moves], is_specified)
        elif outcome == k.EXHAUSTED and run.job.most_work < effort.work:
            run.job = run.job._replace(most_work=effort.work, widest=1)
            if may_simulate and simulates(lead.nodes, follower.nodes, run.job, len(memo)):
                yield Answer.SHOWN
                return
        elif outcome == k.SHOWN and not pairs.is_done[:count].all():
            run.job, run.notes[k.POSITION] = run.job._replace(widest=run.job.widest * 5 // 4 + 1), 0
        elif outcome != k.HUNGRY or not run.feed():
            yield _ANSWERS.get(outcome, Answer.UNDECIDED)
            return


def _moves(pairs: Pairs, pair: int, edge: int, label: int) -> list[Hop]:
    """From the first pair to this one, and then the one that was not matched."""
    moves = [Hop(int(pairs.nodes[pair]), edge, label, -1)]
    while pair:
        parent = int(pairs.parents[pair])
        columns = pairs.nodes[parent], pairs.edges[pair], pairs.labels[pair], pairs.nodes[pair]
        moves.append(Hop(*map(int, columns)))
        pair = parent
    return moves[::-1]


def _word(lead: LabelledGraph, moves: Sequence[Hop], is_specified: bool) -> Codeword:
    codes = []
    for source, _, code, _ in moves:
        is_awaited = code & k.KIND in (k.INPUT, k.QUEUED) or (code == k.WAIT and lead.tester.waits_out)
        codes += [k.SILENCE, code] if is_awaited and lead.nodes.flags[source] & k.QUIESCENT else [code]
    return Codeword(np.array(codes, np.int64), lead.encoder.labels, is_specified)
