"""What `regress` found, and the two suites that follow from it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from fcce.files import PathLike, replacing
from fcce.formats import JSON_VERSION
from fcce.formats.suite import SequenceRecord, SuiteHeader, suite_text
from fcce.mutation.sequences import Test
from fcce.records import settings_record, step_record
from fcce.regression.examining import ChangeRecord
from fcce.specification import Specification
from generators.observable.interface import Points
from generators.options import Options
from generators.regression.selection import Metrics


@dataclass(frozen=True)
class Tests:
    """Sequences of one specification. Iterating gives each as a record."""

    header: SuiteHeader
    sequences: list[SequenceRecord]

    @classmethod
    def of(cls, specification: Specification, options: Options, tests: Iterable[Test]) -> "Tests":
        """Steps have no targets, as there is no graph to number them."""
        points = cache(Points)
        record = cache(lambda step, space: step_record(step, points(space)))
        header = SuiteHeader(
            specification=specification.name,
            digest=specification.digest,
            settings=settings_record(specification, options),
            open_points=Points(specification.space()).names,
        )
        sequences = [
            SequenceRecord(id=name, start=walk.start, steps=[record(step, space) for step, _ in walk.moves])
            for name, space, walk in tests
        ]
        return cls(header, sequences)

    def __iter__(self) -> Iterator[SequenceRecord]:
        return iter(self.sequences)

    def save(self, path: PathLike) -> None:
        steps = ((each, (step.model_dump_json(exclude_unset=True) for step in each.steps)) for each in self)
        with replacing(path) as file:
            file.writelines(suite_text(self.header, steps))


@dataclass(frozen=True, repr=False)
class Regression:
    changes: list[ChangeRecord]
    tests: list[str]
    obsolete: dict[str, str]
    """With what each uses that the new version lacks. They are in none of the lists below."""
    traversing: list[str]
    revealing: list[str]
    undecided: list[str]
    """Traversing ones that may or may not be revealing."""
    selected: list[str]
    """In the order to run them."""
    notes: list[str]
    stopped: str | None
    selection: Tests
    """The selected tests as they were."""
    updated: Tests
    """For the new version: the selected tests with what it makes of their inputs, and the new sequences."""

    @property
    def added(self) -> list[SequenceRecord]:
        return self.updated.sequences[len(self.selected) :]

    @property
    def metrics(self) -> Metrics:
        """Over the tests that are not obsolete."""
        usable = [name for name in self.tests if name not in self.obsolete]
        return Metrics.of(usable, set(self.revealing), set(self.selected))

    def to_json(self) -> dict[str, Any]:
        lists = ("tests", "obsolete", "traversing", "revealing", "undecided", "selected")
        return {
            "version": JSON_VERSION,
            "changes": [change.model_dump(mode="json") for change in self.changes],
            **{name: list(getattr(self, name)) for name in lists},
            "why_obsolete": self.obsolete,
            "metrics": self.metrics._asdict(),
            "new_sequences": [sequence.model_dump(mode="json") for sequence in self.added],
            "notes": self.notes,
            "partial": bool(self.stopped),
            "stopped": self.stopped,
        }
