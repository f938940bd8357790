"""Two versions of a specification and the tests of the older, behind one interface."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property

from estelle.runtime.instances import Instance, Message
from estelle.runtime.program import Program
from estelle.runtime.steps import Step
from estelle.support.diagnostics import InputError, Source
from fcce.coverage import study
from fcce.formats.traces import TraceFile
from fcce.mutation.options import MutationOptions
from fcce.mutation.sequences import Reader, Test
from fcce.mutation.trial import Recipe
from fcce.records import step_record
from fcce.specification import Specification, require_start
from fcce.traces.expectations import Expectations
from fcce.traces.scoring import Scoring
from generators.mutation.comparison import Contender
from generators.observable.inclusion.encoding import Interface, Observer, Word
from generators.observable.inclusion.search import Answer
from generators.observable.interface import Points
from generators.options import Options
from generators.regression.changes import Difference
from generators.regression.outline import Outline
from generators.regression.traversal import Impact, Traversal
from generators.regression.updating import Updater


class _StatementReader(Reader):
    """Its steps say which statements they ran."""

    @cached_property
    def _scoring(self) -> Scoring:
        studied = study(self._specification, "all-statements", Options(unspecified=self._options.unspecified))
        return Scoring(self._specification, studied, self._max_hidden)


class Versions:
    def __init__(
        self, old: Specification, new: Specification, files: list[TraceFile], options: MutationOptions
    ) -> None:
        reader = _StatementReader(old, Options(unspecified=options.unspecified), options.max_hidden)
        self.tests = reader.tests(files)
        if not self.tests:
            raise InputError("there are no sequences to select from")
        self._space = self.tests[0].space
        # The budget bounds every search from here on.
        self.watch = watch = new.watcher(replace(new.limits, configurations=0))
        replayed = self._space.program.settings  # Without stubborn sets, and perhaps without idle timeouts.
        changes = {"timeouts": replayed.timeouts, "reductions": replayed.reductions}
        self.old, self.new = (
            replace(s.with_settings(**changes), watcher=lambda _: watch) for s in (old, new)
        )
        self.difference = Difference(Outline(old.model), Outline(new.model))
        self._new_space = self.new.unbounded(keeps_timeouts=True).space()
        require_start(self._new_space)
        self._options = options
        self._old_points = Points(self._space)
        self._lacking = cache(self._lacks)
        self._observer = cache(lambda space: Observer(space, self.interface))

    @cached_property
    def interface(self) -> Interface:
        options, programs = self._options, (self.old.program(), self.new.program())
        found = Contender.interface_of(
            *programs, observe=options.observe, watch=self.watch, budget=options.budget
        )
        found = replace(found, blocks=options.unspecified == "block")
        observer = Observer(self._space, found)
        return found.giving(event for test in self.tests for event in observer.inputs_of(test.walk))

    def _contender(self, program: Program) -> Contender:
        return Contender(program, self.interface, self.watch, self._options.budget)

    @cached_property
    def newer(self) -> Contender:
        return self._contender(self.new.program())

    @cached_property
    def older(self) -> Contender:
        return self._contender(self.old.program())

    def variant(self, text: str) -> Contender | None:
        """Another text in the place of the new one, unless it is no specification."""
        recipe = Recipe.of(self.new)
        with suppress(InputError):
            return self._contender(recipe.program(recipe.check(Source(recipe.name, text))))
        return None

    def word(self, test: Test) -> Word:
        observer: Observer = self._observer(test.space)
        return observer.word(test.walk)

    def answer(self, test: Test) -> Answer:
        """Whether the new version can show what a test of the old expects."""
        return self.newer.shows(self.word(test))

    @cached_property
    def _traversal(self) -> Traversal:
        return Traversal(
            Impact(self.difference, has_idle_timeouts=self.new.settings.timeouts == "idle"), self._space
        )

    def traverses(self, test: Test) -> bool:
        return self._traversal.meets_change(test.walk)

    @cached_property
    def _updater(self) -> Updater:
        pairs = (pair for pairs in self.difference.pairs.values() for pair in pairs)
        partners = {old: new for old, new in pairs if old and new}
        return Updater(self._observer(self._space), self._observer(self._new_space), partners)

    def updated(self, test: Test) -> Test:
        return Test(test.id, self._new_space, self._updater.updated(test.walk))

    def obsolescence(self, test: Test) -> str:
        """What it uses that the new version lacks, if anything."""
        return next(filter(None, (self._lacking(step) for step, _ in test.walk.moves)), "")

    @cached_property
    def _name_points(self) -> tuple[Points, Instance]:
        """Of a space that is never explored, so that instances can be made up in it."""
        space = self.new.space()
        return Points(space), space.program.root

    def _lacks(self, step: Step) -> str:
        points, root = self._name_points
        if points.is_closed:
            for message in (*self._old_points.inputs(step), *self._old_points.outputs(step)):
                self._make_owner_known(message, root)
        return Expectations(points).objection(step_record(step, self._old_points))

    def _make_owner_known(self, message: Message, root: Instance) -> None:
        """A closed specification shows the points of instances that only a run would create."""
        for instance in reversed(message.port.instance.lineage()[:-1]):
            body = self.difference.new.bodies.get(self.difference.old.paths[instance.body])
            if not body:
                return
            root = root.child(instance.label, instance.rank[0], instance.number, body)
