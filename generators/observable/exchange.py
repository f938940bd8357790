"""Following a live exchange: every state that an implementation could be in, given what was sent and heard.

Messages take time to arrive, so an output that is heard after an input may have been made before that was
taken. A node therefore also has what is under way: the outputs of its last step that were not heard yet, and
the inputs that it has not taken, which keep their order at each point.

Two sockets cannot tell which of their outputs was made first. So unless the adapter says that it can, an
output may overtake those of other points. It then waits in the node, as an input does, until a step makes it.
So does an output that may show a wide choice: the step is then worked out with the values that were heard.
"""

from collections.abc import Callable, Collection, Iterator
from functools import cache, lru_cache
from itertools import takewhile
from math import inf
from typing import Any, NamedTuple

from estelle.runtime.instances import Hint, Offer
from estelle.runtime.steps import failure_of, given, is_firm
from estelle.space.space import NodeId, StepId
from estelle.space.walks import Arc
from fcce_generators.observable.actions import delay_of
from fcce_generators.observable.following import (
    Closure,
    Follower,
    Front,
    Layer,
    Link,
    Situation,
    close,
    first_shown,
)
from fcce_generators.observable.labels import SILENCE, Label, Sign, matches
from fcce_generators.observable.quiescence import is_unprompted, on_cycles
from fcce_generators.observable.replay import Lanes, Replay

_KEPT_CLOSURES = 16
_TIMED_BUDGET = 25_600
"""Where timeouts are counted, hidden steps nearly always have an end, which is worth going to."""
_TIMEOUT = 1000
"""The price of a timer's step where those are counted. All else that a way costs stays below it."""


class Rules(NamedTuple):
    """By default, all that a tester must allow of an implementation."""

    blocks: bool = False
    """An input that no transition takes stays at its point, and is not dropped."""
    keeps_order: bool = True
    """Outputs are heard in the order in which they were made, at whatever points."""
    is_patient: bool = False
    """Silence is waited for until it is certain, so a cycle that can be left is none."""
    is_played: bool = False
    """As a Player runs it: timers fire only in a wait, and inputs are dropped only at rest."""
    hears: bool = True
    """If not, outputs are hidden steps, and the follower finds all that the inputs can cause."""


class Timed(NamedTuple):
    """An event before which there was time for only so many timers to fire."""

    event: Label
    timeouts: int


def timed(event: Label, timeouts: int | None) -> Label | Timed:
    return event if timeouts is None else Timed(event, timeouts)


