"""The code that a transition can run, calls included."""

from collections.abc import Iterable, Iterator

from estelle.model import code
from estelle.model.code import Node, Routine
from estelle.model.machines import Header, PointType, Transition
from estelle.model.types import Array, Type

_RESTRUCTURING = (code.Init, code.Release, code.Connect, code.Disconnect, code.Attach, code.Detach)


def own_code(transition: Transition) -> list[Node]:
    """Its clauses' expressions, in the order that they are evaluated, and then its block."""
    delay = transition.delay
    parts = [
        transition.when and transition.when.point,
        transition.guard,
        *(transition.rivals or ()),
        delay and delay.least,
        delay and delay.most is not delay.least and delay.most,
        transition.block.statement,
    ]
    return [part for part in parts if isinstance(part, Node)]


def reachable(transitions: list[Transition]) -> Iterator[Node]:
    """Every node of these transitions, and of each routine that they call or pass on."""
    return reachable_from([part for transition in transitions for part in own_code(transition)])


def reachable_from(nodes: Iterable[Node]) -> Iterator[Node]:
    roots = list(nodes)
    seen: set[Routine] = set()
    for root in roots:
        for node in root.walk():
            yield node
            if isinstance(node, code.Call | code.RoutineName) and node.routine not in seen:
                seen.add(node.routine)
                if node.routine.block:
                    roots.append(node.routine.block.statement)


def restructures(node: code.Node) -> bool:
    if isinstance(node, code.Assign):
        return holds_instances(node.target.type)
    return isinstance(node, _RESTRUCTURING)


def is_data(kind: Type) -> bool:
    """It is neither a point nor a module variable, nor an array of those."""
    return is_data(kind.element) if isinstance(kind, Array) else not isinstance(kind, Header | PointType)


def holds_instances(kind: Type) -> bool:
    return holds_instances(kind.element) if isinstance(kind, Array) else isinstance(kind, Header)
