"""Judging one test as it goes: what is allowed next, and how the specification explains what was seen."""

from collections.abc import Callable, Iterator

from estelle.runtime.instances import Message
from fcce.runner.behaviour import Behaviour
from generators.observable.exchange import AsynchronousFollower, Event, owed
from generators.observable.following import Fit, Layer, Link, Node
from generators.observable.logs import Shown

BUDGETS = (400, 3_200, 25_600)
"""Of nodes between two events. The next is used only where a verdict needs it."""
SECOND_OPINION = 150_000
"""The nodes, over all events, that may be visited to make sure of one mismatch."""


class Tracker:
    def __init__(self, behaviour: Behaviour, followers: Callable[[int], AsynchronousFollower]) -> None:
        self._behaviour = behaviour
        self._followers = followers
        self._follower = followers(BUDGETS[0])
        self._front = self._follower.front(self._start)
        self._layers: list[Layer] = []
        self.events: list[Event] = []
        self.doubt = ""
        """Why the last event that was not accepted may be right all the same."""

    def accepts(self, event: Event) -> bool:
        """Whether the specification allows it. If not, it is not added to the events."""
        layer = self._follower.after(self._front, event)
        if not layer.shown:
            layer = self._reconsider(layer, event)
        if not layer.shown:
            doubts = filter(None, map(self._follower.doubts.get, [*self._layers, layer]))
            self.doubt = next(doubts, self._behaviour.space.stopped_starting or "")
            return False
        self._layers.append(layer)
        self._front = layer.after
        self.events.append(event)
        return True

    def _reconsider(self, layer: Layer, event: Event) -> Layer:
        """Go through it all again with larger budgets, while nodes were left out and work is left."""
        for budget in BUDGETS[BUDGETS.index(self._follower.budget) + 1 :]:
            if layer.shown or all(each.is_complete for each in [*self._layers, layer]):
                break
            follower = self._followers(budget)
            end, front, layers = follower.visits + SECOND_OPINION, follower.front(self._start), []
            for past in self.events:
                self._behaviour.space.watch.poll()
                layers.append(follower.after(front, past))
                front = layers[-1].after
                if follower.visits > end or not front.nodes:
                    return layer
            self._follower, self._front, self._layers = follower, front, layers
            layer = follower.after(front, event)
        return layer

    @property
    def _start(self) -> Iterator[Node]:
        return map(Node, self._behaviour.replay.initial)

    @property
    def may_rest(self) -> bool:
        return bool(self._follower.after(self._front, None).shown)

    @property
    def likeliest(self) -> Node:
        return next(iter(self._follower.costs(self._front)))

    @property
    def backlog(self) -> int:
        """The most messages that may be under way."""
        return max(len(node.pending) for node in self._front.nodes)

    def outputs(self) -> list[Message]:
        """Those that may come next."""
        return list(dict.fromkeys(filter(None, map(owed, self._follower.closure(self._front).costs))))

    def could_take(self, message: Message) -> bool:
        return self._follower.could_take(self._front, message)

    def fit(self) -> Fit:
        """All the paths that explain the events, as far as all are known."""
        return self._follower.follow(self.events)

    def witness(self, since: int = 0) -> tuple[Node, list[Link]]:
        """The first node and the hidden links of the simplest path for the events from that one on."""
        node, links = self.likeliest, []
        for layer in reversed(self._layers[since:]):
            node = next(link.source for link in layer.shown if link.target == node)
            entering = {link.target: link for link in reversed(layer.hidden)}
            while node not in layer.before.nodes:
                links.append(entering[node])
                node = entering[node].source
        return node, links[::-1]

    def log(self) -> list[Shown]:
        """The messages in an order in which the specification takes and makes them, with no race left.

        An ignored input is part of no step, so it is left out.
        """
        points, unheard = self._behaviour.points, self.likeliest.pending
        log: list[Shown] = []
        for _, arc, _ in self.witness()[1]:
            for firing in arc.step if arc else ():
                log += (Shown(True, message) for message in points.inputs((firing,)))
                log += (Shown(False, message) for message in points.outputs((firing,)))
        for _ in (message for message in unheard if not message.is_input):
            del log[max(position for position, shown in enumerate(log) if not shown.is_input)]
        return log

    def untaken(self) -> list[Shown]:
        """The inputs that the log stops short of."""
        return [shown for shown in self.likeliest.pending if shown.is_input]
