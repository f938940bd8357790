"""`score`: how much of some criteria given sequences cover."""

from typing import Unpack

from fcce.coverage import Criteria, coverage_model
from fcce.keywords import ScoreKeywords
from fcce.specification import Specification, require_start
from fcce.traces.scoring import Score, Scoring
from fcce.traces.sources import Traces, trace_files
from fcce_generators.options import DEFAULT_CRITERION, Options, TimeOptions


def score(
    specification: Specification,
    traces: Traces,
    criteria: Criteria = DEFAULT_CRITERION,
    **options: Unpack[ScoreKeywords],
) -> Score:
    """Replay the traces and measure their coverage. Coverage that a file claims is ignored."""
    files = trace_files(traces)
    specification = specification.for_tests(files)
    model = coverage_model(specification, criteria, Options.of(options, TimeOptions))
    if not any(file.traces for file in files):  # Otherwise each trace reports the failed start.
        require_start(model.graph.space)
    return Scoring.of_files(specification, model, files, TimeOptions.of(options, Options)).score(files)
