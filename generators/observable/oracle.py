"""Judging one test as it goes: what is allowed next, and how the specification explains what was seen.

Where times are judged, a timer fires only if there was time for it. That keeps the explanations few, though
with any timeouts a hidden timer could fill a queue without end.
"""

from collections.abc import Callable, Sequence
from copy import copy
from math import inf

from estelle.space.space import NodeId
from fcce_generators.observable.clocks import Clocks, Interval, Timers
from fcce_generators.observable.exchange import ExchangeFollower, Timed, timed
from fcce_generators.observable.following import Fit, Layer, Link, Situation
from fcce_generators.observable.labels import SILENCE, Label

BUDGETS = (400, 3_200, 25_600)
"""Of nodes between two events. The next is used only where a verdict needs it."""
SECOND_OPINION = 150_000
"""The nodes, over all events, that may be visited to make sure of one mismatch."""
_STRAINED = 500
_TIMEOUTS = (0, 1, 2, 4, 8, 16)
_ANY_TIME = Interval(0, inf)


class Oracle:
    def __init__(
        self,
        followers: Callable[[int], ExchangeFollower],
        timers: Timers | None = None,
        start: Interval = _ANY_TIME,
        lag: float = inf,
    ) -> None:
        """`followers` gives the one for each budget, which tests share. With `timers`, times are judged."""
        self._followers, self._timers, self._start, self._lag = followers, timers, start, lag
        self._begin(BUDGETS[0])
        self.doubt = ""
        """Why the last event that was not accepted may be right all the same."""
        self.objection = ""
        """What was wrong with its time, if it was right but for that."""

    def _begin(self, budget: int) -> None:
        self._follower = self._followers(budget)
        self._replay, self._front = self._follower.replay, self._follower.start()
        self._clocks = Clocks(self._timers, self._start, self._lag) if self._timers else None
        self._layers: list[Layer] = []
        self._symbols: list[Label | Timed] = []
        self._doubts: list[str] = []
        self._is_whole, self.had_lull = True, False
        """There was a silence that can be right only if hidden steps were still going round."""
        self.events: list[Label] = []
        self.times: list[Interval] = []

    def accepts(self, event: Label, when: Interval = _ANY_TIME) -> bool:
        """Whether the specification allows it. If not, it is not added to the events."""
        if (refusal := self._take(event, when)) and not (self._is_whole and refusal.is_complete):
            refusal = self._reconsider(refusal, event, when)
        if refusal:
            doubts = [*self._doubts, self._follower.doubts.get(refusal), self._replay.space.stopped_starting]
            self.doubt = str(next(filter(None, doubts), ""))
        return not refusal

    def _take(self, event: Label, when: Interval) -> Layer | None:
        """Gives the layer that was tried, if that does not allow the event."""
        follower, clocks, self.objection = self._follower, self._clocks, ""
        layer = follower.after(self._front, symbol := self._symbol(event, when.latest))
        if not layer.shown:
            if symbol != event and follower.after(self._front, event).shown:
                self.objection = "its timer cannot have expired yet"
            return layer
        if clocks and (objection := clocks.objection(layer, event, when)):
            self.objection = objection
            return layer
        self._is_whole &= layer.is_complete
        self.had_lull |= self._is_whole and layer in follower.lulls
        self._doubts += filter(None, [follower.doubts.get(layer)])
        if clocks and not clocks.is_lost:
            layer = follower.narrowed(layer, clocks.situations)
        self._front = layer.after
        self._layers.append(layer)
        self._symbols.append(symbol)
        self.events.append(event)
        self.times.append(when)
        return None

    def _symbol(self, event: Label, now: float) -> Label | Timed:
        """With the fewest timeouts before it that leave out none for which there was time."""
        clocks, follower = self._clocks, self._follower
        for timeouts in _TIMEOUTS if clocks and not (clocks.is_lost or event.is_input) else ():
            assert clocks
            layer = follower.after(self._front, Timed(event, timeouts))
            if not layer.is_complete or not clocks.has_time_for(follower.later_timeouts[layer], layer, now):
                return Timed(event, timeouts)
        return event

    def _reconsider(self, refusal: Layer, event: Label, when: Interval) -> Layer | None:
        """Go through it all again with larger budgets, while nodes were left out and work is left."""
        for budget in BUDGETS[BUDGETS.index(self._follower.budget) + 1 :]:
            again = copy(self)
            again._begin(budget)
            end = again._follower.visits + SECOND_OPINION
            for past in zip(self.events, self.times, strict=True):
                if again._take(*past) or again._follower.visits > end:
                    return refusal
            found = again._take(event, when)
            vars(self).update(vars(again))
            if not found or (self._is_whole and found.is_complete):
                return found
            refusal = found
        return refusal

    def rests_on_time(self, event: Label) -> bool:
        """Whether an event that was not accepted might have been, had the times been others."""
        return bool(self._clocks) and self._follower.follow([*self.events, event]).refused is None

    def next_expiry(self, now: float) -> float:
        """The soonest that a timer may fire."""
        return self._clocks.next_expiry(self.way_to_rest, now) if self._clocks else inf

    @property
    def _timeouts(self) -> int | None:
        """What there is time for at once."""
        return 0 if self._clocks and not self._clocks.is_lost else None

    @property
    def way_to_rest(self) -> Layer:
        return self._follower.after(self._front, timed(SILENCE, self._timeouts))

    @property
    def steps_ahead(self) -> Sequence[Link]:
        """Those that can come before anything more is heard, after a timer too."""
        return self._follower.after(self._front, timed(SILENCE, None if self._timeouts is None else 1)).hidden

    @property
    def allowed(self) -> list[Label]:
        """Now, or after some timers."""
        return self._follower.observations(self._front, None if self._timeouts is None else _TIMEOUTS[2])

    @property
    def may_rest(self) -> bool:
        return bool(self.way_to_rest.shown)

    @property
    def may_be_idle(self) -> bool:
        """It can come to rest with no timer running. Only where times are judged."""
        timers = self._timers
        return bool(timers and not all(timers.running(link.target.at) for link in self.way_to_rest.shown))

    @property
    def likeliest(self) -> Situation:
        return next(iter(self._follower.costs(self._front)))

    @property
    def resting_place(self) -> NodeId:
        """Where the next input will probably be taken."""
        return next((link.target for link in self.way_to_rest.shown), self.likeliest).at

    @property
    def is_strained(self) -> bool:
        """The explanations have grown so many that each event takes long, or some were left out."""
        return not self._is_whole or any(len(layer.hidden) > _STRAINED for layer in self._layers[-1:])

    @property
    def backlog(self) -> int:
        """The most messages that may be under way."""
        return max(len(node.waiting) + sum(map(len, node.owed)) for node in self._front.nodes)

    def could_take(self, label: Label) -> bool:
        return self._follower.could_take(self._front, label, None if self._timeouts is None else _TIMEOUTS[1])

    def fit(self) -> Fit:
        """All the paths that explain the events, as far as all are known."""
        return self._follower.follow(self._symbols, narrow=lambda position, _: self._layers[position])

    def explanation(self, since: int = 0) -> tuple[Situation, list[Link]]:
        """The first node and the hidden links of the simplest path for the events from that one on."""
        node, links = self.likeliest, []
        for layer in reversed(self._layers[since:]):
            node = next(link.source for link in layer.shown if link.target == node)
            entering = {link.target: link for link in reversed(layer.hidden)}
            while node not in layer.before.nodes:
                links.append(entering[node])
                node = entering[node].source
        return node, links[::-1]

    def log(self) -> list[Label]:
        """The messages in an order in which the specification takes and makes them, with no race left.

        A dropped input is part of no step, so it is left out.
        """
        arcs = (link.arc for link in self.explanation()[1] if link.arc and link.arc.step)
        log = [label for arc in arcs for lane in self._replay.shown(arc.number) for label in lane][::-1]
        for unheard in (label for lane in self.likeliest.owed for label in lane):
            log.remove(unheard)
        return log[::-1]
