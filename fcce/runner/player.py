"""An adapter that plays a specification, so that one specification can be tested against another."""

import random
from collections import Counter, deque

from estelle.runtime.instances import Message
from fcce.runner.adapters import Data
from fcce.runner.behaviour import Behaviour, Reaction
from fcce.runner.options import RunOptions
from fcce.runner.vocabulary import Vocabulary
from fcce.specification import Specification

_TURNS_OF_A_CYCLE = 50
_ROUNDING = 1e-9


class Player:
    """Chooses at random among what is allowed. Its timers take no real time.

    They fire when `receive` is given their delay on top of the usual timeout, so `options` must be the run's.
    """

    def __init__(
        self, specification: Specification, seed: int = 0, options: RunOptions | None = None
    ) -> None:
        self._options = options or RunOptions()
        self._behaviour = Behaviour(specification, self._options)
        self._vocabulary = Vocabulary(specification, self._behaviour.points)
        self.random = random.Random(seed)
        self.reset()

    def reset(self) -> None:
        self._configuration = self.random.choice(self._behaviour.replay.initial)
        self._inputs = {gate: deque[Message]() for gate in self._behaviour.points.gates}
        self._outputs = deque[Message]()

    def send(self, message: Data) -> None:
        received = self._vocabulary.message(message, is_input=True)
        self._inputs[received.port].append(received)

    def receive(self, timeout: float) -> Data | None:
        spare = timeout - self._options.timeout
        visits = Counter[tuple[int, int]]()
        while not self._outputs:
            place = (self._configuration, sum(map(len, self._inputs.values())))
            visits[place] += 1
            if visits[place] > _TURNS_OF_A_CYCLE:
                return None
            if not self.step():
                if spare <= 0 or (waited := self.time_out(spare)) is None:
                    return None
                spare -= waited
        return self._vocabulary.data(self._outputs.popleft())

    def step(self) -> bool:
        """Take a step that needs no time, or drop an input that nothing takes. False if there is neither."""
        heads = tuple(queue[0] for queue in self._inputs.values() if queue)
        reactions = self._behaviour.reactions(self._configuration, heads)
        ready = [each for each in reactions if each.delay is None]
        if ready := ready or self._behaviour.refusals(self._configuration, heads):
            self._fire(self.random.choice(ready))
        return bool(ready)

    def time_out(self, seconds: float) -> float | None:
        """Fire a transition whose delay is no longer than that, if there is one, and give its delay."""
        reactions = self._behaviour.reactions(self._configuration)
        due = [each for each in reactions if each.delay is not None and each.delay <= seconds + _ROUNDING]
        if not due:
            return None
        self._fire(chosen := self.random.choice(due))
        return chosen.delay

    def _fire(self, reaction: Reaction) -> None:
        if failure := reaction.failure:
            raise RuntimeError(f"{failure.span.source.name}:{failure.span.line}: {failure.message}")
        for message in reaction.inputs:
            self._inputs[message.port].popleft()
        self._outputs += reaction.outputs
        self._configuration = reaction.arc.target
