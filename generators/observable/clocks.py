"""Judging the times of an exchange, along the paths that explain its messages.

Each node of a front gets intervals: when its last step can have been taken, and when each running timer can
have started. Where paths meet, their intervals are joined. That can only allow more, so an event for which no
node is left is wrong for certain. Times are seconds since the test began.
"""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cache
from math import inf
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from estelle.model.machines import Model
from estelle.runtime.instances import Instance
from estelle.runtime.start import known_instances
from estelle.runtime.steps import Firing
from estelle.space.space import NodeId, StepId
from estelle.support.diagnostics import InputError
from fcce_generators.observable.following import Fit, Layer, Link, Situation, by_source, first_shown
from fcce_generators.observable.labels import SILENCE, Label, Sign
from fcce_generators.observable.replay import Replay
from fcce_generators.options import TimeOptions

_UNITS = {
    ("hour", "h"): 3600.0,
    ("minute", "min"): 60.0,
    ("second", "sec", "s"): 1.0,
    ("millisecond", "msec", "ms"): 1e-3,
    ("microsecond", "usec", "us"): 1e-6,
}
_SECONDS = {name + plural: size for names, size in _UNITS.items() for name in names for plural in ("s", "")}
_LEAST_TOLERANCE = 0.1
_LATEST = attrgetter("latest")
_EXACT_JOINS = 8
"""After so many paths to one node, as round a cycle of hidden timers, its timers get their latest start."""


class Interval(NamedTuple):
    earliest: float
    latest: float

    def joined(self, other: Interval) -> Interval:
        return Interval(min(self.earliest, other.earliest), max(self.latest, other.latest))


def seconds_a_unit(model: Model) -> float | None:
    return _SECONDS.get((model.timescale or "seconds").lower())


class Scale(NamedTuple):
    """How the specification's delays become the seconds that an implementation is held to."""

    seconds_a_unit: float
    tolerance: float | None = None

    @classmethod
    def of(cls, model: Model, options: TimeOptions) -> Scale:
        if not (unit := seconds_a_unit(model)) and any(transition.delay for transition in model.transitions):
            known = ", ".join(f"{names[0]}s" for names in _UNITS)
            raise InputError(
                f"{model.source.name}: run cannot wait in timescale {model.timescale}; it knows {known}"
            )
        return cls((unit or 1) * options.time_factor, options.tolerance)

    def slack(self, seconds: float) -> float:
        return max(seconds / 4, _LEAST_TOLERANCE) if self.tolerance is None else self.tolerance

    def allowed(self, least: int, most: int | None) -> Interval:
        first, last = least * self.seconds_a_unit, inf if most is None else most * self.seconds_a_unit
        return Interval(max(0, first - self.slack(first)), last + self.slack(last))


class _Timer(NamedTuple):
    instance: Instance
    transition: Hashable
    choices: Hashable


class _Times(NamedTuple):
    step: Interval
    """Of the last step."""
    expiries: dict[_Timer, Interval]
    started: dict[_Timer, Interval]
    """The delays of those that the last step started."""
    due: float = inf
    """By when the output must come that the last timer led to."""

    @property
    def deadline(self) -> float:
        return min(map(_LATEST, self.expiries.values()), default=inf)

    def joined(self, other: _Times) -> _Times:
        expiries = {
            timer: self.expiries.get(timer, own).joined(own)
            for timer, own in (self.expiries | other.expiries).items()
        }
        return _Times(
            self.step.joined(other.step), expiries, self.started | other.started, max(self.due, other.due)
        )

    def widened(self, now: float, running: dict[_Timer, Interval]) -> _Times:
        """As if every timer had been started only now."""
        expiries = {
            timer: each._replace(latest=now + running[timer].latest if timer in running else inf)
            for timer, each in self.expiries.items()
        }
        return _Times(self.step._replace(latest=now), expiries, self.started)

    def still_at(self, time: float) -> _Times:
        """No further step was taken before this time."""
        return self._replace(step=Interval(*(max(each, time) for each in self.step)))


