"""What a report is about: sequences, generated or given, and what they cover of one graph."""

from bisect import bisect_right
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from estelle.graph.digraph import Flags
from estelle.space.walks import Walk
from fcce.coverage import criterion_record, limits_of
from fcce.findings import Analysis, analyse
from fcce.formats.suite import CriterionRecord
from fcce.formats.traces import TraceFile
from fcce.results import Result
from fcce.specification import Specification
from fcce.suites import Suite
from fcce.traces.replaying import Replayed
from fcce.traces.scoring import Scoring
from fcce.wording import counted, spell_stop
from generators.covering import generation
from generators.covering.model import CoverageModel, Subject
from generators.covering.requirements import OUTSIDE
from generators.criteria import criterion_named

MOST_SEQUENCES = 1000
MOST_STEPS = 60_000
"""Of all the sequences that are charted."""


class Measured(NamedTuple):
    subject: Subject
    covered: Flags


class Chart(NamedTuple):
    walk: Walk
    """Numbered as in the graph. A configuration that the graph lacks is OUTSIDE."""
    size: str
    shown: int
    """How many of its steps there is room for."""
    remark: str = ""
    is_legal: bool = True

    @property
    def is_whole(self) -> bool:
        return len(self.walk.steps) <= self.shown


@dataclass
class Evidence(Result):
    specification: Specification
    model: CoverageModel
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
    charts: list[Chart]
    traces: Suite | list[TraceFile]
    """The suite that was generated, or the files that were given."""
    complaints: list[str] = field(default_factory=list)
    impossible: int = 0
    outside: int = 0


def _background(model: CoverageModel) -> list[Subject]:
    options = replace(model.options, exclude=(), per_instance=False)
    criteria = map(criterion_named, ("all-declared-transitions", "all-transitions"))
    return [Subject(criterion, criterion.requirements(model.graph, options)) for criterion in criteria]


def _share(lengths: list[int]) -> int:
    """How many steps of each sequence fit, where the short ones leave room to the long ones."""
    charted = lengths[:MOST_SEQUENCES]
    shares = range(1, MOST_STEPS + 1)
    return bisect_right(shares, MOST_STEPS, key=lambda share: sum(min(share, each) for each in charted))


def generated(specification: Specification, model: CoverageModel) -> Evidence:
    found = generation.generate(model)
    suite = Suite.generated(specification, model, found)
    background = (
        Measured(s, generation.met_by(model.graph, s.problem, found.sequences)) for s in _background(model)
    )
    transitions, edges = background
    share = _share(found.sequences.lengths.tolist())
    return Evidence(
        specification=specification,
        model=model,
        analysis=analyse(model.graph),
        criteria=suite.criteria,
        measured=list(map(Measured, model.subjects, found.covered)),
        transitions=transitions,
        edges=edges,
        origin=f"a generated suite of {suite.summary}",
        sequence_count=len(suite),
        step_count=suite.step_count,
        charts=[
            Chart(walk, counted(len(walk.steps), "step"), share) for walk in suite.walks[:MOST_SEQUENCES]
        ],
        traces=suite,
        **limits_of(model),
    )


def scored(specification: Specification, model: CoverageModel, files: list[TraceFile]) -> Evidence:
    widened = copy(model)
    widened.subjects = model.subjects + _background(model)
    analysis, scoring = analyse(model.graph), Scoring(specification, widened)
    score = scoring.score(files)
    *measured, transitions, edges = map(Measured, widened.subjects, score.covered())
    # A log's hidden steps are not counted in its length, so it gets an equal share.
    has_logs = any(file.interactions for file in files)
    share = _share([MOST_STEPS if has_logs else each.steps for each in score.sequences])
    charts = (
        _chart(scoring, replayed, file, len(files) > 1, share)
        for file in files
        for replayed in scoring.replayer.replayed(file)
    )
    return Evidence(
        specification=specification,
        model=model,
        analysis=analysis,
        criteria=[criterion_record(*each) for each in measured],
        measured=measured,
        transitions=transitions,
        edges=edges,
        origin=", ".join(dict.fromkeys(file.name or "the given sequences" for file in files)),
        sequence_count=len(score.sequences),
        step_count=score.steps,
        charts=list(islice(charts, MOST_SEQUENCES)),
        traces=files,
        complaints=score.complaints,
        impossible=len(score.impossible),
        outside=score.outside,
        open_points=score.open_points,
        stop=score.stop,
    )


def _chart(scoring: Scoring, replayed: Replayed, file: TraceFile, names_file: bool, share: int) -> Chart:
    trace, fit, locate = replayed.trace, replayed.fit, scoring.scorer.locator.configuration
    name = f"{file.name}: {trace.id}" if names_file and file.name else trace.id
    walk = scoring.replayer.follower.walk(fit, name)
    targets = np.array(list(map(locate, walk.targets.tolist())), np.int32)
    remarks = [
        replayed.refusal.message if replayed.refusal else None,
        replayed.doubt and spell_stop(replayed.doubt),
    ]
    if any(layer.hidden or len(layer.shown) > 1 for layer in fit.layers[:share]):
        remarks.append("this is one path that fits; only what all of them cover is credited")
    return Chart(
        walk._replace(start=locate(walk.start) if walk.start >= 0 else OUTSIDE, targets=targets),
        counted(len(trace.entries), "interaction" if file.interactions else "step"),
        share,
        "; ".join(filter(None, remarks)),
        replayed.verdict != "impossible",
    )
