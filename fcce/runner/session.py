"""One test against the implementation, from its reset to its last silence.

Silence costs a whole timeout unless the connection is prompt, so it is waited for only where a verdict
rests on it, and never for so long that a timer would expire. Shorter waits let an output show where it
belongs, and the oracle is told nothing if none comes.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256

from estelle.space.space import NodeId
from fcce.runner.adapters import Broken, Connection, Hung
from fcce.runner.results import TestVerdict
from fcce.runner.stopwatch import Stopwatch
from fcce.runner.vocabulary import Vocabulary
from fcce_generators.observable.actions import Action, Send, Wait, delay_of
from fcce_generators.observable.clocks import Interval, Scale, Timers
from fcce_generators.observable.exchange import ExchangeFollower, Rules
from fcce_generators.observable.labels import SILENCE, Label, Sign
from fcce_generators.observable.oracle import Oracle
from fcce_generators.observable.replay import Replay
from fcce_generators.options import RunOptions
from fcce_generators.strategies.drawing import ValueDrawer

_MAX_BACKLOG = 12
_MAX_OUTPUTS_IN_A_ROW = 1000
_ENOUGH_OF_A_STREAM = 50
_TIMEOUTS_IN_A_ROW = 4
_BEYOND = 1.1
_LULL = "an output is owed, but hidden steps may first go round for any time, so silence does not fail it"


@dataclass
class Ending(Exception):
    """A verdict other than a pass."""

    verdict: TestVerdict
    reason: str
    expected: tuple[str, ...] = ()
    observed: str | None = None
    is_hang: bool = False
    is_about_time: bool = False
    rests_on_time: bool = False
    """With other times, the same messages might have been right."""
    position: int | None = None
    """How many events led to it, if the test went on."""

    @property
    def is_departure(self) -> bool:
        """The implementation only took an allowed way that was not the planned one."""
        return self.position is not None


class Bench:
    """What the sessions of a run share."""

    def __init__(
        self, replay: Replay, connection: Connection, options: RunOptions, *, judges_times: bool
    ) -> None:
        self.replay, self.connection, self.options = replay, connection, options
        self.vocabulary = Vocabulary(replay.interface)
        self.spell = replay.interface.spell
        self._followers = cache(partial(ExchangeFollower, replay))
        self._is_suspect = False
        self.scale = Scale.of(replay.space.program.specification, options)
        self.timers = Timers(replay, self.scale) if judges_times and replay.space.program.has_delays else None
        self.waited_out = set[tuple[NodeId, Action]]()
        """The stimuli after which a whole timeout of silence was heard."""

    def oracle(self, start: Interval) -> Oracle:
        rules = Rules(self.options.blocks, self.connection.keeps_order)
        lag = 0 if self.connection.has_clock else self.options.timeout
        return Oracle(partial(self._followers, rules), self.timers, start, lag)

    def session(self, script: Callable[[Session], None], *, is_patient: bool = False) -> Session:
        """Reset the implementation, run the script, and see that nothing wrong comes after it."""
        session = Session(self, is_patient)
        try:
            self._reset()
            session.begin()
            try:
                script(session)
                session.settle(is_last=True)
            except Ending as ending:
                session.ending = ending.with_traceback(None)
            if session.oracle.had_lull and not session.failure:
                session.ending = Ending("inconclusive", _LULL, observed=self.spell(SILENCE))
            if not session.ending or session.ending.observed in (None, self.spell(SILENCE)):
                self.connection.require_life()
        except Broken as error:
            session.ending = Ending("error", str(error), is_hang=isinstance(error, Hung))
            if complaint := self.close():
                session.ending.reason += f"; and then {complaint}"
        self._is_suspect = session.verdict in ("failed", "inconclusive")
        return session

    def close(self) -> str | None:
        """Gives what went wrong in that, if anything did."""
        try:
            self.connection.close()
        except Broken as error:
            return str(error)
        return None

    def _reset(self) -> None:
        """If the last test left the implementation in a bad way, this one gets a new one."""
        try:
            self.connection.reset()
        except Broken:
            if not self._is_suspect:
                raise
            self.close()
            self.connection.reset()


class Session:
    def __init__(self, bench: Bench, is_patient: bool) -> None:
        self.bench = bench
        self.oracle = bench.oracle(Interval(0, 0))
        self.ending: Ending | None = None
        self.heard: list[Label] = []
        self.stimuli: list[tuple[NodeId, Action]] = []
        """The inputs and the waits for timers, each with where the specification probably was before it."""
        self._offence: list[Label] = []
        """The output that was not allowed."""
        self._delays: dict[int, float] = {}
        """The waits for timers, by the position of the event that ended each."""
        self.is_patient = is_patient
        self._is_answered = False
        """Something was heard since the last input."""
        self._is_at_rest = False
        self._time = Stopwatch(bench.connection, is_judged=bool(bench.timers))

    def begin(self) -> None:
        """After the reset, which tells whether the implementation keeps order and has a clock."""
        self.oracle = self.bench.oracle(self._time.begin())

    @property
    def verdict(self) -> TestVerdict:
        return self.ending.verdict if self.ending else "passed"

    @property
    def inputs(self) -> int:
        return sum(isinstance(action, Send) for _, action in self.stimuli)

    @property
    def did_nothing(self) -> bool:
        return not (self.ending or self.stimuli or self.heard)

    @property
    def failure(self) -> str | None:
        """An id for what went wrong: the last input, what came and what was allowed, without any values."""
        if not self.ending or self.ending.verdict == "inconclusive":
            return None
        inputs = [self.bench.spell(each.input) for _, each in self.stimuli if isinstance(each, Send)]
        texts = [*inputs[-1:], self.ending.observed or "", *self.ending.expected]
        kind = self.ending.verdict, self.ending.is_about_time, self.ending.is_hang
        names = [text.partition("(")[0] for text in texts]
        return sha256(repr((kind, names[:2], sorted(set(names[2:])))).encode()).hexdigest()[:8]

    def log(self) -> list[Label]:
        """That of a failure goes on to the output that was not allowed."""
        if self.verdict != "failed":
            return self.oracle.log()
        return [*self.oracle.log(), *self.oracle.likeliest.waiting, *self._offence]

    def story(self, length: int | None) -> list[str]:
        """A line for each message and each wait for a timer, among the first events or all."""
        lines = []
        for position, event in enumerate([*self.oracle.events[:length], SILENCE]):
            if position in self._delays:
                lines.append(f"(wait {self._delays[position]:g} s)")
            if event != SILENCE:
                stamp = f"  at {self.oracle.times[position].latest:.2f} s" if self.bench.timers else ""
                lines.append(self.bench.spell(event) + stamp)
        return lines

    def makes_sense(self, action: Send) -> bool:
        return action.is_refused or self.oracle.could_take(action.input)

    def send(self, action: Send) -> None:
        self.bench.replay.space.watch.poll()
        self.stimuli.append((self.oracle.likeliest.at, action))
        self._is_answered = self._is_at_rest = False
        began = self._time.now()
        try:
            self.bench.connection.send(self.bench.vocabulary.data(action.input))
        finally:
            self.oracle.accepts(action.input, Interval(began, self._time.now()))

    def wait(self, delay: int | None) -> bool:
        """For an output, or else a silence that counts. Says whether it was an output."""
        if delay is None:
            return self._listen(self.bench.options.timeout)
        self.stimuli.append((self.oracle.likeliest.at, Wait(delay)))
        seconds = self._delays[len(self.oracle.events)] = delay * self.bench.scale.seconds_a_unit
        return self._listen(self.bench.options.timeout, seconds + self._grace(seconds))

    def let_timers_run_out(self) -> None:
        """Those of every explanation. Few explanations are then left, so a fault soon shows."""
        for _ in range(_TIMEOUTS_IN_A_ROW):
            self.settle()
            delays = [delay_of(link.arc.step) for link in self.oracle.steps_ahead if link.arc]
            if self.oracle.is_strained or not (delay := max(filter(None, delays), default=0)):
                return
            self.wait(delay)

    def _grace(self, seconds: float) -> float:
        """What a wait for a timer needs besides the timeout, to tell a slow timer from a missing one."""
        if not self.bench.timers:
            return 0
        slack = self.bench.scale.slack(seconds) * _BEYOND
        return slack if self.bench.connection.has_clock else max(0, slack - self.bench.options.timeout / 2)

    def settle(self, *, is_last: bool = False, before_answer: bool = False) -> None:
        """Hear what the implementation still has to say. `before_answer`: the next input should get one."""
        options, began = self.bench.options, time.monotonic()
        for count in range(_MAX_OUTPUTS_IN_A_ROW):
            if self._is_at_rest or not self._listen(
                options.timeout if is_last else self._fitting_wait(before_answer)
            ):
                return
            # Short timers never leave a whole timeout of silence, and some specifications never rest.
            is_late = time.monotonic() - began > options.timeout
            if is_late and (
                count >= _ENOUGH_OF_A_STREAM or (self.oracle.may_rest and len(self.oracle.allowed) > 1)
            ):
                return
        if not self.oracle.may_rest:
            return
        flood = f"{_MAX_OUTPUTS_IN_A_ROW:,} outputs came without a pause, though each was allowed"
        raise Ending("inconclusive", flood, observed=self.bench.spell(self.oracle.events[-1]))

    def _fitting_wait(self, before_answer: bool) -> float:
        options, oracle, connection = self.bench.options, self.oracle, self.bench.connection
        if not oracle.may_rest or oracle.backlog > _MAX_BACKLOG:
            return options.timeout
        if self.bench.timers and not connection.has_clock:
            left = oracle.next_expiry(now := self._time.now()) - now
            if left < 2 * options.timeout:
                return min(options.pause, max(0, left) / 4)
        # Or a late output could be taken for the next input's answer.
        is_unproved = before_answer and self.stimuli and self.stimuli[-1] not in self.bench.waited_out
        if connection.is_prompt or is_unproved:
            return options.timeout
        if self._is_answered:
            return options.pause if self.is_patient else 0
        return options.timeout if self.is_patient and self.stimuli else options.pause

    def _listen(self, timeout: float, delay: float | None = None) -> bool:
        bench = self.bench
        bench.replay.space.watch.poll()
        data, when = self._time.receive(timeout, delay)
        is_whole = timeout == bench.options.timeout
        if data is None and is_whole and bench.connection.has_clock and not self.oracle.may_rest:
            data, when = self._time.receive_overdue(timeout)
        if data is None:
            if is_whole:
                self._judge(SILENCE, when)
                bench.waited_out.update(self.stimuli[-1:])
                self._is_at_rest = True
            return False
        try:
            output = bench.vocabulary.label(data, Sign.OUTPUT)
        except ValueError as error:
            raise Ending("failed", str(error), self._allowed(), f"{data!r:.200}") from None
        self._judge(output, when)
        self.heard.append(output)
        self._is_answered, self._is_at_rest = True, False
        return True

    def _judge(self, event: Label, when: Interval) -> None:
        oracle = self.oracle
        if oracle.accepts(event, when):
            return
        seen, self._offence = self.bench.spell(event), [] if event == SILENCE else [event]
        if oracle.doubt:
            raise Ending(
                "inconclusive", f"{seen} was not explained, but {oracle.doubt}", self._allowed(), seen
            )
        if oracle.objection:
            reason = f"{seen} at {when.latest:.2f} s is not allowed: {oracle.objection}"
            raise Ending("failed", reason, observed=seen, is_about_time=True, rests_on_time=True)
        reason = f"the specification does not allow {seen} here"
        raise Ending("failed", reason, self._allowed(), seen, rests_on_time=oracle.rests_on_time(event))

    def _allowed(self) -> tuple[str, ...]:
        return tuple(map(self.bench.spell, self.oracle.allowed))

    def play(self, actions: Iterable[Action], drawer: ValueDrawer | None = None) -> None:
        """Expect nothing in particular, and leave out the inputs that have lost their sense."""
        for action in actions:
            self.settle()
            if isinstance(action, Send):
                drawn = drawer.drawn(action.input, self.oracle.resting_place) if drawer else action.input
                if self.makes_sense(sent := action._replace(input=drawn)):
                    self.send(sent)
            elif action.delay is not None:
                self.wait(action.delay)
