"""Making a long sequence short, by delta debugging: leave steps out, and see whether it still gets there.

Many candidates are replayed at once, each in a lane. A step that is no longer possible is skipped.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.graph.quotient import numbered
from estelle.runtime.steps import Step
from estelle.space.space import Space
from estelle.support.stops import Cause, Stopped

Goal = Callable[[Int32s], Flags]
"""For each of some nodes, whether a sequence may end there."""

_MOST_LANES = 64
_NODES_A_PASS = 100_000
"""Lanes times steps. Each of these nodes brings its successors into the table."""
_MOST_STEPS = 300_000
"""Replayed one after another, in all the passes together."""


def _name(step: Step) -> Hashable:
    """What stays the same when the step is taken from another configuration."""
    return tuple((firing.instance, firing.transition, firing.choices, firing.input) for firing in step)


class Shortener:
    """It makes the space forget its nodes, so a sequence is kept as its start and its steps."""

    def __init__(self, space: Space, start: int, steps: Int32s, goal: Goal) -> None:
        self._space, self._start, self._goal = space, start, goal
        self._kinds: dict[Hashable, int] = {}
        self._kind_of = np.zeros(0, np.int64)
        self._steps, self._spent = steps, 0

    def shortest(self) -> Int32s:
        """The steps of the shortest that was found. A limit only ends the looking."""
        with suppress(Stopped):
            before = len(self._steps) + 1
            while len(self._steps) < before:
                before = len(self._steps)
                for candidates in self._candidates():
                    self._leave_out(candidates)
        return self._steps

    def _candidates(self) -> Iterator[Flags]:
        """Rows of the steps to leave out: all of one transition or instance, then ever shorter runs."""
        for part in (1, 0):
            owners = numbered(self._space.steps[step][0][part] for step in self._steps.tolist())
            yield owners == np.arange(owners.max(initial=-1) + 1)[:, None]
        size = len(self._steps) // 2
        while size and len(self._steps) ** 2 // size < _MOST_STEPS * _MOST_LANES:
            stretches = np.arange(len(self._steps)) // size
            yield stretches == np.arange(stretches.max(initial=-1) + 1)[:, None]
            size //= 2

    def _leave_out(self, candidates: Flags) -> None:
        """Try each alone, and then the useful ones together: the best, the best two, and so on."""
        outcomes = self._outcomes(candidates)
        useful = sorted(
            (n for n, each in enumerate(outcomes) if each is not None), key=lambda n: len(outcomes[n])
        )
        together = np.logical_or.accumulate(candidates[useful])
        every = np.unique(np.linspace(0, len(useful) - 1, min(len(useful), _MOST_LANES)).astype(np.int64))
        found = (each for each in (*outcomes, *self._outcomes(together[every])) if each is not None)
        self._steps = min([self._steps, *found], key=len)

    def _outcomes(self, candidates: Flags) -> list[Any]:
        """For each, the steps that it takes to the goal, or None."""
        lanes = max(1, min(_MOST_LANES, _NODES_A_PASS // max(1, len(self._steps))))
        return [
            outcome
            for first in range(0, len(candidates), lanes)
            for outcome in self._replayed(~candidates[first : first + lanes])
        ]

    def _replayed(self, kept: Flags) -> Iterator[Int32s | None]:
        space, (lanes, length) = self._space, kept.shape
        self._spent += length
        if self._spent > _MOST_STEPS:
            raise Stopped(Cause.OTHER)
        space.keep_only(np.arange(space.initial_count))
        nodes, taken = (
            np.full((length + 1, lanes), self._start, np.int32),
            np.full((length, lanes), -1, np.int32),
        )
        for place, wanted in enumerate(self._kinds_of(self._steps).tolist()):
            moving, nodes[place + 1] = np.flatnonzero(kept[:, place]), nodes[place]
            offsets, targets, steps = space.successors(nodes[place, moving])
            edges = np.flatnonzero((self._kinds_of(steps) == wanted) & (targets >= 0))
            moved = moving[np.searchsorted(offsets, edges, side="right") - 1]
            nodes[place + 1, moved], taken[place, moved] = targets[edges], steps[edges]
        distinct, which = np.unique(nodes, return_inverse=True)
        has_arrived = self._goal(distinct)[which.reshape(nodes.shape)]
        for lane in range(lanes):
            own = taken[: has_arrived[:, lane].argmax(), lane]
            yield own[own >= 0] if has_arrived[:, lane].any() else None

    def _kinds_of(self, steps: Int32s) -> Int64s:
        if fresh := self._space.steps[len(self._kind_of) :]:
            kinds = [self._kinds.setdefault(_name(step), len(self._kinds)) for step in fresh]
            self._kind_of = np.append(self._kind_of, kinds)
        return self._kind_of[steps]