class Timers:
    """Which timers run in each configuration. The replay must let any of them fire first."""

    def __init__(self, replay: Replay, scale: Scale) -> None:
        self.replay, self.scale = replay, scale
        self.running = cache(self._running)
        self.effects = cache(self._effects)
        program = replay.space.program
        self.may_be_hidden = (
            program.settings.timeouts == "idle"
            or any(each.priority is not None for each in program.specification.transitions)
            or any(each.parent and each.parent.body.transitions for each in known_instances(program))
            or not program.is_static
        )
        """A running timer may have no step where other transitions must go first."""

    def _running(self, node: NodeId) -> dict[_Timer, Interval]:
        delays: dict[_Timer, Interval] = {}
        for firing in (firing for arc in self.replay.arcs(node, ()) for firing in arc.step):
            if timer := _timer_of(firing):
                assert firing.delay
                own = self.scale.allowed(*firing.delay)
                delays[timer] = delays.get(timer, own).joined(own)
        return delays

    def _effects(self, number: StepId) -> tuple[list[Label], list[_Timer], list[Instance]]:
        """The inputs that a step takes, the timers that it fires, and the instances that it creates."""
        step = self.replay.space.steps[number]
        return (
            self.replay.inputs(number),
            [timer for firing in step if (timer := _timer_of(firing))],
            [child for firing in step for child, _ in firing.born],
        )


def _timer_of(firing: Firing) -> _Timer | None:
    if not firing.delay or firing.input:
        return None
    return _Timer(firing.instance, firing.transition, firing.choices[: len(firing.transition.choices)])


