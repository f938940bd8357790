"""`extend`: only the sequences that given ones leave to be added."""

from typing import Any

from fcce.api.generate import Suite
from fcce.coverage import DEFAULT_CRITERION, Criteria, study
from fcce.specification import Specification
from fcce.traces.scoring import Score, Scoring, Traces, trace_files
from generators.covering import generation
from generators.options import MAX_HIDDEN, Options


class Extension(Suite):
    """Its header counts what it covers together with the sequences that were `given`."""

    def __init__(self, specification: Specification, given: Score) -> None:
        super().__init__(specification, given.study, generation.generate(given.study, given.covered()))
        self.given = given
        names = [file.name or "the given sequences" for file in given.files]
        before = ", ".join(f"{c.covered:,} of {c.requirements:,} for {c.name}" for c in given.criteria)
        remark = f"coverage includes that of {', '.join(names)}: {before}"
        changes = {"extends": names, "caveats": [*self.header.caveats, remark]}
        self.header = self.header.model_copy(
            update=changes | {"partial": bool(given.stopped), "stopped": given.stopped}
        )


def extend(
    specification: Specification,
    traces: Traces,
    criteria: Criteria = DEFAULT_CRITERION,
    *,
    max_hidden: int = MAX_HIDDEN,
    **options: Any,
) -> Extension:
    """Further keywords are the fields of Options."""
    files = trace_files(traces)
    studied = study(specification, criteria, Options(**options))
    return Extension(specification, Scoring(specification, studied, max_hidden).score(files))
