"""One test against the implementation, from its reset to its last silence.

Silence costs a whole timeout unless the link is prompt, so it is waited for only where a verdict rests on
it. Shorter waits let an output show where it belongs, and the tracker is told nothing if none comes.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from estelle.runtime.instances import Message
from estelle.space.space import ConfigurationId
from fcce.runner.adapters import Broken, Hung, Link
from fcce.runner.behaviour import Behaviour
from fcce.runner.options import RunOptions
from fcce.runner.results import Verdict
from fcce.runner.vocabulary import Vocabulary
from generators.observable.exchange import AsynchronousFollower, Event
from generators.observable.logs import Shown
from generators.observable.oracle import Tracker

SILENCE = "silence"
_MAX_BACKLOG = 12
_MAX_OUTPUTS_IN_A_ROW = 1000
_ENOUGH_OF_A_STREAM = 50


class Send(NamedTuple):
    message: Message
    is_racing: bool = False
    """It is meant to arrive while the implementation is still at work."""
    is_refused: bool = False
    """It is meant to find no transition."""


class Wait(NamedTuple):
    delay: float | None
    """What timers need first, if any do."""
    output: Message | None = None


Action = Send | Wait


@dataclass
class Ending(Exception):
    """A verdict other than a pass."""

    verdict: Verdict
    reason: str
    expected: tuple[str, ...] = ()
    observed: str | None = None
    is_hang: bool = False
    position: int | None = None
    """How many events led to it, if the test went on."""


class Bench:
    """What the sessions of a run share."""

    def __init__(self, behaviour: Behaviour, vocabulary: Vocabulary, link: Link, options: RunOptions) -> None:
        self.behaviour = behaviour
        self.vocabulary = vocabulary
        self.link = link
        self.options = options
        self.followers = cache(partial(AsynchronousFollower, behaviour))
        self._is_suspect = False

    def session(self, script: Callable[["Session"], None], *, is_patient: bool = False) -> "Session":
        """Reset the implementation, run the script, and see that nothing wrong comes after it."""
        session = Session(self, is_patient)
        try:
            self._reset()
            try:
                script(session)
                session.settle(is_last=True)
            except Ending as ending:
                session.ending = ending.with_traceback(None)
            if not session.ending or session.ending.observed in (None, SILENCE):
                self.link.require_life()
        except Broken as error:
            session.ending = Ending("error", str(error), is_hang=isinstance(error, Hung))
            self.link.close()
        self._is_suspect = session.verdict in ("failed", "inconclusive")
        return session

    def _reset(self) -> None:
        """If the last test left the implementation in a bad way, this one gets a new one."""
        try:
            self.link.reset()
        except Broken:
            if not self._is_suspect:
                raise
            self.link.close()
            self.link.reset()

    def spell(self, event: Event) -> str:
        return "!?"[event.is_input] + self.behaviour.points.spell(event.message) if event else SILENCE


class Session:
    def __init__(self, bench: Bench, is_patient: bool) -> None:
        self.bench = bench
        self.tracker = Tracker(bench.behaviour, bench.followers)
        self.ending: Ending | None = None
        self.heard: list[Message] = []
        self.stimuli: list[tuple[ConfigurationId, Action]] = []
        """The inputs and the waits for timers, each with where the specification probably was before it."""
        self._offence: Shown | None = None
        """The output that was not allowed."""
        self._delays: dict[int, float] = {}
        """The waits for timers, by the position of the event that ended each."""
        self.is_patient = is_patient
        self._is_answered = False
        """Something was heard since the last input."""
        self._is_at_rest = False

    @property
    def verdict(self) -> Verdict:
        return self.ending.verdict if self.ending else "passed"

    @property
    def inputs(self) -> int:
        return sum(isinstance(action, Send) for _, action in self.stimuli)

    def log(self) -> list[Shown]:
        """That of a failure goes on to the output that was not allowed."""
        if self.verdict != "failed":
            return self.tracker.log()
        return [*self.tracker.log(), *self.tracker.untaken(), *filter(None, [self._offence])]

    def story(self, length: int | None) -> list[str]:
        """A line for each message and each wait for a timer, among the first events or all."""
        lines = []
        for position, event in enumerate([*self.tracker.events[:length], None]):
            if position in self._delays:
                lines.append(f"(wait {self._delays[position]:g} s)")
            if event:
                lines.append(self.bench.spell(event))
        return lines

    def makes_sense(self, action: Send) -> bool:
        return action.is_refused or self.tracker.could_take(action.message)

    def send(self, action: Send) -> None:
        self.bench.behaviour.space.watch.poll()
        self.stimuli.append((self.tracker.likeliest.configuration, action))
        self.tracker.accepts(Shown(True, action.message))
        self._is_answered = self._is_at_rest = False
        self.bench.link.send(self.bench.vocabulary.data(action.message))

    def wait(self, delay: float | None) -> bool:
        """For an output, or else a silence that counts. Says whether it was an output."""
        if delay is not None:
            self.stimuli.append((self.tracker.likeliest.configuration, Wait(delay)))
            self._delays[len(self.tracker.events)] = delay
        return self._listen(self.bench.options.timeout, delay)

    def settle(self, *, is_last: bool = False) -> None:
        """Hear what the implementation still has to say."""
        options, began = self.bench.options, time.monotonic()
        for count in range(_MAX_OUTPUTS_IN_A_ROW):
            if self._is_at_rest or not self._listen(options.timeout if is_last else self._fitting_wait()):
                return
            # Short timers never leave a whole timeout of silence, and some specifications never rest.
            is_late = time.monotonic() - began > options.timeout
            if is_late and (
                count >= _ENOUGH_OF_A_STREAM or (self.tracker.may_rest and self.tracker.outputs())
            ):
                return
        if not self.tracker.may_rest:
            return
        flood = f"{_MAX_OUTPUTS_IN_A_ROW:,} outputs came without a pause, though each was allowed"
        raise Ending("inconclusive", flood, observed=self.bench.spell(self.tracker.events[-1]))

    def _fitting_wait(self) -> float:
        options, tracker = self.bench.options, self.tracker
        if self.bench.link.is_prompt or not tracker.may_rest or tracker.backlog > _MAX_BACKLOG:
            return options.timeout
        if self._is_answered:
            return options.pause if self.is_patient else 0
        return options.timeout if self.is_patient and self.stimuli else options.pause

    def _listen(self, timeout: float, delay: float | None = None) -> bool:
        bench = self.bench
        bench.behaviour.space.watch.poll()
        data = bench.link.receive(timeout, delay)
        if data is None:
            if timeout == bench.options.timeout:
                self._judge(None)
                self._is_at_rest = True
            return False
        try:
            message = bench.vocabulary.message(data)
        except ValueError as error:
            raise Ending("failed", str(error), self._allowed(), f"{data!r:.200}") from None
        self._judge(Shown(False, message))
        self.heard.append(message)
        self._is_answered, self._is_at_rest = True, False
        return True

    def _judge(self, event: Event) -> None:
        if self.tracker.accepts(event):
            return
        seen, self._offence = self.bench.spell(event), event
        if doubt := self.tracker.doubt:
            raise Ending("inconclusive", f"{seen} was not explained, but {doubt}", self._allowed(), seen)
        raise Ending("failed", f"the specification does not allow {seen} here", self._allowed(), seen)

    def _allowed(self) -> tuple[str, ...]:
        outputs = (self.bench.spell(Shown(False, message)) for message in self.tracker.outputs())
        return (*outputs, *[SILENCE] * self.tracker.may_rest)

    def play(self, actions: Iterable[Action]) -> None:
        """Expect nothing in particular, and leave out the inputs that have lost their sense."""
        for action in actions:
            self.settle()
            if isinstance(action, Send):
                if self.makes_sense(action):
                    self.send(action)
            elif action.delay is not None:
                self.wait(action.delay)
