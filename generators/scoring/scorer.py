"""The one scorer: what the paths that fit a trace are all certain to meet.

Each criterion's monitor runs through the layers of a Fit. Where several paths are open, a *belief* holds, for
each node and monitor state, what every path to it has met. Whatever all of them share is credited and
dropped, so beliefs stay small and recur, and each reaction to a layer is worked out once.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from estelle.graph.digraph import Int32s
from estelle.runtime.instances import Message, Offer
from estelle.runtime.start import Start
from estelle.runtime.steps import Refusal, Step
from estelle.space.probes import probe
from estelle.space.space import NodeId
from estelle.support.stops import Stopped
from fcce_generators.covering.model import CoverageModel
from fcce_generators.covering.requirements import OUTSIDE, Move, Requirements, Seen
from fcce_generators.observable.following import (
    Expected,
    Fit,
    Layer,
    Link,
    Situation,
    StepFollower,
    by_source,
)
from fcce_generators.observable.replay import Replay
from fcce_generators.scoring.locating import Locator

Inputs = tuple[Message, ...]
Paired = tuple[Situation, Hashable]
"""A node of the fit with a state of the monitor."""
Held = dict[Paired, frozenset[int]]
"""For each pair, what all paths to it have met that is not credited yet."""
_NOTHING: frozenset[int] = frozenset()


@dataclass(eq=False, slots=True)
class _Belief:
    held: Held
    reactions: dict[Layer, tuple[_Belief, Collection[int]]] = field(default_factory=dict)


class _Monitor:
    def __init__(self, requirements: Requirements, scorer: Scorer) -> None:
        self._requirements = requirements
        self._scorer = scorer
        self._beliefs: dict[Hashable, _Belief] = {}
        self._begin = cache(self._beginning)
        self._met_alone = cache(self._meets_alone)

    def met(self, fit: Fit, outcome: int | None) -> Int32s:
        belief, at_start = self._begin(fit.start.nodes, outcome)
        met = set(at_start)
        if fit.is_one_path and self._requirements.is_memoryless:
            met.update(*map(self._met_alone, set(fit.layers)))
        else:
            self._follow(belief, fit.layers, met)
        return np.sort(np.fromiter(met, np.int32, len(met)))

    def _meets_alone(self, layer: Layer) -> Collection[int]:
        link = layer.shown[0]
        return self._scorer.advance(self._requirements, None, link)[1] if link.arc else ()

    def _follow(self, belief: _Belief, layers: list[Layer], met: set[int]) -> None:
        for layer in layers:
            reaction = belief.reactions.get(layer)
            if reaction is None:
                reaction = belief.reactions[layer] = self._react(belief.held, layer)
            belief, more = reaction
            if more:
                met.update(more)

    def _beginning(self, nodes: frozenset[Situation], outcome: int | None) -> tuple[_Belief, Collection[int]]:
        """Several outcomes of initialisation can give one configuration. A plan says which."""
        held: Held = {}
        for node in nodes:
            starts = self._scorer.starts[node.at]
            for start in (outcome is not None and starts[outcome : outcome + 1]) or starts:
                state, met = self._scorer.begin(self._requirements, start, node.at)
                _meet(held, (node, state), frozenset(met))
        return self._settle(held)

    def _react(self, held: Held, layer: Layer) -> tuple[_Belief, Collection[int]]:
        if len(held) == len(layer.shown) == 1 and not layer.hidden:
            # One path, as nearly always: all that it meets is certain.
            key, met = self._advance(next(iter(held))[1], _NOTHING, layer.shown[0])
            return self._beliefs.get(key) or self._beliefs.setdefault(key, _Belief({key: _NOTHING})), met
        if layer.hidden:
            held = self._through_hidden(held, layer.hidden)
        after: Held = {}
        leaving = by_source(layer.shown)
        for (node, state), met in held.items():
            for link in leaving.get(node, ()):
                _meet(after, *self._advance(state, met, link))
        return self._settle(after)

    def _through_hidden(self, held: Held, links: Sequence[Link]) -> Held:
        held, leaving, queue = dict(held), by_source(links), list(held)
        for key in queue:
            for link in leaving.get(key[0], ()):
                target, met = self._advance(key[1], held[key], link)
                if _meet(held, target, met):
                    queue.append(target)
        return held

    def _advance(self, state: Hashable, met: frozenset[int], link: Link) -> tuple[Paired, frozenset[int]]:
        if link.arc is None:
            return (link.target, state), met
        state, more = self._scorer.advance(self._requirements, state, link)
        return (link.target, state), met.union(more)

    def _settle(self, held: Held) -> tuple[_Belief, Collection[int]]:
        certain = frozenset.intersection(*held.values()) if held else _NOTHING
        held = {key: met - certain for key, met in held.items()}
        key = frozenset(held.items())
        return self._beliefs.get(key) or self._beliefs.setdefault(key, _Belief(held)), certain


def _meet(held: Held, key: Paired, met: frozenset[int]) -> bool:
    """Add a path to `key`. Says whether that changed anything."""
    old = held.get(key)
    if old is not None and old <= met:
        return False
    held[key] = met if old is None else old & met
    return True


class Scorer:
    """Scores replayed traces against a coverage model. The replay has its own space, without bounds."""

    def __init__(self, model: CoverageModel, replay: Replay) -> None:
        for subject in model.subjects:
            subject.require_countable()
        self.replay = replay
        self._graph_size = len(model.graph.edge_steps)
        self.follower = StepFollower(replay, blocks=model.options.blocks)
        self.locator = Locator(model.graph, replay.space)
        self.starts: dict[NodeId, list[Start]] = defaultdict(list)
        for start, number in replay.space.starts:
            self.starts[number].append(start)
        self._monitors = [_Monitor(subject.requirements, self) for subject in model.subjects]
        self._moves: dict[tuple[int, int, int], Move] = {}
        self._probes = cache(self._probe)
        self._narrowed = cache(self._narrow)
        self._is_outside = cache(self._leaves_graph)

    def begin(self, requirements: Requirements, start: Start, configuration: NodeId) -> Seen:
        state, met = requirements.begin(start, self.locator.node(configuration))
        return state, [*met, *self._at_guards(requirements, state, configuration, ())]

    def advance(self, requirements: Requirements, state: Hashable, link: Link) -> Seen:
        """The guards that see the step's inputs, the step itself, and the guards at its target."""
        assert link.arc
        step, source = link.arc.step, link.source.at
        if isinstance(step, Refusal):
            return state, self._at_guards(requirements, state, source, (step.message,))
        after, met = requirements.advance(state, self.move(link))
        if not requirements.watches_guards:
            return after, met
        inputs = tuple(firing.input for firing in step if firing.input)
        seeing = self._at_guards(requirements, state, source, inputs) if inputs else ()
        return after, [*seeing, *met, *self._at_guards(requirements, after, link.arc.target, ())]

    def _at_guards(
        self, requirements: Requirements, state: Hashable, source: NodeId, inputs: Inputs
    ) -> Collection[int]:
        if not requirements.watches_guards:
            return ()
        return requirements.at_guards(state, self._probes(source, inputs))

    def _probe(self, source: NodeId, inputs: Inputs) -> Step:
        space = self.replay.space
        return tuple(space.steps[number][0] for number in probe(space, [source], inputs).steps.tolist())

    def move(self, link: Link) -> Move:
        source, arc = link.source.at, link.arc
        assert arc
        key = source, arc.number, arc.target
        return self._moves.get(key) or self._moves.setdefault(key, self.locator.move(source, arc))

    def anticipate(self, offers: Collection[Offer], steps: int) -> None:
        """For traces long enough to see most of the graph, it is quicker to find its arcs in bulk."""
        if self._graph_size * len(offers) > steps:
            return
        done, configurations = 0, self.replay.space.nodes
        with suppress(Stopped):
            while done < len(configurations):
                level, done = range(done, len(configurations)), len(configurations)
                inside = [number for number in level if self.locator.configuration(number) != OUTSIDE]
                for offered in offers:
                    self.replay.prepare(inside, offered)

    def follow_plan(self, steps: Sequence[Expected], start: int | None, targets: Sequence[int | None]) -> Fit:
        """A plan's numbers pick among the paths that fit. If they lead nowhere, they are ignored."""

        def pick(position: int, layer: Layer) -> Layer:
            return self._narrowed(layer, targets[position])

        first = start if start in self.replay.initial else None
        fit = self.follower.follow(steps, first, pick if targets else None)
        return fit if fit.refused is None else self.follower.follow(steps)

    def _narrow(self, layer: Layer, target: int | None) -> Layer:
        nodes = [n for n in layer.after.nodes if self.locator.configuration(n.at) == target]
        return self.follower.leading_to(layer, self.follower.front(nodes)) if nodes else layer

    def met(self, fit: Fit, *, is_planned: bool = False, outcome: int = 0) -> list[Int32s]:
        """For each of the model's subjects, the numbers of the requirements that every path meets."""
        return [monitor.met(fit, outcome if is_planned else None) for monitor in self._monitors]

    def steps_outside(self, fit: Fit) -> int:
        """At how many positions every path takes a step that is no edge of the graph."""
        return sum(map(self._is_outside, fit.layers))

    def _leaves_graph(self, layer: Layer) -> bool:
        return all(link.arc and link.arc.step and self.move(link).edge == OUTSIDE for link in layer.shown)
