"""When the steps of a sequence can happen, and which of them were selected before an arrival hid them.

The moments of the steps form a simple temporal network. Each is tied only to the step before it and to the
starts of the running timers, so one pass forward and one back make every bound tight (the P3C algorithm).
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Int64s
from estelle.jit import compiled, helper
from estelle.runtime.delays import AT_ONCE
from estelle.runtime.instances import SOME_INPUT, Place
from estelle.runtime.steps import Step, Window, given, is_firm, untimed
from estelle.space.kernel.zones import FOR_EVER, plus
from estelle.space.schedule import Schedule, TimerSchedule
from estelle.space.space import NodeId, Space, StepId
from estelle.space.walks import Arc, Walk

# A step's variables: its own moment, that of the step before, and the start of each timer of its source.
_THIS, _LAST, _TIMERS = range(3)
# For each variable: which of the last step's it is, and the least and most by which this step comes after it.
_ORIGIN, _LEAST, _MOST = range(3)

Ties = tuple[tuple[int, int, int], ...]


class Moment(NamedTuple):
    wait: Window
    """How long after the step before it a step can come, if the whole sequence is to happen."""
    time: int
    """When it comes if each step is as early as it can be."""


class Timekeeper:
    """Remembers what it learns of a space, so a long sequence costs a look-up for each step."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._timers: dict[NodeId, dict[Place, Window]] = {}
        self._is_urgent: dict[NodeId, bool] = {}
        self._ties: dict[Ties, int] = {}
        self._ties_of = cache(self._number_of_ties)
        self._is_early = cache(self._is_hidden)

    def early_steps(self, walk: Walk) -> list[int]:
        """The positions of the steps that only an earlier selection allows."""
        if not (self._space.remembers and len(walk.steps)):
            return []
        sources = np.append(walk.start, walk.targets[:-1])
        kept = np.flatnonzero(self._space.memory.has_selections(self._space.nodes.rows[sources]))
        return [at for at in kept.tolist() if self._is_early(int(sources[at]), int(walk.steps[at]))]

    def is_early(self, source: NodeId, step: StepId) -> bool:
        return bool(self.early_steps(Walk.of(self._space, source, [Arc(step, (), source)])))

    def _is_hidden(self, source: NodeId, number: StepId) -> bool:
        step = self._space.steps[number]
        if not step or step[0].environment:
            return False
        offered = self._space.glance([source], given(step), Schedule).steps.tolist()
        return untimed(step) not in (untimed(self._space.steps[other]) for other in offered)

    def moments(self, walk: Walk) -> list[Moment] | None:
        """One for each step. None unless delays have lengths."""
        if not self._space.program.is_timed:
            return None
        moves = list(zip([walk.start, *walk.targets.tolist()], walk.steps.tolist(), strict=False))
        self._learn([source for source in dict(moves) if source not in self._timers])
        numbers = [self._ties_of(last, move) for last, move in pairwise([None, *moves])]
        distinct, which = np.unique(np.array(numbers, np.int64), return_inverse=True)
        known, size = list(self._ties), _TIMERS + max((len(self._timers[s]) for s in dict(moves)), default=0)
        loose = ((_THIS, 0, FOR_EVER),) * size
        ties = np.array([(*known[n], *loose)[:size] for n in distinct.tolist()], np.int64).reshape(
            -1, size, 3
        )
        bounds, times = (
            np.zeros((len(moves) + 1, size, size), np.int64),
            np.zeros((len(moves) + 1, size), np.int64),
        )
        _solve(ties, which.astype(np.int64), bounds, times)
        columns = -bounds[1:, _LAST, _THIS], bounds[1:, _THIS, _LAST], times[1:, _THIS]
        return list(map(_moment, *(column.tolist() for column in columns), strict=True))

    def running(self, node: NodeId) -> dict[Place, Window]:
        """The timers of a node, hidden ones too. There are none unless delays have lengths."""
        if node not in self._timers and self._space.program.is_timed:
            self._learn([node])
        return self._timers.get(node, {})

    def all_running(self, nodes: range) -> list[dict[Place, Window]]:
        """The same for many nodes at once, which is much quicker."""
        self._learn(list(nodes))
        return list(map(self.running, nodes))

    def _learn(self, nodes: list[NodeId]) -> None:
        for node, steps in self._glance(nodes, TimerSchedule):
            self._timers[node] = {f.timer: f.delay or AT_ONCE for (f,) in steps if f.timer}
        for node, steps in self._glance(nodes, None):
            self._is_urgent[node] = any(map(is_firm, steps))

    def _glance(
        self, nodes: list[NodeId], kind: type[Schedule] | None
    ) -> Iterator[tuple[NodeId, list[Step]]]:
        offsets, _, numbers = self._space.glance(nodes, SOME_INPUT if kind else (), kind)
        steps = list(map(self._space.steps.__getitem__, numbers.tolist()))
        return zip(nodes, (steps[first:end] for first, end in pairwise(offsets.tolist())), strict=True)

    def _number_of_ties(self, last: tuple[NodeId, StepId] | None, move: tuple[NodeId, StepId]) -> int:
        (source, number), steps = move, self._space.steps
        running: dict[Place, int] = {}
        if last:
            places = enumerate(self._timers[last[0]], _TIMERS)
            running = {timer: place for place, timer in places if not restarts(steps[last[1]], timer)}
        ties = [(_THIS, 0, 0), (_THIS, 0, 0 if self._is_urgent[source] else FOR_EVER)]
        for timer, (least, most) in self._timers[source].items():
            is_fired = any(firing.timer is timer for firing in steps[number])
            ties.append(
                (running.get(timer, _THIS), least if is_fired else 0, FOR_EVER if most is None else most)
            )
        return self._ties.setdefault(tuple(ties), len(self._ties))


