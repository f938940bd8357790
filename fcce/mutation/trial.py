"""The trial of one mutant: first by the sequences, and then by search. It runs in a worker."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from estelle.checker.specification import check
from estelle.codegen.functions import translated
from estelle.model import machines
from estelle.runtime.program import Program
from estelle.runtime.steps import Refusal
from estelle.runtime.values import spell_step
from estelle.support.diagnostics import InputError, Source
from estelle.support.settings import Limits, Settings, Stopped
from estelle.support.watch import Watch
from estelle.syntax.parser import parse
from fcce.formats.suite import MessageRecord, Record
from fcce.records import message_record
from fcce.specification import Primitives, Specification
from generators.mutation.comparison import Comparison, Contender, Verdict, compare
from generators.mutation.mutants import Mutant
from generators.observable.inclusion.encoding import Interface, Word, inputs_of
from generators.observable.inclusion.kernel import DEADLOCK, SILENCE
from generators.observable.inclusion.search import Answer
from generators.observable.interface import Points

REFUSED = -1
NOT_RUN = "not run, as the run was stopped"
_GROWTH, _SLACK = 4, 5000
"""A mutant's graph is followed to so many times the original's size, and so many configurations more."""


class Turn(Record):
    """A step that any process can find again: by its inputs, and its place among those they allow."""

    inputs: list[MessageRecord]
    place: int
    """Or REFUSED."""


class Witness(Record):
    steps: list[str]
    """For people to read, with how it ends."""
    start: int
    kills: bool
    """The original can do it, by these turns, and the mutant cannot. Otherwise only the mutant can."""
    turns: Sequence[Turn] = ()


class Outcome(Record):
    verdict: Verdict
    killers: Sequence[int] = ()
    """The place of the first sequence of each group that kills it."""
    undecided: Sequence[int] = ()
    reason: str = ""
    """Why it is unknown, or the bounds within which the verdict holds."""
    witness: Witness | None = None
    is_lost: bool = False
    """It ran out of time or took its worker with it, so another run may do better."""


class Task(NamedTuple):
    mutant: Mutant
    searches: bool = True


@dataclass(frozen=True)
class Recipe:
    """A Specification as plain values, which another process can make it from."""

    name: str
    text: str
    constants: Mapping[str, str]
    types: Mapping[str, str]
    primitives: Primitives
    settings: Settings
    limits: Limits

    @classmethod
    def of(cls, specification: Specification) -> "Recipe":
        source = specification.model.source
        given = (specification.constants, specification.types, specification.primitives)
        return cls(source.name, source.text, *given, specification.settings, specification.limits)

    def check(self, source: Source) -> machines.Specification:
        return check(parse(source), self.constants, self.types, supplied=self.primitives)

    def program(self, model: machines.Specification) -> Program:
        return translated(model, self.settings, self.primitives)


@dataclass
class Trial:
    """All that is the same for every mutant. A worker gets it once, and calls it with each Task."""

    recipe: Recipe
    interface: Interface
    budget: int
    seconds: float
    size: int
    """Of the original's graph, as far as the budget goes."""
    words: Sequence[Word] = ()
    groups: Sequence[range] = field(default_factory=list)

    def _watch(self, seconds: float) -> Watch:
        return Watch(replace(self.recipe.limits, seconds=seconds, configurations=0))

    @cached_property
    def _model(self) -> machines.Specification:
        return self.recipe.check(Source(self.recipe.name, self.recipe.text))

    @cached_property
    def _original(self) -> Contender:
        return Contender(self.recipe.program(self._model), self.interface, self._watch(0), self.budget)

    def __call__(self, task: Task) -> Outcome:
        killers: list[int] = []
        undecided: list[int] = []
        try:
            program = self.recipe.program(task.mutant.model(self._model, self.recipe.check))
            most = _GROWTH * self.size + _SLACK
            mutant = Contender(program, self.interface, self._watch(self.seconds), self.budget, most)
            for place, answer in self._answers(mutant):
                (killers if answer is Answer.REFUTED else undecided).append(place)
            if killers or not task.searches:
                verdict = Verdict.KILLED if killers else Verdict.UNKNOWN
                return Outcome(verdict=verdict, killers=killers, undecided=undecided)
            return _searched(compare(self._original, mutant), undecided)
        except (Stopped, InputError, MemoryError) as error:
            reason = str(error).partition("\n")[0] or "out of memory"
            return self.lost(reason.replace("--max-time", "--timeout"), killers)

    def _answers(self, mutant: Contender) -> Iterator[tuple[int, Answer]]:
        for group in self.groups:
            for place in group:
                if (answer := mutant.shows(self.words[place])) is not Answer.SHOWN:
                    yield place, answer
                if answer is Answer.REFUTED:
                    break

    def lost(self, reason: str, killers: Sequence[int] = ()) -> Outcome:
        """No group is known to spare it."""
        left = [group[0] for group in self.groups if group and not (killers and group[0] <= killers[-1])]
        verdict = Verdict.KILLED if killers else Verdict.UNKNOWN
        return Outcome(verdict=verdict, killers=list(killers), undecided=left, reason=reason, is_lost=True)


def _searched(found: Comparison, undecided: list[int]) -> Outcome:
    verdict, reason = found.verdict, ", ".join(found.doubts)
    if undecided and verdict is not Verdict.UNKNOWN:
        verdict, reason = (
            Verdict.UNKNOWN,
            "there are too many hidden steps to tell whether a sequence kills it",
        )
    return Outcome(verdict=verdict, undecided=undecided, reason=reason, witness=_witness(found))


def _witness(found: Comparison) -> Witness | None:
    if not (found.witness and found.observer):
        return None
    space, (source, moves) = found.observer.space, found.witness
    points, start, lines, turns = Points(space), source, [], []
    for step, target in moves:
        given, seen = inputs_of(step), found.observer.outputs(step)
        exchange = [
            *(f"?{points.spell(each)}" for each in given),
            *(f"!{points.spell(each)}" for each in seen),
        ]
        lines.append(" ".join([spell_step(step, with_input=False), *exchange]))
        if found.verdict is Verdict.LIVE:
            _, targets, numbers = (array.tolist() for array in space.successors([source], given))
            arcs = [(space.steps[number], end) for number, end in zip(numbers, targets, strict=True)]
            place = REFUSED if isinstance(step, Refusal) else arcs.index((step, target))
            turns.append(Turn(inputs=[message_record(each, points) for each in given], place=place))
        source = target
    failures = space.failed_starts if start < 0 else [f.failure for step, _ in moves[-1:] for f in step]
    lines += [f"it fails at line {each.span.line}: {each.message}" for each in failures if each][:1]
    lines += [text for label, text in ((SILENCE, "silence"), (DEADLOCK, "deadlock")) if found.label == label]
    return Witness(steps=lines, start=start, kills=found.verdict is Verdict.LIVE, turns=turns)
