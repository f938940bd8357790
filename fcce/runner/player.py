"""An adapter that plays a specification, so that one specification can be tested against another."""

import random
from collections import Counter, deque
from functools import cache
from math import inf

from estelle.runtime.instances import Place
from estelle.runtime.steps import Step, failure_of
from estelle.space.timing import Timekeeper, restarts
from fcce.runner.adapters import Data
from fcce.runner.vocabulary import Vocabulary
from fcce.specification import Specification, require_open
from fcce_generators.observable.actions import delay_of
from fcce_generators.observable.clocks import Scale
from fcce_generators.observable.exchange import ExchangeFollower, Rules
from fcce_generators.observable.following import Link, Situation
from fcce_generators.observable.labels import SILENCE, Label, Sign
from fcce_generators.observable.oracle import BUDGETS
from fcce_generators.observable.replay import Replay
from fcce_generators.options import RunOptions

_TURNS_OF_A_CYCLE = 50
_TIMEOUTS_AT_ONCE = 1000
"""In one move of the clock. Timers that need no time could fire without end."""
_HASTE = 0.15
"""With any timeouts: how often a timer fires while there are steps that need no time."""
_ROUNDING = 1e-9
_ANY_WAIT = Label(Sign.WAIT, values=(inf,))


class Player:
    """Chooses at random among what is allowed. It has a virtual clock, so its timers take no real time.

    `options` must have the run's `time_factor` and `unspecified`.
    """

    keeps_order = True
    never_hangs = True

    def __init__(
        self, specification: Specification, seed: int = 0, options: RunOptions | None = None
    ) -> None:
        options, self._ignores_times = options or RunOptions(), specification.ignores_times
        timeouts = "any" if self._ignores_times else "exact"
        replay = Replay(specification.with_settings(timeouts=timeouts).unbounded().space())
        require_open(replay.space)
        self.space = replay.space
        self._follower = ExchangeFollower(replay, Rules(options.blocks, is_played=True), BUDGETS[0])
        self._vocabulary = Vocabulary(replay.interface)
        self._scale = Scale.of(specification.model, options)
        self._timekeeper = Timekeeper(replay.space)
        self._moves = cache(self._ready_and_delayed)
        self.random = random.Random(seed)
        self._node: Situation
        self._next_timeout: tuple[float, Link | None] | None
        self.reset()

    def reset(self) -> None:
        self._outputs = deque[Label]()
        self._history: list[Label] = []
        """Its messages, with a wait wherever its clock moved, and silence where an input found it at rest."""
        self._now = 0.0
        """In the specification's timescale."""
        self._started: dict[Place | None, float] = {}
        self._enter(Situation(self.random.choice(self._follower.replay.initial)), ())

    def send(self, message: Data) -> None:
        self._history += [] if self._outputs or self._moves(self._node)[0] else [SILENCE]
        self._history.append(label := self._vocabulary.label(message, Sign.INPUT))
        self._node = self._follower.with_input(self._node, label)
        self._next_timeout = None

    def receive(self, timeout: float) -> Data | None:
        self._settle(until_output=True)
        if not self._outputs:
            return None
        self._history.append(self._outputs.popleft())
        return self._vocabulary.data(self._history[-1])

    def recover(self) -> float:
        """If other choices would have had an answer by now, let timers run until there is one.

        A text that loses a message and sends it again is then not failed for the time that this takes.
        """
        began, past = self._now, self._history[: -1 if self._history[-1:] == [_ANY_WAIT] else None]
        if not self._moves(self._node)[1]:
            return 0
        front = self._follower.start()
        for label in past:
            front = self._follower.after(front, label).after
        is_unlucky = any(label != SILENCE for label in self._follower.observations(front))
        for _ in range(_TIMEOUTS_AT_ONCE if is_unlucky else 0):
            time, link = self._next_timeout = self._next_timeout or self._choose_timeout(self._now)
            if self._outputs or not link:
                break
            self.advance(max(0, time - self._now) * self._scale.seconds_a_unit)
        return (self._now - began) * self._scale.seconds_a_unit

    def advance(self, seconds: float) -> None:
        end = self._now + seconds / self._scale.seconds_a_unit
        self._history += [] if self._history[-1:] == [_ANY_WAIT] else [_ANY_WAIT]
        for _ in range(_TIMEOUTS_AT_ONCE):
            self._settle(until_output=self._ignores_times)
            if self._ignores_times and self._outputs and self._moves(self._node)[0]:
                break  # An input may race with the steps that follow a timer's output.
            time, link = self._next_timeout = self._next_timeout or self._choose_timeout(end)
            if not link or time > end + _ROUNDING:
                break
            self._now = max(self._now, time)
            self._take(link)
        self._now = end

    def step(self) -> bool:
        """Take a step that needs no time, or drop an input that nothing takes. False if there is neither."""
        ready, delayed = self._moves(self._node)
        if ready:
            is_hasty = delayed and self._ignores_times and self.random.random() < _HASTE
            self._take(self.random.choice(delayed if is_hasty else ready))
        return bool(ready)

    def _settle(self, *, until_output: bool) -> None:
        if not self._moves(self._node)[0]:
            return
        visits = Counter[Situation]()
        while not (until_output and self._outputs) and visits[self._node] < _TURNS_OF_A_CYCLE:
            visits[self._node] += 1
            self._follower.replay.space.watch.poll()
            if len(self._outputs) > _TIMEOUTS_AT_ONCE or not self.step():
                return

    def _choose_timeout(self, end: float) -> tuple[float, Link | None]:
        """One of the delayed steps that can come first, at either end of the time in which it can."""
        running = self._timekeeper.running(self._node.at)
        limits = (self._started[timer] + most for timer, (_, most) in running.items() if most is not None)
        deadline, choices = max(self._now, min(limits, default=inf)), []
        for link in self._moves(self._node)[1]:
            assert link.arc
            windows = [(self._started.get(f.timer, self._now), f.delay) for f in link.arc.step if f.delay]
            first = max(start + window.least for start, window in windows)
            if first <= deadline + _ROUNDING:
                # One that could come at once waits for the clock to move, or time might never pass.
                first = first if first > self._now else min(max(end, self._now + 2 * _ROUNDING), deadline)
                is_bounded = deadline < inf and all(window.most is not None for _, window in windows)
                choices.append((self.random.choice([first, deadline]) if is_bounded else first, link))
        return self.random.choice(choices) if choices else (inf, None)

    def _ready_and_delayed(self, node: Situation) -> tuple[list[Link], list[Link]]:
        ready, delayed = list[Link](), list[Link]()
        for link in self._follower.moves(node):
            (delayed if link.arc and delay_of(link.arc.step) is not None else ready).append(link)
        return ready, delayed

    def _take(self, link: Link) -> None:
        assert link.arc
        if failure := failure_of(link.arc.step):
            raise RuntimeError(f"{failure.span.source.name}:{failure.span.line}: {failure.message}")
        self._outputs += (label for lane in link.target.owed for label in lane)
        self._enter(link.target._replace(owed=()), link.arc.step)

    def _enter(self, node: Situation, step: Step) -> None:
        self._node, self._next_timeout = node, None
        self._started = {
            timer: self._now if restarts(step, timer) else self._started.get(timer, self._now)
            for timer in self._timekeeper.running(node.at)
        }
