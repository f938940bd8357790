"""Two versions of a specification and the tests of the older, met by one tester."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

from estelle.runtime.instances import Message
from estelle.space.space import StepId
from estelle.space.walks import Walk
from estelle.support.diagnostics import InputError, Source
from fcce.coverage import coverage_model
from fcce.formats.traces import TraceFile
from fcce.records import step_record
from fcce.specification import Specification, require_start
from fcce.traces.expectations import Expectations
from fcce.traces.scoring import Scoring
from fcce_generators.observable.inclusion.contender import Contender, Probe, tester_for
from fcce_generators.observable.inclusion.encoding import Encoder
from fcce_generators.observable.interface import Interface
from fcce_generators.observable.replay import Replay
from fcce_generators.options import MutationOptions, Options
from fcce_generators.regression.changes import Edits
from fcce_generators.regression.outline import Outline
from fcce_generators.regression.traversal import Impact, Traversal
from fcce_generators.regression.updating import Updater


class Versions:
    def __init__(
        self, old: Specification, new: Specification, files: list[TraceFile], options: MutationOptions
    ) -> None:
        # With this criterion, steps say which statements they ran.
        model = coverage_model(old, "all-statements", Options.of(vars(options), MutationOptions))
        scoring = Scoring(old.for_replay(files), model)
        self.tests, self._replay = scoring.replayer.walks(files), scoring.scorer.replay
        if not self.tests:
            raise InputError("there are no sequences to select from")
        # The budget bounds every search from here on.
        self.watch = watch = new.watcher(replace(new.limits, configurations=0))
        replayed = self._replay.space.program.settings  # Without stubborn sets, and perhaps idle timeouts.
        timeouts = "exact" if old.settings.timeouts == "exact" else replayed.timeouts
        changes = {"timeouts": timeouts, "reductions": replayed.reductions}
        self.old, self.new = (
            replace(s.with_settings(**changes), watcher=lambda _: watch) for s in (old, new)
        )
        self.edits = Edits(Outline(old.model), Outline(new.model))
        new_space = self.new.unbounded(keeps_timeouts=True).space()
        require_start(new_space)
        programs = self.old.program(), self.new.program()
        tester = replace(
            tester_for(programs, options, watch, judges_times=not old.ignores_times), sees_steps=False
        )
        self._encoder = cache(lambda space: Encoder(space, tester))
        seen = self._encoder(self._replay.space)
        tester = tester.giving(label for test in self.tests for label in seen.inputs_of(test))
        self.older, self.newer = (Contender(program, tester, watch, options.budget) for program in programs)
        impact = Impact(self.edits, has_idle_timeouts=replayed.timeouts == "idle")
        self.traverses = Traversal(impact, self._replay, tester).meets_change
        pairs = (pair for pairs in self.edits.pairs.values() for pair in pairs)
        partners = {old: new for old, new in pairs if old and new}
        self.updated = Updater(seen.replay, Replay(new_space, tester), partners, options.blocks).updated
        self._new_names = Interface(self.new.space())
        """Of a space that is never explored, so that instances can be made up in it."""
        self._lacking = cache(self._lacks)

    def variant(self, text: str) -> Contender | None:
        """Another text in the place of the new one, unless it is no specification."""
        with suppress(InputError):
            edited = replace(self.new, model=self.new.check(Source(self.new.model.source.name, text)))
            return Contender(edited.program(), self.newer.tester, self.watch, self.newer.budget)
        return None

    def probe(self, test: Walk) -> Probe:
        return Probe.of(test, self._encoder(test.space))

    def obsolescence(self, test: Walk) -> str:
        """What it uses that the new version lacks, if anything."""
        return next(filter(None, map(self._lacking, test.steps.tolist())), "")

    def _lacks(self, number: StepId) -> str:
        step, old = self._replay.space.steps[number], self._replay.interface
        for message in (*old.inputs(step), *old.outputs(step)) if self._new_names.is_closed else ():
            self._make_owner_known(message)
        return Expectations(self._new_names).objection(step_record(step, old))

    def _make_owner_known(self, message: Message) -> None:
        """A closed specification shows the points of instances that only a run would create."""
        parent = self._new_names.space.program.root
        for instance in reversed(message.port.instance.lineage()[:-1]):
            if not (body := self.edits.new.bodies.get(self.edits.old.paths[instance.body])):
                return
            parent = parent.child(instance.label, instance.rank[0], instance.number, body)
