"""`score`: how much of some criteria given sequences cover."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from estelle.graph.digraph import Flags, Int32s
from estelle.space.space import Space
from estelle.support.diagnostics import Source
from fcce.api.generate import Suite
from fcce.api.simulate import Simulation
from fcce.coverage import DEFAULT_CRITERION, Criteria, study, why_partial
from fcce.files import PathLike
from fcce.findings import caveats
from fcce.formats import JSON_VERSION
from fcce.formats.reading import read_traces
from fcce.formats.suite import CriterionRecord, SequenceRecord, SuiteFile
from fcce.formats.traces import Trace, TraceFile
from fcce.records import criterion_record, step_record
from fcce.specification import Specification, require_start
from fcce.traces.guesses import DOUBT
from fcce.traces.replaying import Judge, Judged, Refusal, Verdict
from generators.covering.model import Study
from generators.covering.problems import NONE
from generators.observable.following import Fit
from generators.observable.interface import Points
from generators.observable.replay import Replay
from generators.options import MAX_HIDDEN, Options
from generators.scoring.scorer import Scorer

OneSource = PathLike | Source | TraceFile | SuiteFile | Suite | Simulation
Traces = OneSource | Iterable[OneSource | SequenceRecord]
"""A file or a suite, several of them, or loose sequences."""


@dataclass(frozen=True)
class SequenceScore:
    file: str
    id: str
    verdict: Verdict
    steps: int
    """Or interactions, in a log."""
    outside: int
    """The steps that are not edges of the explored graph."""
    refusal: Refusal | None
    doubt: str | None
    """Why it may cover more than it is credited with."""
    met: list[Int32s] = field(repr=False)
    """For each criterion, the numbers of the requirements that it meets. An impossible one meets none."""

    @property
    def complaint(self) -> str | None:
        """What a person should be told of it, with its place."""
        if not (self.refusal or self.doubt):
            return None
        line = f":{self.refusal.line}" if self.refusal and self.refusal.line else ""
        doubt = self.doubt and f"{self.doubt}, so it may cover more than is credited"
        told = "; ".join(filter(None, [self.refusal.message if self.refusal else None, doubt]))
        return f"{self.file}{line}{': ' * bool(self.file)}{self.id} is {self.verdict}: {told}"

    def to_json(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("id", "verdict", "steps", "outside", "doubt")}
        return plain | {
            "refusal": self.refusal and self.refusal.model_dump(),
            "covered": list(map(len, self.met)),
        }


class Score:
    """Of some sequences together. `files` has the Score of each file by itself."""

    def __init__(
        self, studied: Study, sequences: list[SequenceScore], name: str = "", files: Sequence["Score"] = ()
    ) -> None:
        self.study = studied
        self.sequences = sequences
        self.name = name
        self.files = list(files)

    def covered(self, sequences: Iterable[SequenceScore] | None = None) -> list[Flags]:
        """For each criterion, a flag for each requirement: of all the sequences, or of these."""
        flags = [np.zeros(subject.requirements.count, np.bool_) for subject in self.study.subjects]
        for sequence in self.sequences if sequences is None else sequences:
            for covered, met in zip(flags, sequence.met, strict=True):
                covered[met] = True
        return flags

    @cached_property
    def criteria(self) -> list[CriterionRecord]:
        return list(map(criterion_record, self.study.subjects, self.covered()))

    @property
    def steps(self) -> int:
        return sum(sequence.steps for sequence in self.sequences)

    @property
    def outside(self) -> int:
        return sum(sequence.outside for sequence in self.sequences)

    @property
    def impossible(self) -> list[SequenceScore]:
        return [sequence for sequence in self.sequences if sequence.verdict == "impossible"]

    @property
    def open_points(self) -> list[str]:
        return Points(self.study.graph.space).names

    @property
    def caveats(self) -> list[str]:
        return caveats(self.study.graph)

    @cached_property
    def stopped(self) -> str | None:
        """Why the figures are partial, if they are."""
        return why_partial(self.study) or next((each.doubt for each in self.sequences if each.doubt), None)

    def _counts(self) -> dict[str, Any]:
        return {"steps": self.steps, "outside": self.outside, "impossible": len(self.impossible)}

    def _criteria_json(self, *omitted: str) -> list[dict[str, Any]]:
        return [
            criterion.model_dump(mode="json", exclude_none=True, exclude=set(omitted))
            | {"coverage": criterion.coverage}
            for criterion in self.criteria
        ]

    def to_json(self) -> dict[str, Any]:
        files = [
            {"name": file.name, "criteria": file._criteria_json("uncovered", "notes"), **file._counts()}
            | {"sequences": [sequence.to_json() for sequence in file.sequences]}
            for file in self.files
        ]
        limits = {"partial": bool(self.stopped), "stopped": self.stopped, "caveats": self.caveats}
        return {
            "version": JSON_VERSION,
            "criteria": self._criteria_json(),
            **self._counts(),
            **limits,
            "files": files,
        }


class Scoring:
    """Scores any number of files on one study, and remembers what it learns from each."""

    def __init__(self, specification: Specification, studied: Study, max_hidden: int = MAX_HIDDEN) -> None:
        self.study = studied
        is_whole = not (studied.graph.cut_count or studied.graph.is_partial)
        settings = specification.unbounded(keeps_timeouts=is_whole).settings
        program = studied.graph.space.program.with_settings(settings)
        watch = specification.watcher(replace(specification.limits, configurations=0))
        self.scorer = Scorer(studied, Replay(Space(program, watch)))
        self._judge = Judge(specification, self.scorer, max_hidden)

    def score(self, traces: Traces) -> Score:
        files = [Score(self.study, list(self._sequences(file)), file.name) for file in trace_files(traces)]
        return Score(self.study, [sequence for file in files for sequence in file.sequences], files=files)

    def _sequences(self, file: TraceFile) -> Iterator[SequenceScore]:
        watch = self.scorer.replay.space.watch
        watch.announce(f"replaying {file.name or 'sequences'}")
        for judged in self._judge.judge(file):
            trace, verdict = judged.trace, judged.verdict
            met, outside, doubt = [NONE] * len(self.study.subjects), 0, judged.doubt
            if verdict != "impossible":
                met, outside = self._met(judged, judged.fit), self.scorer.steps_outside(judged.fit)
            # Values that were not tried could have led elsewhere, though not by other names.
            sure = [subject.sees_only_names and not file.interactions for subject in self.study.subjects]
            if verdict != "impossible" and judged.before_guess and not all(sure):
                choices = zip(sure, met, self._met(judged, judged.before_guess), strict=True)
                met, doubt = [whole if is_sure else part for is_sure, whole, part in choices], doubt or DOUBT
            steps = len(trace.entries)
            yield SequenceScore(file.name, trace.id, verdict, steps, outside, judged.refusal, doubt, met)

    def _met(self, judged: Judged, fit: Fit) -> list[Int32s]:
        is_planned = judged.is_planned and fit.start.configurations == [judged.trace.start]
        return self.scorer.met(fit, is_planned=is_planned, outcome=judged.trace.outcome)


def trace_files(traces: Traces) -> list[TraceFile]:
    """Neighbouring loose sequences make one file, without a name."""
    is_one = isinstance(traces, str | os.PathLike | Source | TraceFile | SuiteFile | Suite | Simulation)
    sources: Any = [traces] if is_one else traces
    files: list[TraceFile] = []
    for is_loose, group in groupby(sources, lambda each: isinstance(each, SequenceRecord)):
        members = list(group)
        files += [TraceFile.of(members)] if is_loose else map(_trace_file, members)
    return files


def _trace_file(source: OneSource) -> TraceFile:
    match source:
        case TraceFile():
            return source
        case Simulation():
            return source.trace_file()
        case SuiteFile():
            return TraceFile.of(source.sequences, header=source)
        case Suite():
            graph = source.graph
            traces = []
            for head, edges in source.heads():
                moves = list(source.moves(edges))
                numbers, targets = [step for step, _ in moves], [target for _, target in moves]
                traces.append(Trace(head.id, numbers, head.start, targets, outcome=head.outcome))
            steps = [step_record(step, source.points) for step in graph.space.steps]
            return TraceFile("", traces, steps, header=source.header)
    return read_traces(source)


def score(
    specification: Specification,
    traces: Traces,
    criteria: Criteria = DEFAULT_CRITERION,
    *,
    max_hidden: int = MAX_HIDDEN,
    **options: Any,
) -> Score:
    """Replay the traces, believing nothing that they claim. Further keywords are the fields of Options."""
    files = trace_files(traces)
    studied = study(specification, criteria, Options(**options))
    if not any(file.traces for file in files):  # Else each is refused, with the cause.
        require_start(studied.graph.space)
    return Scoring(specification, studied, max_hidden).score(files)
