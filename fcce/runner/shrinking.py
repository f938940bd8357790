"""Shrinking a failure by delta debugging: fewer inputs and smaller values, with the same verdict."""

import time
from collections.abc import Iterable, Iterator
from itertools import cycle, islice

from estelle.space.space import NodeId
from estelle.support.stops import Stopped
from fcce.runner.session import Bench, Session
from fcce_generators.observable.actions import Action, Send, Wait, actions_of
from fcce_generators.observable.labels import Label
from fcce_generators.strategies.drawing import ValueDrawer
from fcce_generators.strategies.routes import Router

_ROUTE_SEARCH = 20_000
_SHORT = 24
"""From a sequence this short, every run of inputs is taken out in turn."""

Candidate = tuple[Action, ...]

_REPEATS = 100


class Shrinker:
    def __init__(self, bench: Bench, drawer: ValueDrawer) -> None:
        self.interruption: BaseException | None = None
        """Held back, so that the failure in hand is not lost. The caller must raise it before it goes on."""
        self._bench, self._drawer = bench, drawer
        self._seconds_left = bench.options.shrink_time
        self._tried: dict[Candidate, Session | None] = {}
        self._routes: dict[NodeId, Candidate | None] = {}

    def shrink(self, session: Session) -> tuple[Session, bool]:
        """The shortest session found, and whether the search came to its end in time."""
        deadline = time.monotonic() + self._seconds_left
        try:
            candidates = self._candidates(session)
            while (candidate := next(candidates, None)) is not None:
                if time.monotonic() >= deadline:
                    return session, False
                if (other := self._run(candidate)) and _is_better(other, session):
                    session, candidates = other, self._candidates(other)
            return session, True
        except (Stopped, KeyboardInterrupt) as stop:
            self.interruption = stop
            return session, False
        finally:
            self._seconds_left = deadline - time.monotonic()

    def repeat(self, session: Session) -> Session | None:
        """Another that fails by a time. Hidden choices seldom recur at once, so its end is tried often."""
        tails = [*self._tails(session), _plain(action for _, action in session.stimuli)]
        short = [tail for tail in tails if len(tail) <= _SHORT]
        sessions = map(self._play, islice(cycle(short), _REPEATS))
        return next((each for each in sessions if each.ending and each.ending.rests_on_time), None)

    def _play(self, candidate: Candidate) -> Session:
        return self._bench.session(lambda each: each.play(candidate), is_patient=True)

    def _run(self, candidate: Candidate) -> Session | None:
        if candidate not in self._tried:
            session = self._play(candidate)
            self._tried[candidate] = session if session.ending else None
        return self._tried[candidate]

    def _tails(self, session: Session) -> Iterator[Candidate]:
        """A fault mostly lies in the last few steps, whatever the way to them."""
        actions = _plain(action for _, action in session.stimuli)
        for kept in (n for n in (1, 2, 3, *(1 << bits for bits in range(2, 32))) if n < len(actions)):
            route = self._route(session.stimuli[-kept][0])
            if route is not None and len(route) + kept < len(actions):
                yield route + actions[-kept:]

    def _candidates(self, session: Session) -> Iterator[Candidate]:
        places, actions = [place for place, _ in session.stimuli], _plain(a for _, a in session.stimuli)
        size = len(actions)
        yield from self._tails(session)
        # Then cut out loops, longest first, and last of all any stretch of inputs.
        last = {place: position for position, place in enumerate(places)}
        loops = {(places.index(place), end) for place, end in last.items()} if size <= _ROUTE_SEARCH else ()
        for first, end in sorted(loops, key=lambda loop: (loop[0] - loop[1], loop)):
            if first < end:
                yield actions[:first] + actions[end:]
        is_short = size <= _SHORT
        lengths = range(size, 0, -1) if is_short else (size >> n for n in range(1, size.bit_length()))
        for length in lengths:
            for first in range(0, size - length + 1, 1 if is_short else length):
                yield actions[:first] + actions[first + length :]
        for position, action in enumerate(actions if is_short else ()):
            if isinstance(action, Send) and self._drawer.can_draw(action.input):
                for smaller in filter(
                    self._bench.replay.interface.message, _with_smaller_values(action.input)
                ):
                    yield (*actions[:position], action._replace(input=smaller), *actions[position + 1 :])

    def _route(self, goal: NodeId) -> Candidate | None:
        replay = self._bench.replay
        if goal in replay.initial:
            return ()
        if goal not in self._routes:
            starts = [(start, None) for start in replay.initial]
            route = Router(replay).route(starts, lambda _, __, arc: (None, arc.target == goal), _ROUTE_SEARCH)
            self._routes[goal] = (
                None if route is None else _plain(actions_of(replay, route, self._bench.options.blocks))
            )
        return self._routes[goal]


def _plain(actions: Iterable[Action]) -> Candidate:
    """The inputs and waits alone, without the outputs that a plan expects."""
    return tuple(
        each._replace(is_racing=False) if isinstance(each, Send) else Wait(each.delay)
        for each in actions
        if isinstance(each, Send) or each.delay is not None
    )


def _with_smaller_values(label: Label) -> Iterator[Label]:
    """One value at a time: zero, the powers of two, and then ever nearer to what it was."""
    for place, value in enumerate(label.values):
        if type(value) is int:
            size, bits = abs(value), range(abs(value).bit_length())
            for smaller in dict.fromkeys([0, *(1 << n for n in bits), *(size - (size >> n) for n in bits)]):
                if smaller < size:
                    signed = smaller if value > 0 else -smaller
                    yield label._replace(values=(*label.values[:place], signed, *label.values[place + 1 :]))


def _size(session: Session) -> tuple[int, int]:
    values = (value for _, each in session.stimuli if isinstance(each, Send) for value in each.input.values)
    return len(session.stimuli), sum(abs(value) for value in values if type(value) is int)


def _is_better(other: Session, session: Session) -> bool:
    return other.failure == session.failure and _size(other) < _size(session)
