"""How much of some criteria the traces of files cover, and the sequences that would cover the rest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from estelle.graph.digraph import Flags, Int32s
from estelle.space.space import Space
from estelle.support.stops import Stop
from fcce.coverage import criterion_record, limits_of
from fcce.formats.suite import CriterionRecord, as_data
from fcce.formats.traces import TraceFile
from fcce.results import Result
from fcce.specification import Specification
from fcce.suites import Suite
from fcce.traces.guesses import GUESSED
from fcce.traces.replaying import Legality, RefusalRecord, Replayed, Replayer
from fcce.wording import spell_stop
from fcce_generators.covering import generation
from fcce_generators.covering.model import CoverageModel
from fcce_generators.covering.problems import NONE
from fcce_generators.observable.clocks import Scale
from fcce_generators.observable.following import Fit
from fcce_generators.observable.replay import Replay
from fcce_generators.options import TimeOptions
from fcce_generators.scoring.planned import PlanScorer
from fcce_generators.scoring.scorer import Scorer

LONG_SUITE = 5_000
"""From so many steps on, looking them up in the graph is quicker than replaying them."""


@dataclass(frozen=True)
class SequenceScore:
    file: str
    id: str
    verdict: Legality
    steps: int
    """Or interactions, in a log."""
    outside: int
    """The steps that are not edges of the explored graph."""
    refusal: RefusalRecord | None
    stop: Stop | None
    met: list[Int32s] = field(repr=False)
    """For each criterion, the numbers of the requirements that it meets. An impossible one meets none."""

    @property
    def doubt(self) -> str | None:
        """Why it may cover more than it is credited with."""
        return spell_stop(self.stop) if self.stop else None

    @property
    def complaint(self) -> str | None:
        """Why it was refused or doubted, with its file and line."""
        if not (self.refusal or self.doubt):
            return None
        line = f":{self.refusal.line}" if self.refusal and self.refusal.line else ""
        doubt = self.doubt and f"{self.doubt}, so it may cover more than is credited"
        told = "; ".join(filter(None, [self.refusal.message if self.refusal else None, doubt]))
        return f"{self.file}{line}{self.file and ': '}{self.id} is {self.verdict}: {told}"

    def data(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("id", "verdict", "steps", "outside", "doubt")}
        return plain | {
            "refusal": self.refusal and self.refusal.model_dump(),
            "covered": list(map(len, self.met)),
        }


class Score(Result):
    """What some sequences cover together. `files` has the Score of each file alone."""

    def __init__(
        self,
        model: CoverageModel,
        sequences: list[SequenceScore],
        name: str = "",
        files: Sequence[Score] = (),
    ) -> None:
        super().__init__(**limits_of(model))
        self.model, self.sequences, self.name, self.files = model, sequences, name, list(files)
        self.stop = self.stop or next((each.stop for each in sequences if each.stop), None)
        self.steps = sum(sequence.steps for sequence in sequences)
        self.outside = sum(sequence.outside for sequence in sequences)
        self.impossible = [sequence for sequence in sequences if sequence.verdict == "impossible"]
        self.complaints = [complaint for each in sequences if (complaint := each.complaint)]

    def covered(self, sequences: Iterable[SequenceScore] | None = None) -> list[Flags]:
        """For each criterion, a flag for each requirement: of all the sequences, or of these."""
        flags = [np.zeros(subject.requirements.count, np.bool_) for subject in self.model.subjects]
        for sequence in self.sequences if sequences is None else sequences:
            for covered, met in zip(flags, sequence.met, strict=True):
                covered[met] = True
        return flags

    @cached_property
    def criteria(self) -> list[CriterionRecord]:
        return list(map(criterion_record, self.model.subjects, self.covered(), strict=True))

    def _counts(self, *omitted: str) -> dict[str, Any]:
        criteria = as_data(self.criteria, *omitted)
        for entry, criterion in zip(criteria, self.criteria, strict=True):
            entry["coverage"] = criterion.coverage
        return {
            "criteria": criteria,
            "steps": self.steps,
            "outside": self.outside,
            "impossible": len(self.impossible),
        }

    def data(self) -> dict[str, Any]:
        files = [
            {
                "name": file.name,
                **file._counts("uncovered", "notes"),
                "sequences": [s.data() for s in file.sequences],
            }
            for file in self.files
        ]
        return {**self._counts(), "files": files}


class Scoring:
    """Scores any number of files on one coverage model, and remembers what it learns from each."""

    def __init__(
        self, specification: Specification, model: CoverageModel, scale: Scale | None = None
    ) -> None:
        self.model = model
        is_whole = not (model.graph.is_cut or model.graph.is_partial)
        settings = specification.unbounded(keeps_timeouts=is_whole).settings
        program = model.graph.space.program.with_settings(settings)
        watch = specification.watcher(replace(specification.limits, configurations=0))
        self.scorer = Scorer(model, Replay(Space(program, watch)))
        planned = replace(specification, settings=model.graph.space.program.settings)
        self.replayer = Replayer(planned, self.scorer.replay, model.options, self.scorer, scale)

    @classmethod
    def of_files(
        cls,
        specification: Specification,
        model: CoverageModel,
        files: Sequence[TraceFile],
        times: TimeOptions | None = None,
    ) -> Scoring:
        """If a log has times, those are judged with a tolerance, in place of exact timeouts."""
        has_times = any(trace.times for file in files for trace in file.traces)
        judges_times = has_times and model.graph.space.program.has_delays and not specification.ignores_times
        is_exact = specification.settings.timeouts == "exact"
        specification = (
            specification.with_settings(timeouts="any")
            if is_exact and judges_times
            else specification.for_replay(files)
        )
        return cls(
            specification,
            model,
            Scale.of(specification.model, times or TimeOptions()) if judges_times else None,
        )

    def score(self, files: Sequence[TraceFile]) -> Score:
        scores = [Score(self.model, list(self._sequences(file)), file.name) for file in files]
        return Score(self.model, [sequence for each in scores for sequence in each.sequences], files=scores)

    def _sequences(self, file: TraceFile) -> Iterator[SequenceScore]:
        found: list[list[Int32s] | None] = [None] * len(file.traces)
        is_long = sum(len(trace.entries) for trace in file.traces) >= LONG_SUITE
        if is_long and self.replayer.has_same_graph(file.header) and PlanScorer.applies(self.model):
            plans = PlanScorer(self.model, [each.fits for each in self.replayer.expectations_of(file)])
            found = [plans.met(trace.start, trace.entries, trace.targets) for trace in file.traces]
        others = [trace for trace, met in zip(file.traces, found, strict=True) if met is None]
        replayed = self._replayed(replace(file, traces=others))
        for trace, met in zip(file.traces, found, strict=True):
            yield (
                next(replayed)
                if met is None
                else SequenceScore(file.name, trace.id, "legal", len(trace.entries), 0, None, None, met)
            )

    def _replayed(self, file: TraceFile) -> Iterator[SequenceScore]:
        for replayed in self.replayer.replayed(file):
            trace, verdict = replayed.trace, replayed.verdict
            met, outside, doubt = [NONE] * len(self.model.subjects), 0, replayed.doubt
            if verdict != "impossible":
                met, outside = self._met(replayed, replayed.fit), self.scorer.steps_outside(replayed.fit)
                # After a guessed input, only criteria that go by the names of transitions are certain.
                sure = [subject.sees_only_names and not file.interactions for subject in self.model.subjects]
                if replayed.before_guess and not all(sure):
                    choices = zip(sure, met, self._met(replayed, replayed.before_guess), strict=True)
                    met = [whole if is_sure else part for is_sure, whole, part in choices]
                    doubt = doubt or GUESSED
            steps = len(trace.entries)
            yield SequenceScore(file.name, trace.id, verdict, steps, outside, replayed.refusal, doubt, met)

    def _met(self, replayed: Replayed, fit: Fit) -> list[Int32s]:
        is_planned = replayed.is_planned and fit.start.places == [replayed.trace.start]
        return self.scorer.met(fit, is_planned=is_planned, outcome=replayed.trace.outcome)


class Extension(Suite):
    """Its counts include what the `given` traces cover."""

    given: Score | None = None


def extension(specification: Specification, model: CoverageModel, files: Sequence[TraceFile]) -> Extension:
    given = Scoring.of_files(specification, model, files).score(files) if files and model.subjects else None
    found = generation.generate(model, given.covered() if given else None, specification.limits.suite_steps)
    suite = Extension.generated(specification, model, found)
    suite.extends = [file.name or "the given sequences" for file in files] or None
    if given and suite.extends:
        before = ", ".join(f"{c.covered:,} of {c.requirements:,} for {c.name}" for c in given.criteria)
        suite.caveats = [*suite.caveats, f"coverage includes that of {', '.join(suite.extends)}: {before}"]
        suite.given, suite.stop = given, given.stop
    return suite
