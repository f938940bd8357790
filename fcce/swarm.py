"""A swarm: workers dive, and what they find is replayed and shortened here, in a space of its own."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Flags, Int32s, any_edge
from estelle.model.properties import Property
from estelle.runtime.inspection import TRUE
from estelle.runtime.steps import failure_of
from estelle.space.diving import Excursion, dive, surroundings
from estelle.space.findings import Findings
from estelle.space.kernel.encoding import FAILED
from estelle.space.shortening import Goal, Shortener
from estelle.space.space import Space
from estelle.space.valuation import NodePredicate, final_nodes
from estelle.space.walks import Walk
from estelle.support.settings import Limits
from estelle.support.stops import Cause, Stop, Stopped
from estelle.support.watch import Watch
from fcce.specification import Specification, require_start
from fcce.wording import counted, spell_stop
from fcce.workers.executors import executor_for, share_of
from fcce.workers.worker import Lost
from fcce_generators.options import LONGEST_WAIT, SwarmOptions
from fcce_generators.properties.claims import sought_predicate
from fcce_generators.properties.verification import Verifier

_SURROUNDINGS = 50_000
Subject = tuple[str, int | str]
"""What a trail shows: ("deadlock", 0), ("failure", its line) or ("property", its name)."""


class Trail(NamedTuple):
    """A sequence in a form that any process can follow: the place of each step among those of its source."""

    start: int
    choices: list[int]


class Haul(NamedTuple):
    trails: dict[Subject, Trail]
    configurations: int
    fired: set[int]
    """Where each transition that fired starts in the text."""


@dataclass
class _Member:
    """Runs in a worker, once for each seed."""

    specification: Specification
    stated: list[int]
    """The places of the properties that count."""
    size: int
    jobs: int | None

    def _new_space(self) -> Space:
        limits, properties = share_of(self.specification.limits, self.jobs), self.specification.properties
        alone = replace(self.specification, limits=limits, watcher=Watch)
        return alone.space(properties=[properties[place] for place in self.stated])

    def __call__(self, seed: int) -> Haul:
        space = self._new_space()
        excursion = Excursion(space, dive(space, seed, self.size), Stop(Cause.OTHER))
        exploration = excursion.exploration()
        trails = {subject: _trail(walk) for subject, walk in _walks(excursion)}
        fired = {firing.transition.span.start for step, _ in exploration.first_uses() for firing in step}
        return Haul(trails, exploration.configuration_count, fired)


def _walks(excursion: Excursion) -> Iterator[tuple[Subject, Walk]]:
    findings = Findings(exploration := excursion.exploration())
    for node in findings.deadlocks[:1].tolist():
        yield ("deadlock", 0), exploration.walk_to(node)
    for diagnostic, source, _ in findings.failing_steps:
        if source is not None:
            yield ("failure", diagnostic.span.line), exploration.walk_to(source)
    for claim in Verifier(excursion.space, excursion).claims:
        if claim.example:
            yield ("property", claim.property.name), claim.example.walk


def _trail(walk: Walk) -> Trail:
    offsets, targets, steps = walk.space.successors(np.append(walk.start, walk.targets)[:-1])
    counts = np.diff(offsets)
    taken = np.flatnonzero(
        (targets == np.repeat(walk.targets, counts)) & (steps == np.repeat(walk.steps, counts))
    )
    return Trail(walk.start, (taken[np.searchsorted(taken, offsets[:-1])] - offsets[:-1]).tolist())


class Swarm:
    """`excursion` has every finding, with a trail that was found again from the start."""

    def __init__(self, specification: Specification, stated: list[Property], options: SwarmOptions) -> None:
        specification = specification.with_settings(
            reductions=specification.settings.order_keeping_reductions
        )
        size = specification.limits.configurations or Limits().configurations
        self.space = replace(specification, limits=replace(specification.limits, configurations=0)).space(
            properties=stated
        )
        if not self.space.failed_starts:
            require_start(self.space)
        self._hauls: dict[int, Haul] = {}
        executor, jobs = executor_for(specification.limits, options.cluster)
        member = _Member(specification, list(map(specification.properties.index, stated)), size, jobs)
        seeds, watch, ending = (
            [options.seed * 1_000_003 + n for n in range(options.swarm)],
            self.space.watch,
            "",
        )
        try:
            with watch.interruptible(), closing(executor.map(member, seeds, LONGEST_WAIT, watch)) as results:
                for seed, haul in results:
                    if isinstance(haul, Lost):
                        ending = f"; one was lost, as {haul.reason}"
                    else:
                        self._hauls[seed] = haul
                    watch.activity = f"swarming: {len(self._hauls):,} of {options.swarm:,} searches"
        except Stopped as stopped:
            ending = f"; {spell_stop(stopped.stop)}"
            watch.wind_up()
        total = sum(haul.configurations for haul in self._hauls.values())
        searches = counted(len(self._hauls), "search", "searches")
        why = f"a swarm is never complete: {searches} saw {total:,} configurations, repeats included{ending}"
        self.excursion = self._replayed(Stop(Cause.SWARM, why))

    @property
    def fired(self) -> set[int]:
        return set().union(*(haul.fired for haul in self._hauls.values()))

    def _replayed(self, why: Stop) -> Excursion:
        space, best = self.space, dict[Subject, Trail]()
        for _, haul in sorted(self._hauls.items()):
            for subject, trail in haul.trails.items():
                best[subject] = min(best.get(subject, trail), trail, key=lambda each: len(each.choices))
        space.watch.announce("shortening what was found")
        sequences = [(trail.start, self._shortened(subject, trail)) for subject, trail in best.items()]
        space.watch.wind_up()
        space.keep_only(np.arange(space.initial_count))
        nodes = [node for start, steps in sequences for node in self._nodes_along(start, steps)]
        return Excursion(space, surroundings(space, np.unique(np.array(nodes, np.int32)), _SURROUNDINGS), why)

    def _shortened(self, subject: Subject, trail: Trail) -> Int32s:
        node, steps = trail.start, []
        for choice in trail.choices:
            _, targets, own = self.space.successors([node])
            node = int(targets[choice])
            steps.append(own[choice])
        goal, whole = self._goal(*subject), np.array(steps, np.int32)
        if not goal or not goal(np.array([node], np.int32))[0]:
            return whole
        return Shortener(self.space, trail.start, whole, goal).shortest()

    def _nodes_along(self, node: int, steps: Int32s) -> Iterator[int]:
        yield node
        for step in steps.tolist():
            _, targets, own = self.space.successors([node])
            yield (node := int(targets[(own == step) & (targets >= 0)][0]))

    def _goal(self, kind: str, which: int | str) -> Goal | None:
        """None for a property that no single configuration decides. Only shortcuts shorten its trail."""
        space = self.space

        def is_deadlock(nodes: Int32s) -> Flags:
            is_end: Flags = np.diff(space.successors(nodes).offsets) == 0
            return is_end & ~final_nodes(space, nodes.astype(np.int64))

        def can_fail(nodes: Int32s) -> Flags:
            offsets, targets, steps = space.successors(nodes)
            lines = np.array([failure.span.line if (failure := failure_of(s)) else 0 for s in space.steps])
            return any_edge((targets == FAILED) & (lines[steps] == which), offsets)

        if kind != "property":
            return is_deadlock if kind == "deadlock" else can_fail
        sought = sought_predicate(next(each for each in space.program.properties if each.name == which))
        if sought is None:
            return None
        predicate = NodePredicate(space, sought)
        return lambda nodes: predicate.at(0, len(space.nodes))[nodes] == TRUE
