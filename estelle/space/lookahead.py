"""Finding values that matter only later, after an input or a choice was kept or forwarded.

The start of the graph is searched. A shortest sequence to each kind of place is then run again on traced
numbers, and the transitions there are split with the earlier inputs as variables too. Where a test can go a
new way only if those change, the new values are added, and the graph is searched again. So nothing is claimed
here: the search just has more values to try.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Int64s
from estelle.graph.quotient import classes, numbered
from estelle.runtime import links
from estelle.runtime.firing import Attempt
from estelle.runtime.inputs import Cells
from estelle.runtime.instances import Instance, Message, Place, Value
from estelle.runtime.program import Program
from estelle.runtime.splitting import Effects, choices_of, novelties, unknowns_of
from estelle.runtime.start import known_instances, possible_ports, runs
from estelle.runtime.steps import Firing, Step
from estelle.runtime.store import Reader, Store
from estelle.runtime.unknowns import Overlay, Unknowns, WithHead, extremes, mapped, traced_in
from estelle.space.exploration import Graph
from estelle.space.search import Search
from estelle.space.space import NodeId, Space
from estelle.support.stops import Cause, Stopped
from estelle.support.watch import Watch
from estelle.symbolic.paths import Course, PathFinder, PathTape
from estelle.symbolic.terms import Term, Values

_MOST_NODES = 3000
_MOST_ROUNDS = 8
_WAYS_TO_A_PLACE = 12
_LOOKS_AT_A_PLACE = 60
_PATHS_A_PLACE = 60
_RUNS_A_ROUND = 3000


def learn_values(program: Program, watch: Watch) -> bool:
    """Tell the program's splitter, and say whether there were any.

    If the watch stops this, it will stop the search that follows too.
    """
    settings = replace(program.settings, reductions=program.settings.order_keeping_reductions)
    seen = set[Hashable]()
    for done in range(_MOST_ROUNDS):
        if not (program.inputs.needs_solver and _learn(program.with_settings(settings), watch, seen)):
            return done > 0
    return True


def _learn(program: Program, watch: Watch, seen: set[Hashable]) -> bool:
    """One search, and one round on its graph."""
    space = Space(program, watch)
    if not (
        program.inputs.solved_choices
        or any(space.configuration(n).gates() for n in range(space.initial_count))
    ):
        return False
    search = Search(space).run(_MOST_NODES)
    if search.stopped and search.stopped.cause is Cause.INTERRUPT:
        raise Stopped(*search.stopped)
    with suppress(Stopped):
        return bool(program.inputs.kept) and _Round(search.graph()).learn(seen)
    return False


class _Source(NamedTuple):
    """An input or a choice on the way, and where other values of it are to be added."""

    unknowns: Unknowns
    learnt: dict[Cells, None]


class _History(NamedTuple):
    """How a node's values depend on the inputs and choices that led to it."""

    traced: dict[Place, Value] = {}  # noqa: RUF012 - never changed
    conditions: tuple[Term, ...] = ()
    values: Values = {}  # noqa: RUF012
    sources: tuple[_Source, ...] = ()

    def forms(self, instance: Instance) -> frozenset[Hashable]:
        """The traced values that an instance can read, and the conditions on those. Empty if it has none."""
        own = (
            each
            for each in self.traced.items()
            if each[0].owner and instance in (each[0].owner, each[0].owner.parent)
        )
        terms = [(place, number.register) for place, value in own for number in traced_in(value)]
        variables = {variable for _, part in terms for variable in part.variables}
        conditions = (_form(each) for each in self.conditions if each.variables & variables)
        return frozenset([*((place, _form(part)) for place, part in terms), *conditions])


def _concrete(value: Value) -> Value:
    return mapped(value, lambda number: number.value)


