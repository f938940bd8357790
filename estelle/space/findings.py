"""What is wrong with a specification, as far as a search can tell."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from estelle.analysis.opacity import opaque_types
from estelle.graph.digraph import Int64s, any_edge
from estelle.model.machines import Transition
from estelle.runtime.instances import SOME_INPUT, Message, Place
from estelle.runtime.start import running_bodies
from estelle.runtime.steps import Firing
from estelle.space.exploration import Exploration
from estelle.space.kernel.encoding import CUT, DEADLOCKED, FAILED, STALLED
from estelle.space.prospects import Prospects, Stuck, prospects
from estelle.space.space import NodeId
from estelle.space.stalls import hopeless
from estelle.space.valuation import final_nodes
from estelle.support.diagnostics import Diagnostic


class FailingStep(NamedTuple):
    diagnostic: Diagnostic
    source: NodeId | None
    """The nearest node where it fails. None if initialisation does."""
    firing: Firing | None


class UnspecifiedReception(NamedTuple):
    queue: Place
    head: Message
    nearest: NodeId
    occurrences: int
    """The configurations where such an interaction heads the queue for good."""


class DeadTransition(NamedTuple):
    transition: Transition
    doubts: list[str]
    """Why it may still be able to fire. With none, it cannot."""
    remark: str


class Findings:
    """Lists of nodes have one for each configuration, nearest first."""

    def __init__(self, exploration: Exploration) -> None:
        self.exploration = exploration
        self._space = exploration.space
        exits = self._space.nodes.exits[: exploration.expanded]
        exits = exits if exits.min(initial=0) < 0 else exits[:0]  # Saves a mask as large as the graph.
        ends = exploration.one_each(np.flatnonzero(exits == DEADLOCKED))
        self._ends = ends[~final_nodes(self._space, ends)]
        self._stalls = np.flatnonzero(exits == STALLED)

    @cached_property
    def deadlocks(self) -> Int64s:
        """Where nothing can fire, and the stalls that no larger bound could help."""
        certain = np.setdiff1d(self._ends, self.possible_deadlocks, assume_unique=True)
        return np.sort(np.append(certain, self.hopeless_stalls))

    @cached_property
    def possible_deadlocks(self) -> Int64s:
        """Where nothing that was tried can fire, but another value might."""
        space, program = self._space, self._space.program
        if not (len(self._ends) and (program.inputs.unsolved or program.examined_types)):
            return self._ends[:0]
        if any(isinstance(each, Transition) for each in program.inputs.unsolved):
            return self._ends
        offsets, _, steps = space.glance(self._ends.astype(np.int32), SOME_INPUT)

        def is_untried(firing: Firing) -> bool:
            if not (when := firing.transition.when):
                return False
            kinds = opaque_types(when.interaction.parameters)
            return when.interaction in program.inputs.unsolved or any(
                k in program.examined_types for k in kinds
            )

        untried = np.array([any(map(is_untried, step)) for step in space.steps], np.bool_)
        return self._ends[any_edge(untried[steps], offsets)]

    @cached_property
    def hopeless_stalls(self) -> Int64s:
        return self.exploration.one_each(hopeless(self._space, self._stalls))

    @cached_property
    def stalled(self) -> Int64s:
        stalls, numbers = self.exploration.one_each(self._stalls), self._space.numbers
        return stalls[~np.isin(numbers(stalls), numbers(self.hopeless_stalls), kind="table")]

    @cached_property
    def failing_steps(self) -> list[FailingStep]:
        """One for each line."""
        found = [FailingStep(diagnostic, None, None) for diagnostic in self._space.failed_starts]
        for step, source in sorted(self.exploration.first_uses(FAILED), key=lambda use: use[1]):
            found += [FailingStep(firing.failure, source, firing) for firing in step if firing.failure]
        by_line = {failing.diagnostic.span.line: failing for failing in reversed(found)}
        return [by_line[line] for line in sorted(by_line)]

    @cached_property
    def dead_transitions(self) -> list[DeadTransition]:
        fired, cut, failed = (
            {
                firing.transition
                for step, _ in self.exploration.first_uses(fate)
                for firing in step
                if not firing.environment
            }
            for fate in (0, CUT, FAILED)
        )
        doubts = self.exploration.gaps()
        return [
            DeadTransition(
                t, doubts, "it only fails" if t in failed else "it is always cut" if t in cut else ""
            )
            for body in running_bodies(self._space.program)
            for t in body.transitions
            if t not in fired
        ]

    @cached_property
    def _prospects(self) -> Prospects:
        return prospects(self.exploration)

    @property
    def decides_return(self) -> bool:
        """Stubborn sets may leave out every way back to the start. They keep all the other findings."""
        return not self._space.omits_steps

    @property
    def no_return(self) -> NodeId | None:
        """The nearest node from which the system cannot return to its start, if that is decided."""
        return self._prospects.no_return if self.decides_return else None

    @property
    def stuck_instances(self) -> list[Stuck]:
        return sorted(self._prospects.stuck, key=lambda stuck: (stuck.is_bounded, stuck.nearest))

    @cached_property
    def unspecified_receptions(self) -> list[UnspecifiedReception]:
        """One for each queue, point and interaction, nearest first."""
        found: dict[object, UnspecifiedReception] = {}
        for queue, nodes in self._prospects.receptions:
            numbers = self.exploration.one_each(nodes)
            slot = self._space.layout.slot(queue)
            codes = slot.extract(self._space.nodes.rows[numbers])
            distinct, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
            for first, code, count in sorted(
                zip(firsts.tolist(), distinct.tolist(), counts.tolist(), strict=True)
            ):
                head = slot.decode(code)[0]
                known = found.get(head[:2], UnspecifiedReception(queue, head, int(numbers[first]), 0))
                found[head[:2]] = known._replace(occurrences=known.occurrences + count)
        return sorted(found.values(), key=lambda reception: reception.nearest)
