"""`generate`: the shortest sequences that are adequate for some criteria."""

from typing import Unpack

from fcce.coverage import Criteria, apart_from_mutation, coverage_model
from fcce.keywords import SuiteKeywords
from fcce.specification import Specification
from fcce.suites import Suite
from fcce_generators.covering import generation
from fcce_generators.options import DEFAULT_CRITERION, Options
lazy from fcce.api.extend import extend


def generate(
    specification: Specification, criteria: Criteria = DEFAULT_CRITERION, **options: Unpack[SuiteKeywords]
) -> Suite:
    """Raises Stopped if a path criterion has too many paths, or the suite too many steps."""
    criteria, kills_mutants = apart_from_mutation(criteria)
    if kills_mutants:
        return extend(specification, [], [*criteria, "mutation"], **options)
    specification = specification.for_tests()
    model = coverage_model(specification, criteria, Options.of(options), salvages=True)
    return Suite.generated(
        specification, model, generation.generate(model, max_steps=specification.limits.suite_steps)
    ).within_limit()
