"""The runs of an explored graph: what is true along them, which of them are fair, and where they may stop."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from estelle.analysis.formulas import Composite, Formula, formula_of, is_made_of
from estelle.graph.components import Condensation, union_by_source
from estelle.graph.digraph import Flags, Int32s, Int64s
from estelle.runtime.inspection import FALSE, TRUE, UNDEFINED
from estelle.runtime.steps import Firing, Step, is_due
from estelle.space.exploration import Graph
from estelle.space.kernel.encoding import CUT
from estelle.space.schedule import Schedule
from estelle.space.valuation import Answers, NodePredicate, StepEvent
from estelle.support.stops import Cause, Stopped
from fcce_generators.properties.automaton import MOST_PROPOSITIONS, Form, Letter, Normal, normal

_BITS_A_WORD = 62


class Duty(NamedTuple):
    """Up to a word of fairness conditions, with a bit for each."""

    offered: Int64s
    """For each node."""
    fired: Int64s
    """For each step."""
    is_strong: bool
    """It must fire if it is offered again and again, and not only if it is offered for ever."""


class Letters(NamedTuple):
    """The letter after a step is the union of that step's and its target's."""

    of_nodes: Int64s
    of_steps: Int64s
    at_rest: int
    """In place of a step's, at the start and after a run has stopped."""


class Propositions:
    """Numbers the parts of a formula that an automaton takes as a whole."""

    def __init__(self) -> None:
        self.numbers: dict[Formula, int] = {}
        self.events = set[Formula]()
        """Those that a step decides. A node decides the others."""

    def number(self, formula: Formula) -> int | None:
        is_possibility = isinstance(formula, Composite) and formula.operator == "possibly"
        if not (is_possibility or is_made_of(formula, events=False) or is_made_of(formula, events=True)):
            return None
        if self.numbers.setdefault(formula, len(self.numbers)) == MOST_PROPOSITIONS:
            raise Stopped(Cause.OTHER, f"the formula has more than {MOST_PROPOSITIONS} propositions")
        self.events |= {formula} if is_made_of(formula, events=True) else set()
        return self.numbers[formula]

    def letter_of(self, happens: Callable[[Formula], bool]) -> Letter:
        """The part of a letter that is about events."""
        return sum((1 if happens(each) else 2) << 2 * self.numbers[each] for each in self.events)


