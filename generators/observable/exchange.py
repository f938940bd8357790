"""Every state that a correct implementation could be in, given what was sent and heard.

Messages take time to arrive, so an output that is heard after an input may have been made before that was
taken. A node is therefore a configuration with what is under way: the outputs of its last step that were
not heard yet, and then the inputs that it has not taken, point by point. Hidden steps may lead to endlessly
many nodes. Those that need the fewest timers are kept, and the layer is marked as incomplete.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import count

from estelle.runtime.instances import Message
from fcce.runner.behaviour import Behaviour
from generators.observable.following import Follower, Front, Layer, Link, Node
from generators.observable.logs import Shown

Event = Shown | None
"""An input that was sent, an output that was heard, or silence."""
_KEPT_CLOSURES = 16


@dataclass
class Closure:
    """What a front can come to without an output being heard."""

    costs: dict[Node, int] = field(default_factory=dict)
    """How many timers and ignored inputs each node needs at least. Cheapest first."""
    tree: list[Link] = field(default_factory=list)
    """The last link of such a way to each node."""
    links: list[Link] = field(default_factory=list)
    stable: list[Node] = field(default_factory=list)
    busy: dict[Node, list[Node]] = field(default_factory=dict)
    """Nodes that have no input to take but must step, with where that can lead without an output."""
    is_complete: bool = True
    failure: str = ""


def fits(heard: Message, due: Message) -> bool:
    """Where the specification sends an undefined value, any will do."""
    return heard == due or (
        heard[:2] == due[:2] and all(b is None or a == b for a, b in zip(heard.cells, due.cells, strict=True))
    )


def owed(node: Node) -> Message | None:
    return node.pending[0].message if node.pending and not node.pending[0].is_input else None


class AsynchronousFollower(Follower[Event]):
    def __init__(self, behaviour: Behaviour, budget: int) -> None:
        super().__init__(behaviour.replay)
        self.budget = budget
        self.visits = 0
        self.doubts: dict[Layer, str] = {}
        """Why a layer may lack something that a correct implementation does."""
        self.closure = lru_cache(_KEPT_CLOSURES)(self._close)
        self.could_take = cache(self._takes)
        self._behaviour = behaviour
        self._ranks = {gate: rank for rank, gate in enumerate(behaviour.points.gates)}
        self._costs: dict[Front, dict[Node, int]] = {}

    def costs(self, front: Front) -> dict[Node, int]:
        """Of its nodes, cheapest first, on the way by which the front was first reached."""
        return self._costs.get(front) or dict.fromkeys(sorted(front.nodes), 0)

    def after(self, front: Front, event: Event) -> Layer:
        return front.layers.get(event) or front.layers.setdefault(event, self.layer(front, event))

    def layer(self, front: Front, symbol: Event) -> Layer:
        if symbol and symbol.is_input:
            closure = Closure(self.costs(front))  # Whatever could be done before it can be done after it.
            shown = [Link(node, None, self._with_input(node, symbol)) for node in closure.costs]
        elif symbol:
            closure = self.closure(front)
            due = (node for node in closure.costs if (first := owed(node)) and fits(symbol.message, first))
            shown = [Link(node, None, Node(node.configuration, node.pending[1:])) for node in due]
        else:
            closure = self.closure(front)
            resting = {*closure.stable, *_on_cycles(closure.busy)}
            shown = [Link(node, None, node) for node in closure.costs if node in resting]
        costs: dict[Node, int] = {}
        for link in shown:
            costs.setdefault(link.target, closure.costs[link.source])
        self._costs.setdefault(after := self.front(costs), costs)
        hidden = closure.tree + closure.links if closure.is_complete else closure.tree
        layer = Layer(front, hidden, shown, after, closure.is_complete)
        if not closure.is_complete:
            self.doubts[layer] = f"hidden steps lead to more than the {self.budget:,} states that were tried"
        elif closure.failure:
            self.doubts[layer] = closure.failure
        return layer

    def _takes(self, front: Front, message: Message) -> bool:
        nodes, reactions = self.closure(front).costs, self._behaviour.reactions
        return any(each.inputs for node in nodes for each in reactions(node.configuration, (message,)))

    def _with_input(self, node: Node, sent: Shown) -> Node:
        pending = sorted(
            (*node.pending, sent), key=lambda m: self._ranks[m.message.port] if m.is_input else -1
        )
        return Node(node.configuration, tuple(pending))

    def _close(self, front: Front) -> Closure:
        closure, order, seeds = Closure(), count(), self.costs(front)
        waiting: list[tuple[int, int, Node, Link | None]]
        waiting = [(cost, next(order), node, None) for node, cost in seeds.items()]
        while waiting:
            cost, _, node, link = heappop(waiting)
            if node in closure.costs:
                closure.links += [link] if link else []
                continue
            if len(closure.costs) == self.budget:
                closure.is_complete = False
                break
            closure.costs[node] = cost
            closure.tree += [link] if link else []
            for onward, price in () if owed(node) else self._leaving(node, closure):
                heappush(waiting, (cost + price, next(order), onward.target, onward))
        self.visits += len(closure.costs)
        return closure

    def _leaving(self, node: Node, closure: Closure) -> Iterator[tuple[Link, int]]:
        source, pending = node
        heads = tuple(
            message
            for n, (_, message) in enumerate(pending)
            if not n or pending[n - 1][1].port is not message.port
        )
        reactions = self._behaviour.reactions(source, heads) + self._behaviour.refusals(source, heads)
        if not any(reaction.inputs for reaction in reactions):
            if firm := [reaction for reaction in reactions if reaction.is_firm]:
                closure.busy[node] = [Node(each.arc.target, pending) for each in firm if not each.outputs]
            else:
                closure.stable.append(node)
        for reaction in reactions:
            if failure := reaction.failure:
                closure.failure = f"the specification can fail at line {failure.span.line}: {failure.message}"
                continue
            outputs = tuple(Shown(False, message) for message in reaction.outputs)
            target = Node(reaction.arc.target, outputs + _without(pending, reaction.inputs))
            yield Link(node, reaction.arc, target), reaction.is_refusal or reaction.delay is not None


def _without(pending: tuple[Shown, ...], taken: tuple[Message, ...]) -> tuple[Shown, ...]:
    left = list(pending)
    for message in taken:
        left.remove(Shown(True, message))
    return tuple(left)


def _on_cycles(successors: dict[Node, list[Node]]) -> list[Node]:
    """An implementation may go round a cycle of hidden steps for ever, which looks like rest."""
    try:
        TopologicalSorter(successors).prepare()
    except CycleError:
        import networkx

        parts = networkx.strongly_connected_components(networkx.DiGraph(successors))
        looping = [node for node, targets in successors.items() if node in targets]
        return looping + [node for part in parts if len(part) > 1 for node in part]
    return []
