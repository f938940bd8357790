"""Nodes where every step is cut: which bound stands in the way, and whether a larger one could help.

No larger bound helps if nothing is ever received again, and the system can go on for ever, but only by adding
to queues: then it stalls at every bound. While no interaction is taken, only the heads of queues matter. So
this is decided exactly by a search in which a full queue drops what is sent to it.
"""

from dataclasses import replace

import numpy as np

from estelle.graph.components import Condensation
from estelle.graph.digraph import Flags, Int64s, any_edge
from estelle.runtime.chooser import Chooser
from estelle.runtime.instances import Place
from estelle.runtime.run import Journal
from estelle.runtime.start import Start
from estelle.runtime.steps import Step
from estelle.runtime.store import is_full
from estelle.space.kernel.encoding import CUT
from estelle.space.search import Search
from estelle.space.space import NodeId, Space

_INSTALMENTS = (100, 3_000, 100_000)
"""Of nodes beyond the stalls. Where there are more, a larger bound gets the benefit of the doubt."""
_RECOVERS, _UNKNOWN, _GOES_ON = 1, 2, 4


def _receivers(step: Step) -> list[Place]:
    return [sent.receiver.queue for firing in step for sent in firing.outputs if sent.receiver]


def full_queues(space: Space, node: NodeId) -> list[Place]:
    """Those that the node's steps are cut for. With none, it is the bound on instances."""
    configuration, bound = space.configuration(node), space.program.settings.queue_bound
    full: dict[Place, None] = {}
    for step in map(space.steps.__getitem__, space.glance([node], None).steps.tolist()):
        taken = {queue for firing in step for queue in firing.relieved}
        full |= {q: None for q in _receivers(step) if is_full(configuration.read(q)[q in taken :], bound)}
    return list(full)


def _achieves(space: Space) -> Flags:
    """For each step, whether it does more than compute and send to queues."""
    return np.array(
        [
            any(f.relieved or f.input or f.born or f.failure or any(s.gate for s in f.outputs) for f in step)
            for step in space.steps
        ],
        np.bool_,
    )


def hopeless(space: Space, stalls: Int64s) -> Int64s:
    """The stalls that no larger bound could help."""
    stalls = stalls[~space.memory.has_selections(space.nodes.rows[stalls])]
    if len(stalls):
        offsets, _, steps = space.glance(stalls.astype(np.int32), None)
        stalls = stalls[~any_edge(_achieves(space)[steps], offsets)][: _INSTALMENTS[-1]]
    if not len(stalls):
        return stalls
    # With timers and inputs at any time, the search has all that the stall's own memory would allow.
    settings = replace(space.program.settings, timeouts="any", inputs="any", reductions=())
    program = space.program.with_settings(settings)
    program.drops_overflow = True
    begin = [Start(space.configuration(node).contents(), Journal(Chooser())) for node in stalls.tolist()]
    lossy = Space(program, space.watch, begin)
    return stalls[np.flatnonzero(_futures(lossy)[[node for _, node in lossy.starts]] == _GOES_ON)]


def _futures(space: Space) -> Int64s:
    """What each node can lead to. It recovers by an achievement, or by a cycle that sends nothing."""
    search = Search(space)
    for most in _INSTALMENTS:  # Past an achievement, the graph may be as large as the specification's.
        offsets, targets, steps = search.run(space.initial_count + most).successors()
        offsets = np.pad(offsets, (0, len(space.nodes) + 1 - len(offsets)), mode="edge")
        is_silent = np.array([not _receivers(step) for step in space.steps], np.bool_)[steps]
        bits = any_edge(targets < 0, offsets) * _RECOVERS
        bits[search.expanded :] = _UNKNOWN
        none = np.zeros(len(space.steps), np.int64)
        bits = Condensation(offsets, np.where(is_silent, targets, CUT), steps).reachable(
            bits, none, cycle=_RECOVERS
        )
        bits = Condensation(offsets, targets, steps).reachable(
            bits, _achieves(space) * _RECOVERS, cycle=_GOES_ON
        )
        if search.is_over or not (bits[: space.initial_count] & ~_GOES_ON == _UNKNOWN).any():
            break
    return bits
