"""Sequences of one specification, with what is claimed of them. Every way of making tests gives a Suite."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from typing import Any, Self

from estelle.graph.digraph import Int32s
from estelle.space.space import Space, StepId
from estelle.space.walks import Walk
from estelle.support.diagnostics import InputError
from fcce.coverage import criterion_record, limits_of
from fcce.files import PathLike, replacing, suffix_of
from fcce.findings import Finding, failures
from fcce.formats import SUITE_FORMATS
from fcce.formats.pytest_module import pytest_pieces
from fcce.formats.steps import csv_pieces, text_pieces
from fcce.formats.suite import CompletenessRecord, CriterionRecord, SequenceRecord, StepRecord, SuiteHeader
from fcce.formats.timing import Timings
from fcce.formats.traces import Trace, TraceFile
from fcce.records import settings_record, step_record
from fcce.results import Result
from fcce.specification import RACE, Specification, require_open
from fcce.templating import render
from fcce.wording import counted
from fcce_generators.covering.generation import Generated
from fcce_generators.covering.model import CoverageModel
from fcce_generators.covering.refusal_graph import GraphWalks
from fcce_generators.observable.interface import Interface
from fcce_generators.options import ReplayOptions
from fcce_generators.sequences.allowance import too_many_steps
lazy from fcce.formats.mermaid import mermaid_pieces

_STEPS_A_PIECE = 1 << 14
_NOTEBOOK_LINES = 300


@dataclass(eq=False, repr=False)
class Suite(Result):
    """Iterating gives each sequence as a record."""

    specification: Specification
    options: ReplayOptions
    walks: Sequence[Walk]
    has_targets: bool = True
    """The walks' configurations are numbered as in the graph that the settings give."""
    criteria: list[CriterionRecord] = field(default_factory=list)
    lower_bound: int | None = None
    complete: CompletenessRecord | None = None
    extends: list[str] | None = None
    seed: int | None = None
    errors: list[Finding] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._interface, self._timings = cache(Interface), Timings()
        self._record = cache(self._step_record)

    @classmethod
    def generated(cls, specification: Specification, model: CoverageModel, found: Generated) -> Self:
        too_long = f"it takes more than {model.options.max_length} steps"
        walks: Sequence[Walk] = GraphWalks(model.graph, found.sequences)
        if model.with_races and found.races:
            racing = GraphWalks(model.with_races.graph, found.races.sequences)
            walks = [*walks, *(walk._replace(id=f"{RACE}{number}") for number, walk in enumerate(racing, 1))]
        pairs = zip(model.subjects, found.covered, strict=True)
        return cls(
            specification,
            model.options,
            walks,
            criteria=[criterion_record(subject, covered, too_long) for subject, covered in pairs],
            lower_bound=found.lower_bound,
            errors=failures(model.graph),
            **limits_of(model),
        )

    def __len__(self) -> int:
        return len(self.walks)

    @cached_property
    def step_count(self) -> int:
        walks = self.walks
        return walks.step_count if isinstance(walks, GraphWalks) else sum(len(walk.steps) for walk in walks)

    def within_limit(self) -> Self:
        if 0 < (limit := self.specification.limits.suite_steps) < self.step_count:
            raise too_many_steps(counted(self.step_count, "step"), limit)
        return self

    @property
    def header(self) -> SuiteHeader:
        cost = None if self.lower_bound is None else self.step_count + len(self)
        return SuiteHeader(
            specification=self.specification.name,
            digest=self.specification.digest,
            settings=settings_record(self.specification, self.options),
            cost=cost,
            optimal=None if cost is None else cost == self.lower_bound,
            criteria=self.criteria,
            lower_bound=self.lower_bound,
            complete=self.complete,
            extends=self.extends,
            seed=self.seed,
            **self.limits(),
        )

    @property
    def summary(self) -> str:
        header, size = self.header, f"{counted(len(self), 'sequence')}, {counted(self.step_count, 'step')}"
        if header.lower_bound is None:
            return size
        if header.optimal:
            return f"{size}: cost {header.cost:,}, the least possible"
        bound = f"; none costs under {header.lower_bound:,}" if header.lower_bound > 1 else ""
        return f"{size}: cost {header.cost:,}, not proved least{bound}"

    def __repr__(self) -> str:
        return f"<suite for {self.specification.name}: {self.summary}>"

    def _repr_html_(self) -> str:
        lines = list(islice(text_pieces(self.walks), _NOTEBOOK_LINES + 1))
        text, is_whole = "".join(lines[:_NOTEBOOK_LINES]), len(lines) <= _NOTEBOOK_LINES
        return render("suite", header=self.header, size=self.summary, text=text, is_whole=is_whole)

    def _step_record(self, space: Space, number: StepId) -> StepRecord:
        return step_record(space.steps[number], self._interface(space))

    def _head(self, walk: Walk) -> SequenceRecord:
        """A sequence's record without its steps."""
        return SequenceRecord(
            id=walk.id, start=walk.start, outcome=walk.outcome, steps=[], **self._timings.data(walk)
        )

    def _targets(self, walk: Walk, numbers: Int32s, unknown: str | None = None) -> list[Any]:
        targets: list[int] = numbers.tolist()
        ours, theirs = self.specification.settings, walk.space.program.settings
        are_known = self.has_targets and ours.inputs == theirs.inputs and not walk.id.startswith(RACE)
        if are_known and numbers.min(initial=0) >= 0:
            return targets
        return [target if are_known and target >= 0 else unknown for target in targets]

    def trace_file(self) -> TraceFile:
        places: dict[tuple[Space, StepId], int] = {}
        traces = []
        for walk in self.walks:
            entries = [places.setdefault((walk.space, number), len(places)) for number in walk.steps.tolist()]
            traces.append(
                Trace(walk.id, entries, walk.start, self._targets(walk, walk.configurations), walk.outcome)
            )
        return TraceFile("", traces, [self._record(*place) for place in places], header=self.header)

    def __iter__(self) -> Iterator[SequenceRecord]:
        pairs = zip(self.trace_file().sequences(), self.walks, strict=True)
        return (self._head(walk).model_copy(update={"steps": record.steps}) for record, walk in pairs)

    def json_pieces(self) -> Iterator[str]:
        """A step a line. Equal steps are serialised once, up to their targets."""
        yield self.header.model_dump_json(indent=1, exclude_none=True)[:-2] + ',\n "sequences": ['
        openings = cache(
            lambda space: cache(lambda n: self._record(space, n).model_dump_json(exclude={"target"})[:-1])
        )
        for position, walk in enumerate(self.walks):
            omitted = {"steps"} if walk.outcome else {"steps", "outcome"}
            head = self._head(walk).model_dump_json(exclude=omitted)
            yield f'{"," if position else ""}\n  {head[:-1]},"steps":['
            opening, targets = openings(walk.space), walk.configurations
            for first in range(0, len(walk.steps), _STEPS_A_PIECE):
                piece = slice(first, first + _STEPS_A_PIECE)
                pairs = zip(
                    walk.steps[piece].tolist(), self._targets(walk, targets[piece], "null"), strict=True
                )
                lines = [f'\n   {opening(step)},"target":{target}}}' for step, target in pairs]
                yield ("," if first else "") + ",".join(lines)
            yield "]}"
        yield "\n ]\n}\n"

    def data(self) -> dict[str, Any]:
        sequences = [sequence.model_dump(mode="json") for sequence in self]
        return self.header.model_dump(mode="json", exclude_none=True) | {"sequences": sequences}

    def pieces(self, format: str) -> Iterator[str]:
        """The text of a file in one of the SUITE_FORMATS."""
        match format:
            case "json":
                return self.json_pieces()
            case "text":
                return text_pieces(self.walks)
            case "csv":
                return csv_pieces(self.walks)
            case "mermaid":
                return mermaid_pieces(self.walks)
            case "pytest":
                require_open(self.walks[0].space if self.walks else self.specification.space())
                text = self.specification.model.source.text
                return pytest_pieces([walk.id for walk in self.walks], text, "".join(self.json_pieces()))
        raise InputError(f"a suite has no format {format}; there are: {', '.join(SUITE_FORMATS)}")

    def save(self, path: PathLike, format: str | None = None) -> None:
        """By default the suffix chooses the format, and an unknown suffix means JSON."""
        named = (name for name, suffixes in SUITE_FORMATS.items() if suffix_of(path) in suffixes)
        with replacing(path) as file:
            file.writelines(self.pieces(format or next(named, "json")))
