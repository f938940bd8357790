"""Breadth-first search. On a wide frontier, one thread expands a batch as another inserts the last."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from estelle.space.exploration import Exploration, Graph
from estelle.space.kernel import encoding as e
from estelle.space.kernel.arrays import EDGES, EXPANDED, INSERTED, Batch
from estelle.space.kernel.entry import EXPAND, INSERT
from estelle.space.space import Space, Successors, joined
from estelle.space.storage import MAX_CONFIGURATIONS
from estelle.support.stops import Cause, Stop, Stopped

WIDE_FRONTIER = 4096


class Search:
    """Explores a Space that nothing else has asked for successors. It can be run in instalments."""

    def __init__(self, space: Space, *, keep_edges: bool = True) -> None:
        self.space = space
        self.expanded = 0
        """The configurations below this number have all their steps."""
        self.stopped = space.stopped_starting
        self._pieces: list[Successors] | None = [] if keep_edges else None
        self._inserting: tuple[Batch, Future[int]] | None = None

    @property
    def is_over(self) -> bool:
        return bool(self.stopped) or self.expanded == len(self.space.nodes)

    def run(self, up_to: int = MAX_CONFIGURATIONS) -> "Search":
        """Go on until `up_to` configurations are expanded, none is left, or a limit is reached."""
        try:
            with self.space.watch.interruptible(), ThreadPoolExecutor(1) as inserter:
                try:
                    if not self.stopped:
                        self._run(up_to, inserter)
                finally:
                    self._await_insertion()
        except Stopped as stopped:
            self.stopped = stopped.stop
        except MemoryError:
            self.stopped = Stop(Cause.OTHER, "the machine has no more memory")
        return self

    def _run(self, up_to: int, inserter: ThreadPoolExecutor) -> None:
        space, buffer = self.space, 0
        following, known = self.expanded, len(space.nodes)
        while following < min(known, up_to) or self._inserting:
            is_wide = min(known, up_to) - following >= WIDE_FRONTIER and not space.omits_steps
            if self._inserting and (space.is_stale or not is_wide):
                self._await_insertion()
                known = len(space.nodes)
                continue
            batch = space.consecutive_batch(following, known if is_wide else None, up_to, buffer)
            if is_wide:
                space.fill(batch, EXPAND)
                self._await_insertion()
                known = len(space.nodes)
                space.reserve(int(batch.ends[batch.progress[EXPANDED]]))
                self._inserting, buffer = (batch, inserter.submit(space.insert, batch)), 1 - buffer
            else:
                space.reserve(batch.capacity)
                reason = e.DONE
                try:
                    reason = space.fill(batch, EXPAND | INSERT)
                finally:
                    self._record(batch, reason)
                known = len(space.nodes)
            following += int(batch.progress[EXPANDED])

    def _await_insertion(self) -> None:
        if self._inserting:
            (batch, future), self._inserting = self._inserting, None
            self._record(batch, future.result())

    def _record(self, batch: Batch, reason: int) -> None:
        space = self.space
        self.expanded += int(batch.progress[INSERTED]) - (reason == e.TABLE_FULL)
        if self._pieces is not None:
            self._pieces.append(space.collect(batch))
        edges = space.nodes.totals[EDGES]
        space.watch.activity = f"exploring: {len(space.nodes):,} configurations, {edges:,} edges"
        space.require_room(reason)

    def exploration(self) -> Exploration:
        return Exploration(self.space, self.expanded, self.stopped)

    def successors(self) -> Successors:
        """The steps of the configurations so far, those that were cut or failed included."""
        assert self._pieces is not None, "this search keeps no edges"
        self._pieces = [joined(self._pieces)]
        return self._pieces[0]

    def graph(self) -> Graph:
        steps = self.successors()
        frontier = len(self.space.nodes) + 1 - len(steps.offsets)
        padded = steps._replace(offsets=np.pad(steps.offsets, (0, frontier), mode="edge"))
        return Graph(self.space, self.expanded, self.stopped, padded)
