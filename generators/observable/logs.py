"""Following a log, which shows only interactions, by searching for the hidden steps between them.

A step shows each firing's input and then its outputs, with nothing of another step in between. Hidden
steps can go on for ever, as when a timer fills a queue, so the search between two interactions has a budget.
Where that runs out, the paths found still prove a log legal, but not what every path covers.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from estelle.runtime.instances import Message
from estelle.support.settings import Stopped
from generators.observable.following import Fit, Follower, Front, Layer, Link, Node
from generators.observable.replay import Offer, Replay

_BUDGET_A_LEVEL = 10
"""A long chain costs more than its length: each link may hold a longer queue."""
_BEAMS = (64, 8, 1)
"""The budget is divided by each in turn to find some path, once all of them cannot be found."""


class Shown(NamedTuple):
    is_input: bool
    message: Message


Pending = tuple[tuple[Shown, ...], ...]
"""What each firing of a step shows, in its order."""


@dataclass(eq=False)
class Observed:
    """What a log says of one interaction."""

    fits: Callable[[Shown], bool]
    offered: Offer
    """The inputs that a step which begins here could take."""


class LogFollower(Follower[Observed]):
    def __init__(self, replay: Replay, budget: int) -> None:
        super().__init__(replay)
        self._budget = budget
        self._shows = cache(self._shown_by)
        self._closure = cache(self._hidden_from)
        self._beam = cache(lambda divisor: LogFollower(replay, max(1, budget // divisor)))

    def _shown_by(self, number: int) -> Pending:
        points = self.replay.points
        parts = (
            (
                *(Shown(True, message) for message in points.inputs((firing,))),
                *(Shown(False, message) for message in points.outputs((firing,))),
            )
            for firing in self.replay.space.steps[number]
        )
        return tuple(part for part in parts if part)

    def _hidden_from(self, front: Front) -> tuple[list[Node], list[Link], bool]:
        """What hidden steps reach, nearest first, their links, and whether that is all."""
        offered = None if self.replay.points.is_closed else ()
        reached = dict.fromkeys(sorted(front.nodes, key=lambda node: node.configuration))
        level, links = [node for node in reached if not node.pending], []
        for _ in range(self._budget // _BUDGET_A_LEVEL + 1):
            if not level or len(reached) > self._budget:
                break
            self.replay.prepare([node.configuration for node in level], offered)
            found = [
                Link(node, arc, Node(arc.target))
                for node in level
                for arc in self.replay.arcs(node.configuration, offered)
                if arc.target >= 0 and not self._shows(arc.number)
            ]
            level = list(dict.fromkeys(link.target for link in found if link.target not in reached))
            reached |= dict.fromkeys(level)
            links += found
        return list(reached), links, not level

    def _continuations(self, front: Front, offered: Offer) -> Iterator[tuple[Shown, Link]]:
        nodes = self._closure(front)[0]
        self.replay.prepare([node.configuration for node in nodes if not node.pending], offered)
        for node in nodes:
            if node.pending:
                for shown, rest in _first_shown(node.pending):
                    yield shown, Link(node, None, Node(node.configuration, rest))
                continue
            for arc in self.replay.arcs(node.configuration, offered):
                for shown, rest in _first_shown(self._shows(arc.number)) if arc.target >= 0 else ():
                    yield shown, Link(node, arc, Node(arc.target, rest))

    def layer(self, front: Front, symbol: Observed) -> Layer:
        links = [link for shown, link in self._continuations(front, symbol.offered) if symbol.fits(shown)]
        _, hidden, is_complete = self._closure(front)
        return Layer(front, hidden, links, self.front([link.target for link in links]), is_complete)

    def possible(self, front: Front) -> list[Shown]:
        return list(dict.fromkeys(shown for shown, _ in self._continuations(front, None)))

    def infer(self, log: Sequence[Observed]) -> Fit:
        fit = self.follow(log)
        if not fit.doubt or fit.refused is not None:
            return fit
        refusal: tuple[int | None, Front | None] = len(fit.layers), fit.front
        try:
            for divisor in _BEAMS:
                if (refusal := self._beam(divisor).seek(log))[0] is None:
                    break
        except Stopped as stop:
            fit = fit._replace(doubt=str(stop))
        return fit._replace(refused=refusal[0], front=refusal[1])

    def seek(self, log: Sequence[Observed]) -> tuple[int | None, Front]:
        """Where the paths that the budget allows all end, or None if one goes through."""
        front = self.front(map(Node, self.replay.initial))
        for position, symbol in enumerate(log):
            if symbol not in front.layers:
                self.replay.space.watch.poll()
                # Only the nearest go on: the others have mostly done the same with fuller queues.
                links = self.layer(front, symbol).shown[: self._budget // _BUDGET_A_LEVEL + 1]
                front.layers[symbol] = Layer(front, (), links, self.front(link.target for link in links))
            if not front.layers[symbol].shown:
                return position, front
            front = front.layers[symbol].after
        return None, front


def _first_shown(pending: Pending) -> Iterator[tuple[Shown, Pending]]:
    for number, part in enumerate(pending):
        yield part[0], (*pending[:number], *[part[1:]] * (len(part) > 1), *pending[number + 1 :])
