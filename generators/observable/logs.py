"""Following a log, which shows only interactions, by searching for the hidden steps between them.

A step shows each firing's input and then its outputs, with nothing of another step in between. Where the
search for hidden steps runs out of budget, the paths found still prove a log legal, but not what every
path covers.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from estelle.runtime.instances import Hint, Offer, hints_in
from estelle.support.stops import Stopped
from fcce_generators.observable.following import (
    Closure,
    Fit,
    Follower,
    Front,
    Layer,
    Link,
    Situation,
    close,
    first_shown,
)
from fcce_generators.observable.labels import Label
from fcce_generators.observable.replay import Replay

_BUDGET_A_LEVEL = 10
"""A long chain costs more than its length: each link may hold a longer queue."""
_BEAMS = (64, 8, 1)
"""Once all paths cannot be found, a beam search looks for one, with the budget divided by each in turn."""


@dataclass(eq=False)
class Logged:
    """What a log says of one interaction."""

    fits: Callable[[Label], bool]
    offered: Offer
    """The inputs that a step which begins here could take."""


class LogFollower(Follower[Logged]):
    def __init__(self, replay: Replay, budget: int) -> None:
        super().__init__(replay)
        self._budget, self._depth = budget, budget // _BUDGET_A_LEVEL
        self._closure = cache(self._close)
        self._beam = cache(lambda divisor: LogFollower(replay, max(1, budget // divisor)))

    def _close(self, front: Front, hints: tuple[Hint, ...]) -> Closure:
        seeds = dict.fromkeys(sorted(front.nodes, key=lambda node: node.at), 0)
        offered = ((None, *hints) if hints else None) if self.replay.interface.is_closed else hints
        return close(seeds, partial(self._hidden_moves, offered), self._budget + len(seeds), self._depth)

    def _hidden_moves(self, offered: Offer, nodes: list[Situation]) -> Iterator[tuple[Link, int]]:
        self.replay.prepare((node.at for node in nodes if not node.owed), offered)
        for node in nodes:
            for arc in () if node.owed else self.replay.arcs(node.at, offered):
                if not self.replay.shown(arc.number):
                    yield Link(node, arc, Situation(arc.target)), 0

    def _continuations(self, front: Front, offered: Offer) -> Iterator[tuple[Label, Link]]:
        nodes = self._closure(front, hints_in(offered)).costs
        self.replay.prepare((node.at for node in nodes if not node.owed), offered)
        for node in nodes:
            for label, rest in first_shown(node.owed):
                yield label, Link(node, None, Situation(node.at, rest))
            for arc in () if node.owed else self.replay.arcs(node.at, offered):
                for label, rest in first_shown(self.replay.shown(arc.number)) if arc.target >= 0 else ():
                    yield label, Link(node, arc, Situation(arc.target, rest))

    def layer(self, front: Front, symbol: Logged) -> Layer:
        links = [link for label, link in self._continuations(front, symbol.offered) if symbol.fits(label)]
        closure, after = (
            self._closure(front, hints_in(symbol.offered)),
            self.front([link.target for link in links]),
        )
        return Layer(front, closure.tree + closure.others, links, after, closure.is_complete)

    def possible(self, front: Front) -> list[Label]:
        return list(dict.fromkeys(label for label, _ in self._continuations(front, None)))

    def infer(self, log: Sequence[Logged]) -> Fit:
        fit = self.follow(log)
        if not fit.doubt or fit.refused is not None:
            return fit
        refusal: tuple[int | None, Front | None] = len(fit.layers), fit.front
        try:
            for divisor in _BEAMS:
                if (refusal := self._beam(divisor).seek(log))[0] is None:
                    break
        except Stopped as stopped:
            fit = fit._replace(doubt=stopped.stop)
        return fit._replace(refused=refusal[0], front=refusal[1])

    def seek(self, log: Sequence[Logged]) -> tuple[int | None, Front]:
        """Where the paths that the budget allows all end, or None if one goes through."""
        front = self.start()
        for position, symbol in enumerate(log):
            if symbol not in front.layers:
                # Only the nearest go on: the others have mostly done the same with fuller queues.
                links = self.after(front, symbol).shown[: self._depth + 1]
                front.layers[symbol] = Layer(front, (), links, self.front(link.target for link in links))
            if not front.layers[symbol].shown:
                return position, front
            front = front.layers[symbol].after
        return None, front
