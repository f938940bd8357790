"""The mutants of one specification, and running them against sequences."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import accumulate, batched, pairwise

from estelle.checker.revising import Revisable
from estelle.runtime.start import running_bodies
from estelle.space.search import Search
from estelle.space.space import Space
from estelle.space.walks import Walk
from estelle.support.diagnostics import InputError, OptionError, did_you_mean
from estelle.support.stops import Stop, Stopped
from fcce.coverage import coverage_model
from fcce.formats.traces import TraceFile
from fcce.mutation.journal import VerdictJournal
from fcce.mutation.trial import NOT_RUN, Finish, MutantTrial, Task
from fcce.specification import Specification, require_start
from fcce.suites import Suite
from fcce.traces.replaying import Replayer
from fcce.traces.scoring import Scoring
from fcce.traces.sources import Traces, trace_files
from fcce.workers.executors import executor_for
from fcce.workers.worker import Lost
from fcce_generators.mutation.mutants import Mutant, MutantPool, is_well_typed
from fcce_generators.mutation.sites import Change
from fcce_generators.mutation.strategies import Kills, Strategy
from fcce_generators.mutation.verdicts import Verdict
from fcce_generators.observable.inclusion.contender import Contender, Probe, tester_for
from fcce_generators.observable.inclusion.encoding import Encoder
from fcce_generators.observable.replay import Replay
from fcce_generators.options import MutationOptions, Options

Finishes = dict[str, Finish]
"""By the mutant's id."""

_LINES = re.compile(r"(\d{1,9})(?:(?:-|\.\.)(\d{1,9}))?")
_GRACE_SECONDS = 2
"""A worker has twice its time and this, to stop by itself."""
_BATCH, _SHARED_BATCHES = 250, 8


def _sifted(specification: Specification, changes: Sequence[Change]) -> set[Change]:
    return set(filter(partial(is_well_typed, specification.revisable()), changes))


