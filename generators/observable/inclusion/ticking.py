"""A graph in which time passes in ticks, which are outputs, so that trace inclusion compares times too.

A node is one of a graph with exact timeouts, with how many ticks each of its timers has run. The bounds of
delays are whole ticks, so every run becomes one of these when its times are rounded (Henzinger, Manna and
Pnueli's digitisation). If a specification shows all of them, it shows every run to within a tick.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import prod

import numpy as np

from estelle.graph.digraph import Flags, Int32s, Int64s, any_edge
from estelle.runtime.instances import Place
from estelle.runtime.steps import Window
from estelle.space.kernel.encoding import CUT
from estelle.space.space import Successors, joined
from estelle.space.timing import restarts
from estelle.space.walks import Walk
from fcce_generators.observable.inclusion import kernel as k
from fcce_generators.observable.inclusion.encoding import Encoder
from fcce_generators.observable.inclusion.labelled_graph import Hop, LabelledGraph
from fcce_generators.sequences.goals import spans

_LEAST_LEVEL = 40
"""A level of the search takes as long as so many nodes, however few it has."""
_NEVER = 1 << 40


class _Clocks:
    """What steps and ticks do to clocks, which are rows with a column for each timer."""

    def __init__(self, graph: LabelledGraph, running: list[dict[Place, Window]], tick: Fraction) -> None:
        timers = list(dict.fromkeys(timer for each in running for timer in each))
        bounds = np.zeros((len(running), len(timers), 2), np.int64)
        for node, each in enumerate(running):
            for timer, (least, most) in each.items():
                bounds[node, timers.index(timer)] = least, _NEVER if most is None else most
        is_bounded = bounds[:, :, 1] < _NEVER
        self._least, longest = np.moveaxis(bounds * tick.denominator // tick.numerator, 2, 0)
        self._ceilings = np.where(is_bounded, longest, self._least)
        """Beyond this, more time makes no difference. It is 0 for a timer that does not run."""
        self._deadlines = np.where(is_bounded & (longest > 0), longest, _NEVER)
        steps, shape = graph.space.steps, (len(graph.space.steps), len(timers))
        fired = [[any(firing.timer is timer for firing in step) for timer in timers] for step in steps]
        self._fires = np.array(fired, np.bool_).reshape(shape)
        self._restarts = np.array([[restarts(s, t) for t in timers] for s in steps], np.bool_).reshape(shape)
        self.shape = (len(running), *(self._ceilings.max(axis=0, initial=0) + 1).tolist())

    def allow(self, nodes: Int64s, clocks: Int64s, steps: Int32s) -> Flags:
        return ~(self._fires[steps] & (clocks < self._least[nodes])).any(axis=1)

    def after(self, clocks: Int64s, steps: Int32s, targets: Int32s) -> Int64s:
        return np.minimum(clocks * ~self._restarts[steps], self._ceilings[targets])

    def are_due(self, nodes: Int64s, clocks: Int64s, steps: Int32s) -> Flags:
        """Each step is a timer's, and some timer of its source can wait no longer."""
        return self._fires[steps].any(axis=1) & (clocks >= self._deadlines[nodes]).any(axis=1)


class TickingGraph(LabelledGraph):
    shows_time = True

    def __init__(self, encoder: Encoder) -> None:
        self._bases = list(range(encoder.space.initial_count))
        """The space's node for each of these."""
        self._tick_step = encoder.space.forest.number(())
        super().__init__(encoder)

    @property
    def size(self) -> int:
        return len(self._bases)

    def unfold(
        self, base: LabelledGraph, running: list[dict[Place, Window]], tick: Fraction, idle: int, most: int
    ) -> TickingGraph:
        """Up to `most` nodes, from the base's whose timers are given. Time passes in the `idle` ones."""
        offsets, all_targets, all_steps = self.space.successors(range(len(running)), self.offered)
        all_targets[all_targets >= len(running)] = CUT
        rules, is_idle = _Clocks(base, running, tick), base.nodes.flags[::2] & idle != 0
        if prod(rules.shape) >= 1 << 62:
            return self
        stride = prod(rules.shape[1:])
        # Each node gets one more edge than it has in the space, for the tick.
        all_degrees = np.diff(offsets) + 1
        all_steps, all_targets = np.append(all_steps, 0), np.append(all_targets, 0)
        numbers = {node * stride: node for node in self._bases}
        level, pieces = list(numbers), list[Successors]()
        while level and (most := most - max(len(level), _LEAST_LEVEL)) >= 0:
            self.space.watch.poll()
            rows = np.column_stack(np.unravel_index(level, rules.shape))
            nodes, degrees = rows[:, 0], all_degrees[rows[:, 0]]
            sources, ends = np.repeat(np.arange(len(rows)), degrees), np.append(0, np.cumsum(degrees))
            edges, ticks = spans(offsets[nodes], degrees), ends[1:] - 1
            steps, targets = all_steps[edges], all_targets[edges]
            steps[ticks], targets[ticks] = self._tick_step, nodes
            clocks = rows[sources, 1:]
            is_open = rules.allow(nodes[sources], clocks, steps)
            is_urgent = any_edge(is_open & rules.are_due(nodes[sources], clocks, steps), ends)
            is_open[ticks] = is_idle[nodes] & ~is_urgent
            clocks[ticks] += 1
            inside = is_open & (targets >= 0)
            reached = (targets[inside], *rules.after(clocks[inside], steps[inside], targets[inside]).T)
            keys, which = np.unique(np.ravel_multi_index(reached, rules.shape), return_inverse=True)
            level = [key for key in keys.tolist() if key not in numbers]
            numbers |= zip(level, range(len(numbers), len(numbers) + len(level)), strict=True)
            targets[inside] = np.array([numbers[key] for key in keys.tolist()], np.int32)[which]
            kept = np.append(0, np.cumsum(is_open))[ends]
            pieces.append(
                Successors(kept, targets[is_open].astype(np.int32), steps[is_open].astype(np.int32))
            )
        self._bases, found = [key // stride for key in numbers], joined(pieces)
        self._add(np.arange(len(found.offsets) - 1, dtype=np.int32), found)
        self.mark_cycles()
        self.is_whole = base.is_whole and len(running) == base.size and not level
        return self

    def walk(self, moves: Sequence[Hop]) -> Walk:
        """Without its ticks."""
        walk = super().walk([move for move in moves if move.label != k.TICK])
        start, *targets = (self._bases[n] if n >= 0 else n for n in [walk.start, *walk.targets.tolist()])
        return walk._replace(start=start, targets=np.array(targets, np.int32))
