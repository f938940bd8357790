"""What the text alone tells of a transition's `priority`, `provided` and `delay` clauses."""

from math import inf

from estelle.analysis.reach import reachable_from
from estelle.model import code
from estelle.model.machines import Body, Transition


def outranking(body: Body) -> set[Transition]:
    """The transitions whose priority is higher than that of another one from the same control state."""
    if all(transition.priority is None for transition in body.transitions):
        return set()
    ranks = {each: inf if each.priority is None else each.priority for each in body.transitions}
    worst: dict[int, float] = {}
    for transition, rank in ranks.items():
        for state, _ in transition.moves():
            worst[state] = max(rank, worst.get(state, rank))
    return {each for each, rank in ranks.items() if any(rank < worst[state] for state, _ in each.moves())}


def _bounds(transition: Transition) -> list[code.Expression]:
    delay = transition.delay
    return [delay.least, delay.most or delay.least] if delay else []


def has_varying_delay(transition: Transition) -> bool:
    """Its bounds may change while its timer runs."""
    return any(
        isinstance(node, code.Call)
        or (isinstance(node, code.Name) and node.variable not in transition.choices)
        for node in reachable_from(_bounds(transition))
    )


def has_choosing_clauses(transition: Transition) -> bool:
    """Its guard or its delay may come out differently in one configuration, by `forone` or a primitive."""
    return any(
        isinstance(node, code.ForOne)
        or (isinstance(node, code.Call | code.RoutineName) and node.routine.primitive)
        for node in reachable_from([*transition.guards, *_bounds(transition)])
    )
