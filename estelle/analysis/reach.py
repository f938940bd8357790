"""The code that a transition can run, calls included."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from estelle.model import code
from estelle.model.code import Node, Routine
from estelle.model.machines import Header, PointType, Transition
from estelle.model.types import Type, innermost

_KEPT_WALKS = 4096


def own_code(transition: Transition) -> list[Node]:
    """Its clauses' expressions, in the order that they are evaluated, and then its block."""
    when, delay = transition.when, transition.delay
    parts = [when and when.point, *transition.guards, delay and delay.least, delay and delay.most]
    return [*dict.fromkeys(part for part in parts if part), transition.block.statement]


@lru_cache(_KEPT_WALKS)
def nodes_of(root: Node) -> tuple[Node, ...]:
    """Its `walk`, once it is complete. A mutant has most of its code in common with the one before."""
    return tuple(root.walk())


def reachable(transitions: list[Transition]) -> Iterator[Node]:
    """Every node of these transitions, and of each routine that they call or pass on."""
    return reachable_from([part for transition in transitions for part in own_code(transition)])


def reachable_from(nodes: Iterable[Node]) -> Iterator[Node]:
    roots = list(nodes)
    seen: set[Routine] = set()
    for root in roots:
        for node in nodes_of(root):
            yield node
            if isinstance(node, code.Call | code.RoutineName) and node.routine not in seen:
                seen.add(node.routine)
                if node.routine.block:
                    roots.append(node.routine.block.statement)


def called(nodes: Iterable[Node]) -> set[Routine]:
    return {node.routine for node in nodes if isinstance(node, code.Call | code.RoutineName)}


def restructures(node: code.Node) -> bool:
    return copies_instance(node) or isinstance(node, code.RESTRUCTURING)


def copies_instance(node: code.Node) -> bool:
    return isinstance(node, code.Assign) and holds_instances(node.target.type)


def is_data(kind: Type) -> bool:
    """It is neither a point nor a module variable, nor an array of those."""
    return not isinstance(innermost(kind), Header | PointType)


def holds_instances(kind: Type) -> bool:
    return isinstance(innermost(kind), Header)
