"""What a report is about: sequences, generated or given, and what they cover of one graph."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from estelle.graph.digraph import Flags
from estelle.space.exploration import Exploration
from estelle.space.search import Search
from estelle.space.space import Space
from estelle.space.walks import Walk
from fcce.coverage import criterion_record
from fcce.findings import analyse
from fcce.formats.traces import TraceFile
from fcce.mutation.results import Mutation
from fcce.render.page.configurations import ConfigurationTable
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
MOST_STEPS = 20_000
"""Of all the sequences that are charted."""
PROPERTY, RACE, FINDINGS = "-property", "-race", "-findings"


class Measured(NamedTuple):
    subject: Subject
    covered: Flags


class Chart(NamedTuple):
    walk: Walk
    configurations: list[int]
    """Its start and its targets, numbered as in the graph. One that the graph lacks is OUTSIDE."""
    size: str
    space: Space
    """The one that has those configurations."""
    search: str = ""
    """The suffix of their keys, if that space is not numbered as the report's graph."""
    remark: str = ""
    is_legal: bool = True

    @classmethod
    def of(cls, walk: Walk, search: str = "", remark: str = "") -> Chart:
        configurations = [walk.start, *walk.configurations[:MOST_STEPS].tolist()]
        return cls(walk, configurations, counted(len(walk.steps), "step"), walk.space, search, remark)

    @property
    def is_whole(self) -> bool:
        return len(self.walk.steps) <= MOST_STEPS


class Evidence:
    """Scores the `files`, or with None, generates a suite."""

    def __init__(
        self,
        asked: Specification,
        specification: Specification,
        model: CoverageModel,
        files: list[TraceFile] | None,
    ) -> None:
        """`specification` is the one that was `asked` for, with the defaults for tests."""
        self._asked, self.specification, self.model = asked, specification, model
        self.complaints: list[str] = []
        self.examples: list[Chart] = []
        self.mutation: Mutation | None = None
        self.file_names = [file.name for file in files or () if file.name]
        self.impossible = self.outside = 0
        self.configurations = ConfigurationTable()
        # The source and the graph are coloured by the last two, whichever criteria were asked for.
        *self.measured, self.transitions, self.edges = (
            self._generate() if files is None else self._score(files)
        )

    def add_examples(self, examples: Iterable[tuple[Walk, str]]) -> None:
        """Chart these first: the trails of properties, each with a remark."""
        self.examples = [Chart.of(walk, PROPERTY, remark) for walk, remark in examples]

    def _analyse(self) -> None:
        """Findings are those of `explore`. The criteria may have needed less, or a tester's graph."""
        graph: Exploration = self.model.graph
        is_same = self._asked.settings == self.specification.settings
        if not is_same or (graph.is_partial and not graph.stopped):
            space = self._asked.space(properties=self._asked.stated("final"))
            graph = Search(space, keep_edges=False).run().exploration()
            space.watch.wind_up()
        self.analysis, self.findings_search = analyse(graph), "" if is_same else FINDINGS
        for finding in (*self.analysis.errors, *self.analysis.findings):
            if finding.trail:
                self.configurations.add_trail(graph.space, finding.trail, self.findings_search)

    def _generate(self) -> list[Measured]:
        model, found = self.model, generation.generate(self.model)
        suite = Suite.generated(self.specification, model, found)
        measured = list(map(Measured, model.subjects, found.covered, strict=True))
        for subject in _background(model):
            measured.append(
                Measured(subject, generation.met_by(model.graph, subject.problem, found.sequences))
            )
        self._analyse()
        self.traces: Suite | list[TraceFile] = suite
        self.origin = f"a generated suite of {suite.summary}"
        self.criteria, self.stop = suite.criteria, suite.stop
        self.sequence_count, self.step_count = len(suite), suite.step_count
        self.charts = _whole(
            Chart.of(walk, "" if walk.space is model.graph.space else RACE) for walk in suite.walks
        )
        return measured

    def _score(self, files: list[TraceFile]) -> list[Measured]:
        widened = copy(self.model)
        widened.subjects = self.model.subjects + _background(self.model)
        self._analyse()
        scoring = Scoring.of_files(self.specification, widened, files)
        score = scoring.score(files)
        self.traces = files
        self.origin = ", ".join(dict.fromkeys(file.name or "the given sequences" for file in files))
        self.criteria, self.stop = (
            list(map(criterion_record, self.model.subjects, score.covered(), strict=False)),
            score.stop,
        )
        self.sequence_count, self.step_count = len(score.sequences), score.steps
        self.complaints, self.impossible, self.outside = (
            score.complaints,
            len(score.impossible),
            score.outside,
        )
        self.charts = _whole(
            _chart(scoring, replayed, file, len(files) > 1)
            for file in files
            for replayed in scoring.replayer.replayed(file)
        )
        return list(map(Measured, widened.subjects, score.covered(), strict=True))


def _background(model: CoverageModel) -> list[Subject]:
    options = replace(model.options, exclude=(), per_instance=False)
    criteria = map(criterion_named, ("all-declared-transitions", "all-transitions"))
    return [Subject(criterion, criterion.requirements(model.graph, options)) for criterion in criteria]


def _whole(charts: Iterator[Chart]) -> list[Chart]:
    """Those that fit, each whole. If none does, the start of the first."""
    kept, room, first = list[Chart](), MOST_STEPS, next(charts, None)
    for chart in islice(chain([first], charts), MOST_SEQUENCES) if first else ():
        if len(chart.walk.steps) <= room:
            kept.append(chart)
            room -= len(chart.walk.steps)
    return kept or ([first] if first else [])


def _chart(scoring: Scoring, replayed: Replayed, file: TraceFile, names_file: bool) -> Chart:
    trace, fit, locate = replayed.trace, replayed.fit, scoring.scorer.locator.configuration
    name = f"{file.name}: {trace.id}" if names_file and file.name else trace.id
    walk = scoring.replayer.follower.walk(fit, name)
    remarks = [
        replayed.refusal.message if replayed.refusal else None,
        replayed.doubt and spell_stop(replayed.doubt),
    ]
    if any(layer.hidden or len(layer.shown) > 1 for layer in fit.layers):
        remarks.append("this is one path that fits; only what all of them cover is credited")
    return Chart(
        walk,
        [
            locate(node) if node >= 0 else OUTSIDE
            for node in (walk.start, *walk.targets[:MOST_STEPS].tolist())
        ],
        counted(len(trace.entries), "interaction" if file.interactions else "step"),
        scoring.model.graph.space,
        "",
        "; ".join(filter(None, remarks)),
        replayed.verdict != "impossible",
    )
