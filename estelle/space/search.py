"""Breadth-first search. Once Python has little left to add to the trees, a wide frontier gets every core."""

from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np

from estelle.jit.loading import can_run_machine_code
from estelle.space import crew
from estelle.space.exploration import Exploration, Graph
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import EDGES, INSERTED
from estelle.space.kernel.entry import EXPAND, INSERT
from estelle.space.space import Space, Successors, joined
from estelle.space.storage import MAX_CONFIGURATIONS
from estelle.support.stops import Cause, Stop, Stopped

LARGE = 100_000
"""A graph with fewer nodes is not worth threads or sections, unless it has very many firings."""
_FIRINGS_A_NODE = 4
_FEW_MISSES = 3
_MISSES_A_CUT = 10_000
"""So many misses of sections take about as long as cutting them anew."""
_PAST_A_MISS = 512
"""The sources that one thread takes before the others are tried again."""


class Search:
    """Explores a Space that nothing else has asked for successors. It can be run in instalments."""

    def __init__(self, space: Space, *, keep_edges: bool = True) -> None:
        self.space = space
        self.expanded = 0
        """The configurations below this number have all their steps."""
        self.stopped = space.stopped_starting
        self._pieces: list[Successors] | None = [] if keep_edges else None
        self._calm, self._calm_needed = 0, 1
        """The batches in a row that needed little of Python, and how many must before threads are tried."""
        self._cut_at = self._patience = 0
        """The source at which sections were last cut, and how many later they may be cut again."""

    @property
    def is_over(self) -> bool:
        return bool(self.stopped) or self.expanded == len(self.space.nodes)

    def run(self, up_to: int = MAX_CONFIGURATIONS) -> Search:
        """Go on until `up_to` configurations are expanded, none is left, or a limit is reached."""
        threads = self.space.watch.cores if can_run_machine_code() else 1
        try:
            with self.space.watch.interruptible(), ThreadPoolExecutor(threads) as helpers:
                if not self.stopped:
                    self._run(up_to, helpers, threads)
        except Stopped as stopped:
            self.stopped = stopped.stop
        except MemoryError:
            self.stopped = Stop(Cause.OTHER, "the machine has no more memory")
        return self

    def _run(self, up_to: int, helpers: Executor, threads: int) -> None:
        space = self.space
        team = crew.Crew(space, helpers, threads, keeps_edges=self._pieces is not None)
        may_share = threads > 1 and not space.omits_steps
        while (frontier := min(len(space.nodes), up_to) - self.expanded) > 0:
            firings = space.nodes.totals[EDGES] * space.parallelism
            if is_large := max(len(space.nodes), firings // _FIRINGS_A_NODE) >= LARGE:
                self._tend_sections()
                space.nodes.review_marks()
            is_wide = is_large and frontier >= crew.LEAST_FRONTIER
            if may_share and is_wide and self._calm >= self._calm_needed:
                if self._share(team, up_to) and team.has_missed and not self.is_over:
                    self._go_alone(min(up_to, self.expanded + _PAST_A_MISS), helpers)
            else:
                self._go_alone(up_to, helpers if may_share else None)
            edges = space.nodes.totals[EDGES]
            space.watch.activity = f"exploring: {len(space.nodes):,} configurations, {edges:,} edges"

    def _tend_sections(self) -> None:
        """Cut them anew as the graph grows or once they no longer hold, and do without if they often miss."""
        sections, since = self.space.sections, self.expanded - self._cut_at
        is_outgrown = sections and since >= 3 * self._cut_at and sections.misses > _MISSES_A_CUT
        if sections and sections.misses > since // 2 + LARGE // 4:
            self._patience = 3 * self.expanded
            self.space.recall_steps(None)
        elif is_outgrown or (not sections and since >= self._patience):
            self.space.recall_steps(like=self.expanded)
            self._cut_at = self.expanded
            self._patience = self.expanded // 64 if self.space.sections else 3 * self.expanded

    def _share(self, team: crew.Crew, up_to: int) -> int:
        """Gives how many sources the threads expanded."""
        self.space.watch.poll()
        count = team.shift(self.expanded, up_to)
        self.expanded += count
        if count and self._pieces is not None:
            self._pieces += map(self.space.collect, team.batches())
        self.space.teacher.raise_any_error()
        if team.has_missed:
            self._calm, self._calm_needed = 0, 1 if count else 2 * self._calm_needed
        return count

    def _go_alone(self, up_to: int, helpers: Executor | None) -> None:
        space, misses, reason = self.space, self.space.misses, e.DONE
        batch = space.consecutive_batch(self.expanded, up_to, lists_steps=self._pieces is not None)
        space.reserve(batch.capacity, helpers)
        try:
            reason = space.fill(batch, EXPAND | INSERT)
        finally:
            self.expanded += int(batch.progress[INSERTED]) - (reason == e.TABLE_FULL)
            if self._pieces is not None:
                self._pieces.append(space.collect(batch))
        self._calm = self._calm + 1 if space.misses - misses <= _FEW_MISSES else 0
        space.require_room(reason)

    def exploration(self) -> Exploration:
        return Exploration(self.space, self.expanded, self.stopped)

    def successors(self) -> Successors:
        """The steps of the configurations so far, those that were cut or failed included."""
        assert self._pieces is not None, "this search keeps no edges"
        self._pieces = [joined(self._pieces)]
        return self._pieces[0]

    def graph(self) -> Graph:
        if self.is_over and self.expanded >= LARGE:
            self.space.nodes.drop_buckets()
        steps = self.successors()
        frontier = len(self.space.nodes) + 1 - len(steps.offsets)
        padded = steps._replace(offsets=np.pad(steps.offsets, (0, frontier), mode="edge"))
        return Graph(self.space, self.expanded, self.stopped, padded)
