"""Using the steps that a test has left when the implementation would not go its way.

It takes the input or the wait that was tried least from where the specification probably is. On a virtual
clock it often lets every timer run out too: few explanations are then left, so a fault soon shows.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from random import Random

from estelle.space.space import NodeId
from fcce.runner.session import Bench, Session
from fcce_generators.observable.actions import Action, Send, Wait, delay_of

_PATIENCE = 0.3
"""How often the timers are let run out."""
_STEPS_A_SESSION = 30
"""The longer a session, the more explanations may pile up."""


class Wanderer:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._random = bench, Random(bench.options.seed)
        self._tries = Counter[tuple[NodeId, Action]]()
        self._actions = cache(self._actions_at)

    def sessions(self, steps: int) -> Iterator[Session]:
        for done in range(0, steps, _STEPS_A_SESSION):
            yield self._bench.session(partial(self._wander, steps=min(_STEPS_A_SESSION, steps - done)))

    def _wander(self, session: Session, steps: int) -> None:
        for _ in range(steps):
            session.settle()
            if session.oracle.is_strained or not (
                actions := self._actions(place := session.oracle.resting_place)
            ):
                return
            action = min(actions, key=lambda each: (self._tries[place, each], self._random.random()))
            self._tries[place, action] += 1
            session.play([action])
            if self._bench.connection.has_clock and self._random.random() < _PATIENCE:
                session.let_timers_run_out()

    def _actions_at(self, place: NodeId) -> list[Action]:
        """Real waits would take too long."""
        replay, actions = self._bench.replay, list[Action]()
        for arc in (each for each in replay.arcs(place) if each.target >= 0):
            inputs, delay = replay.inputs(arc.number), delay_of(arc.step)
            if len(inputs) == 1:
                actions.append(Send(inputs[0]))
            elif not inputs and delay is not None and self._bench.connection.has_clock:
                actions.append(Wait(delay))
        return list(dict.fromkeys(actions))
