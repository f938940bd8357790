"""What a report is about: sequences, generated or given, and what they cover of one graph."""

from bisect import bisect_right
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from estelle.graph.digraph import Flags
from estelle.runtime.steps import Step
from fcce.api.generate import Suite
from fcce.coverage import why_partial
from fcce.findings import Analysis, analyse
from fcce.formats.suite import CriterionRecord
from fcce.formats.traces import TraceFile
from fcce.records import criterion_record
from fcce.specification import Specification
from fcce.traces.replaying import Judge, Judged
from fcce.traces.scoring import Scoring
from fcce.wording import counted
from generators.covering import generation
from generators.covering.model import Study, Subject
from generators.covering.requirements import OUTSIDE
from generators.criteria import criterion_named
from generators.observable.interface import Points
from generators.scoring.locating import Locator
from generators.scoring.one_path import one_path

MOST_SEQUENCES = 1000
MOST_STEPS = 60_000
"""Of all the sequences that are charted."""


class Measured(NamedTuple):
    subject: Subject
    covered: Flags


class Walk(NamedTuple):
    """A sequence, or its beginning. A configuration that the graph lacks is OUTSIDE."""

    name: str
    size: str
    start: int
    moves: list[tuple[Step, int]]
    is_whole: bool
    remark: str = ""
    is_legal: bool = True


@dataclass
class Evidence:
    specification: Specification
    study: Study
    analysis: Analysis
    criteria: list[CriterionRecord]
    measured: list[Measured]
    """For the criteria that were asked for."""
    transitions: Measured
    """Which declared transitions fired, and below, which edges were taken, whatever was asked for."""
    edges: Measured
    origin: str
    sequence_count: int
    step_count: int
    walks: list[Walk]
    stopped: str | None
    complaints: list[str] = field(default_factory=list)
    impossible: int = 0
    outside: int = 0
    suite: Suite | None = None
    """If it was generated. Otherwise there are files."""
    files: list[TraceFile] = field(default_factory=list)

    @property
    def open_points(self) -> list[str]:
        return Points(self.study.graph.space).names


def _background(studied: Study) -> list[Subject]:
    options = replace(studied.options, exclude=(), per_instance=False)
    criteria = map(criterion_named, ("all-declared-transitions", "all-transitions"))
    return [Subject(criterion, criterion.requirements(studied.graph, options)) for criterion in criteria]


def _share(lengths: list[int]) -> int:
    """How many steps of each sequence fit, where the short ones leave room to the long ones."""
    charted = lengths[:MOST_SEQUENCES]
    shares = range(1, MOST_STEPS + 1)
    return bisect_right(shares, MOST_STEPS, key=lambda share: sum(min(share, each) for each in charted))


def generated(specification: Specification, studied: Study) -> Evidence:
    found = generation.generate(studied)
    suite = Suite(specification, studied, found)
    header = suite.header
    transitions, edges = (
        Measured(s, generation.met_by(studied.graph, s.problem, suite.sequences))
        for s in _background(studied)
    )
    return Evidence(
        specification=specification,
        study=studied,
        analysis=analyse(specification, studied.graph),
        criteria=header.criteria,
        measured=list(map(Measured, studied.subjects, found.covered)),
        transitions=transitions,
        edges=edges,
        origin=f"a generated suite of {suite.summary}",
        sequence_count=len(suite),
        step_count=suite.step_count,
        walks=list(islice(_planned_walks(suite), MOST_SEQUENCES)),
        stopped=header.stopped,
        suite=suite,
    )


def _planned_walks(suite: Suite) -> Iterator[Walk]:
    lengths = suite.sequences.lengths.tolist()
    for (name, start, moves), length in zip(suite.walks(_share(lengths)), lengths, strict=True):
        yield Walk(name, counted(length, "step"), start, moves, len(moves) == length)


def scored(specification: Specification, studied: Study, files: list[TraceFile], max_hidden: int) -> Evidence:
    widened = copy(studied)
    widened.subjects = studied.subjects + _background(studied)
    analysis = analyse(specification, studied.graph)
    scoring = Scoring(specification, widened, max_hidden)
    score = scoring.score(files)
    *measured, transitions, edges = map(Measured, widened.subjects, score.covered())
    judge = Judge(specification, scoring.scorer, max_hidden)
    # A log's hidden steps are not counted in its length, so it gets an equal share.
    has_logs = any(file.interactions for file in files)
    share = _share([MOST_STEPS if has_logs else each.steps for each in score.sequences])
    walks = (
        _replayed_walk(judged, file, len(files) > 1, scoring.scorer.locator, share)
        for file in files
        for judged in judge.judge(file)
    )
    return Evidence(
        specification=specification,
        study=studied,
        analysis=analysis,
        criteria=[criterion_record(*each) for each in measured],
        measured=measured,
        transitions=transitions,
        edges=edges,
        origin=", ".join(dict.fromkeys(file.name or "the given sequences" for file in files)),
        sequence_count=len(score.sequences),
        step_count=score.steps,
        walks=list(islice(walks, MOST_SEQUENCES)),
        stopped=why_partial(studied) or score.stopped,
        complaints=[complaint for each in score.sequences if (complaint := each.complaint)],
        impossible=len(score.impossible),
        outside=score.outside,
        files=files,
    )


def _replayed_walk(judged: Judged, file: TraceFile, names_file: bool, locator: Locator, share: int) -> Walk:
    trace, fit = judged.trace, judged.fit
    start = min(fit.start.nodes, key=lambda node: node.configuration, default=None)
    arcs = (link.arc for link in (one_path(fit, start) if start else ()) if link.arc)
    moves = [(arc.step, locator.configuration(arc.target)) for arc in islice(arcs, share + 1)]
    is_inferred = any(layer.hidden or len(layer.shown) > 1 for layer in fit.layers[:share])
    remarks = [
        judged.refusal.message if judged.refusal else None,
        judged.doubt,
        "this is one path that fits; only what all of them cover is credited" * is_inferred,
    ]
    return Walk(
        name=f"{file.name}: {trace.id}" if names_file and file.name else trace.id,
        size=counted(len(trace.entries), "interaction" if file.interactions else "step"),
        start=locator.configuration(start.configuration) if start else OUTSIDE,
        moves=moves[:share],
        is_whole=len(moves) <= share,
        remark="; ".join(filter(None, remarks)),
        is_legal=judged.verdict != "impossible",
    )
