"""An adapter that plays a specification, so that one specification can be tested against another."""

import random
from collections import Counter, deque

from estelle.runtime.steps import failure_of
from fcce.runner.adapters import Data
from fcce.runner.vocabulary import Vocabulary
from fcce.specification import Specification, require_open
from generators.observable.actions import delay_of
from generators.observable.exchange import ExchangeFollower, Rules
from generators.observable.following import Link, Situation
from generators.observable.labels import Label, Sign
from generators.observable.replay import Replay
from generators.options import RunOptions

_TURNS_OF_A_CYCLE = 50
_ROUNDING = 1e-9


class Player:
    """Chooses at random among what is allowed. Its timers take no real time.

    They fire when `receive` is given their delay on top of the usual timeout, so `options` must be the run's.
    """

    keeps_order = True

    def __init__(
        self, specification: Specification, seed: int = 0, options: RunOptions | None = None
    ) -> None:
        self._options = options or RunOptions()
        replay = Replay(specification.unbounded().space())
        require_open(replay.space)
        self._follower = ExchangeFollower(replay, Rules(self._options.blocks, is_played=True), 0)
        self._vocabulary = Vocabulary(replay.interface, self._options.time_factor)
        self.random = random.Random(seed)
        self.reset()

    def reset(self) -> None:
        self._node = Situation(self.random.choice(self._follower.replay.initial))
        self._outputs = deque[Label]()

    def send(self, message: Data) -> None:
        self._node = self._follower.with_input(self._node, self._vocabulary.label(message, Sign.INPUT))

    def receive(self, timeout: float) -> Data | None:
        spare, visits = timeout - self._options.timeout, Counter[Situation]()
        while not self._outputs:
            visits[self._node] += 1
            if visits[self._node] > _TURNS_OF_A_CYCLE:
                return None
            if not self.step():
                if spare <= 0 or (waited := self.time_out(spare)) is None:
                    return None
                spare -= waited
        return self._vocabulary.data(self._outputs.popleft())

    def step(self) -> bool:
        """Take a step that needs no time, or drop an input that nothing takes. False if there is neither."""
        if ready := [link for link, seconds in self._moves() if seconds is None]:
            self._take(self.random.choice(ready))
        return bool(ready)

    def time_out(self, most: float) -> float | None:
        """Fire a transition that waits at `most` so many seconds, if there is one, and give its delay."""
        due = [move for move in self._moves() if move[1] is not None and move[1] <= most + _ROUNDING]
        if not due:
            return None
        link, seconds = self.random.choice(due)
        self._take(link)
        return seconds

    def _moves(self) -> list[tuple[Link, float | None]]:
        delays = ((link, link.arc and delay_of(link.arc.step)) for link in self._follower.moves(self._node))
        return [(link, delay and delay * self._vocabulary.seconds_a_unit) for link, delay in delays]

    def _take(self, link: Link) -> None:
        if failure := link.arc and failure_of(link.arc.step):
            raise RuntimeError(f"{failure.span.source.name}:{failure.span.line}: {failure.message}")
        self._outputs += (label for lane in link.target.owed for label in lane)
        self._node = link.target._replace(owed=())
