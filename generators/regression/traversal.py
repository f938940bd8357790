"""Which sequences of the old specification meet a change.

A test is its inputs, so it meets a change if any run of the old specification under those inputs does. If
none does, the new one has the same runs: each step runs the same statements, and no changed transition was in
a position to hide it, to join it, to take a refused input or to end a silence.
"""

from collections.abc import Hashable, Iterable, Iterator
from difflib import SequenceMatcher
from functools import cache
from math import inf
from typing import NamedTuple

from estelle.analysis.reach import holds_instances, reachable
from estelle.model import code
from estelle.model.code import Routine, Statement
from estelle.model.machines import Body, Transition
from estelle.runtime.facts import Ran
from estelle.runtime.instances import Instance
from estelle.runtime.steps import Step
from estelle.space.space import NodeId
from estelle.space.walks import Walk
from fcce_generators.observable.actions import actions_of, planned_labels
from fcce_generators.observable.exchange import ExchangeFollower, Rules
from fcce_generators.observable.following import Layer, Link, Situation
from fcce_generators.observable.interface import Tester
from fcce_generators.observable.labels import SILENCE, Sign
from fcce_generators.observable.oracle import BUDGETS
from fcce_generators.observable.replay import Replay
from fcce_generators.regression.changes import Edits, Pair
from fcce_generators.regression.meanings import Meanings, branches, flattened, routines_in


class Trigger(NamedTuple):
    """A transition's `from` and `when`, by lower-case names."""

    states: frozenset[str] | None
    point: str | None = None
    interaction: str | None = None

    @classmethod
    def of(cls, transition: Transition) -> Trigger:
        names, sources, when = transition.body.states, transition.sources, transition.when
        states = None if sources is None else frozenset(names[number].lower() for number in sources)
        if not when:
            return cls(states)
        point = next(node.point for node in when.point.walk() if isinstance(node, code.PointName))
        return cls(states, point.name.lower(), when.interaction.name.lower())


class Impact:
    """The changes, as places in the old specification."""

    def __init__(self, edits: Edits, *, has_idle_timeouts: bool) -> None:
        numbers: dict[Hashable, int] = {}
        self._old, self._new = Meanings(edits.old, numbers), Meanings(edits.new, numbers)
        # A block that is cut or fails lets idle timeouts fire, so then it counts even where it does not run.
        self._blocks_count = has_idle_timeouts
        self.code: set[Statement | Transition] = set()
        """Changed statements, and transitions whose empty block has gained some."""
        self.bodies: set[Body] = set()
        """Any instance of these may behave differently."""
        self.triggers: dict[Body, set[Trigger]] = {}
        self.suppliers: set[Transition] = set()
        """Their environment steps have changed."""
        for path, pairs in edits.pairs.items():
            old, new = edits.old.bodies[path], edits.new.bodies[path]
            if _frame(old, new, self._old, not path) != _frame(new, old, self._new, not path):
                self.bodies.add(old)
            self._compare_routines(old.routines, new.routines)
            for one, other in zip(old.initializers, new.initializers, strict=False):
                self._compare_blocks(one, other)
                if one in self.code:
                    self.bodies.add(old)
            for pair in pairs:
                self._compare(old, pair)

    def _compare(self, body: Body, pair: Pair) -> None:
        old, new = pair
        if old and not (new and self._old.sendings(old) == self._new.sendings(new)):
            self.suppliers.add(old)
        if old and new:
            self._compare_blocks(old, new)
            whole = self._blocks_count
            if self._old.clauses(old, with_block=whole) == self._new.clauses(new, with_block=whole):
                return
        self.triggers.setdefault(body, set()).update(map(Trigger.of, filter(None, pair)))

    def _compare_blocks(self, old: Transition, new: Transition) -> None:
        self._compare_routines(old.block.routines, new.block.routines)
        self._compare_statements(flattened(old.block.statement), flattened(new.block.statement), old)

    def _compare_routines(self, olds: list[Routine], news: list[Routine]) -> None:
        """A routine whose heading changed is skipped, since all its calls differ already."""
        blocks = {self._new.of(routine): routine.block for routine in routines_in(news)}
        for routine in routines_in(olds):
            if routine.block and (block := blocks.get(self._old.of(routine))):
                self._compare_statements(flattened(routine.block.statement), flattened(block.statement), None)

    def _compare_statements(
        self, olds: list[Statement], news: list[Statement], around: Statement | Transition | None
    ) -> None:
        ours, theirs = list(map(self._old.of, olds)), list(map(self._new.of, news))
        if ours == theirs:
            return
        for kind, start, end, first, last in SequenceMatcher(None, ours, theirs).get_opcodes():
            if kind == "insert":
                neighbour = olds[min(start, len(olds) - 1)] if olds else around
                self.code.update([neighbour] if neighbour else [])
            elif kind == "replace" and end - start == last - first:
                for old, new in zip(olds[start:end], news[first:last], strict=True):
                    self._compare_insides(old, new)
            elif kind != "equal":
                self.code.update(olds[start:end])

    def _compare_insides(self, old: Statement, new: Statement) -> None:
        if self._old.head(old) != self._new.head(new):
            self.code.add(old)
        else:
            for olds, news in zip(branches(old), branches(new), strict=True):
                self._compare_statements(olds, news, old)