class Clocks:
    """The times of one test."""

    def __init__(self, timers: Timers, start: Interval, lag: float = inf) -> None:
        """`lag` is how long steps may have been under way unheard when a silence ends."""
        self._timers, self._lag = timers, lag
        self._sent: dict[Label, list[Interval]] = defaultdict(list)
        self._times = {
            Situation(node): self._entering(node, start, {}, inf) for node in timers.replay.initial
        }
        self.is_lost = False
        """Some paths were left out, so nothing more is judged."""
        self._reached: tuple[object, dict[Situation, _Times]] = None, {}

    @property
    def situations(self) -> Collection[Situation]:
        """Where the specification can be, at the times that were seen."""
        return self._times.keys()

    def has_time_for(self, links: Iterable[Link], layer: Layer, now: float) -> bool:
        """Whether one of the links can have been taken by now, after the hidden steps of the layer."""
        reached, when = self._through_hidden(layer, now), Interval(now, now)
        return any(link.source in reached and self._after(reached[link.source], link, when) for link in links)

    def next_expiry(self, ahead: Layer, now: float) -> float:
        """The soonest that a timer may fire, if the hidden steps of this layer are taken."""
        reached = {} if self.is_lost else self._through_hidden(ahead, now)
        return min(
            (each.earliest for times in reached.values() for each in times.expiries.values()), default=inf
        )

    def objection(self, layer: Layer, event: Label, when: Interval) -> str:
        """Take in an event that came at some time in `when`, and say what is wrong with that time."""
        self.is_lost |= not layer.is_complete
        if self.is_lost:
            return ""
        if event.is_input:
            self._sent[event].append(when)
        before = self._through_hidden(layer, when.latest)
        after: dict[Situation, _Times] = {}
        missed = []
        for link in (link for link in layer.shown if link.source in before):
            # In a log, the link that shows the event is a step too.
            if not (
                times := self._after(before[link.source], link, when) if link.arc else before[link.source]
            ):
                missed += [limit] if (limit := before[link.source].deadline) < when.earliest else []
                continue
            if event.sign is Sign.OUTPUT:
                limit, times = times.due, _heard(times, when.latest)
            else:
                limit = inf if event.is_input else times.deadline
                times = times.still_at(when.earliest - self._lag) if event == SILENCE else times
            if when.earliest > limit:
                missed.append(limit)
            else:
                after[link.target] = after.get(link.target, times).joined(times)
        if after:
            self._times, self._reached = after, (None, {})
            return ""
        return f"a timer was due by {max(missed):.2f} s" if missed else "its timer cannot have expired yet"

    def _through_hidden(self, layer: Layer, now: float) -> dict[Situation, _Times]:
        if self._reached[0] == (layer, now):
            return self._reached[1]
        reached, leaving, joins = dict(self._times), by_source(layer.hidden), Counter[Situation]()
        pending, when = OrderedDict.fromkeys(reached), Interval(now, now)
        while pending:
            node, _ = pending.popitem(last=False)
            for link in leaving.get(node, ()):
                if not (times := self._after(reached[node], link, when)):
                    continue
                known = reached.get(link.target)
                times = known.joined(times) if known and known != times else times
                if times != known:
                    joins[link.target] += 1
                    if joins[link.target] > _EXACT_JOINS:
                        times = times.widened(now, self._timers.running(link.target.at))
                    reached[link.target] = times
                    pending[link.target] = None
        self._reached = (layer, now), reached
        return reached

    def _after(self, times: _Times, link: Link, when: Interval) -> _Times | None:
        """None if the step cannot have been taken by then, or only after some timer had to fire."""
        assert link.arc
        (earliest, latest), due, now = times.step, times.due, when.latest
        inputs, fired, born = self._timers.effects(link.arc.number)
        for label in inputs:
            waiting = link.source.waiting.count(label)
            sent = self._sent[label][-waiting] if waiting else when
            earliest, latest, due = max(earliest, sent.earliest), max(latest, sent.latest), inf
        for expiry in filter(None, map(times.expiries.get, fired)):
            earliest, latest = max(earliest, expiry.earliest), max(latest, expiry.latest)
            due = latest
        if earliest > min(now, times.deadline):
            return None
        kept = times.expiries
        if fired or born:
            kept = {t: each for t, each in kept.items() if t not in fired and t.instance not in born}
        return self._entering(link.target.at, Interval(earliest, min(latest, now)), kept, due)

    def _entering(self, node: NodeId, step: Interval, kept: dict[_Timer, Interval], due: float) -> _Times:
        running = self._timers.running(node)
        started = {timer: delay for timer, delay in running.items() if timer not in kept}
        expiries = {}
        for timer, delay in running.items():  # One that was hidden has been started by now, if not before.
            afresh = Interval(step.earliest + delay.earliest, step.latest + delay.latest)
            earliest, latest = kept.get(timer, afresh)
            expiries[timer] = Interval(earliest, afresh.latest if latest == inf else latest)
        if self._timers.may_be_hidden and not self._timers.replay.is_stable(node):
            # It may run on unseen, or start again, so only its earliest expiry is still known.
            expiries |= {t: each._replace(latest=inf) for t, each in kept.items() if t not in running}
        return _Times(step, expiries, started, due)


def _heard(times: _Times, now: float) -> _Times:
    """A slow implementation may have taken its step, and started its timers, only now."""
    later = {
        timer: Interval(each.earliest, max(each.latest, now + times.started[timer].latest))
        for timer, each in times.expiries.items()
        if timer in times.started
    }
    return _Times(times.step._replace(latest=now), times.expiries | later, times.started)


def first_mistimed(timers: Timers, fit: Fit, times: Sequence[float | None]) -> tuple[int, str] | None:
    """The first position of a log whose time no path allows, and why. The log may have begun at any time."""
    since = np.maximum.accumulate([-inf if time is None else time for time in times])
    until = np.minimum.accumulate([inf if time is None else time for time in reversed(times)])[::-1]
    clocks = Clocks(timers, Interval(-inf, until[0]))
    for position, (layer, *when) in enumerate(zip(fit.layers, since.tolist(), until.tolist(), strict=False)):
        if objection := clocks.objection(layer, _label_of(timers.replay, layer), Interval(*when)):
            return position, objection
    return None


def _label_of(replay: Replay, layer: Layer) -> Label:
    """The interaction that a layer of a log shows, as one of its paths has it."""
    source, arc, target = layer.shown[0]
    return next(
        label
        for label, rest in first_shown(replay.shown(arc.number) if arc else source.owed)
        if rest == target.owed
    )