class Runs:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.space = graph, graph.space
        self.answers = cache(self._answers)
        self._events = cache(lambda formula: StepEvent(self.space, formula))

    # What is true.

    def _answers(self, formula: Formula) -> Answers:
        if isinstance(formula, Composite) and formula.operator == "possibly":
            return self._possible(formula.operands[0])
        return NodePredicate(self.space, formula).at(0, self.graph.node_count)

    def letters(self, propositions: Propositions, *, is_lenient: bool = False) -> Letters:
        """Where a predicate has no value it is neither true nor false, or if `is_lenient`, both."""
        nodes = np.zeros(self.graph.node_count, np.int64)
        for formula, number in propositions.numbers.items():
            if formula not in propositions.events:
                bits = np.zeros(3, np.int64)
                bits[[TRUE, FALSE, UNDEFINED]] = 1, 2, 3 * is_lenient
                nodes |= (bits << 2 * number)[self.answers(formula)]

        def after(step: Step) -> Letter:
            return propositions.letter_of(lambda formula: self._events(formula).after(step))

        return Letters(nodes, np.array(list(map(after, self.space.steps)), np.int64), after(()))

    def gaps_in(self, propositions: Propositions) -> list[Formula]:
        """Those that have no value somewhere."""
        stated = (each for each in propositions.numbers if each not in propositions.events)
        return [each for each in stated if (self.answers(each) == UNDEFINED).any()]

    def moments(self, formula: Formula, *, is_lenient: bool = False) -> tuple[Flags, Flags]:
        """For a formula of one moment: the nodes where it is true at rest, and the edges after which."""
        shape = normal(formula, (propositions := Propositions()).number)
        nodes, steps, at_rest = self.letters(propositions, is_lenient=is_lenient)
        on_edges = nodes[self.graph.digraph.targets] | steps[self.graph.edge_steps]
        return truth_in(shape, nodes | at_rest), truth_in(shape, on_edges)

    def _possible(self, formula: Formula) -> Answers:
        """It has no value where only a cut step, the frontier or an undefined predicate may lead to it."""
        graph, surely, perhaps = self.graph, 1, 2
        bits = np.zeros(graph.node_count, np.int64)
        for bit, is_lenient in ((surely, False), (perhaps, True)):
            nodes, edges = self.moments(formula, is_lenient=is_lenient)
            bits[nodes] |= bit
            bits[graph.edge_sources[edges]] |= bit
        bits[graph.expanded :] |= perhaps
        bits[graph.blocked.sources[graph.blocked.fates == CUT]] |= perhaps
        reached = self._condensation.reachable(bits, np.zeros(len(self.space.steps), np.int64))
        return np.array([FALSE, TRUE, UNDEFINED, TRUE], np.uint8)[reached]

    @cached_property
    def _condensation(self) -> Condensation:
        return Condensation(*self.graph.digraph[:2], self.graph.edge_steps)

    # What is fair.

    @cached_property
    def duties(self) -> list[Duty]:
        """A step that is cut or fails still counts as offered, so no run is fair for lack of it."""
        graph, space = self.graph, self.space
        counts = np.bincount(graph.blocked.sources, minlength=graph.node_count)
        offers = [
            (graph.digraph.offsets, graph.edge_steps),
            (np.append(0, np.cumsum(counts)), graph.blocked.steps),
        ]
        timers = []
        if space.program.has_delays and space.program.settings.timeouts != "any":
            # A timer that has to wait its turn is running all the same.
            offsets, _, steps = space.glance(np.arange(graph.node_count, dtype=np.int32), (), Schedule)
            timers = [(offsets, steps)]
        named = (part for each in space.program.properties if each.kind == "fair" for part in each.parts)
        events = [StepEvent(space, formula_of(part)) for part in named]

        @cache
        def fair(firing: Firing) -> Hashable:
            return firing[:2] if any(event.after((firing,)) for event in events) else None

        def mover(firing: Firing) -> Hashable:
            return None if firing.environment else firing.instance

        weak = self._duties(
            [*offers, *timers], lambda f: f.instance if is_due(f) else None, mover, is_strong=False
        )
        return [*weak, *(self._duties(offers, fair, fair, is_strong=True) if events else ())]

    def _duties(
        self,
        offers: Sequence[tuple[Int64s, Int32s]],
        offered: Callable[[Firing], Hashable],
        fired: Callable[[Firing], Hashable],
        *,
        is_strong: bool,
    ) -> Iterator[Duty]:
        """The two functions give the condition that a firing concerns, if any."""
        steps = self.space.steps
        keys = list(dict.fromkeys(filter(None, (offered(firing) for step in steps for firing in step))))
        for first in range(0, len(keys), _BITS_A_WORD):
            bit = {key: 1 << n for n, key in enumerate(keys[first : first + _BITS_A_WORD])}
            offering, firing = (_bits(bit, (map(of, step) for step in steps)) for of in (offered, fired))
            at_nodes = np.bitwise_or.reduce([union_by_source(*each, offering) for each in offers])
            at_nodes[self.graph.expanded :] = -1  # What the frontier offers is not known.
            yield Duty(at_nodes, firing, is_strong)

    @cached_property
    def may_stop(self) -> Flags:
        """The nodes where nothing has to fire."""
        flags = np.arange(self.graph.node_count) < self.graph.expanded
        for duty in self.duties:
            flags &= duty.offered == 0
        return flags


def _bits(bit: dict[Hashable, int], groups: Iterable[Iterable[Hashable]]) -> Int64s:
    return np.array([sum({bit.get(key, 0) for key in keys}) for keys in groups], np.int64)


def truth_in(formula: Normal, letters: Int64s) -> Flags:
    if formula.operator is Form.LITERAL:
        return np.asarray(letters & formula.literal != 0)
    combine = np.logical_and if formula.operator is Form.AND else np.logical_or
    truth: Flags = combine.reduce([truth_in(each, letters) for each in formula.operands])
    return truth