def _frame(body: Body, other: Body, meanings: Meanings, is_root: bool) -> Hashable:
    """What affects an instance outside any statement, such as its queues. Only names in both bodies count."""
    shared = {each.name.lower() for each in other.points} | {each.name.lower() for each in other.variables}
    instance, outer = Instance(body), {point.name for point in body.header.points}
    queues = {
        (port.name.lower(), port.type.common_queue, port.name.partition("[")[0] in outer)
        for port in instance.ports
        if port.name.lower().partition("[")[0] in shared
    }
    children = (each for each in body.variables if holds_instances(each.type))
    order = [each.name for each in children if each.name.lower() in shared]
    names_its_state = body.initializers and all(each.target is not None for each in body.initializers)
    connects = any(isinstance(node, code.Connect) for node in reachable(body.transitions))
    default_state = [] if names_its_state else body.states[:1]
    traits = [body.header.module_class.value, body.external, order, default_state]
    # Loose points are open unless the specification's own transitions connect. Its name is no trait.
    traits += [connects if is_root else body.header.name]
    return meanings.of(traits), frozenset(queues), tuple(map(meanings.clauses, body.initializers))


class Traversal:
    """For walks in a space that notes statements."""

    def __init__(self, impact: Impact, replay: Replay, tester: Tester) -> None:
        self._impact, self._replay, self._space, self._blocks = impact, replay, replay.space, tester.blocks
        self._follower = ExchangeFollower(
            replay,
            Rules(is_played=tester.judges_times or not replay.space.program.has_delays, hears=False),
            BUDGETS[1],
        )
        self._runs_change = cache(lambda number: self._step_runs_change(self._space.steps[number]))
        self._triggers = cache(lambda place: frozenset(self._awaited(place)))
        self._layer_meets = cache(self._meets_in)

    def meets_change(self, walk: Walk) -> bool:
        impact = self._impact
        if not (impact.code or impact.bodies or impact.triggers or impact.suppliers):
            return False
        if walk.start < 0 or self._space.program.root.body in impact.bodies:
            return bool(impact.code or impact.bodies)
        is_closed = self._replay.interface.is_closed
        journals = (
            start.journal for start, number in self._space.starts if number == walk.start or not is_closed
        )
        if any(self._touches(journal.facts, journal.births) for journal in journals):
            return True
        if is_closed:  # Nothing is run, and the sequence stands for itself.
            links = [Link(Situation(source), arc, Situation(arc.target)) for source, arc in walk.moves()]
            return self._is_triggered(Situation(walk.start)) or self._links_meet(links)
        planned = planned_labels(actions_of(self._replay, walk.moves(), self._blocks))
        front = self._follower.start()
        for label in (*(label for label in planned if label.sign is not Sign.OUTPUT), SILENCE):
            # Waits add up and run over, so any timer may fire in one.
            symbol = label._replace(values=(inf,)) if label.sign is Sign.WAIT else label
            if self._layer_meets(layer := self._follower.after(front, symbol)):
                return True
            front = layer.after
        return False

    def _meets_in(self, layer: Layer) -> bool:
        """Where not every run could be followed, the test is taken to meet the change."""
        is_triggered = any(map(self._is_triggered, layer.before.nodes))
        failing = self._follower.closure(layer.before).blocked if layer in self._follower.doubts else []
        # A failing step notes no statements, so any that it could have run count.
        tried = [firing.transition for arc in failing for firing in arc.step]
        fails_in_change = not self._impact.code.isdisjoint([*tried, *reachable(tried)])
        return is_triggered or fails_in_change or not layer.is_complete or self._links_meet(layer.hidden)

    def _links_meet(self, links: Iterable[Link]) -> bool:
        return any(
            (arc and self._runs_change(arc.number)) or self._is_triggered(end) for _, arc, end in links
        )

    def _touches(self, facts: Iterable[Hashable], born: Iterable[Instance]) -> bool:
        ran = (fact.statement for fact in facts if isinstance(fact, Ran))
        return not self._impact.code.isdisjoint(ran) or any(each.body in self._impact.bodies for each in born)

    def _step_runs_change(self, step: Step) -> bool:
        return any(
            firing.transition in self._impact.suppliers
            if firing.environment
            else firing.transition in self._impact.code
            or self._touches(firing.facts, (child for child, _ in firing.born))
            for firing in step
        )

    def _is_triggered(self, node: Situation) -> bool:
        if node.at < 0 or not self._impact.triggers:
            return False
        awaited = self._triggers(node.at)
        return None in awaited or any(label.interaction in awaited for label in node.waiting)

    def _awaited(self, place: NodeId) -> Iterator[str | None]:
        """For each trigger whose `from` holds, the input that it lacks, if any."""
        configuration = self._space.configuration(place)
        for instance in configuration.instances():
            state = (instance.body.states or [""])[configuration.read(instance.state)].lower()
            for states, point, interaction in self._impact.triggers.get(instance.body, ()):
                if states is None or state in states:
                    heads = filter(None, map(configuration.head, instance.queues))
                    queued = {
                        (m.port.name.lower().partition("[")[0], m.interaction.name.lower()) for m in heads
                    }
                    yield None if (point, interaction) in queued else interaction
