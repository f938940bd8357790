"""The trial of one mutant: first by the sequences, and then by search. It runs in a worker."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from estelle.runtime.values import spell_step
from estelle.space.lookahead import learn_values
from estelle.support.diagnostics import InputError
from estelle.support.stops import Cause, Stopped
from estelle.support.watch import Watch
from fcce.formats.suite import SequenceRecord, Stored
from fcce.mutation.rehearsal import Rehearsal
from fcce.mutation.workbench import Workbench
from fcce.records import step_record
from fcce.specification import Specification
from fcce.wording import spell_stop
from fcce.workers.executors import share_of
from fcce_generators.mutation.comparison import Contest, compare, on_known_inputs
from fcce_generators.mutation.likeness import Conduct, Precedents
from fcce_generators.mutation.mutants import Mutant
from fcce_generators.mutation.timing import Timing
from fcce_generators.mutation.verdicts import Difference, Verdict
from fcce_generators.observable.following import TOO_HIDDEN
from fcce_generators.observable.inclusion.contender import Contender, Probe
from fcce_generators.observable.inclusion.priming import Priming
from fcce_generators.observable.interface import Interface, Tester
from fcce_generators.observable.prediction import Prediction
from fcce_generators.observable.replay import Replay

NOT_RUN = "not run, as the run was stopped"
_GROWTH, _SLACK = 2, 5000
"""A mutant's graph is first followed to so many times the original's size, and so many nodes more."""


class Finish(Stored):
    """How a mutant's trial ended."""

    verdict: Verdict
    killers: Sequence[int] = ()
    """The place of the first sequence of each group that kills it."""
    undecided: Sequence[int] = ()
    reason: str = ""
    """Why it is unknown, or the bounds within which the verdict holds."""
    difference: list[str] | None = None
    """For people to read: a sequence that would kill it, or else one that only the mutant has."""
    killing: SequenceRecord | None = None
    is_lost: bool = False
    """It ran out of time or took its worker with it, so another run may do better."""


class Task(NamedTuple):
    mutant: Mutant
    searches: bool = True


