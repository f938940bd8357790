"""Every path of a specification that fits a trace.

The paths form a graph in layers, one for each position of the trace. A *front* is where the specification
can be at a position, and a *layer* holds the links from one front to the next. Both are made once and
remembered, as in the subset construction, so a step that was met before costs one look-up.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from estelle.runtime.steps import Step
from estelle.space.space import ConfigurationId
from estelle.support.settings import Stopped
from generators.observable.replay import Arc, Offer, Replay

Symbol = TypeVar("Symbol", bound=Hashable)
_TOO_HIDDEN = "there are too many hidden steps to try them all (see --max-hidden and --timeouts idle)"


class Node(NamedTuple):
    configuration: ConfigurationId
    pending: tuple[Any, ...] = ()
    """What the last step did that a log has still to show."""


class Link(NamedTuple):
    source: Node
    arc: Arc | None
    """None where a log shows more of a step that was already taken."""
    target: Node


@dataclass(eq=False, slots=True)
class Front:
    nodes: frozenset[Node]
    layers: dict[Hashable, "Layer"] = field(default_factory=dict)
    """What follows it, by symbol."""
    entries: dict["Layer", "Layer"] = field(default_factory=dict)
    """For a layer, the part that leads here."""

    @property
    def configurations(self) -> list[ConfigurationId]:
        return sorted({node.configuration for node in self.nodes})


@dataclass(eq=False, slots=True)
class Layer:
    """Any number of hidden links, and then one shown link."""

    before: Front
    hidden: Sequence[Link]
    shown: Sequence[Link]
    after: Front
    is_complete: bool = True
    """No hidden step was left unexplored."""


class Fit(NamedTuple):
    """The paths that fit the first `len(layers)` positions of a trace, with no dead ends."""

    start: Front
    layers: list[Layer]
    refused: int | None = None
    """The first position that no path explains."""
    front: Front | None = None
    """Where the specification could be just before that."""
    doubt: str | None = None
    """Why some paths may be missing. With one, a refusal is not certain."""
    is_one_path: bool = False
    """Each layer is known to be a single link."""


Narrowing = Callable[[int, Layer], Layer]
"""Given a position and its layer of several links, the part of the layer to go on with."""


class Follower(ABC, Generic[Symbol]):
    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self._fronts: dict[frozenset[Node], Front] = {}

    @abstractmethod
    def layer(self, front: Front, symbol: Symbol) -> Layer: ...

    def front(self, nodes: Iterable[Node]) -> Front:
        key = frozenset(nodes)
        return self._fronts.get(key) or self._fronts.setdefault(key, Front(key))

    def follow(
        self, symbols: Iterable[Symbol], start: ConfigurationId | None = None, narrow: Narrowing | None = None
    ) -> Fit:
        """As far as the trace can be followed and no path is missed."""
        first = front = self.front(map(Node, self.replay.initial if start is None else [start]))
        layers: list[Layer] = []
        refused, doubt, is_one_path = None, None, len(first.nodes) == 1
        try:
            for symbol in symbols:
                layer = front.layers.get(symbol)
                if layer is None:
                    self.replay.space.watch.poll()
                    layer = front.layers[symbol] = self.layer(front, symbol)
                if len(layer.shown) != 1 or layer.hidden:
                    if not layer.is_complete:
                        doubt = _TOO_HIDDEN
                        break
                    if not layer.shown:
                        refused = len(layers)
                        break
                    layer = narrow(len(layers), layer) if narrow else layer
                    is_one_path = is_one_path and len(layer.shown) == 1 and not layer.hidden
                layers.append(layer)
                front = layer.after
        except Stopped as stop:
            doubt = str(stop)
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
        """With `blocks`, no step can follow a refusal."""
        super().__init__(replay)
        self._blocks = blocks
        self._fits = cache(lambda symbol, number: symbol.fits(replay.space.steps[number]))

    def layer(self, front: Front, symbol: Expected) -> Layer:
        arcs = self.replay.refusals if symbol.is_refusal else self.replay.arcs
        links = [
            Link(node, arc, Node(arc.target, (arc.step,) * (symbol.is_refusal and self._blocks)))
            for node in front.nodes
            if not node.pending
            for arc in arcs(node.configuration, symbol.offered)
            if arc.target >= 0 and self._fits(symbol, arc.number)
        ]
        return Layer(front, (), links, self.front([link.target for link in links]))
