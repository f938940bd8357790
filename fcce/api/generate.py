"""`generate` and `extend`: the shortest sequences that are adequate for some criteria."""

from typing import Unpack

from fcce.coverage import Criteria, apart_from_mutation, coverage_model
from fcce.keywords import SuiteKeywords
from fcce.specification import Specification
from fcce.suites import Suite
from fcce.traces.scoring import Extension, extension
from fcce.traces.sources import Traces, trace_files
from generators.covering import generation
from generators.options import DEFAULT_CRITERION, MutationOptions, Options


def generate(
    specification: Specification, criteria: Criteria = DEFAULT_CRITERION, **options: Unpack[SuiteKeywords]
) -> Suite:
    """Raises Stopped if a path criterion has too many paths."""
    criteria, kills_mutants = apart_from_mutation(criteria)
    if kills_mutants:
        return extend(specification, [], [*criteria, "mutation"], **options)
    model = coverage_model(specification, criteria, Options.of(options), salvages=True)
    return Suite.generated(specification, model, generation.generate(model))


def extend(
    specification: Specification,
    traces: Traces,
    criteria: Criteria = DEFAULT_CRITERION,
    **options: Unpack[SuiteKeywords],
) -> Extension:
    """Only what the traces leave out. The counts include what they cover."""
    (criteria, kills_mutants), files = apart_from_mutation(criteria), trace_files(traces)
    if kills_mutants:
        from fcce.mutation.adequacy import adequate_suite

        chosen = Options.of(options, MutationOptions), MutationOptions.of(options, Options)
        return adequate_suite(specification, files, criteria, *chosen)
    return extension(specification, coverage_model(specification, criteria, Options.of(options)), files)
