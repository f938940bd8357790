"""`score`: how much of some criteria given sequences cover."""

from typing import Unpack

from fcce.coverage import Criteria, coverage_model
from fcce.keywords import CriterionKeywords
from fcce.specification import Specification, require_start
from fcce.traces.scoring import Score, Scoring
from fcce.traces.sources import Traces, trace_files
from generators.options import DEFAULT_CRITERION, Options


def score(
    specification: Specification,
    traces: Traces,
    criteria: Criteria = DEFAULT_CRITERION,
    **options: Unpack[CriterionKeywords],
) -> Score:
    """Replay the traces, believing nothing that they claim."""
    files = trace_files(traces)
    model = coverage_model(specification, criteria, Options.of(options))
    if not any(file.traces for file in files):  # Else each is refused, with the cause.
        require_start(model.graph.space)
    return Scoring(specification, model).score(files)