class ExchangeFollower(Follower[Label | Timed]):
    """Where hidden steps have no end, it keeps the `budget` nodes that need the fewest timers."""

    def __init__(self, replay: Replay, rules: Rules, budget: int) -> None:
        super().__init__(replay)
        self.rules, self.budget = rules, budget
        self.visits = 0
        self._binds = bool(replay.space.program.inputs.solved_choices)
        tester = replay.interface.tester
        self._takes_inputs_at_once = rules.is_played and (
            replay.space.program.is_timed or bool(tester and tester.judges_times)
        )
        self.doubts: dict[Layer, str] = {}
        """Why a layer may lack something that a correct implementation does."""
        self.later_timeouts: dict[Layer, list[Link]] = {}
        """For a Timed event, the steps that there was taken to be no time for."""
        self.lulls = set[Layer]()
        """Silences that only a cycle which can be left explains, so that an output may be owed."""
        self.closure = lru_cache(_KEPT_CLOSURES)(self._close)
        self.observations = cache(self._observations)
        self.could_take = cache(self._could_take)
        self._arcs = cache(self._arcs_from)
        self._parts = cache(self._split)
        self._price = cache(self._price_of)
        self._costs: dict[Front, dict[Situation, int]] = {}

    def costs(self, front: Front) -> dict[Situation, int]:
        """How many timers and dropped inputs each node needed when the front was first met, fewest first."""
        return self._costs.get(front) or dict.fromkeys(sorted(front.nodes), 0)

    def layer(self, front: Front, symbol: Label | Timed) -> Layer:
        symbol, timeouts = symbol if isinstance(symbol, Timed) else (symbol, None)
        if symbol.is_input:
            # Whatever could be done before it can be done after it, so no hidden step is followed yet.
            closure = Closure(self.costs(front), is_complete=True)
            shown = [Link(node, None, self.with_input(node, symbol)) for node in closure.costs]
        elif symbol.sign is Sign.OUTPUT:
            closure = self.closure(front, timeouts)
            shown = [Link(node, None, end) for node in closure.costs for end in self._hearing(node, symbol)]
        else:
            closure = (
                self.closure(front, timeouts)
                if symbol == SILENCE
                else self._close(front, None, *symbol.values)
            )
            nodes = self._silent(closure, self.rules.is_patient) if symbol == SILENCE else closure.costs
            shown = [Link(node, None, node) for node in nodes]
        costs: dict[Situation, int] = {}
        for link in shown:
            costs.setdefault(link.target, closure.costs[link.source])
        self._costs.setdefault(after := self.front(costs), costs)
        hidden = closure.tree + closure.others if closure.is_complete else closure.tree
        layer = Layer(front, hidden, shown, after, closure.is_complete)
        if timeouts is not None:
            self.later_timeouts[layer] = closure.too_dear
        if (
            symbol == SILENCE
            and shown
            and closure.is_complete
            and not self._silent(closure, only_closed=True)
        ):
            self.lulls.add(layer)
        if not closure.is_complete:
            self.doubts[layer] = (
                f"hidden steps lead to more than the {len(closure.costs):,} states that were tried"
            )
        elif failure := closure.blocked and failure_of(closure.blocked[0].step):
            self.doubts[layer] = f"the specification can fail at line {failure.span.line}: {failure.message}"
        elif hiding := self._binds and self._hiding(hidden):
            self.doubts[layer] = (
                f"{hiding} keeps a value of its choice that it does not show, and only some were tried"
            )
        return layer

    def narrowed(self, layer: Layer, ends: Collection[Situation]) -> Layer:
        """The part that leads to these nodes."""
        if len(ends) == len(layer.after.nodes):
            return layer
        costs = {node: cost for node, cost in self.costs(layer.after).items() if node in ends}
        self._costs.setdefault(after := self.front(costs), costs)
        return self.leading_to(layer, after)

    def _hiding(self, links: list[Link]) -> str:
        firings = (firing for link in links if link.arc for firing in link.arc.step)
        return next(
            (f.name for f in firings if f.transition in self.replay.space.program.splitter.hiding), ""
        )

    def _observations(self, front: Front, timeouts: int | None = None) -> list[Label]:
        """The outputs that may be heard next, and then silence if that is allowed."""
        owed = (label for node in self.closure(front, timeouts).costs for label, _ in first_shown(node.owed))
        may_rest = self.after(front, timed(SILENCE, timeouts)).shown
        return [*dict.fromkeys(owed), *([SILENCE] if may_rest else [])]

    def _could_take(self, front: Front, label: Label, timeouts: int | None) -> bool:
        arcs = (arc for node in self.closure(front, timeouts).costs for arc in self._arcs(node.at, (label,)))
        return any(arc.step and given(arc.step) for arc in arcs)

    # One node at a time.

    def with_input(self, node: Situation, label: Label) -> Situation:
        """An input that the specification does not know is dropped at once."""
        if not self.replay.interface.message(label):
            return node
        # Inputs at different points have no order, so they are kept sorted by point.
        place = len(node.waiting)
        while place and node.waiting[place - 1].is_input and node.waiting[place - 1].point > label.point:
            place -= 1
        return node._replace(waiting=(*node.waiting[:place], label, *node.waiting[place:]))

    def moves(self, node: Situation) -> Iterator[Link]:
        """The steps that a node can take, less those that contradict an output which was heard early."""
        for arc in () if node.owed else self._arcs(node.at, self._awaited(node)):
            taken, owed = self._parts(arc.number)
            waiting = list(node.waiting)
            for label in taken:
                waiting.remove(label)
            if target := _reconciled(Situation(arc.target, owed, tuple(waiting))):
                yield Link(node, arc, target)

    def _awaited(self, node: Situation) -> tuple[Label, ...]:
        """What its next step may take, and where choices are solved for, the outputs that may tell them."""
        heard = (label for label in node.waiting if not label.is_input) if self._binds else ()
        return *_next_inputs(node), *heard

    def _offer(self, labels: tuple[Label, ...]) -> Offer:
        messages = ((label, self.replay.interface.message(label)) for label in labels)
        return tuple(m if label.is_input else Hint(m.cells, m.interaction) for label, m in messages if m)

    def _arcs_from(self, source: NodeId, inputs: tuple[Label, ...]) -> list[Arc]:
        arcs = self.replay.arcs(source, offered := self._offer(inputs))
        if self._takes_inputs_at_once and any(given(arc.step) for arc in arcs):
            arcs = [arc for arc in arcs if not self._price(arc.number)]
        is_busy = self.rules.is_played and not all(self._price(arc.number) for arc in arcs)
        return arcs if self.rules.blocks or is_busy else arcs + self.replay.refusals(source, offered)

    def _split(self, number: StepId) -> tuple[list[Label], Lanes]:
        """A step's inputs, and its outputs in lanes."""
        inputs, lanes = [], dict[object, tuple[Label, ...]]()
        for firing, labels in enumerate(self.replay.shown(number)):
            for label in labels:
                if label.is_input:
                    inputs.append(label)
                elif self.rules.hears:
                    lane = firing if self.rules.keeps_order else label.point
                    lanes[lane] = (*lanes.get(lane, ()), label)
        return inputs, tuple(lanes.values())

    def _hearing(self, node: Situation, heard: Label) -> Iterator[Situation]:
        for label, rest in first_shown(node.owed):
            if matches(heard, label):
                yield node._replace(owed=rest)
        may_overtake = (
            node.owed
            and not self.rules.keeps_order
            and all(lane[0].point != heard.point for lane in node.owed)
        )
        if may_overtake or (self._binds and not node.owed and self._may_bind(node)):
            early = node._replace(waiting=(*node.waiting, heard))
            ahead = self._search({early._replace(owed=()): 0}, self._moves_to_early_outputs)
            if not ahead.is_complete or ahead.blocked or not all(map(_has_early_output, ahead.costs)):
                yield early

    def _may_bind(self, node: Situation) -> bool:
        """Whether a step from the node makes a choice that is solved for, which the output may then tell."""
        solved = self.replay.space.program.inputs.solved_choices
        firings = (firing for arc in self._arcs(node.at, self._awaited(node)) for firing in arc.step)
        return any(not solved.isdisjoint(firing.transition.choices) for firing in firings)

    def _moves_to_early_outputs(self, node: Situation) -> Iterator[Link]:
        """As if all else that is made on the way were heard."""
        for link in self.moves(node) if _has_early_output(node) else ():
            yield link._replace(target=link.target._replace(owed=()))

    # Sets of nodes.

    def _close(self, front: Front, timeouts: int | None = None, wait: Any = 0) -> Closure:
        costs = self.costs(front)
        if self.rules.is_played:
            return self._search(dict.fromkeys(costs, 0), self.moves, wait)
        if timeouts is None:
            return self._search(costs, self.moves)
        ranks = {cost: min(rank, _TIMEOUT // 2) for rank, cost in enumerate(sorted(set(costs.values())))}
        seeds = {node: ranks[cost] for node, cost in costs.items()}
        return self._search(seeds, self.moves, (timeouts + 1) * _TIMEOUT - 1, timeout_price=_TIMEOUT)

    def _search(
        self,
        seeds: dict[Situation, int],
        moves: Callable[[Situation], Iterator[Link]],
        ceiling: float = inf,
        timeout_price: int = 1,
    ) -> Closure:
        def price(arc: Arc) -> int:
            return self._price(arc.number) * (timeout_price if arc.step else 1)

        def priced(nodes: list[Situation]) -> Iterator[tuple[Link, int]]:
            by_inputs: dict[tuple[Label, ...], list[NodeId]] = {}
            for node in (node for node in nodes if not node.owed):
                by_inputs.setdefault(self._awaited(node), []).append(node.at)
            for inputs, sources in by_inputs.items():  # Asking for many at once is much quicker.
                self.replay.prepare(sources, self._offer(inputs))
            return ((link, price(link.arc)) for node in nodes for link in moves(node) if link.arc)

        budget = self.budget if timeout_price == 1 else min(8 * self.budget, _TIMED_BUDGET)
        closure = close(seeds, priced, budget, budget, ceiling)
        self.visits += len(closure.costs)
        return closure

    def _price_of(self, number: StepId) -> int:
        """For a Player, the time that a step takes. Otherwise 1 for an unlikely one: a timer or a drop."""
        step = self.replay.space.steps[number]
        if (delay := delay_of(step)) is not None:
            return max(delay, 1) if self.rules.is_played else 1
        return int(not (step or self.rules.is_played))

    def _silent(self, closure: Closure, only_closed: bool) -> list[Situation]:
        """The nodes that owe nothing and take no input, and are stable or on a cycle of hidden steps."""
        silent, successors = set(), {}
        for node in closure.costs:
            arcs = () if node.owed else self._arcs(node.at, self._awaited(node))
            if node.owed or _has_early_output(node) or any(given(arc.step) for arc in arcs):
                continue
            if any(is_firm(arc.step) for arc in arcs):
                links = self.moves(node)
                successors[node] = [
                    link.target for link in links if link.arc and is_unprompted(link.arc.step)
                ]
            else:
                silent.add(node)
        silent.update(on_cycles(successors, only_closed=only_closed))
        return [node for node in closure.costs if node in silent]


def _next_inputs(node: Situation) -> tuple[Label, ...]:
    """The first at each point. One that was sent after an output was heard cannot be that output's cause."""
    firsts: dict[str, Label] = {}
    for label in takewhile(lambda label: label.is_input, node.waiting):
        firsts.setdefault(label.point, label)
    return tuple(firsts.values())


def _has_early_output(node: Situation) -> bool:
    return not all(label.is_input for label in node.waiting)


def _reconciled(node: Situation) -> Situation | None:
    """Without the outputs that it owes and that were heard early. None if they differ."""
    for place, heard in enumerate(node.waiting):
        for label, rest in () if heard.is_input else first_shown(node.owed):
            if label.point == heard.point:
                waiting = node.waiting[:place] + node.waiting[place + 1 :]
                return _reconciled(Situation(node.at, rest, waiting)) if matches(heard, label) else None
    return node
