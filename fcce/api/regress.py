"""`regress`: which tests an edit of a specification concerns, and which are missing."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from estelle.space.walks import Walk
from estelle.support.diagnostics import InputError, OptionError
from fcce.coverage import Criteria
from fcce.formats.suite import SequenceRecord
from fcce.formats.traces import Trace
from fcce.keywords import SuiteKeywords
from fcce.regression.examining import ChangeRecord, Examiner
from fcce.regression.reducing import Reducer
from fcce.regression.versions import Versions
from fcce.results import Result
from fcce.specification import Specification
from fcce.suites import Suite
from fcce.traces.sources import Traces, trace_files
from fcce_generators.observable.interface import Interface
from fcce_generators.observable.prediction import Prediction
from fcce_generators.options import DEFAULT_CRITERION, MutationOptions, Options
from fcce_generators.regression.metrics import Metrics


@dataclass(repr=False)
class Regression(Result):
    changes: list[ChangeRecord]
    tests: list[str]
    obsolete: dict[str, str]
    """Tests that use something the new version lacks, with the reason. No list below has them."""
    traversing: list[str]
    revealing: list[str]
    undecided: list[str]
    """Traversing ones that may or may not be revealing."""
    selected: list[str]
    """In the order to run them."""
    notes: list[str]
    selection: Suite
    """The selected tests as they were."""
    updated: Suite
    """For the new version: the selected tests with what it makes of their inputs, and the new sequences."""

    @property
    def added(self) -> list[SequenceRecord]:
        return list(self.updated)[len(self.selected) :]

    @property
    def metrics(self) -> Metrics:
        """Over the tests that are not obsolete."""
        usable = [name for name in self.tests if name not in self.obsolete]
        return Metrics.of(usable, set(self.revealing), set(self.selected))

    def data(self) -> dict[str, Any]:
        lists = ("tests", "obsolete", "traversing", "revealing", "undecided", "selected", "notes")
        return {
            "changes": [change.model_dump(mode="json") for change in self.changes],
            **{name: list(getattr(self, name)) for name in lists},
            "why_obsolete": self.obsolete,
            "metrics": self.metrics._asdict(),
            "new_sequences": [sequence.model_dump(mode="json") for sequence in self.added],
        }


def regress(
    old: Specification,
    new: Specification,
    traces: Traces,
    criteria: Criteria = DEFAULT_CRITERION,
    *,
    selective_mutation: bool = False,
    minimise: bool = False,
    prioritise: bool = False,
    first: int | None = None,
    examine: bool = True,
    **keywords: Unpack[SuiteKeywords],
) -> Regression:
    """Select among tests of the old version. Minimising and prioritising go by the criteria, on that version.

    Of prioritised tests, only the `first` so many are kept.
    With `examine`, each change is told apart, and gets a new sequence if no selected test reveals it.
    """
    options, tuning = Options.of(keywords, MutationOptions), MutationOptions.of(keywords, Options)
    if first is not None and not (prioritise and first > 0):
        raise OptionError("first", "it takes a positive number, and needs the tests to be prioritised")
    old = old.for_tests(files := trace_files(traces))
    versions = Versions(old.with_races(), new, files, tuning)
    tests = versions.tests
    name, uses = Counter(test.id for test in tests).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{uses} sequences have the id {name}, so a selection could not tell them apart")
    obsolete = {test.id: why for test in tests if (why := versions.obsolescence(test))}
    versions.watch.announce("finding the tests that meet a change")
    usable = [test for test in tests if test.id not in obsolete]
    fates = {test.id: versions.newer.fails(versions.probe(test), versions.older) for test in usable}
    traversing = [
        test.id for test in usable if fates[test.id] is Prediction.FAILS or versions.traverses(test)
    ]
    revealing, wanted = [name for name in traversing if fates[name] is Prediction.FAILS], set(traversing)

    reducer = Reducer(old, tests, [place for place, test in enumerate(tests) if test.id in wanted], tuning)
    if selective_mutation and reducer.places:
        reducer.keep_effective()
    if (minimise or prioritise) and reducer.places:
        reducer.measure(files, criteria, options)
        if minimise:
            reducer.minimise()
        if prioritise:
            reducer.prioritise(first)
    selected = [tests[place] for place in reducer.places]

    updated = list(map(versions.updated, selected))
    examiner, changes = Examiner(versions, updated, set(revealing)), versions.edits.changes
    records = examiner.examine(changes) if examine else list(map(ChangeRecord.of, changes))
    traces_given = [trace for file in files for trace in file.traces]
    as_they_were = [_with_numbers(tests[place], traces_given[place]) for place in reducer.places]
    old_points, new_points = (Interface(each.space()).names for each in (old, new))
    plain = Options(unspecified=tuning.unspecified)
    return Regression(
        changes=records,
        tests=[test.id for test in tests],
        obsolete=obsolete,
        traversing=traversing,
        revealing=revealing,
        undecided=[name for name in traversing if fates[name] is Prediction.UNDECIDED],
        selected=[test.id for test in selected],
        notes=reducer.notes,
        selection=Suite(old, options, as_they_were, open_points=old_points),
        updated=Suite(
            versions.new, plain, updated + examiner.added, has_targets=False, open_points=new_points
        ),
        open_points=new_points,
        stop=examiner.stop or reducer.stop,
    )


def _with_numbers(test: Walk, trace: Trace) -> Walk:
    """Restore the file's own targets, which choose among paths that look alike. -1 is unknown."""
    given = trace.targets if len(trace.targets) == len(test.steps) else [None] * len(test.steps)
    targets = np.array([-1 if target is None else target for target in given], np.int64)
    return test._replace(targets=targets.clip(-1, 2**31 - 1).astype(np.int32), outcome=trace.outcome)