class _Round:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._space, self._program = graph, graph.space, graph.space.program
        self._splitter = self._program.splitter
        self._parents = graph.space.nodes.parents[: graph.node_count].tolist()
        reached, firsts = np.unique(graph.digraph.targets, return_index=True)
        self._entries = dict(zip(reached.tolist(), graph.edge_steps[firsts].tolist(), strict=True))
        """The step by which each node was first reached."""
        self._histories = dict.fromkeys(range(graph.digraph.initial_count), _History())

    def learn(self, seen: set[Hashable]) -> bool:
        """Add values for what is not `seen`. Says whether there were any."""
        found = list(
            islice(chain.from_iterable(self._courses(*place) for place in self._places()), _RUNS_A_ROUND)
        )
        has_learnt = False
        # What the values that are tried already can do needs no others.
        for history, course in sorted(
            found, key=lambda each: not each[0].values.items() <= each[1].values.items()
        ):
            for unknowns, learnt in history.sources if not novelties(course) <= seen else ():
                cells = unknowns.filled(course.values)
                if cells != unknowns.filled(history.values) and cells not in learnt:
                    learnt[cells], has_learnt = None, True
            seen |= novelties(course)
        return has_learnt

    def _is_kept(self, firing: Firing) -> bool:
        kept = self._program.inputs.kept
        return bool(firing.input and firing.input.interaction in kept) or firing.transition in kept

    def _ways(self, *, by_values: bool) -> Int64s:
        """For each node, a number for the steps on the way that may have kept a value.

        Steps are told apart by their values, or else only by their names and the places that they changed.
        """
        graph, space = self._graph, self._space
        names = numbered(
            [
                (),
                *(tuple(f if by_values else f[:2] for f in step if self._is_kept(f)) for step in space.steps),
            ]
        )[1:].tolist()
        columns = (
            slot.extract(space.nodes.rows[: graph.node_count]) for slot in space.layout.changing().values()
        )
        ways, numbers = [0] * graph.node_count, dict[tuple[int, int, int], int]()
        changes = classes(np.array(ways), *(codes != codes[self._parents] for codes in columns))[0].tolist()
        for node in range(graph.digraph.initial_count, graph.node_count):
            way, name = ways[self._parents[node]], names[self._entries[node]]
            ways[node] = numbers.setdefault((way, name, changes[node]), len(numbers) + 1) if name else way
        return np.array(ways, np.int64)

    def _places(self) -> list[tuple[NodeId, Instance]]:
        """Nearest first, a few nodes for each control state and heads of an instance, and each deed."""
        graph, space = self._graph, self._space
        coarse, fine = self._ways(by_values=False), self._ways(by_values=True)
        nodes, places = np.arange(graph.node_count), set[tuple[NodeId, Instance]]()
        for instance in known_instances(self._program):
            if instance.body.transitions and runs(instance, self._program):
                heads = (self._heads(queue) for queue in instance.queues)
                situations = classes(space.codes(instance.state)[: len(nodes)], *heads)[0]
                deeds = numbered([(), *(_deeds(step, instance) for step in space.steps)])[1:][
                    graph.edge_steps
                ]
                for where, kinds in ((nodes, situations), (graph.edge_sources[deeds > 0], deeds[deeds > 0])):
                    firsts = np.concatenate([classes(kinds, ways[where])[1] for ways in (coarse, fine)])
                    pairs = zip(where[firsts].tolist(), kinds[firsts].tolist(), strict=True)
                    places |= {(node, instance) for node in self._diverse(pairs, instance)}
        return sorted(places, key=lambda place: (place[0], place[1].name))

    def _diverse(self, candidates: Iterable[tuple[NodeId, int]], instance: Instance) -> Iterator[NodeId]:
        """Of each kind, a few nodes that differ in how the instance's values depend on what came before."""
        looks, found = Counter[int](), defaultdict[int, set[Hashable]](set)
        for node, kind in candidates:
            looks[kind] += 1
            if looks[kind] <= _LOOKS_AT_A_PLACE and len(found[kind]) < _WAYS_TO_A_PLACE:
                forms = self._history(node).forms(instance)
                if forms and forms not in found[kind]:
                    found[kind].add(forms)
                    yield node

    def _heads(self, queue: Place) -> Int64s:
        distinct, codes = np.unique(self._space.codes(queue)[: self._graph.node_count], return_inverse=True)
        queues = map(self._space.layout.slot(queue).decode, distinct.tolist())
        return numbered(messages[0][:2] if messages else None for messages in queues)[codes]

    def _courses(self, node: NodeId, instance: Instance) -> Iterator[tuple[_History, Course[Effects]]]:
        history, source = self._history(node), self._space.configuration(node)
        for given in (None, *self._inputs(source, instance)):
            self._space.watch.poll()
            attempts = self._splitter.attempts(source, instance, given and given.interaction)
            run, variables = self._splitter.joint_run(
                attempts, given, partial(Overlay, source, history.traced)
            )
            finder = PathFinder(run, _PATHS_A_PLACE, history.conditions, history.values)
            first = finder.attempt({**history.values, **extremes(variables)[0]})
            yield from ((history, course) for course in (first, *finder.further_courses()))

    def _inputs(self, source: Reader, instance: Instance) -> Iterator[Message]:
        """What the outside could hand to the instance, with the cells open that can be."""
        whens = (each.transition.when for each in self._splitter.attempts(source, instance, None))
        pairs = {
            (instance.ports[n], when.interaction): None
            for when in whens
            if when
            for n in possible_ports(when.point)
        }
        for port, interaction in pairs:
            far = links.route(source, port, self._program.settings.closed)[1]
            if isinstance(far, links.Outside) and not source.head(port.queue):
                rows = islice(self._splitter.program.inputs.rows(interaction, {}), _PATHS_A_PLACE)
                yield from (Message(port, interaction, row) for row in rows)

    def _history(self, node: NodeId) -> _History:
        way = [node]
        while way[-1] not in self._histories:
            way.append(self._parents[way[-1]])
        for parent, child in pairwise(reversed(way)):
            self._histories[child] = self._after(self._histories[parent], parent, child)
        return self._histories[node]

    def _after(self, history: _History, parent: NodeId, child: NodeId) -> _History:
        step = self._space.steps[self._entries[child]]
        if not (history.traced or any(map(self._is_kept, step))):
            return history
        source, target = self._space.configuration(parent), self._space.configuration(child)
        runs_again = []
        for firing in step:
            history, taken, chosen = self._with_sources(history, source, firing)
            runs_again.append((firing, taken, chosen))
        tape = PathTape(history.values)
        store = Store(reader := Overlay(source, history.traced, tape), None)
        for firing, (message, cells), (attempt, choices) in runs_again:
            given = message and message._replace(cells=cells.traced(tape))
            if firing.environment and given:
                store.append(given)
                continue
            outcomes = attempt._replace(values=choices.traced(tape)).outcomes(
                self._splitter.program, WithHead(reader, given)
            )
            for (again,), own, _ in filter(None, outcomes):
                if [_concrete(each.cells) for each in again.choices] == [
                    each.cells for each in firing.choices
                ]:
                    store.written |= own.written
                    store.popped |= set() if given else own.popped
                    for sent in chain.from_iterable(own.appended.values()):
                        store.append(sent)
                    break
        for queue in (*store.appended, *store.popped):
            store.whole(queue)
        # Where transitions that fired together ran in another order, what differs is taken as it is.
        traced = {
            place: value
            for place, value in (history.traced | store.written).items()
            if any(True for _ in traced_in(value)) and _concrete(value) == target.read(place)
        }
        conditions = tuple(decision.condition for decision in tape.decisions)
        return history._replace(traced=traced, conditions=history.conditions + conditions)

    def _with_sources(
        self, history: _History, source: Reader, firing: Firing
    ) -> tuple[_History, tuple[Message | None, Unknowns], tuple[Attempt, Unknowns]]:
        """With variables for a firing's input and its solved choices."""
        inputs, splitter, number = self._program.inputs, self._splitter, len(history.sources)
        message, cells, values, sources = None, Unknowns(()), dict(history.values), list(history.sources)
        if firing.input:
            port = links.end_point(source, firing.input.port)
            message, cells = firing.input._replace(port=port), Unknowns(firing.input.cells)
            rows = inputs.rows(message.interaction, {}) if inputs.is_solved(message.interaction) else ()
            for unknowns in (unknowns_of(message._replace(cells=row), (-2, number)) for row in rows):
                if (own := unknowns.values_in(message.cells)) is not None:
                    key = port.instance, source.read(port.instance.state), message.interaction
                    cells, values = unknowns, {**values, **own}
                    sources.append(_Source(unknowns, splitter.learnt_inputs[key]))
                    break
        variables = [] if firing.environment else firing.transition.choices
        chosen = tuple(choice.cells[0] for choice in firing.choices[: len(variables)])
        listed = tuple(
            None if v in inputs.solved_choices else c for v, c in zip(variables, chosen, strict=True)
        )
        attempt = Attempt(firing.instance, firing.transition, listed)
        choices = choices_of(attempt, (-1, number)) if variables else Unknowns(())
        if choices.variables:
            values |= choices.values_in(chosen) or {}
            sources.append(_Source(choices, splitter.learnt_choices(attempt)))
        return history._replace(values=values, sources=tuple(sources)), (message, cells), (attempt, choices)


@lru_cache(maxsize=1 << 12)
def _form(part: Term) -> Hashable:
    """The same for terms that differ only in which of an interaction's occurrences a variable comes from."""
    if part in part.variables:
        name, *bounds = part.operands
        return name[2:], *bounds
    return hash(
        (part.operation, *(_form(each) if isinstance(each, Term) else each for each in part.operands))
    )


def _deeds(step: Step, instance: Instance) -> Hashable:
    """What the instance does in a step, without any values."""
    return tuple(
        (f.transition, *(sent.message[:2] for sent in f.outputs)) for f in step if f.instance is instance
    )
