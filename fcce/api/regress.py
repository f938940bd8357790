"""`regress`."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

from estelle.support.diagnostics import InputError
from estelle.support.settings import Stopped
from fcce.coverage import DEFAULT_CRITERION, Criteria, apart_from_mutation
from fcce.formats.traces import TraceFile
from fcce.mutation.campaign import Campaign
from fcce.mutation.options import MutationOptions
from fcce.mutation.sequences import Test
from fcce.regression.examining import ChangeRecord, Examiner
from fcce.regression.results import Regression, Tests
from fcce.regression.versions import Versions
from fcce.specification import Specification
from fcce.traces.scoring import Traces, score, trace_files
from fcce.wording import counted
from generators.mutation.mutants import Mutant
from generators.mutation.strategies import Kills, Strategy, effective_tests
from generators.observable.inclusion.search import Answer
from generators.options import Options
from generators.regression.selection import minimised, prioritised


def regress(
    old: Specification,
    new: Specification,
    traces: Traces,
    criteria: Criteria = DEFAULT_CRITERION,
    *,
    selective_mutation: bool = False,
    minimise: bool = False,
    prioritise: bool = False,
    examine: bool = True,
    **keywords: Any,
) -> Regression:
    """Select among tests of the old version. Minimising and prioritising go by the criteria, on that version.

    With `examine`, each change is told apart, and gets a new sequence if no selected test reveals it.
    Further keywords are the fields of Options and of MutationOptions.
    """
    own, shared = ({each.name for each in fields(kind)} for kind in (MutationOptions, Options))
    tuning = MutationOptions(**{name: value for name, value in keywords.items() if name in own})
    options = {name: value for name, value in keywords.items() if name in shared or name not in own}
    files = trace_files(traces)
    versions = Versions(old, new, files, tuning)
    tests = versions.tests
    _require_distinct_ids(tests)
    obsolete = {test.id: why for test in tests if (why := versions.obsolescence(test))}
    usable = [test for test in tests if test.id not in obsolete]
    versions.watch.announce("finding the tests that meet a change")
    traversing = {test.id for test in usable if versions.traverses(test)}
    answers = {test.id: versions.answer(test) for test in usable}
    revealing = [name for name, answer in answers.items() if answer is Answer.REFUTED]
    wanted = traversing.union(revealing)
    reducer = _Reducer(old, files, tests, [n for n, test in enumerate(tests) if test.id in wanted], tuning)
    if selective_mutation:
        reducer.keep_effective()
    if minimise or prioritise:
        reducer.by_coverage(criteria, options, minimise=minimise, prioritise=prioritise)
    selected = [tests[place] for place in reducer.places]
    updated = list(map(versions.updated, selected))
    examiner, changes = Examiner(versions, updated, set(revealing)), versions.difference.changes
    records = examiner.examine(changes) if examine else list(map(ChangeRecord.of, changes))
    return Regression(
        changes=records,
        tests=[test.id for test in tests],
        obsolete=obsolete,
        traversing=[name for name in answers if name in traversing],
        revealing=revealing,
        undecided=[name for name in answers if name in traversing and answers[name] is Answer.UNDECIDED],
        selected=[test.id for test in selected],
        notes=reducer.notes,
        stopped=examiner.stopped or reducer.stopped,
        selection=_as_they_were(Tests.of(old, Options(**options), selected), files, reducer.places),
        updated=Tests.of(versions.new, Options(unspecified=tuning.unspecified), updated + examiner.added),
    )


def _require_distinct_ids(tests: Sequence[Test]) -> None:
    name, uses = Counter(test.id for test in tests).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{uses} sequences have the id {name}, so a selection could not tell them apart")


def _as_they_were(replayed: Tests, files: list[TraceFile], places: list[int]) -> Tests:
    """A suite's own records keep the numbers that pick among paths which look alike."""
    if len(files) > 1 or not (header := files[0].header) or files[0].interactions:
        return replayed
    records, kept = list(files[0].sequences()), {"digest": header.digest, "settings": header.settings}
    return replace(
        replayed, header=replayed.header.model_copy(update=kept), sequences=[records[n] for n in places]
    )


class _Reducer:
    """Narrows and orders `places`, the selected among the tests."""

    def __init__(
        self,
        old: Specification,
        files: list[TraceFile],
        tests: list[Test],
        places: list[int],
        tuning: MutationOptions,
    ) -> None:
        self._old, self._files, self._tests, self._tuning = old, files, tests, tuning
        self._strategy = Strategy.named(tuning.strategy)
        self.places = places
        self.notes: list[str] = []
        self.stopped: str | None = None

    @cached_property
    def _mutants_and_kills(self) -> tuple[list[Mutant], Kills]:
        """The strategy's mutants, and for each the places of the tests that kill it."""
        campaign, strategy, places = Campaign(self._old, self._tuning), self._strategy, self.places
        needs_all = strategy.kind == "restricted"
        run = campaign.mutants if needs_all else campaign.chosen(strategy)
        outcomes = campaign.run(run, [[self._tests[place]] for place in places], searches=False)
        if campaign.stopped:
            raise Stopped(campaign.stopped)
        kills = {name: [places[n] for n in each.killers] for name, each in outcomes.items()}
        if unsure := sum(bool(each.undecided) for each in outcomes.values()):
            self.notes.append(f"for {counted(unsure, 'mutant')}, only the kills that were decided count")
        chosen = strategy.select(run, kills) if needs_all else run
        return chosen, {mutant.id: kills[mutant.id] for mutant in chosen}

    def keep_effective(self) -> None:
        if self.places:
            chosen, kills = self._mutants_and_kills
            before, self.places = len(self.places), effective_tests(chosen, kills)
            mutants = counted(len(chosen), "mutant")
            self.notes.append(f"selective mutation kept {len(self.places):,} of {before:,}, by {mutants}")

    def by_coverage(
        self, criteria: Criteria, options: dict[str, Any], *, minimise: bool, prioritise: bool
    ) -> None:
        if not self.places:
            return
        covered = self._coverage(criteria, options)
        if minimise:
            before, (kept, bound) = len(self.places), minimised(*self._table(covered))
            self.places = [self.places[number] for number in kept]
            proof = (
                "the fewest possible"
                if len(kept) == bound
                else f"not proved fewest; it takes at least {bound:,}"
            )
            self.notes.append(f"minimising kept {len(kept):,} of {before:,}, {proof}")
        if prioritise:
            self.places = [self.places[number] for number in prioritised(*self._table(covered))]

    def _table(self, covered: dict[int, set[Hashable]]) -> tuple[list[set[Hashable]], list[int]]:
        return [covered[place] for place in self.places], [self._tests[place].cost for place in self.places]

    def _coverage(self, criteria: Criteria, options: dict[str, Any]) -> dict[int, set[Hashable]]:
        names, counts_kills = apart_from_mutation(criteria)
        covered: dict[int, set[Hashable]] = {place: set() for place in self.places}
        for mutant, killers in self._mutants_and_kills[1].items() if counts_kills else ():
            for place in covered.keys() & killers:
                covered[place].add(mutant)
        if names:
            scored = score(self._old, self._files, names, max_hidden=self._tuning.max_hidden, **options)
            self.stopped = scored.stopped
            for place, requirements in covered.items():
                for criterion, met in enumerate(scored.sequences[place].met):
                    counts = ~scored.study.subjects[criterion].excluded[met]
                    requirements.update((criterion, number) for number in met[counts].tolist())
        return covered