def restarts(step: Step, timer: Place) -> bool:
    """Whether a timer that runs both before and after a step starts anew."""
    return any(f.timer is timer or any(child is timer.owner for child, _ in f.born) for f in step)


def _moment(least: int, most: int, time: int) -> Moment:
    return Moment(Window(least, None if most == FOR_EVER else most), time)


@helper
def _tighten(bounds: Int64s, through: int) -> None:
    for i in range(len(bounds)):
        for j in range(len(bounds)):
            bounds[i, j] = min(bounds[i, j], plus(bounds[i, through], bounds[through, j]))


@compiled
def _solve(ties: Int64s, which: Int64s, bounds: Int64s, times: Int64s) -> None:
    """`bounds[n, i, j]` is the most by which step n's variable i can come after its variable j."""
    size = ties.shape[1]
    for n in range(1, len(bounds)):
        tie, own = ties[which[n - 1]], bounds[n]
        for i in range(_LAST, size):
            own[_THIS, i], own[i, _THIS] = FOR_EVER, FOR_EVER
            for j in range(_LAST, size):
                own[i, j] = bounds[n - 1, tie[i, _ORIGIN], tie[j, _ORIGIN]]
        for i in range(_LAST, size):
            for j in range(_LAST, size):
                own[_THIS, i] = min(own[_THIS, i], plus(tie[j, _MOST], own[j, i]))
                own[i, _THIS] = min(own[i, _THIS], plus(own[i, j], -tie[j, _LEAST]))
        _tighten(own, _THIS)
    for n in range(len(bounds) - 1, 1, -1):
        tie, last = ties[which[n - 1]], bounds[n - 1]
        for i in range(_LAST, size):
            for j in range(_LAST, size):
                a, b = tie[i, _ORIGIN], tie[j, _ORIGIN]
                last[a, b] = min(last[a, b], bounds[n, i, j])
        for through in range(size):
            _tighten(last, through)
    for n in range(1, len(bounds)):
        for i in range(_LAST, size):
            times[n, i] = times[n - 1, ties[which[n - 1], i, _ORIGIN]]
            times[n, _THIS] = max(times[n, _THIS], times[n, i] - bounds[n, i, _THIS])
