"""Judging one test as it goes: what is allowed next, and how the specification explains what was seen."""

from collections.abc import Callable

from estelle.space.space import NodeId
from generators.observable.exchange import ExchangeFollower
from generators.observable.following import Fit, Layer, Link, Situation
from generators.observable.labels import SILENCE, Label

BUDGETS = (400, 3_200, 25_600)
"""Of nodes between two events. The next is used only where a verdict needs it."""
SECOND_OPINION = 150_000
"""The nodes, over all events, that may be visited to make sure of one mismatch."""


class Oracle:
    def __init__(self, followers: Callable[[int], ExchangeFollower]) -> None:
        """`followers` gives the one for each budget, which tests share."""
        self._followers = followers
        self._follower = followers(BUDGETS[0])
        self._replay = self._follower.replay
        self._front = self._follower.start()
        self._layers: list[Layer] = []
        self.events: list[Label] = []
        self.doubt = ""
        """Why the last event that was not accepted may be right all the same."""

    def accepts(self, event: Label) -> bool:
        """Whether the specification allows it. If not, it is not added to the events."""
        layer = self._follower.after(self._front, event)
        if not layer.shown:
            layer = self._reconsider(layer, event)
        if not layer.shown:
            doubts = filter(None, map(self._follower.doubts.get, [*self._layers, layer]))
            self.doubt = next(doubts, str(self._replay.space.stopped_starting or ""))
            return False
        self._layers.append(layer)
        self._front = layer.after
        self.events.append(event)
        return True

    def take_back(self) -> None:
        """Forget the last event, which was wrong for another reason."""
        self._front = self._layers.pop().before
        self.events.pop()

    def _reconsider(self, layer: Layer, event: Label) -> Layer:
        """Go through it all again with larger budgets, while nodes were left out and work is left."""
        for budget in BUDGETS[BUDGETS.index(self._follower.budget) + 1 :]:
            if layer.shown or all(each.is_complete for each in [*self._layers, layer]):
                break
            follower = self._followers(budget)
            end, front, layers = follower.visits + SECOND_OPINION, follower.start(), []
            for past in self.events:
                layers.append(follower.after(front, past))
                front = layers[-1].after
                if follower.visits > end or not front.nodes:
                    return layer
            self._follower, self._front, self._layers = follower, front, layers
            layer = follower.after(front, event)
        return layer

    @property
    def last_layer(self) -> Layer:
        return self._layers[-1]

    @property
    def is_lull(self) -> bool:
        """The last event was a silence that can be right only if hidden steps are still going round."""
        layer = self._layers[-1]
        is_sure = self.events[-1] == SILENCE and self._follower.is_lull(layer.before)
        return is_sure and all(each.is_complete for each in self._layers)

    @property
    def way_to_rest(self) -> Layer:
        return self._follower.after(self._front, SILENCE)

    @property
    def allowed(self) -> list[Label]:
        return self._follower.observations(self._front)

    @property
    def may_rest(self) -> bool:
        return SILENCE in self.allowed

    @property
    def likeliest(self) -> Situation:
        return next(iter(self._follower.costs(self._front)))

    @property
    def resting_place(self) -> NodeId:
        """Where the next input will probably be taken."""
        return next((link.target for link in self.way_to_rest.shown), self.likeliest).at

    @property
    def backlog(self) -> int:
        """The most messages that may be under way."""
        return max(len(node.waiting) + sum(map(len, node.owed)) for node in self._front.nodes)

    def could_take(self, label: Label) -> bool:
        return self._follower.could_take(self._front, label)

    def fit(self) -> Fit:
        """All the paths that explain the events, as far as all are known."""
        return self._follower.follow(self.events)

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
