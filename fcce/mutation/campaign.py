"""The mutants of one specification, and running them against sequences."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, cached_property
from itertools import accumulate, pairwise

from estelle.runtime.start import running_bodies
from estelle.space.search import Search
from estelle.support.diagnostics import InputError, did_you_mean
from estelle.support.settings import Stopped
from fcce.mutation.journal import Journal
from fcce.mutation.options import MutationOptions
from fcce.mutation.sequences import Reader, Test, retraced
from fcce.mutation.trial import NOT_RUN, Outcome, Recipe, Task, Trial
from fcce.specification import Specification, require_start
from fcce.workers.executors import Cluster, Cores
from fcce.workers.worker import Lost
from generators.mutation.comparison import Contender, Verdict
from generators.mutation.mutants import Mutant, mutants
from generators.mutation.strategies import Strategy
from generators.observable.inclusion.encoding import Observer
from generators.observable.replay import Replay
from generators.options import Options

Outcomes = dict[str, Outcome]
"""By the mutant's id."""
_GRACE_SECONDS = 2
"""A worker has twice its time and this, to stop by itself."""


class Campaign:
    def __init__(self, specification: Specification, options: MutationOptions) -> None:
        self.watch = watch = specification.watcher(specification.limits)
        # All the work shares one watch, and stubborn sets would leave out orders that can be observed.
        reductions = specification.unbounded(keeps_timeouts=True).settings.reductions
        specification = specification.with_settings(reductions=reductions)
        self.specification = specification = replace(specification, watcher=lambda _: watch)
        self.options = replace(
            options, budget=min(options.budget, watch.limits.configurations or options.budget)
        )
        self.reader = Reader(specification, Options(unspecified=options.unspecified), options.max_hidden)
        self.executor = Cluster(options.cluster) if options.cluster else Cores(options.jobs)
        self.recipe = Recipe.of(specification)
        self.space = specification.space()
        require_start(self.space)
        self.stopped: str | None = None
        """Why some mutants were not run."""

    @cached_property
    def mutants(self) -> list[Mutant]:
        bodies = running_bodies(self.space.program)
        return mutants(self.specification.model, bodies, self.recipe.check, self.watch)

    def chosen(self, strategy: Strategy) -> list[Mutant]:
        if strategy.kind == "restricted":
            advice = "`fcce mutate SPEC --compare-strategies` names its operators, which --strategy takes"
            raise InputError(f"the strategy restricted is known only once all mutants have run; {advice}")
        return strategy.select(self.mutants, {}, self.options.seed)

    def named(self, ids: Sequence[str]) -> list[Mutant]:
        known = {mutant.id.lower(): mutant for mutant in self.mutants}
        for name in ids:
            if name.lower() not in known:
                hint = did_you_mean(name, (each.id for each in self.mutants)) or "--list shows them"
                raise InputError(f"there is no mutant {name}; {hint}")
        return [known[name] for name in dict.fromkeys(map(str.lower, ids))]

    @cached_property
    def search(self) -> Search:
        search = Search(self.space).run(self.options.budget)
        self.watch.poll()
        return search

    @cached_property
    def _blank_trial(self) -> Trial:
        options, program = self.options, self.space.program
        size = self.search.expanded
        interface = Contender.interface_of(
            program, observe=options.observe, weak=options.weak, watch=self.watch, budget=options.budget
        )
        interface = replace(interface, blocks=options.unspecified == "block")
        Contender(program, interface).warm_up()
        return Trial(self.recipe, interface, options.budget, options.timeout, size)

    def trial(self, groups: Sequence[Sequence[Test]]) -> Trial:
        """A mutant is tried on each group's sequences in turn, until one of that group kills it."""
        blank, tests = self._blank_trial, [test for group in groups for test in group]
        observer = cache(lambda space: Observer(space, blank.interface))
        inputs = (event for test in tests for event in observer(test.space).inputs_of(test.walk))
        words = [observer(test.space).word(test.walk) for test in tests]
        places = [range(*ends) for ends in pairwise(accumulate(map(len, groups), initial=0))]
        return replace(blank, interface=blank.interface.giving(inputs), words=words, groups=places)

    def run(
        self, chosen: Sequence[Mutant], groups: Sequence[Sequence[Test]], *, searches: bool = True
    ) -> Outcomes:
        """If it is stopped, those that were not run are unknown."""
        trial = self.trial(groups)
        journal, tasks = Journal(self.options.journal, trial), [Task(mutant, searches) for mutant in chosen]
        found = {task.mutant.id: outcome for task in tasks if (outcome := journal.get(task))}
        waiting = [] if self.stopped else [task for task in tasks if task.mutant.id not in found]
        watch, seconds = self.watch, 2 * trial.seconds + _GRACE_SECONDS
        watch.activity = f"running {len(waiting):,} mutants"
        try:
            with watch.interruptible(), closing(self.executor.map(trial, waiting, seconds, watch)) as results:
                for task, result in results:
                    outcome = found[task.mutant.id] = (
                        trial.lost(*result) if isinstance(result, Lost) else result
                    )
                    journal.add(task, outcome)
                    watch.activity = f"running mutants: {len(found):,} of {len(tasks):,}"
        except Stopped as stop:
            self.stopped = str(stop)
            self.watch.lift()
        return {mutant.id: found.get(mutant.id) or trial.lost(NOT_RUN) for mutant in chosen}

    def _witnesses(
        self, outcomes: Outcomes, replay: Replay, most_steps: int | None
    ) -> tuple[list[Test], dict[str, int]]:
        """The distinct sequences that kill the live mutants, and for each mutant the place of its own."""
        tests: list[Test] = []
        places: dict[str, int] = {}
        own = {}
        for name, outcome in outcomes.items():
            witness = outcome.witness
            if not (witness and witness.kills and witness.start >= 0):
                continue
            if most_steps is None or len(witness.turns) <= most_steps:
                own[name] = places.setdefault(witness.model_dump_json(exclude={"steps"}), len(places))
                if len(tests) < len(places):
                    tests.append(Test(f"w{len(places)}", replay.space, retraced(witness, replay)))
        return tests, own

    def adequate_pool(
        self, outcomes: Outcomes, replay: Replay, most_steps: int | None = None
    ) -> tuple[list[Test], Outcomes]:
        """The witnesses as a suite, and the outcomes that it gives, with every kill."""
        tests, own = self._witnesses(outcomes, replay, most_steps)
        open_cases = {
            name for name, each in outcomes.items() if each.verdict in (Verdict.LIVE, Verdict.UNKNOWN)
        }
        chosen = [
            mutant for mutant in self.mutants if mutant.id in open_cases and not outcomes[mutant.id].is_lost
        ]
        after = dict(outcomes)
        for name, outcome in self.run(
            chosen if tests else [], [[test] for test in tests], searches=False
        ).items():
            if killers := sorted({*outcome.killers, *([own[name]] if name in own else [])}):
                after[name] = Outcome(verdict=Verdict.KILLED, killers=killers)
        return tests, after
