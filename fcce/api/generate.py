"""`generate`: the shortest sequences that are adequate for some criteria."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from estelle.graph.digraph import Int32s
from estelle.runtime.steps import Step
from estelle.space.findings import Findings
from fcce.coverage import DEFAULT_CRITERION, Criteria, apart_from_mutation, study, why_partial
from fcce.files import PathLike, replacing
from fcce.findings import caveats, failure
from fcce.formats.suite import STEP_SEPARATOR, SequenceRecord, SuiteHeader, step_opening, suite_text
from fcce.formats.writers import format_for, suite_pieces
from fcce.records import criterion_record, settings_record, step_record
from fcce.specification import Specification
from fcce.wording import counted
from generators.covering import generation
from generators.covering.model import Study
from generators.covering.refusal_graph import origins, steps_and_targets
from generators.observable.interface import Points
from generators.options import Options

_STEPS_A_PIECE = 1 << 14


class Suite:
    """Sequences kept as edges of the graph. Iterating gives each as a record."""

    def __init__(self, specification: Specification, studied: Study, generated: generation.Generated) -> None:
        self.specification = specification
        self.graph = studied.graph
        self.points = Points(self.graph.space)
        self.sequences = generated.sequences
        self.errors = [failure(self.graph, failing) for failing in Findings(self.graph).failing_steps]
        too_long = f"it takes more than {studied.options.max_length} steps"
        pairs = zip(studied.subjects, generated.covered, strict=True)
        stopped = why_partial(studied)
        self.header = SuiteHeader(
            specification=specification.name,
            digest=specification.digest,
            settings=settings_record(specification, studied.options),
            open_points=self.points.names,
            criteria=[criterion_record(subject, covered, too_long) for subject, covered in pairs],
            optimal=self.sequences.cost == generated.lower_bound,
            cost=self.sequences.cost,
            lower_bound=generated.lower_bound,
            partial=bool(stopped),
            stopped=stopped,
            caveats=caveats(self.graph),
        )
        self._record = cache(lambda number: step_record(self.graph.space.steps[number], self.points))

    def __len__(self) -> int:
        return len(self.sequences)

    @property
    def step_count(self) -> int:
        return len(self.sequences.edges)

    @property
    def summary(self) -> str:
        header = self.header
        doubt = f"not proved least; none costs under {header.lower_bound:,}"
        size = f"{counted(len(self), 'sequence')}, {counted(self.step_count, 'step')}"
        return f"{size}: cost {header.cost:,}, {'the least possible' if header.optimal else doubt}"

    def __repr__(self) -> str:
        return f"<suite for {self.header.specification}: {self.summary}>"

    def _repr_html_(self) -> str:
        from fcce.render.page.notebook import suite_html

        return suite_html(self)

    def moves(self, edges: Int32s) -> Iterator[tuple[int, int]]:
        """The number of each step, with its target."""
        steps, targets = steps_and_targets(self.graph, edges)
        return zip(steps.tolist(), targets.tolist(), strict=True)

    def heads(self) -> Iterator[tuple[SequenceRecord, Int32s]]:
        """Each sequence as a record without steps, and its edges."""
        for number, (start, outcome) in enumerate(origins(self.graph, self.sequences)):
            head = SequenceRecord(id=f"t{number + 1}", start=start, outcome=outcome, steps=[])
            yield head, self.sequences[number][1]

    def walks(self, most: int | None = None) -> Iterator[tuple[str, int, list[tuple[Step, int]]]]:
        """Each sequence's id and start, and at `most` so many of its steps, with their targets."""
        steps = self.graph.space.steps
        for head, edges in self.heads():
            yield head.id, head.start or 0, [(steps[step], end) for step, end in self.moves(edges[:most])]

    def __iter__(self) -> Iterator[SequenceRecord]:
        for head, edges in self.heads():
            steps = [self._record(step).model_copy(update={"target": end}) for step, end in self.moves(edges)]
            yield head.model_copy(update={"steps": steps})

    def json_pieces(self) -> Iterator[str]:
        opening = cache(lambda step: step_opening(self._record(step)))

        def pieces(edges: Int32s) -> Iterator[str]:
            for first in range(0, len(edges), _STEPS_A_PIECE):
                numbers = self.moves(edges[first : first + _STEPS_A_PIECE])
                yield STEP_SEPARATOR.join([f"{opening(step)}{target}}}" for step, target in numbers])

        return suite_text(self.header, ((head, pieces(edges)) for head, edges in self.heads()))

    def save(self, path: PathLike, format: str | None = None) -> None:
        """The format is a name in SUITE_FORMATS. By default the file's suffix tells it."""
        with replacing(path) as file:
            file.writelines(suite_pieces(self, format or format_for(path)))


def generate(specification: Specification, criteria: Criteria = DEFAULT_CRITERION, **options: Any) -> Suite:
    """The keywords are the fields of Options. Raises Stopped if a path criterion has too many paths."""
    criteria, kills_mutants = apart_from_mutation(criteria)
    if kills_mutants:
        from fcce.mutation.adequacy import generate_adequate

        return generate_adequate(specification, criteria, **options)
    studied = study(specification, criteria, Options(**options), salvages=True)
    return Suite(specification, studied, generation.generate(studied))
