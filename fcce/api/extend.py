"""`extend`: the shortest sequences that cover what some traces leave out."""

from typing import Unpack

from fcce.coverage import Criteria, apart_from_mutation, coverage_model
from fcce.keywords import SuiteKeywords
from fcce.specification import Specification
from fcce.traces.scoring import Extension, extension
from fcce.traces.sources import Traces, trace_files
from fcce_generators.options import DEFAULT_CRITERION, MutationOptions, Options
lazy from fcce.mutation.adequacy import adequate_suite


def extend(
    specification: Specification,
    traces: Traces,
    criteria: Criteria = DEFAULT_CRITERION,
    **options: Unpack[SuiteKeywords],
) -> Extension:
    """The suite's counts include what the traces cover."""
    (criteria, kills_mutants), files = apart_from_mutation(criteria), trace_files(traces)
    specification = specification.for_tests(files)
    if kills_mutants:
        chosen = Options.of(options, MutationOptions), MutationOptions.of(options, Options)
        return adequate_suite(specification, files, criteria, *chosen).within_limit()
    model = coverage_model(specification, criteria, Options.of(options))
    return extension(specification, model, files).within_limit()