@dataclass
class MutantTrial:
    """All that is the same for every mutant. A worker gets it once, and calls it with each Task."""

    specification: Specification
    tester: Tester
    budget: int
    seconds: float
    size: int
    """Of the original's graph, as far as the budget goes."""
    jobs: int | None = 1
    """The workers that share the limit on memory. None is one for each core of the machine that runs this."""
    may_rest: bool = False
    """Races were not asked for, so a verdict with inputs at rest will do."""
    probes: Sequence[Probe] = ()
    groups: Sequence[range] = field(default_factory=list)

    def _watch(self, seconds: float) -> Watch:
        return Watch(replace(share_of(self.specification.limits, self.jobs), seconds=seconds))

    @cached_property
    def _original(self) -> Contender:
        return Contender(
            self.specification.program(watch=self._watch(0)), self.tester, self._watch(0), self.budget
        )

    @cached_property
    def _workbench(self) -> Workbench:
        lender = self._original.program
        return Workbench(self.specification, lender, self.tester, self._watch(self.seconds / 3), self.size)

    @cached_property
    def _precedents(self) -> Precedents[Finish]:
        """Many mutants act like the original, so that is tried as if it were one."""
        precedents = Precedents[Finish](conduct := self._workbench.conduct)
        if conduct.is_plain:
            with suppress(Stopped):
                self._tried(None, self.seconds / 3, [], precedents)
        return precedents

    @cached_property
    def _judge(self) -> Replay:
        original = replace(self.specification, watcher=lambda _: self._watch(0))
        return Replay(original.with_settings(timeouts="any").unbounded().space())

    @cached_property
    def _is_wide(self) -> bool:
        """Values are solved for, which makes each configuration dear."""
        return self._original.program.inputs.needs_solver and bool(
            self._original.surveyed.program.inputs.partial
        )

    @property
    def _usual_size(self) -> int:
        return _GROWTH * self.size + _SLACK

    def __call__(self, task: Task) -> Finish:
        killers = list[int]()
        try:
            return self._tried(
                task.mutant, self.seconds, killers, self._precedents if task.searches else None
            )
        except Stopped as stopped:
            is_late = stopped.stop.cause is Cause.TIME
            return self.lost(
                f"--timeout of {self.seconds:g} s was reached" if is_late else spell_stop(stopped.stop),
                killers,
            )
        except (InputError, MemoryError) as error:
            return self.lost(str(error).partition("\n")[0] or "out of memory", killers)

    def _tried(
        self, mutant: Mutant | None, seconds: float, killers: list[int], precedents: Precedents[Finish] | None
    ) -> Finish:
        """The `killers` are added as they are found. With no precedents, a survivor is not searched."""
        workbench, watch = self._workbench, self._watch(seconds)
        with workbench.holding(mutant, watch) as changed:
            program = changed.program()
            conduct = Conduct(program, watch)
            if precedents and (finish := precedents.find(conduct)):
                return finish
            rehearsal = Rehearsal(lambda: self._judge, changed, blocks=self.tester.blocks)
            priming, undecided = Priming(workbench.primers), list[int]()

            def contest(most: int | None) -> Contest:
                other = Contender(program, self.tester, watch, self.budget, most, priming)
                return Contest.of(self._original, other, rehearsal)

            first = contest(2 * self.size if self._is_wide else self._usual_size)
            for place, prediction in self._predictions(first.other, first.timing):
                (killers if prediction is Prediction.FAILS else undecided).append(place)
            if killers or not precedents:
                verdict = Verdict.KILLED if killers else Verdict.UNKNOWN
                return Finish(verdict=verdict, killers=killers, undecided=sorted({*undecided} - {*killers}))
            finish = self._searched(found := self._search(first, contest, watch), undecided)
            if not (found.witness and found.witness.failure):  # Another may fail in other words.
                precedents.add(conduct, [*priming.layouts, *rehearsal.layouts], finish)
            return finish

    def _search(self, first: Contest, contest: Callable[[int | None], Contest], watch: Watch) -> Difference:
        """Cheapest first: with the original's values, with its own too, and with the whole budget."""
        if self._is_wide and (found := on_known_inputs(first)).verdict is Verdict.LIVE:
            return found
        is_outgrown = learn_values(first.other.program, watch) or self._is_wide
        usual = contest(self._usual_size) if is_outgrown else first
        found = compare(usual, may_rest=self.may_rest)
        if (
            found.verdict is Verdict.UNKNOWN
            and usual.other.is_cramped
            and TOO_HIDDEN.detail not in found.remarks
        ):
            return compare(contest(None), may_rest=self.may_rest)
        return found

    def _predictions(self, mutant: Contender, timing: Timing) -> Iterator[tuple[int, Prediction]]:
        """Those that fail or are undecided. Real runs are dear, so times come last in each group."""
        for group in self.groups:
            predictions = {}
            for place in group:
                prediction = predictions[place] = mutant.fails(self.probes[place], self._original)
                if prediction in (Prediction.FAILS, Prediction.UNDECIDED):
                    yield place, prediction
                if prediction is Prediction.FAILS:
                    break
            else:
                late = (n for n, each in predictions.items() if timing.kills(self.probes[n].actions, each))
                yield from ((place, Prediction.FAILS) for place in islice(late, 1))

    def lost(self, reason: str, killers: Sequence[int] = ()) -> Finish:
        """No group is known to spare it."""
        left = [group[0] for group in self.groups if group and not (killers and group[0] <= killers[-1])]
        verdict = Verdict.KILLED if killers else Verdict.UNKNOWN
        return Finish(verdict=verdict, killers=list(killers), undecided=left, reason=reason, is_lost=True)

    def _searched(self, found: Difference, undecided: list[int]) -> Finish:
        verdict, reason, lines, killing = found.verdict, ", ".join(found.remarks), None, None
        if undecided and verdict in (Verdict.LIVE, Verdict.EXTENDING):
            verdict, reason = (
                Verdict.UNKNOWN,
                "there are too many hidden steps to tell whether a sequence kills it",
            )
        if walk := found.witness:
            seen, steps = Interface(walk.space, self.tester), [arc.step for arc in walk.arcs()]
            lines = [f"{spell_step(step, with_input=False)} {seen.exchange(step)}".rstrip() for step in steps]
            if failure := walk.failure:
                lines.append(f"it fails at line {failure.span.line}: {failure.message}")
            lines += filter(None, [found.ending])
            if found.verdict is Verdict.LIVE:
                whole = Interface(walk.space)
                killing = SequenceRecord(
                    id="", start=walk.start, steps=[step_record(s, whole) for s in steps]
                )
        undecided = [] if verdict is Verdict.EQUIVALENT else undecided
        return Finish(verdict=verdict, undecided=undecided, reason=reason, difference=lines, killing=killing)
