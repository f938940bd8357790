"""When a specification is silent.

A configuration is *stable* if no step has to happen there. It is *quiescent* if it is stable, or lies on a
cycle of hidden firm steps that cannot be left: either way, no output will come unless an input or a timer
causes one. A cycle that can be left is no silence. A tester cannot wait for ever, though, so it fails no
implementation for being silent on one.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from estelle.graph.components import components
from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.runtime.steps import Step

LEAVES = -1
"""The target of a firm step that shows something, fails or is cut."""


class Cycles(NamedTuple):
    """A flag for each node."""

    on_any: Flags
    on_closed: Flags


def is_unprompted(step: Step) -> bool:
    """It needs no input and no timer, so a specification that is left alone may take it."""
    return bool(step) and all(firing.firm for firing in step)


def hidden_cycles(offsets: Int64s, targets: Int32s) -> Cycles:
    """Of a graph of unprompted steps. A closed cycle is a strongly connected component with no way out."""
    component, _ = components(offsets, targets)
    sources = np.repeat(component, np.diff(offsets))
    stays = (targets >= 0) & (component[targets] == sources)
    on_any, can_leave = (
        np.bincount(sources[edges], minlength=len(component)) > 0 for edges in (stays, ~stays)
    )
    return Cycles(on_any[component], (on_any & ~can_leave)[component])


def on_cycles[Place: Hashable](
    successors: Mapping[Place, Sequence[Place | None]], *, only_closed: bool
) -> list[Place]:
    """The same for a small graph. A target that is None, or has no entry, leaves."""
    numbers: dict[Place | None, int] = {place: number for number, place in enumerate(successors)}
    targets = [[numbers.get(target, LEAVES) for target in some] for some in successors.values()]
    if not any(0 <= target <= source for source, some in enumerate(targets) for target in some):
        return []  # Every cycle has an edge that leads back.
    offsets = np.cumsum([0, *map(len, targets)])
    cycles = hidden_cycles(offsets, np.array([target for some in targets for target in some], np.int32))
    flags = cycles.on_closed if only_closed else cycles.on_any
    return [place for place, is_on in zip(successors, flags.tolist(), strict=True) if is_on]
