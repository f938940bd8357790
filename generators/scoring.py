"""The one scorer: what the paths that fit a trace are all certain to meet.

Each criterion's monitor runs through the layers of a Fit. Where several paths are open, a *belief* holds, for
each node and monitor state, what every path to it has met. Whatever all of them share is credited and
dropped, so beliefs stay small and recur, and each reaction to a layer is worked out once.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from estelle.runtime.start import Start
from estelle.space.digraph import Int32s
from estelle.space.space import ConfigurationId
from generators.criteria.base import OUTSIDE, Move, Requirements
from generators.following import Expected, Fit, Layer, Link, Node, StepFollower
from generators.locating import Locator
from generators.replay import Replay
from generators.study import Study

Held = dict[tuple[Node, Hashable], frozenset[int]]
"""For each node and monitor state, what all paths to it have met that is not credited yet."""
_NOTHING: frozenset[int] = frozenset()


@dataclass(eq=False, slots=True)
class _Belief:
    held: Held
    reactions: dict[Layer, tuple["_Belief", Collection[int]]] = field(default_factory=dict)


class _Monitor:
    def __init__(self, requirements: Requirements, scorer: "Scorer") -> None:
        self._requirements = requirements
        self._scorer = scorer
        self._beliefs: dict[Hashable, _Belief] = {}
        self._begin = cache(self._beginning)

    def met(self, fit: Fit, is_planned: bool) -> Int32s:
        belief, at_start = self._begin(fit.start.nodes, is_planned)
        met = set(at_start)
        for layer in fit.layers:
            reaction = belief.reactions.get(layer)
            if reaction is None:
                reaction = belief.reactions[layer] = self._react(belief.held, layer)
            belief, more = reaction
            if more:
                met.update(more)
        return np.sort(np.fromiter(met, np.int32, len(met)))

    def _beginning(self, nodes: frozenset[Node], is_planned: bool) -> tuple[_Belief, Collection[int]]:
        """Several outcomes of initialisation can give one configuration. A plan means the first."""
        held: Held = {}
        for node in nodes:
            for start in self._scorer.starts[node.configuration][: 1 if is_planned else None]:
                state, met = self._requirements.begin(start, self._scorer.locator.configuration(node[0]))
                _meet(held, (node, state), frozenset(met))
        return self._settle(held)

    def _react(self, held: Held, layer: Layer) -> tuple[_Belief, Collection[int]]:
        if layer.hidden:
            held = self._through_hidden(held, layer.hidden)
        after: Held = {}
        leaving = _by_source(layer.shown)
        for (node, state), met in held.items():
            for link in leaving.get(node, ()):
                _meet(after, *self._advance(state, met, link))
        return self._settle(after)

    def _through_hidden(self, held: Held, links: Sequence[Link]) -> Held:
        held, leaving, queue = dict(held), _by_source(links), list(held)
        for key in queue:
            for link in leaving.get(key[0], ()):
                target, met = self._advance(key[1], held[key], link)
                if _meet(held, target, met):
                    queue.append(target)
        return held

    def _advance(
        self, state: Hashable, met: frozenset[int], link: Link
    ) -> tuple[tuple[Node, Hashable], frozenset[int]]:
        if link.arc is None:
            return (link.target, state), met
        state, more = self._requirements.advance(state, self._scorer.move(link))
        return (link.target, state), met.union(more)

    def _settle(self, held: Held) -> tuple[_Belief, Collection[int]]:
        certain = frozenset.intersection(*held.values()) if held else _NOTHING
        held = {key: met - certain for key, met in held.items()}
        key = frozenset(held.items())
        return self._beliefs.get(key) or self._beliefs.setdefault(key, _Belief(held)), certain


def _by_source(links: Iterable[Link]) -> dict[Node, list[Link]]:
    leaving: dict[Node, list[Link]] = {}
    for link in links:
        leaving.setdefault(link.source, []).append(link)
    return leaving


def _meet(held: Held, key: tuple[Node, Hashable], met: frozenset[int]) -> bool:
    """Add a path to `key`. Says whether that changed anything."""
    old = held.get(key)
    if old is not None and old <= met:
        return False
    held[key] = met if old is None else old & met
    return True


class Scorer:
    """Scores on a study's graph what is replayed in a space of its own, which knows no bounds."""

    def __init__(self, study: Study, replay: Replay) -> None:
        for subject in study.subjects:
            subject.require_countable()
        self.replay = replay
        self.follower = StepFollower(replay)
        self.locator = Locator(study.graph, replay.space)
        self.starts: dict[ConfigurationId, list[Start]] = defaultdict(list)
        for start, number in replay.space.starts:
            self.starts[number].append(start)
        self._monitors = [_Monitor(subject.requirements, self) for subject in study.subjects]
        self._moves: dict[tuple[int, int, int], Move] = {}
        self._narrowed = cache(self._narrow)
        self._is_outside = cache(self._leaves_graph)

    def move(self, link: Link) -> Move:
        source, arc = link.source.configuration, link.arc
        assert arc
        key = source, arc.number, arc.target
        return self._moves.get(key) or self._moves.setdefault(key, self.locator.move(source, arc))

    def follow_plan(self, steps: Sequence[Expected], start: int | None, targets: Sequence[int | None]) -> Fit:
        """A plan's numbers pick among the paths that fit. If they lead nowhere, they are ignored."""
        first = start if start in self.replay.initial else None
        fit = self.follower.follow(steps, first, partial(self._pick, targets) if targets else None)
        return fit if fit.refused is None else self.follower.follow(steps)

    def _pick(self, targets: Sequence[int | None], position: int, layer: Layer) -> Layer:
        return self._narrowed(layer, targets[position])

    def _narrow(self, layer: Layer, target: int | None) -> Layer:
        nodes = [n for n in layer.after.nodes if self.locator.configuration(n.configuration) == target]
        return self.follower.leading_to(layer, self.follower.front(nodes)) if nodes else layer

    def met(self, fit: Fit, *, is_planned: bool = False) -> list[Int32s]:
        """For each of the study's subjects, the numbers of the requirements that every path meets."""
        return [monitor.met(fit, is_planned) for monitor in self._monitors]

    def steps_outside(self, fit: Fit) -> int:
        """At how many positions every path takes a step that is no edge of the graph."""
        return sum(map(self._is_outside, fit.layers))

    def _leaves_graph(self, layer: Layer) -> bool:
        return all(link.arc and self.move(link).edge == OUTSIDE for link in layer.shown)
