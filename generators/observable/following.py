"""Every path of a specification that fits a trace.

The paths form a graph in layers, one for each position of the trace. A *front* is where the specification
can be at a position, and a *layer* holds the links from one front to the next. Both are made once and
remembered, as in the subset construction, so a step that was met before costs one look-up.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import inf
from typing import NamedTuple

from estelle.runtime.instances import Offer
from estelle.runtime.steps import Step
from estelle.space.kernel.encoding import FAILED
from estelle.space.space import NodeId
from estelle.space.walks import Arc, Walk
from estelle.support.stops import Cause, Stop, Stopped
from fcce_generators.observable.labels import Label
from fcce_generators.observable.replay import Lanes, Replay

TOO_HIDDEN = Stop(Cause.HIDDEN_STEPS, "there are too many hidden steps to try them all")


class Situation(NamedTuple):
    at: NodeId
    owed: Lanes = ()
    """What the last step did that has not been seen yet."""
    waiting: tuple[Label, ...] = ()
    """What has been seen that no step has explained yet, such as an input that is still under way."""


class Link(NamedTuple):
    source: Situation
    arc: Arc | None
    """None where more is seen of a step that was already taken."""
    target: Situation


@dataclass(eq=False, slots=True)
class Front:
    nodes: frozenset[Situation]
    layers: dict[Hashable, Layer] = field(default_factory=dict)
    """What follows it, by symbol."""
    entries: dict[Layer, Layer] = field(default_factory=dict)
    """For a layer, the part that leads here."""

    @property
    def places(self) -> list[NodeId]:
        return sorted({node.at for node in self.nodes})


@dataclass(eq=False, slots=True)
class Layer:
    """Any number of hidden links, and then one shown link."""

    before: Front
    hidden: Sequence[Link]
    shown: Sequence[Link]
    after: Front
    is_complete: bool = True
    """No hidden step was left unexplored."""

    def way_from(self, first: Situation) -> list[Link]:
        """The fewest hidden links, and then a shown one. The layer must have no dead ends."""
        shown, leaving = by_source(self.shown), by_source(self.hidden)
        ways: dict[Situation, list[Link]] = {first: []}
        for node in (queue := [first]):
            if node in shown:
                break
            for link in leaving.get(node, ()):
                if link.target not in ways:
                    ways[link.target] = [*ways[node], link]
                    queue.append(link.target)
        return [*ways[node], shown[node][0]]


@dataclass
class Closure:
    """What a front can come to before anything more is seen."""

    costs: dict[Situation, int] = field(default_factory=dict)
    """The least that each node costs to reach, cheapest first."""
    tree: list[Link] = field(default_factory=list)
    """The last link of such a way to each node."""
    others: list[Link] = field(default_factory=list)
    blocked: list[Arc] = field(default_factory=list)
    """The steps on the way that are cut or fail."""
    too_dear: list[Link] = field(default_factory=list)
    """The links that the ceiling ruled out."""
    is_complete: bool = False


def by_source(links: Iterable[Link]) -> dict[Situation, list[Link]]:
    leaving: dict[Situation, list[Link]] = {}
    for link in links:
        leaving.setdefault(link.source, []).append(link)
    return leaving


def first_shown(lanes: Lanes) -> Iterator[tuple[Label, Lanes]]:
    """Each label that may be seen next, with what is then left."""
    for number, (label, *rest) in enumerate(lanes):
        yield label, (*lanes[:number], *([tuple(rest)] if rest else []), *lanes[number + 1 :])


def close(
    seeds: dict[Situation, int],
    moves: Callable[[list[Situation]], Iterable[tuple[Link, int]]],
    most: int,
    depth: int,
    ceiling: float = inf,
) -> Closure:
    """Follow hidden steps, cheapest first. `moves` gives the links that leave some nodes, with their prices.

    Hidden steps can go on for ever, as when a timer fills a queue. So the search stops at `most` nodes, or
    after `depth` rounds, and then the closure is not complete.
    A way that costs more than `ceiling` is no way.
    """
    closure, waiting = Closure(), defaultdict[int, list[tuple[Situation, Link | None]]](list)
    for node, cost in seeds.items():
        waiting[cost].append((node, None))
    while waiting:
        level = []
        for node, entry in waiting.pop(cost := min(waiting)):
            if node in closure.costs:
                closure.others += [entry] if entry else []
            elif len(closure.costs) == most or depth < 0:
                return closure
            else:
                closure.costs[node] = cost
                closure.tree += [entry] if entry else []
                level.append(node)
        depth -= 1
        for link, price in moves(level):
            if cost + price > ceiling:
                closure.too_dear.append(link)
            elif link.arc and link.arc.target < 0:
                closure.blocked.append(link.arc)
            else:
                waiting[cost + price].append((link.target, link))
    closure.is_complete = True
    return closure


class Fit(NamedTuple):
    """The paths that fit the first `len(layers)` positions of a trace, with no dead ends."""

    start: Front
    layers: list[Layer]
    refused: int | None = None
    """The first position that no path explains."""
    front: Front | None = None
    """Where the specification could be just before that."""
    doubt: Stop | None = None
    """Why some paths may be missing. With one, a refusal is not certain."""
    is_one_path: bool = False
    """Each layer is known to be a single link."""


Narrowing = Callable[[int, Layer], Layer]
"""Given a position and its layer of several links, the part of the layer to go on with."""


class Follower[Symbol: Hashable](ABC):
    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self._fronts: dict[frozenset[Situation], Front] = {}
        self._way_from = cache(Layer.way_from)

    @abstractmethod
    def layer(self, front: Front, symbol: Symbol) -> Layer: ...

    def front(self, nodes: Iterable[Situation]) -> Front:
        key = frozenset(nodes)
        return self._fronts.get(key) or self._fronts.setdefault(key, Front(key))

    def start(self, only: NodeId | None = None) -> Front:
        return self.front(map(Situation, self.replay.initial if only is None else [only]))

    def after(self, front: Front, symbol: Symbol) -> Layer:
        if symbol not in front.layers:
            self.replay.space.watch.poll()
            front.layers[symbol] = self.layer(front, symbol)
        return front.layers[symbol]

    def walk(self, fit: Fit, id: str = "") -> Walk:
        """One of the paths that fit, with the fewest hidden steps at each position."""
        node = first = min(fit.start.nodes, default=Situation(FAILED))
        links: list[Link] = []
        for layer in fit.layers:
            links += layer.shown if fit.is_one_path else self._way_from(layer, node)
            node = links[-1].target
        return Walk.of(self.replay.space, first.at, (link.arc for link in links if link.arc), id)

    def follow(
        self, symbols: Iterable[Symbol], start: NodeId | None = None, narrow: Narrowing | None = None
    ) -> Fit:
        """As far as the trace can be followed and no path is missed."""
        first = front = self.start(start)
        layers: list[Layer] = []
        refused, doubt, is_one_path = None, None, len(first.nodes) == 1
        try:
            for symbol in symbols:
                layer = front.layers.get(symbol) or self.after(front, symbol)
                if len(layer.shown) != 1 or layer.hidden:
                    if not layer.is_complete:
                        doubt = TOO_HIDDEN
                        break
                    if not layer.shown:
                        refused = len(layers)
                        break
                    layer = narrow(len(layers), layer) if narrow else layer
                    is_one_path = is_one_path and len(layer.shown) == 1 and not layer.hidden
                layers.append(layer)
                front = layer.after
        except Stopped as stopped:
            doubt = stopped.stop
        if layers and not is_one_path:
            first = self._prune(layers)
        return Fit(first, layers, refused, front, doubt or self.replay.space.stopped_starting, is_one_path)

    def _prune(self, layers: list[Layer]) -> Front:
        """Drop the links that do not lead to the end. Gives what is left of the first front."""
        ends, pruned = layers[-1].after, []
        for layer in reversed(layers):
            part = ends.entries.get(layer) or self.leading_to(layer, ends)
            pruned.append(part)
            ends = part.before
        layers[:] = reversed(pruned)
        return ends

    def leading_to(self, layer: Layer, ends: Front) -> Layer:
        if layer not in ends.entries:
            shown = [link for link in layer.shown if link.target in ends.nodes]
            live = {link.source for link in shown}
            entering = defaultdict(list)
            for link in layer.hidden:
                entering[link.target].append(link.source)
            queue = list(live)
            for node in queue:
                queue += (fresh := set(entering[node]) - live)
                live |= fresh
            hidden = [link for link in layer.hidden if link.target in live]
            ends.entries[layer] = Layer(self.front(live & layer.before.nodes), hidden, shown, ends)
        return ends.entries[layer]


@dataclass(eq=False)
class Expected:
    """What a trace says of one step."""

    fits: Callable[[Step], bool]
    offered: Offer
    is_refusal: bool = False


class StepFollower(Follower[Expected]):
    """For traces that name every step."""

    def __init__(self, replay: Replay, *, blocks: bool = False) -> None:
        """With `blocks`, a refused input stays at its point, and no step can follow."""
        super().__init__(replay)
        self._blocks = blocks
        self._fits = cache(lambda symbol, number: symbol.fits(replay.space.steps[number]))

    def layer(self, front: Front, symbol: Expected) -> Layer:
        arcs = self.replay.refusals if symbol.is_refusal else self.replay.arcs
        stays = symbol.is_refusal and self._blocks
        links = [
            Link(node, arc, Situation(arc.target, (), self.replay.shown(arc.number)[0] if stays else ()))
            for node in front.nodes
            if not node.waiting
            for arc in arcs(node.at, symbol.offered)
            if arc.target >= 0 and self._fits(symbol, arc.number)
        ]
        return Layer(front, (), links, self.front([link.target for link in links]))