class Campaign:
    def __init__(
        self, specification: Specification, options: MutationOptions, exclude: Sequence[str] = ()
    ) -> None:
        """`exclude` sets mutants aside: an id, a line, or lines such as 40-45."""
        self._exclude = [str(each) for each in ([exclude] if isinstance(exclude, str | int) else exclude)]
        self.watch = watch = specification.watcher(specification.limits)
        self._may_rest = specification.settings.inputs == "rest"
        specification = specification.with_races().with_settings(
            reductions=specification.settings.order_keeping_reductions
        )
        self.specification = replace(specification, watcher=lambda _: watch)  # All the work shares one watch.
        self.options = replace(
            options, budget=min(options.budget, watch.limits.configurations or options.budget)
        )
        self.strategy = Strategy.named(options.strategy)
        self.executor, self._jobs = executor_for(watch.limits, options.cluster, options.jobs)
        self.space = self.specification.space()
        require_start(self.space)
        self.stop: Stop | None = None
        """Why some mutants were not run."""

    @cached_property
    def _pool(self) -> MutantPool:
        bodies = running_bodies(self.space.program)
        return MutantPool(self.specification.model, bodies, self._well_typed, self.watch)

    def _well_typed(self, changes: Sequence[Change]) -> Iterator[Change]:
        """Many are shared out among the workers."""
        watch, batches = self.watch, list(batched(changes, _BATCH, strict=False))
        is_shared = self._jobs != 1 and len(batches) >= _SHARED_BATCHES
        watch.activity = f"making {len(changes):,} mutants"
        results = (
            self.executor.map(partial(_sifted, self.specification), batches, self._deadline, watch)
            if is_shared
            else ((each, None) for each in batches)
        )
        with closing(results):
            for batch, sound in results:
                for change in batch:
                    watch.poll()
                    if change in sound if isinstance(sound, set) else is_well_typed(self._revisable, change):
                        yield change

    @cached_property
    def _revisable(self) -> Revisable:
        return self.specification.revisable()

    @property
    def _deadline(self) -> float:
        return 2 * self.options.timeout + _GRACE_SECONDS

    @cached_property
    def excluded(self) -> set[str]:
        """The ids of the mutants that are set aside."""
        ids = set[str]()
        for text in self._exclude:
            if lines := _LINES.fullmatch(text.strip()):
                found = self._on_lines(int(lines[1]), int(lines[2] or lines[1]))
                if not found:
                    raise OptionError("exclude", f"there is no mutant on line {text}", "--list shows them")
            ids.update(each.id for each in (found if lines else self.named([text])))
        return ids

    def _on_lines(self, first: int, last: int) -> list[Mutant]:
        return self._pool.mutants(lambda each: first <= each.line <= last)

    @cached_property
    def mutants(self) -> list[Mutant]:
        return [each for each in self._pool.mutants() if each.id not in self.excluded]

    def chosen(self) -> list[Mutant]:
        if self.strategy.kind == "restricted":
            advice = "`fcce mutate SPEC --compare-strategies` names its operators, which --strategy takes"
            raise InputError(f"the strategy restricted is known only once all mutants have run; {advice}")
        if self.strategy.kind == "random":
            return self.kept_by(self.strategy, {})
        operators = self.strategy.operators
        made = self._pool.mutants(lambda each: not operators or not operators.isdisjoint(each.operators))
        return [each for each in self.strategy.select(made, {}) if each.id not in self.excluded]

    def kept_by(self, strategy: Strategy, kills: Kills) -> list[Mutant]:
        if strategy.kind != "random":
            return strategy.select(self.mutants, kills)
        drawn = self._pool.sample(strategy.amount, self.options.seed)
        return [each for each in drawn if each.id not in self.excluded]

    def named(self, ids: Sequence[str]) -> list[Mutant]:
        groups = {name.lower().partition(".")[0] for name in ids}
        known = {
            mutant.id.lower(): mutant for mutant in self._pool.mutants(lambda each: each.id.lower() in groups)
        }
        for name in ids:
            if name.lower() not in known:
                hint = did_you_mean(name, (each.id for each in self._pool.mutants())) or "--list shows them"
                raise InputError(f"there is no mutant {name}; {hint}")
        return [known[name] for name in dict.fromkeys(map(str.lower, ids))]

    def tests(self, traces: Traces) -> list[Walk]:
        """Raises InputError if the specification itself cannot show one: it would kill every mutant."""
        if isinstance(traces, Suite) and traces.specification.model is self.specification.model:
            return list(traces.walks)
        if not (files := trace_files(traces)):
            return []
        model = coverage_model(
            self.specification, "all-states", Options.of(vars(self.options), MutationOptions)
        )
        return Scoring(self.specification.for_replay(files), model).replayer.walks(files)

    @cached_property
    def search(self) -> Search:
        search = Search(self.space).run(self.options.budget)
        self.watch.poll()
        return search

    @cached_property
    def _blank_trial(self) -> MutantTrial:
        options, size = self.options, self.search.expanded
        tester = tester_for(
            [self.space.program], options, self.watch, judges_times=not self.specification.ignores_times
        )
        Contender(self.space.program, tester, None, options.budget).warm_up()
        return MutantTrial(
            self.specification, tester, options.budget, options.timeout, size, self._jobs, self._may_rest
        )

    def trial(self, groups: Sequence[Sequence[Walk]]) -> MutantTrial:
        """A mutant is tried on each group's sequences in turn, until one of that group kills it."""
        blank, tests = self._blank_trial, [test for group in groups for test in group]
        encoder = cache(lambda space: Encoder(space, blank.tester))
        inputs = (label for test in tests for label in encoder(test.space).inputs_of(test))
        probes = [Probe.of(test, encoder(test.space)) for test in tests]
        places = [range(*ends) for ends in pairwise(accumulate(map(len, groups), initial=0))]
        return replace(blank, tester=blank.tester.giving(inputs), probes=probes, groups=places)

    def run(
        self, chosen: Sequence[Mutant], groups: Sequence[Sequence[Walk]], *, searches: bool = True
    ) -> Finishes:
        """If it is stopped, those that were not run are unknown."""
        trial = self.trial(groups)
        journal, tasks = (
            VerdictJournal(self.options.journal, trial),
            [Task(each, searches) for each in chosen],
        )
        found = {task.mutant.id: finish for task in tasks if (finish := journal.get(task))}
        waiting = [] if self.stop else [task for task in tasks if task.mutant.id not in found]
        watch, seconds = self.watch, self._deadline
        watch.activity = f"running {len(waiting):,} mutants"
        try:
            with watch.interruptible(), closing(self.executor.map(trial, waiting, seconds, watch)) as results:
                for task, result in results:
                    found[task.mutant.id] = trial.lost(*result) if isinstance(result, Lost) else result
                    journal.add(task, found[task.mutant.id])
                    watch.activity = f"running mutants: {len(found):,} of {len(tasks):,}"
        except Stopped as stopped:
            self.stop = stopped.stop
            self.watch.wind_up()
        return {mutant.id: found.get(mutant.id) or trial.lost(NOT_RUN) for mutant in chosen}

    def adequate_pool(
        self, before: Finishes, space: Space, most_steps: int | None = None
    ) -> tuple[list[Walk], Finishes]:
        """The sequences that the search found, in a space with its bounds, and every kill that they make."""
        found = {
            name: killing
            for name, finish in before.items()
            if (killing := finish.killing) and (most_steps is None or len(killing.steps) <= most_steps)
        }
        distinct = {killing.model_dump_json(): killing for killing in found.values()}
        places = {text: place for place, text in enumerate(distinct)}
        records = (each.model_copy(update={"id": f"w{n}"}) for n, each in enumerate(distinct.values(), 1))
        tests = Replayer(self.specification, Replay(space), self.options).walks([TraceFile.of(records)])
        is_open = {
            n
            for n, each in before.items()
            if each.verdict not in (Verdict.KILLED, Verdict.EQUIVALENT) and not each.is_lost
        }
        chosen = self.named([name for name in before if name in is_open and tests])
        after = dict(before)
        for name, finish in self.run(chosen, [[test] for test in tests], searches=False).items():
            own = [places[found[name].model_dump_json()]] if name in found and finish.is_lost else []
            if killers := sorted({*finish.killers, *own}):
                after[name] = Finish(verdict=Verdict.KILLED, killers=killers)
        return tests, after
