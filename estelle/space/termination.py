"""Showing that a graph has no cycle, from its steps alone.

A transition can fire for ever only if what it uses up is made for ever: the interaction that it takes, and
the control state that it leaves. Those that lack either are struck out in turn. With none left, all runs end.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable

from estelle.runtime.instances import Message
from estelle.runtime.steps import Firing
from estelle.space.space import Space


def surely_ends(space: Space) -> bool:
    """For the part of the graph that has been searched."""
    if not space.program.is_static:
        return False
    firings = {firing for step in space.steps for firing in step}
    makers = Counter(thing for firing in firings for thing in _made(firing))
    users: dict[Hashable, list[Firing]] = defaultdict(list)
    for firing in firings:
        for thing in {thing for choices in _needs(firing) for thing in choices}:
            users[thing].append(firing)
    doubted = list(firings)
    while doubted:
        firing = doubted.pop()
        if firing in firings and not all(any(makers[t] for t in choices) for choices in _needs(firing)):
            firings.remove(firing)
            makers.subtract(_made(firing))
            doubted += (user for thing in _made(firing) if not makers[thing] for user in users[thing])
    return not firings


def _made(firing: Firing) -> list[Hashable]:
    queued = [Message(sent.receiver, *sent.message[1:]) for sent in firing.outputs if sent.receiver]
    return [*queued, (firing.instance, firing.transition.target)]


def _needs(firing: Firing) -> list[list[Hashable]]:
    """It uses up one thing from each list."""
    if firing.environment:
        return []
    sources, target = firing.transition.sources, firing.transition.target
    needs: list[list[Hashable]] = [[firing.taken]] if firing.taken and not firing.input else []
    if sources is not None and target is not None and target not in sources:
        needs.append([(firing.instance, source) for source in sources])
    return needs
