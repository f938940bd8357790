"""What a report is about: sequences, generated or given, and what they cover of one graph."""

from bisect import bisect_right
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from estelle.graph.digraph import Flags
from estelle.space.walks import Walk
from fcce.coverage import criterion_record
from fcce.findings import analyse
from fcce.formats.traces import TraceFile
from fcce.specification import Specification
from fcce.suites import Suite
from fcce.traces.replaying import Replayed
from fcce.traces.scoring import Scoring
from fcce.wording import counted, spell_stop
from fcce_generators.covering import generation
from fcce_generators.covering.model import CoverageModel, Subject
from fcce_generators.covering.requirements import OUTSIDE
from fcce_generators.criteria import criterion_named

MOST_SEQUENCES = 1000
MOST_STEPS = 60_000
"""Of all the sequences that are charted."""


class Measured(NamedTuple):
    subject: Subject
    covered: Flags


class Chart(NamedTuple):
    walk: Walk
    configurations: list[int]
    """Its start and its targets, numbered as in the graph. One that the graph lacks is OUTSIDE."""
    size: str
    shown: int
    """How many of its steps there is room for."""
    remark: str = ""
    is_legal: bool = True

    @property
    def is_whole(self) -> bool:
        return len(self.walk.steps) <= self.shown


class Evidence:
    """Scores the `files`, or with None, generates a suite."""

    def __init__(
        self, specification: Specification, model: CoverageModel, files: list[TraceFile] | None
    ) -> None:
        self.specification, self.model = specification, model
        self.complaints: list[str] = []
        self.examples: list[Chart] = []
        self.impossible = self.outside = 0
        # The source and the graph are coloured by the last two, whichever criteria were asked for.
        *self.measured, self.transitions, self.edges = (
            self._generate() if files is None else self._score(files)
        )

    def add_examples(self, examples: Iterable[tuple[Walk, str]]) -> None:
        """Chart these first: the trails of properties, each with a remark."""
        self.examples = [
            Chart(
                walk,
                [walk.start, *walk.configurations.tolist()],
                counted(len(walk.steps), "step"),
                MOST_STEPS,
                remark,
            )
            for walk, remark in examples
        ]

    def _generate(self) -> list[Measured]:
        model, found = self.model, generation.generate(self.model)
        suite = Suite.generated(self.specification, model, found)
        measured = list(map(Measured, model.subjects, found.covered))
        for subject in _background(model):
            measured.append(
                Measured(subject, generation.met_by(model.graph, subject.problem, found.sequences))
            )
        self.analysis = analyse(model.graph)
        self.traces: Suite | list[TraceFile] = suite
        self.origin = f"a generated suite of {suite.summary}"
        self.criteria, self.stop = suite.criteria, suite.stop
        self.sequence_count, self.step_count = len(suite), suite.step_count
        share = _share(found.sequences.lengths.tolist())
        self.charts = [
            Chart(
                walk,
                [walk.start, *walk.configurations[:share].tolist()],
                counted(len(walk.steps), "step"),
                share,
            )
            for walk in suite.walks[:MOST_SEQUENCES]
        ]
        return measured

    def _score(self, files: list[TraceFile]) -> list[Measured]:
        widened = copy(self.model)
        widened.subjects = self.model.subjects + _background(self.model)
        self.analysis = analyse(self.model.graph)
        scoring = Scoring.of_files(self.specification, widened, files)
        score = scoring.score(files)
        self.traces = files
        self.origin = ", ".join(dict.fromkeys(file.name or "the given sequences" for file in files))
        self.criteria, self.stop = (
            list(map(criterion_record, self.model.subjects, score.covered())),
            score.stop,
        )
        self.sequence_count, self.step_count = len(score.sequences), score.steps
        self.complaints, self.impossible, self.outside = (
            score.complaints,
            len(score.impossible),
            score.outside,
        )
        # A log's hidden steps are not counted in its length, so it gets an equal share.
        has_logs = any(file.interactions for file in files)
        share = _share([MOST_STEPS if has_logs else each.steps for each in score.sequences])
        charts = (
            _chart(scoring, replayed, file, len(files) > 1, share)
            for file in files
            for replayed in scoring.replayer.replayed(file)
        )
        self.charts = list(islice(charts, MOST_SEQUENCES))
        return list(map(Measured, widened.subjects, score.covered()))


def _background(model: CoverageModel) -> list[Subject]:
    options = replace(model.options, exclude=(), per_instance=False)
    criteria = map(criterion_named, ("all-declared-transitions", "all-transitions"))
    return [Subject(criterion, criterion.requirements(model.graph, options)) for criterion in criteria]


def _share(lengths: list[int]) -> int:
    """The most steps to chart of each sequence. Room that short ones do not need goes to long ones."""
    charted = lengths[:MOST_SEQUENCES]
    shares = range(1, MOST_STEPS + 1)
    return bisect_right(shares, MOST_STEPS, key=lambda share: sum(min(share, each) for each in charted))


def _chart(scoring: Scoring, replayed: Replayed, file: TraceFile, names_file: bool, share: int) -> Chart:
    trace, fit, locate = replayed.trace, replayed.fit, scoring.scorer.locator.configuration
    name = f"{file.name}: {trace.id}" if names_file and file.name else trace.id
    walk = scoring.replayer.follower.walk(fit, name)
    remarks = [
        replayed.refusal.message if replayed.refusal else None,
        replayed.doubt and spell_stop(replayed.doubt),
    ]
    if any(layer.hidden or len(layer.shown) > 1 for layer in fit.layers[:share]):
        remarks.append("this is one path that fits; only what all of them cover is credited")
    return Chart(
        walk,
        [locate(node) if node >= 0 else OUTSIDE for node in (walk.start, *walk.targets[:share].tolist())],
        counted(len(trace.entries), "interaction" if file.interactions else "step"),
        share,
        "; ".join(filter(None, remarks)),
        replayed.verdict != "impossible",
    )
